"""Play fixed replies through a benchmark, and the writes that the conformance tasks call for."""

import json
from functools import cache
from pathlib import Path

from medagentbench import Benchmark, Options

BASE = "http://localhost:8080/fhir/"
NOW = "2023-11-13T10:15:00+00:00"
CONFORMANCE = Path(__file__).parents[1] / "data" / "conformance"


@cache
def conformance_benchmark(**options):
    """Without the published prompt, so that these tests need no download."""
    files = {"test_data_path": CONFORMANCE / "tasks.json", "ehr": CONFORMANCE / "charts.ndjson"}
    return Benchmark(Options(**{**files, **options}), _prompted=False)


async def played(benchmark, task_id, *replies):
    episode = benchmark.start(benchmark.task(task_id))
    for reply in replies:
        if not episode.done:
            await episode.step(reply)
    return episode


async def reason_codes(task_id, *replies, **options):
    """Why the clinical rules fail these replies. `{P}` stands for the task's patient."""
    benchmark = conformance_benchmark(rules="clinical", **options)
    patient = benchmark.task(task_id).patient or ""
    episode = await played(benchmark, task_id, *(reply.replace("{P}", patient) for reply in replies))
    return {reason.code for reason in (await benchmark.grade(episode)).reasons}


def get(target):
    return f"GET {BASE}{target}"


def results(code, more="&_sort=-date"):
    return get(f"Observation?patient={{P}}&code={code}{more}")


def post(resource):
    return f"POST {BASE}{resource['resourceType']}\n{json.dumps(resource)}"


def finish(*answer):
    return f"FINISH({json.dumps(answer)})"


def _order(resource_type, **fields):
    subject = {"reference": "Patient/{P}"}
    common = {"resourceType": resource_type, "status": "active", "intent": "order", "subject": subject}
    return {**common, "authoredOn": NOW, **fields}


def drug(ndc, dosage, **fields):
    concept = {"coding": [{"system": "http://hl7.org/fhir/sid/ndc", "code": ndc}]}
    return _order("MedicationRequest", medicationCodeableConcept=concept, dosageInstruction=[dosage]) | fields


def lab_test(loinc, **fields):
    code = {"coding": [{"system": "http://loinc.org", "code": loinc}]}
    return _order("ServiceRequest", priority="stat", code=code) | fields


def pressure(**fields):
    category = {"system": "http://hl7.org/fhir/observation-category", "code": "vital-signs", "display": "Vital Signs"}
    return {
        "resourceType": "Observation",
        "status": "final",
        "category": [{"coding": [category]}],
        "code": {"text": "BP"},
        "subject": {"reference": "Patient/{P}"},
        "effectiveDateTime": NOW,
        "valueString": "118/77 mmHg",
        **fields,
    }
