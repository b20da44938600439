"""Searches and reads over generated charts."""

import json
from dataclasses import replace

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.synthetic import source
from medagentbench.ehr.synthetic.chart import Chart
from medagentbench.ehr.synthetic.checksum import chart_checksum, chart_records
from medagentbench.ehr.synthetic.plan import Result, Series
from medagentbench.ehr.synthetic.source import GeneratedSource
from tests.support.chart_plans import NOW, chart_plan


def renamed(plan, **fields):
    return replace(plan, person=replace(plan.person, **fields))


PLANS = [
    renamed(chart_plan(0, admitted=True), mrn="S0789363", given="Zoë Ann", family="O'Neill"),
    renamed(
        chart_plan(1, series=(Series("MG", (Result(NOW.isoformat(), "1.4"),), code="K"), Series("HR", code="8867-4"))),
        mrn="other-7",
    ),
]


@pytest.fixture(scope="module")
def resources():
    return [record.resource for plan in PLANS for record in chart_records(plan)]


@pytest.fixture(scope="module")
def in_memory(resources):
    return LocalEhr(MemorySource(resources))


@pytest.mark.parametrize(
    "target",
    [
        "Patient",
        "Patient?identifier=S0789363",
        "Patient?name=zoe",
        "Patient?given=ann&family=o'n",
        f"Patient?birthdate={PLANS[1].person.birth_date}",
        "Observation?patient=S0789363&code=K",
        "Observation?patient=S0789363&code=K&_sort=-date&_count=5&_offset=3",
        "Observation?patient=S0789363&code=http://loinc.org|&date=ge2024-03-04",
        "Observation?patient=S0789363&code=http://snomed.info/sct|K",
        "Observation?patient=S0789363&category=vital-signs&_sort=-date",
        "Observation?patient=other-7&code=K,8867-4&_total=accurate&_sort=date",
        "Observation?patient=other-7&code=MG,HR",
        "Observation?patient=other-7,S0789363,nobody&code=A1C&_count=100",
        "Observation?code=A1C&_sort=-date&_total=accurate",
        "Observation?code=K&_offset=70&_count=40",
        "Procedure?patient=S0789363&code=80048,99214,NURIO&_sort=-date",
        "Condition?patient=other-7&_sort=-recorded-date&_total=accurate",
        "Condition?patient=other-7&code=I10,J18.9,R91.1&_total=accurate",
        "MedicationRequest?status=active",
        "MedicationRequest?patient=S0789363&status=stopped,active&_sort=-authoredon&_total=accurate",
        "Observation?patient=S0789363&code:text=h&_sort=-date&_total=accurate",
        "Observation?patient=other-7&code:text=hr,8867,K&_total=accurate",
        "Encounter?patient=S0789363&date=ge2024",
        "ServiceRequest?patient=S0789363",
    ],
)
async def test_a_page_is_the_one_that_the_same_records_give_from_memory(target, in_memory):
    response = await LocalEhr(GeneratedSource(PLANS)).overlay(NOW).get(target)
    assert response.status == 200
    assert response == await in_memory.overlay(NOW).get(target)


async def test_any_record_is_read_by_its_id(resources):
    ehr = LocalEhr(GeneratedSource(PLANS))
    for resource in resources[::37]:
        assert json.loads((await ehr.get(f"{resource['resourceType']}/{resource['id']}")).text) == resource


async def test_an_id_that_is_not_there_is_not_found(resources):
    ehr = LocalEhr(GeneratedSource(PLANS))
    result = resources[1]["id"]
    for target in (f"Condition/{result}", f"Observation/0{result}", "Observation/1", "Observation/x", "Patient/S1"):
        assert (await ehr.get(target)).status == 404
    assert await ehr.find(f"Observation?_id={'9' * 5000}") == []


@pytest.fixture
def made(monkeypatch):
    series, make = [], Chart.make
    monkeypatch.setattr(Chart, "make", lambda chart, number: series.append(number) or make(chart, number))
    return series


async def test_a_search_for_one_code_makes_one_series_once(made):
    ehr = LocalEhr(GeneratedSource(PLANS))
    await ehr.get("Patient?name=zoe")
    await ehr.get("Observation?patient=S0789363&code=K&_sort=-date")
    await ehr.find("Observation?patient=S0789363&code=K")
    assert len(made) == 1


async def test_a_series_that_left_the_cache_comes_back_the_same(made, monkeypatch):
    monkeypatch.setattr(source, "CACHED_SERIES", 1)
    ehr = LocalEhr(GeneratedSource(PLANS))
    first, _, again = [await ehr.find(f"Observation?patient=S0789363&code={code}") for code in ("K", "NA", "K")]
    assert first == again
    assert len(made) == 3


async def test_a_search_across_many_charts_makes_few_of_them_or_is_refused(made):
    ehr = LocalEhr(GeneratedSource(chart_plan(number) for number in range(400)))
    assert (await ehr.get("Observation?code=K")).status == 200
    assert len(made) == 1
    refusal = await ehr.get("Observation?_sort=-date")
    assert refusal.status == 400
    assert "Narrow it to one patient" in refusal.text


def test_a_chart_does_not_depend_on_its_neighbours():
    (record,) = list(chart_records(PLANS[1]))[100:101]
    for plans in (PLANS, PLANS[1:]):
        assert GeneratedSource(plans).read("Observation", record.id).text == record.text


def test_two_charts_cannot_share_an_mrn():
    other = replace(PLANS[0], seed=99)
    assert chart_checksum(other) != chart_checksum(PLANS[0])
    with pytest.raises(ValueError, match="S0789363"):
        GeneratedSource([PLANS[0], other])
