"""A chart holds what its plan asks for, the same in every process."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.ehr.synthetic.plan import ChartPlan, Result, Series
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.fhir.validation import check_r4
from tests.support.chart_plans import NOW, chart_plan
from tests.support.venvs import venv_with

EARLIER = "2024-03-04T09:00:00+00:00"
PLANTED = (
    records.medication_request("WARFARIN 5 MG PO TABS", records.Dosage(5, "mg"), EARLIER),
    {**records.procedure("74170", "CT of abdomen", EARLIER), "status": "completed"},
    records.condition("C64.2", "Malignant neoplasm of left kidney", EARLIER),
    records.service_request(records.concept(records.LOINC, "2823-3", "Potassium"), EARLIER),
    records.allergy("Penicillin", "Anaphylaxis", EARLIER),
    records.allergy("Aspirin", "Hives", EARLIER, verification="entered-in-error"),
    records.immunization("187", "Zoster", EARLIER),
    records.diagnostic_report("74170", "CT of abdomen", EARLIER, "A 2 cm mass."),
    records.encounter("Follow-up", EARLIER, EARLIER, inpatient=False),
    {"resourceType": "Observation", "status": "final", "code": {"text": "Smoking"}, "valueString": "Never"},
)
FULL_PLAN = chart_plan(
    now=datetime.fromisoformat("2024-03-05T10:15:00-08:00"),
    series=(Series("MG", (Result(EARLIER, "0.60", "mmol/L"),), NOW - timedelta(days=3), 30, 1.9, "MAG"),),
    problems=("diabetes", "kidney_disease"),
    without=("gout",),
    silent=("opioids",),
    resources=PLANTED,
    admitted=True,
)


async def find(plan, query):
    resource_type, _, rest = query.partition("?")
    return await LocalEhr(GeneratedSource([plan])).find(f"{resource_type}?patient={plan.person.mrn}&{rest}")


async def test_planted_results_are_stored_as_written():
    planted = (
        Result("2024-03-06T01:00:00-05:00", "1.50", status="entered-in-error"),
        Result("2024-03-05T10:10:00+00:00", "2"),
        Result("2024-03-05T09:00:00+05:30", "0.62", "mmol/L"),
    )
    plan = chart_plan(series=(Series("MG", planted, count=0),))
    future, latest, converted = await find(plan, "Observation?code=MG&_sort=-date")
    assert [each["effectiveDateTime"] for each in (future, latest, converted)] == [each.time for each in planted]
    assert (future["status"], repr(future["valueQuantity"]["value"])) == ("entered-in-error", "1.50")
    assert (latest["issued"], repr(latest["valueQuantity"]["value"])) == (NOW.isoformat(), "2.0")
    assert converted["valueQuantity"]["unit"] == "mmol/L"
    assert "interpretation" not in converted


async def test_a_planted_result_cannot_be_told_from_the_background():
    original = (await find(chart_plan(), "Observation?code=K"))[0]
    same = Result(original["effectiveDateTime"], str(original["valueQuantity"]["value"]))
    results = await find(chart_plan(series=(Series("K", (same,)),)), f"Observation?code=K&date={same.time}")
    assert [json.dumps({**each, "id": ""}) for each in results] == [json.dumps({**original, "id": ""})]


async def test_a_planted_result_may_lie_anywhere_in_the_order_of_ids():
    quarters = set()
    for number in range(30):
        results = await find(chart_plan(number, series=(Series("K", (Result(EARLIER, "3.1"),)),)), "Observation?code=K")
        quarters.add(4 * [each["effectiveDateTime"] for each in results].index(EARLIER) // len(results))
    assert quarters == {0, 1, 2, 3}


@pytest.mark.parametrize(("name", "level"), [("TSH", 12), ("K", 3.0), ("EGFR", 25), ("HR", 110)])
@pytest.mark.parametrize("count", [1, 45, 600])
async def test_the_background_keeps_to_its_count_level_and_end(name, level, count):
    until = NOW - timedelta(days=400)
    plan = chart_plan(series=(Series(name, until=until, count=count, level=level, code="X1"),))
    results = await find(plan, "Observation?code=X1")
    times = {each["effectiveDateTime"] for each in results}
    assert len(results) == len(times) == count
    assert max(times) < until.isoformat()
    assert sum(each["valueQuantity"]["value"] for each in results) / count == pytest.approx(level, rel=0.3)
    assert not await find(plan, f"Observation?code={name}")


async def test_lab_orders_follow_the_results_of_a_controlled_series():
    plan = chart_plan(series=(Series("A1C", (Result(EARLIER, "6.1"),), count=0),))
    assert [each["performedDateTime"] for each in await find(plan, "Procedure?code=83036")] == [EARLIER]


@pytest.mark.parametrize("planted", PLANTED, ids=lambda planted: planted["resourceType"])
async def test_a_planted_resource_is_found_whole_and_valid(planted):
    (found,) = (each for each in await find(FULL_PLAN, planted["resourceType"]) if planted.items() <= each.items())
    assert found["id"].isdigit()
    check_r4(found)


@pytest.mark.parametrize(
    ("topic", "resource_type", "words"),
    [
        ("anticoagulants", "MedicationRequest", "APIXABAN|HEPARIN|ENOXAPARIN"),
        ("opioids", "MedicationRequest", "OXYCODONE|MORPH"),
        ("qt_drugs", "MedicationRequest", "ONDANSETRON|CITALOPRAM|AZITHROMYCIN"),
        ("thyroid_drugs", "MedicationRequest", "LEVOTHYROXINE"),
        ("antibiotics", "MedicationRequest", "CEF|CILLIN|MYCIN|CYCLINE|METRONIDAZOLE"),
        ("electrolytes", "MedicationRequest", "POTASSIUM|MAGNESIUM"),
        ("nsaids", "MedicationRequest", "NAPROXEN|MELOXICAM|ASPIRIN"),
        ("insulin", "MedicationRequest", "INSULIN"),
        ("catheters", "Procedure", "catheter"),
        ("ct", "Procedure", "CT of"),
        ("ct", "DiagnosticReport", "CT of"),
        ("vaccines", "Immunization", "vaccineCode"),
        ("allergies", "AllergyIntolerance", "reaction"),
    ],
)
async def test_the_background_stays_silent(topic, resource_type, words):
    async def mentions(number, silent):
        plan = chart_plan(number, problems=("hypothyroidism", "diabetes", "back_pain"), silent=silent)
        found = await find(plan, resource_type)
        return re.search(words, str([each.get("code") if resource_type == "Procedure" else each for each in found]))

    assert any([await mentions(number, ()) for number in range(8)])
    assert not any([await mentions(number, (topic,)) for number in range(8)])


@pytest.mark.parametrize("admitted", [True, False])
async def test_the_plan_says_whether_the_patient_is_in_hospital(admitted):
    plan = chart_plan(admitted=admitted)
    assert len(await find(plan, "Encounter?status=in-progress")) == admitted
    assert bool(await find(plan, "Observation?code=GLU&date=ge2024-03-04T10:15:00Z")) == admitted


def test_a_patient_may_have_every_problem():
    assert chart_checksum(chart_plan(problems=tuple(PROBLEMS), admitted=True)) != chart_checksum(chart_plan())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"series": (Series("POTASSIUM"),)}, "unknown series 'POTASSIUM'.* K,"),
        ({"series": (Series("K"), Series("K"))}, "twice"),
        ({"series": (Series("K", count=1001),)}, "1000 is the most"),
        ({"problems": ("flu",)}, "unknown problem 'flu'"),
        ({"problems": ("gout",), "without": ("gout",)}, "both gives and rules out gout"),
        ({"now": NOW.replace(tzinfo=None)}, "needs a zone"),
    ],
)
def test_a_mistake_in_a_plan_is_named(fields, message):
    with pytest.raises(ValueError, match=message):
        chart_checksum(chart_plan(**fields))


@pytest.mark.parametrize("plan", [FULL_PLAN, chart_plan(series=(Series("K", count=0),), admitted=False)])
def test_a_plan_survives_json(plan):
    assert ChartPlan.from_json(json.loads(json.dumps(plan.to_json()))) == plan


def test_the_checksum_covers_planted_records():
    assert chart_checksum(FULL_PLAN) != chart_checksum(replace(FULL_PLAN, resources=PLANTED[:-1]))


# The package's own `__init__` is passed over, so that an interpreter needs only msgspec.
CHECKSUM_SCRIPT = """
import json, sys, types
sys.modules["medagentbench"] = package = types.ModuleType("medagentbench")
package.__path__ = [sys.argv[1]]
from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.ehr.synthetic.plan import ChartPlan
print(chart_checksum(ChartPlan.from_json(json.load(sys.stdin))))
"""


def checksum_in(python, **environment):
    command = [python, "-c", CHECKSUM_SCRIPT, str(Path(records.__file__).parents[2])]
    plan, environment = json.dumps(FULL_PLAN.to_json()), os.environ | environment
    return subprocess.run(command, input=plan, env=environment, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(("hash_seed", "zone"), [("1", "Asia/Kathmandu"), ("2", "America/Los_Angeles")])
@pytest.mark.slow
def test_a_chart_is_the_same_in_another_process(hash_seed, zone):
    assert checksum_in(sys.executable, PYTHONHASHSEED=hash_seed, TZ=zone).strip() == chart_checksum(FULL_PLAN)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13"])
def test_a_chart_is_the_same_in_another_python(version):
    installed = [shutil.which(f"python{version}"), *sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))]
    working = [each for each in installed if each and not subprocess.run([each, "-V"], capture_output=True).returncode]
    if not working:
        pytest.skip(f"Python {version} is not installed")
    python = venv_with(f"charts{version}", "msgspec", python=str(working[0])) / "bin" / "python"
    assert checksum_in(python).strip() == chart_checksum(FULL_PLAN)
