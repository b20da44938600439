"""What the generator adds reads like a chart."""

import json
import re
from collections import Counter
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from statistics import mean, median

import pytest
from fhir.resources.R4B import get_fhir_model_class

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic.checksum import chart_records
from medagentbench.ehr.synthetic.drugs import DRUGS
from medagentbench.ehr.synthetic.illnesses import ILLNESSES
from medagentbench.ehr.synthetic.measures import MEASURES
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.fhir.clock import time_text
from medagentbench.fhir.record import Record
from tests.support.chart_plans import NOW, chart_plan


@cache
def whole_chart(number):
    return [record.resource for record in chart_records(chart_plan(number, admitted=number % 2 == 0))]


async def find(plan, resource_type, query=""):
    return await LocalEhr(GeneratedSource([plan])).find(f"{resource_type}?patient={plan.person.mrn}{query}")


async def values(plan, code):
    return [result["valueQuantity"]["value"] for result in await find(plan, "Observation", f"&code={code}")]


async def active_drugs(plan):
    orders = await find(plan, "MedicationRequest", "&status=active")
    return [order["medicationCodeableConcept"]["text"] for order in orders]


@pytest.mark.slow
def test_charts_have_the_papers_size_and_mix():
    types = Counter(record.resource_type for number in range(20) for record in chart_records(chart_plan(number)))
    assert types.total() / 20 == pytest.approx(7800, rel=0.07)
    for resource_type, share in {"Observation": 72, "Procedure": 16, "Condition": 10, "MedicationRequest": 3}.items():
        assert 100 * types[resource_type] / types.total() == pytest.approx(share, abs=1.5)


def shape(value):
    if isinstance(value, dict):
        return [(key, shape(item)) for key, item in value.items()]
    return [shape(item) for item in value] if isinstance(value, list) else isinstance(value, str)


def test_records_have_the_papers_shapes(conformance):
    shapes = [shape(resource) for resource in whole_chart(0)]
    for line in (conformance / "record-shapes.ndjson").read_text().splitlines():
        assert shape(json.loads(line)) in shapes


def assert_valid_r4(resource):
    lacks_status = resource["resourceType"] == "Procedure" or "vital-signs" in str(resource.get("category"))
    get_fhir_model_class(resource["resourceType"]).model_validate(
        {**resource, "status": "unknown"} if lacks_status else resource
    )


def test_each_kind_of_record_is_valid_r4_but_for_the_papers_gaps():
    kinds = {(str(shape(each)), str(each.get("code")), each.get("status")): each for each in whole_chart(0)}
    assert len(kinds) > 100
    for resource in kinds.values():
        assert_valid_r4(resource)


@pytest.mark.slow
@pytest.mark.parametrize("number", range(4))
def test_every_record_is_valid_r4_but_for_the_papers_gaps(number):
    for resource in whole_chart(number):
        assert_valid_r4(resource)


def test_the_keys_and_text_of_a_record_are_those_of_its_resource():
    now = datetime.fromisoformat("2024-03-05T01:15:00-05:30")
    for record in list(chart_records(chart_plan(1, now)))[::5]:
        plain = Record.of(record.resource)
        for key in ("id", "resource_type", "text", "time", "patient", "codes", "categories"):
            assert getattr(record, key) == getattr(plain, key)


@pytest.mark.parametrize("number", range(2))
def test_nothing_is_dated_after_now_and_no_id_is_used_twice(number):
    chart = whole_chart(number)
    times = [time for each in chart[1:] for time in (time_text(each), each.get("issued")) if time]
    assert max(times) <= NOW.isoformat()
    assert len({each["id"] for each in chart}) == len(chart)


@pytest.mark.parametrize("born", [date(2005, 11, 1), date(2020, 1, 1), date(2024, 3, 5)])
def test_no_history_reaches_into_childhood(born):
    plan = chart_plan(admitted=True)
    _, *rest = chart_records(replace(plan, person=replace(plan.person, birth_date=born)))
    assert bool(rest) == (born.year == 2005)
    assert all(time_text(record.resource) >= "2023-11-01" for record in rest)


async def test_diabetes_shows_in_diagnoses_drugs_and_results():
    for number in range(6):
        diabetic, other = chart_plan(number, problems=("diabetes",)), chart_plan(number, without=("diabetes",))
        assert await find(diabetic, "Condition", "&code=E11.9")
        assert re.search("METFORMIN|INSULIN", str(await active_drugs(diabetic)))
        assert median(await values(diabetic, "A1C")) > 6.4 > max(await values(other, "A1C"))
        assert mean(await values(diabetic, "GLU")) > 125 > mean(await values(other, "GLU"))
        assert not re.search("METFORMIN|INSULIN", str(await active_drugs(other)))


async def test_kidney_disease_raises_creatinine_and_rules_out_drugs():
    for number in range(6):
        plan = chart_plan(number, ages=(60, 90), problems=("kidney_disease", "diabetes", "osteoarthritis"))
        assert median(await values(plan, "CR")) > 1.1
        assert median(await values(plan, "EGFR")) < 60
        assert not re.search("METFORMIN|NAPROXEN|MELOXICAM|ENOXAPARIN", str(await active_drugs(plan)))


async def test_a_panel_adds_up():
    plan = chart_plan(ages=(60, 60), gender="male")
    names = ("NA", "CL", "CO2", "AG", "CR", "EGFR")
    latest = [(await find(plan, "Observation", f"&code={name}&_sort=-date"))[0] for name in names]
    sodium, chloride, bicarbonate, gap, creatinine, rate = (each["valueQuantity"]["value"] for each in latest)
    assert sodium - chloride - bicarbonate == gap
    ratio = creatinine / 0.9
    assert rate == pytest.approx(142 * min(ratio, 1) ** -0.302 * max(ratio, 1) ** -1.2 * 0.9938**60, abs=1.2)


def test_flags_follow_the_normal_range():
    flags = Counter()
    for result in whole_chart(0):
        if "issued" in result:
            value, (low, high) = result["valueQuantity"]["value"], MEASURES[result["code"]["text"]].normal
            flag = result["interpretation"][0]["coding"][0]["code"] if "interpretation" in result else None
            assert (flag == "LOW", flag == "HIGH") == (value < low, value > high)
            flags[flag] += 1
    assert flags[None] > flags["HIGH"] + flags["LOW"] > 0


async def test_active_orders_are_few_and_name_no_drug_twice():
    for number in range(40):
        drugs = await active_drugs(chart_plan(number))
        assert 5 <= len(drugs) == len(set(drugs)) <= 12
        assert len([drug for drug in drugs if re.search("APIXABAN|ENOXAPARIN|HEPARIN", drug)]) <= 1


async def test_problems_fit_age_and_sex():
    for number in range(15):
        assert not await find(chart_plan(number, ages=(70, 90), gender="female"), "Condition", "&code=N40.1")
        assert not await find(chart_plan(number, ages=(24, 40)), "Condition", "&code=M81.0,I25.10,J44.9")


def test_the_catalogues_name_only_what_exists():
    for cause in (*PROBLEMS.values(), *ILLNESSES):
        assert {name for choice in cause.drugs for name in choice.split("|")} <= DRUGS.keys()
        assert cause.shifts.keys() <= MEASURES.keys()
    named = {name for problem in PROBLEMS.values() for name in (problem.follows, problem.unless)}
    named |= {illness.needs for illness in ILLNESSES} | {name for drug in DRUGS.values() for name in drug.unless}
    named |= {measure.panel.monitors for measure in MEASURES.values()}
    assert named - {""} <= PROBLEMS.keys()
