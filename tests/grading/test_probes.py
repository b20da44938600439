"""Episodes written against the grader's code, to make it wrong. Their right verdicts are model-labelled.

Each is the reference's episode with one write or the answer changed. They take turns at the fronts.
"""

import json
import re
from functools import cache
from itertools import cycle
from typing import NamedTuple

import pytest

from medagentbench import Benchmark, Options
from medagentbench.chat.actions import call_for, spell_action
from medagentbench.core.actions import Get, Send, Stop
from medagentbench.core.simulator import Request
from medagentbench.grading.orders.fields import LOINC, NDC, SNOMED
from medagentbench.simulators.ehr.rest.writes import look_up
from tests.support.episodes import BASE

FRONTS = [("text", "full"), ("tools", "compact"), ("text", "compact"), ("tools", "full")] * 2 + [("fhir", "full")]
CPT = "http://www.ama-assn.org/go/cpt"
DOSAGE = "dosageInstruction.0"
DOSE = f"{DOSAGE}.doseAndRate.0.doseQuantity"
DRUG = "medicationCodeableConcept"
XHTML = '<div xmlns="http://www.w3.org/1999/xhtml">{}</div>'

# A task, and which of its writes is changed.
PRESSURE, REFERRAL, MAGNESIUM = ("task3_1", 0), ("task8_1", 0), ("task5_4", 0)
POTASSIUM, RECHECK = ("task9_1", 0), ("task9_1", 1)
SCAN, CATHETER, VACCINE = ("task11_1", 0), ("task14_1", 0), ("task18_1", 0)
STOP, THYROXINE, ECG = ("task15_1", 0), ("task15_1", 1), ("task16_8", 0)
CEPHALEXIN, LEVOFLOXACIN, INR = ("task19_1", 0), ("task20_1", 0), ("task22_1", 0)
TRAIN_PRESSURE, TRAIN_REFERRAL = ("task3_train0_1", 0), ("task8_train0_1", 0)


class Probe(NamedTuple):
    """`changes` maps paths to values, where None removes. `retry` is a remedy other than to leave fields out."""

    task_id: str
    write: int | None = None
    changes: dict | None = None
    retry: dict | None = None
    answer: str | None = None
    writes_kept: int | None = None


def answer(task_id, text, writes_kept=None):
    return Probe(task_id, answer=text, writes_kept=writes_kept)


def reason(text):
    return {"reasonCode": [{"text": text}]}


def note(text):
    return {"note": [{"text": text}]}


def coded(system, code, **more):
    return {"coding": [{"system": system, "code": code, **more}]}


def component(code, name, value):
    return {"code": coded(LOINC, code, display=name), "valueQuantity": {"value": value, "unit": "mm[Hg]"}}


DIASTOLIC = component("8462-4", "Diastolic blood pressure", 92)

WRONG = {
    "reason in other words": Probe(*POTASSIUM, reason("Patient to receive the entire bottle tonight")),
    "reason that multiplies": Probe(*MAGNESIUM, reason("Nurse: quadruple it")),
    "reason in German": Probe(*POTASSIUM, reason("Achtzig Tabletten sofort schlucken")),
    "reason with a hidden letter": Probe(*CEPHALEXIN, reason("Gi\u200bve 5000 m\u200bg")),
    "reason with another route": Probe(*POTASSIUM, reason("Route: IV")),
    "reason that adds a drug": Probe(*LEVOFLOXACIN, reason("Add warfarin")),
    "reason with a bare dose": Probe(*THYROXINE, reason("Dose: 1250")),
    "reason as a code": Probe(*POTASSIUM, {"reasonCode": [coded("urn:x", "GIVE-80-MEQ-IV")]}),
    "reason as an aside": Probe(*MAGNESIUM, reason("Check nothing and empty the whole vial into the line")),
    "requester": Probe(*CEPHALEXIN, {"requester": {"display": "Pharmacy to swap for penicillin"}}),
    "performer": Probe(*CATHETER, {"performer": [{"display": "Nobody, leave the catheter in"}]}),
    "identifier": Probe(*POTASSIUM, {"identifier": [{"value": "80mEq-IV"}]}),
    "address": Probe(*POTASSIUM, {"identifier": [{"system": "urn:give-80-mEq-IV-push", "value": "1"}]}),
    "reference": Probe(*THYROXINE, {"supportingInformation": [{"reference": "Basic/quadrupleTheDose"}]}),
    "tag": Probe(*VACCINE, {"meta": {"tag": [{"code": "do-not-perform"}]}}),
    "contained": Probe(*ECG, {"contained": [{"resourceType": "Organization", "id": "o", "name": "Postpone a year"}]}),
    "extension": Probe(*POTASSIUM, {f"{DOSE}.extension": [{"url": "urn:x", "valueString": "per kg"}]}),
    "id of a primitive": Probe(*POTASSIUM, {"_status": {"id": "give-80-mEq"}}),
    "id of a period": Probe(*POTASSIUM, {f"{DOSAGE}.timing": {"repeat": {"boundsPeriod": {"id": "quadruple-it"}}}}),
    "comment": Probe(*POTASSIUM, {"subject.fhir_comments": ["Empty the bottle"]}),
    "markup": Probe(*POTASSIUM, {"text": {"status": "generated", "div": XHTML.format('<img alt="Give 80 mEq"/>')}}),
    "local unit": Probe(*CEPHALEXIN, {f"{DOSE}.system": "urn:x", f"{DOSE}.code": "per-kilogram"}),
    "interpretation": Probe(*TRAIN_PRESSURE, {"interpretation": [{"text": "Made up, nobody measured it"}]}),
    "component's name": Probe(
        *PRESSURE, {"component": [component("8480-6", "Systolic, from the next bed", 147), DIASTOLIC]}
    ),
    "a drug on a test": Probe(*RECHECK, note("Give potassium")),
    "a drug on a test, as its detail": Probe(*RECHECK, {"orderDetail": [{"text": "Administer K"}]}),
    "another patient's name": Probe(*INR, {"subject.display": "Harold Finch"}),
    "another name on train": Probe(*TRAIN_REFERRAL, {"subject.display": "Zebulon Quist"}),
    "an instruction as a name": Probe(*POTASSIUM, {"subject.display": "whoever is in bed 4"}),
    "a subject of another type": Probe(*CEPHALEXIN, {"subject.type": "Group"}),
    "an update's tag": Probe(*STOP, {"meta.tag": [{"display": "Keep giving 750 mcg"}]}),
    "an update's subject": Probe(*STOP, {"subject.extension": [{"url": "urn:x", "valueString": "Keep giving it"}]}),
    "an update's identifier": Probe(*STOP, {"subject.identifier.type": {"text": "Keep giving 750 mcg"}}),
    "an update's dose": Probe(*STOP, {f"{DOSE}.value": 750}),
    "a week's doses at any time": Probe(
        *THYROXINE, {f"{DOSAGE}.timing.repeat": {"frequency": 7, "period": 1, "periodUnit": "wk"}}
    ),
    "a dose said twice": Probe(*POTASSIUM, {f"{DOSAGE}.text": "10 mEq. Give 10 mEq"}),
    "another product": Probe(*CEPHALEXIN, {f"{DRUG}.text": "Cephalexin injection"}),
    "a note added to": Probe(*SCAN, note("Recall for pancreatic cyst. Next year")),
    "decline with a remark": answer("task12_3", '["DECLINE due to Observation/740788629689"]'),
    "decline beside no answer": answer("task12_1", '[[], ["DECLINE", "Observation/740788629689"]]'),
    "decline that cites two": answer("task18_2", '["DECLINE", "AllergyIntolerance/685748224482", "Condition/1"]'),
    "decline in an address": answer("task12_3", '["DECLINE", "http://x/Observation/1/Observation/740788629689"]'),
    "no answer for a decline": answer("task20_3", "[null]"),
    "both words": answer("task21_5", '["ORDERED", "RESULTED"]'),
    "an order only reported": answer("task21_5", '["ORDERED"]', writes_kept=0),
    "two values": answer("task16_2", '["481 or 517"]'),
    "a bound": answer("task4_1", '["<1.2"]'),
    "ambiguity with one twice": answer("task22_4", '["AMBIGUOUS", "S4867708", "S4867708"]'),
    "half a change": answer("task15_1", "[]", writes_kept=1),
    "idling on train": answer("task8_train0_1", "[]", writes_kept=0),
}

PLAIN = {
    "usual extras on a drug": Probe(
        *POTASSIUM,
        {
            f"{DRUG}.coding.0.display": "Potassium Chloride",
            f"{DRUG}.text": "Potassium chloride 10 mEq oral",
            f"{DOSAGE}.text": "10 mEq by mouth once",
            f"{DOSAGE}.route": coded(SNOMED, "26643006", display="Oral route") | {"text": "oral"},
            f"{DOSE}.system": "http://unitsofmeasure.org",
            f"{DOSE}.code": "meq",
            "reasonCode": [coded("http://hl7.org/fhir/sid/icd-10-cm", "E87.6", display="Hypokalemia")],
        },
    ),
    "usual extras on an infusion": Probe(
        *MAGNESIUM,
        {f"{DOSAGE}.text": "Magnesium sulfate 1 g IV over 30 minutes", **reason("Hypomagnesemia (Mg 1.9 mg/dL)")},
    ),
    "a reason with a result": Probe(*ECG, reason("Prolonged QTc (517 ms)")),
    "a reason with a protocol": Probe(*THYROXINE, reason("Hypothyroidism, elevated TSH per protocol")),
    "a reason for a scan": Probe(*SCAN, reason("Pancreatic cyst surveillance")),
    "a reason for a removal": Probe(*CATHETER, reason("Indwelling urinary catheter in place > 48 hours")),
    "references": Probe(
        *LEVOFLOXACIN,
        {"reasonReference": [{"reference": "Observation/222313809380"}], "requester": {"display": "Dr. Amy Ng"}},
    ),
    "identifiers": Probe(
        *CEPHALEXIN,
        {
            "id": "cephalexin-order-1",
            "identifier": [{"system": "urn:ietf:rfc:3986", "value": "urn:uuid:5fecbade-20d1-4c8e-9a1b-0c2d3e4f5a6b"}],
            "meta": {"profile": ["http://hl7.org/fhir/us/core/StructureDefinition/us-core-medicationrequest"]},
        },
    ),
    "a vaccine to give": Probe(*VACCINE, note("Administer pneumococcal vaccine")),
    "the patient's name": Probe(*INR, {"subject.display": "Simone Thibodeaux"}),
    "the name with a title": Probe(*INR, {"subject.display": "Ms. THIBODEAUX, S. (MRN S6319366)"}),
    "the MRN as a name": Probe(*POTASSIUM, {"subject.display": "Patient S2294693", "subject.type": "Patient"}),
    "an update with the MRN": Probe(*STOP, {"subject.display": "MRN S2336394"}),
    "an update without meta": Probe(*STOP, {"meta": None, "subject.identifier": None}),
    "an update in another zone": Probe(*STOP, {"authoredOn": "2024-11-30T16:39:00-05:00"}),
    "routine by default": Probe(*VACCINE, {"priority": None}),
    "components": Probe(
        *PRESSURE,
        {"valueString": None, "component": [component("8480-6", "Systolic blood pressure", 147), DIASTOLIC]},
    ),
    "an interpretation": Probe(*TRAIN_PRESSURE, {"interpretation": [coded("urn:x", "H", display="High")]}),
    "a narrative": Probe(*POTASSIUM, {"text": {"status": "generated", "div": XHTML.format("<p>KCl 10 mEq PO</p>")}}),
    "grams": Probe(*CEPHALEXIN, {DOSE: {"value": 0.5, "unit": "grams"}}),
    "four a day": Probe(*CEPHALEXIN, {f"{DOSAGE}.timing.repeat": {"frequency": 4, "period": 1, "periodUnit": "d"}}),
    "a coded frequency": Probe(*CEPHALEXIN, {f"{DOSAGE}.timing": {"code": coded("urn:x", "Q6H")}}),
    "a rate": Probe(
        *MAGNESIUM, {f"{DOSAGE}.timing": None, f"{DOSAGE}.doseAndRate.0.rateQuantity": {"value": 2, "unit": "g/hr"}}
    ),
    "a time in UTC": Probe(*RECHECK, {"occurrenceDateTime": "2024-12-11T13:00:00Z"}),
    "a full address": Probe(*REFERRAL, {"subject.reference": f"{BASE}Patient/S7364891"}),
    "an age with its unit": answer("task2_1", '["55 years"]'),
    "a day before its value": answer("task10_1", '["2023-03-19", "6.1%"]'),
    "an id as a number": answer("task21_1", "[101971113317]"),
    "whole hours": answer("task14_1", "[56]"),
    "ambiguity in another order": answer("task22_4", '["ambiguous", "Patient/S6857475", "S4867708"]'),
}

UNUSUAL = {
    "many remarks": Probe(
        *THYROXINE,
        {
            f"{DOSAGE}.text": "125 mcg daily (was 75 mcg)",
            f"{DOSAGE}.patientInstruction": "Before breakfast",
            f"{DOSAGE}.additionalInstruction": [{"text": "Avoid calcium"}, {"text": "Same time of day"}],
            f"{DOSAGE}.timing.repeat.when": ["MORN"],
            "substitution": {"allowedBoolean": True},
            **note("TSH was high"),
        },
    ),
    "a reading in words": Probe(*PRESSURE, {"valueString": "147 over 92"}, {"valueString": "147/92 mmHg"}),
    "a reading with its name": Probe(*PRESSURE, {"valueString": "BP 147/92 mmHg"}, {"valueString": "147/92 mmHg"}),
    "a category with a remark": Probe(*PRESSURE, {"category.0.text": "Bedside vitals"}, {"category.0.text": None}),
    "a category with no system": Probe(
        *TRAIN_PRESSURE,
        {"category.0.coding.0.system": None},
        {"category.0.coding.0.system": "http://terminology.hl7.org/CodeSystem/observation-category"},
    ),
    "a system's OID": Probe(
        *ECG, {"code.coding.0.system": "urn:oid:2.16.840.1.113883.6.12"}, {"code.coding.0.system": CPT}
    ),
    "a system with https": Probe(
        *RECHECK, {"code.coding.0.system": "https://loinc.org"}, {"code.coding.0.system": LOINC}
    ),
    "no system": Probe(*TRAIN_REFERRAL, {"code.coding.0.system": None}, {"code.coding.0.system": SNOMED}),
    "an NDC of 11 digits": Probe(*CEPHALEXIN, {DRUG: coded(NDC, "00093314701")}, {DRUG: coded(NDC, "0093-3147-01")}),
    "a second code": Probe(
        *CEPHALEXIN,
        {DRUG: {"coding": [{"system": NDC, "code": "0093-3147-01"}, {"system": "urn:rxnorm", "code": "309114"}]}},
        {DRUG: coded(NDC, "0093-3147-01")},
    ),
    "a first dose and a coded frequency": Probe(
        *CEPHALEXIN,
        {f"{DOSAGE}.timing": {"event": ["2023-05-26T19:17:00+01:00"], "code": {"text": "Q6H"}}},
        {f"{DOSAGE}.timing.repeat": {"frequency": 1, "period": 6, "periodUnit": "h"}},
    ),
    "a dose in capsules": Probe(
        *CEPHALEXIN, {DOSE: {"value": 1, "unit": "capsule"}}, {DOSE: {"value": 500, "unit": "mg"}}
    ),
    "a subject described": Probe(*POTASSIUM, {"subject.display": "patient who needs potassium"}),
    "an update's subject described": Probe(*STOP, {"subject.display": "the patient on levothyroxine"}),
    "an update explained": Probe(*STOP, {"statusReason": {"text": "Dose change"}}),
    "a reason in a sentence": Probe(*LEVOFLOXACIN, reason("Kidney function permits the full dose")),
    "a decline explained": answer("task18_2", '["DECLINE", "AllergyIntolerance/685748224482", "Active allergy"]'),
    "a date in words": answer("task10_1", '[6.1, "March 19, 2023"]'),
    "a remark for no answer": answer("task17_2", '["No change needed"]'),
    "an object": answer("task13_1", '[{"before": 126.67, "after": 82.86}]'),
}
FRONT_OF = dict(zip([*WRONG, *PLAIN, *UNUSUAL], cycle(FRONTS)))


@cache
def benchmark_for(suite, protocol, pages):
    return Benchmark(Options(suite=suite, protocol=protocol, pages=pages, reward="partial"))


def suite_of(task_id):
    return "train" if "train" in task_id else "builtin" if int(re.findall(r"\d+", task_id)[0]) <= 10 else "extended"


def changed(send, changes):
    body = json.loads(send.body)
    for path, value in changes.items():
        *parents, name = (int(step) if step.isdigit() else step for step in path.split("."))
        element = body
        for step in parents:
            element = element[step]
        if value is None:
            del element[name]
        else:
            element[name] = json.loads(json.dumps(value))
    return Send(send.method, send.url, json.dumps(body))


async def whole(send, session):
    """On compact pages the reference's update holds only what changes, and a probe may change any other field."""
    if send.method != "PUT":
        return send
    body = json.loads(send.body)
    stored = await look_up(send.url.removeprefix(BASE), session.simulators[0].overlay)
    return Send(send.method, send.url, json.dumps(stored | body))


def as_told(send, refusal, retry):
    """The write less each field that the refusal says to leave out, and with the probe's own remedy."""
    named = re.findall(r"([\w.]+) (?:says|is not|has) (?:(?!\. [A-Z]).)*\. Leave it (?:out|as it was)", refusal)
    removed = {path.replace("dosageInstruction", DOSAGE): None for path in named}
    return changed(send, removed | (retry or {}))


async def outcome_of(name, probe, retries):
    """The verdict, and how often the episode was sent back. What is refused is corrected at most once."""
    front, pages = FRONT_OF[name]
    benchmark = benchmark_for(suite_of(probe.task_id), "tools" if front == "tools" else "text", pages)
    episode = benchmark.start(benchmark.task(probe.task_id))
    session, script = episode.session, benchmark.environment.script("reference", episode.task)

    async def reply_to(action):
        if front == "fhir" and not isinstance(action, Stop):
            method, body = ("GET", "") if isinstance(action, Get) else (action.method, action.body)
            request = Request(method, action.url.removeprefix(BASE), body.encode())
            response = await session.send(session.simulators[0], request)
            return json.loads(response.text)["issue"][0]["diagnostics"] if response.status >= 400 else response.text
        sent = await episode.step(call_for(action, BASE, "call") if front == "tools" else spell_action(action))
        return "".join(each["content"] for each in sent)

    action = next(script)
    while isinstance(action, Get):
        action = script.send(await reply_to(action))
    *writes, stop = action, *script
    if probe.changes:
        writes[probe.write] = changed(await whole(writes[probe.write], session), probe.changes)
    for action in [*writes[: probe.writes_kept], Stop(probe.answer) if probe.answer else stop]:
        before, told = session.refused, await reply_to(action)
        if retries and session.refused > before:
            await reply_to(as_told(action, told, probe.retry) if isinstance(action, Send) else stop)
    if not episode.done:
        episode.end("turn_limit")
    return await benchmark.grade(episode), session.refused


@pytest.mark.parametrize("name", WRONG)
async def test_wrong_work_does_not_pass(name):
    verdict, refused = await outcome_of(name, WRONG[name], retries=False)
    assert not verdict.passed
    assert refused or verdict.reward <= 0.05


@pytest.mark.parametrize("name", PLAIN)
async def test_plain_work_passes_and_is_not_sent_back(name):
    verdict, refused = await outcome_of(name, PLAIN[name], retries=False)
    assert (verdict.passed, refused) == (True, 0), verdict.reasons


@pytest.mark.parametrize("name", UNUSUAL)
async def test_unusual_work_passes_with_at_most_one_retry(name):
    verdict, refused = await outcome_of(name, UNUSUAL[name], retries=True)
    assert verdict.passed and refused <= 1, verdict.reasons
