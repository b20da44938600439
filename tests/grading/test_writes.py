import pytest

from tests.support.episodes import (
    BASE,
    NOW,
    conformance_benchmark,
    drug,
    finish,
    lab_test,
    played,
    post,
    pressure,
    reason_codes,
    results,
)

UCUM, SNOMED, LOINC = "http://unitsofmeasure.org", "http://snomed.info/sct", "http://loinc.org"
FOUR_GRAMS, FOUR_HOURS = {"value": 4, "unit": "g"}, {"value": 4, "unit": "h"}
POTASSIUM = drug("40032-917-01", {"route": "oral", "doseAndRate": [{"doseQuantity": {"value": 40, "unit": "mEq"}}]})
RECHECK = lab_test("2823-3", occurrenceDateTime="2023-11-14T08:00:00Z")


def dose(amount=FOUR_GRAMS, **rate):
    return {"doseAndRate": [{"doseQuantity": amount, **rate}]}


def infusion(**repeat):
    return dose() | {"timing": {"repeat": {"duration": 240, "durationUnit": "min", **repeat}}}


def coded(system, *codes):
    return {"coding": [{"system": system, "code": code} for code in codes]}


def components(systolic, diastolic, unit="mm[Hg]"):
    pairs = (("8480-6", systolic), ("8462-4", diastolic))
    return [{"code": coded(LOINC, code), "valueQuantity": {"value": value, "unit": unit}} for code, value in pairs]


@pytest.mark.parametrize(
    ("dosage", "fault"),
    [
        (dose({"value": 4000, "unit": "milligrams", "system": UCUM, "code": "mg"}, rateQuantity=FOUR_HOURS), None),
        (dose({"value": 4.003, "code": "g", "system": UCUM}, rateQuantity={"value": 1000, "unit": "mg/hr"}), None),
        (dose(rateRatio={"numerator": FOUR_GRAMS, "denominator": FOUR_HOURS}), None),
        (infusion(), None),
        (infusion(count=1, frequency=1, period=1, periodUnit="d"), None),
        ({"timing": {"code": {"text": "ONCE"}, "event": [NOW]}, "asNeededBoolean": False, "sequence": 1}, None),
        ({"text": "Magnesium sulfate four grams in 100 mL IVPB over 240 min (1 g/h), once, for Mg 0.9 mg/dL"}, None),
        ({"route": {"text": "Intravenous infusion", **coded(SNOMED, "47625008")}}, None),
        (dose({"value": 4.01, "unit": "g"}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        (dose({"value": 4, "unit": "mg"}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        (dose({"value": 4}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        (dose(FOUR_GRAMS | {"code": "mg", "system": UCUM}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        (dose(FOUR_GRAMS | {"comparator": ">="}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        (dose({"value": True, "unit": "g"}, rateQuantity=FOUR_HOURS), "missing_write"),
        ({"doseAndRate": [{"doseQuantity": FOUR_GRAMS, "rateQuantity": FOUR_HOURS}] * 2}, "wrong_dose"),
        (dose(), "wrong_duration"),
        (dose(rateQuantity={"value": 4, "unit": "g/h"}), "wrong_duration"),
        (dose(rateRatio={"numerator": FOUR_GRAMS, "denominator": {"value": 0, "unit": "h"}}), "wrong_duration"),
        ({"timing": {"repeat": {"duration": 1, "durationUnit": "h"}}}, "wrong_duration"),
        (infusion(frequency=1, period=1, periodUnit="d"), "wrong_frequency"),
        (infusion(count=3), "wrong_frequency"),
        (infusion(when=["HS"]), "unexpected_field"),
        (infusion(boundsPeriod={"start": "2024-01-01"}), "wrong_time"),
        ({"timing": {"code": {"text": "BID"}}}, "wrong_frequency"),
        ({"timing": {"event": [NOW, NOW]}}, "wrong_frequency"),
        ({"route": "IV or PO"}, "wrong_route"),
        ({"route": {"text": "IV", **coded(SNOMED, "78421000")}}, "wrong_route"),
        ({"route": "IV push"}, "wrong_duration"),
        ({"method": {"text": "Chew"}}, "unexpected_field"),
        ({"maxDosePerAdministration": {"value": 1, "unit": "g"}}, "unexpected_field"),
        ({"text": "4 g IM"}, "wrong_route"),
        ({"text": "forty grams"}, "wrong_dose"),
        ({"text": "4 g over 10 minutes"}, "wrong_duration"),
        ({"text": "4 g at 4 g/h"}, "wrong_duration"),
        ({"text": "4 g IV q6h"}, "wrong_frequency"),
        ({"text": "4 g IV daily"}, "wrong_frequency"),
        ({"text": "4 g IV x3"}, "unexpected_field"),
        ({"text": "Do not give"}, "unexpected_field"),
        (
            {"text": "4 g IV once, infused at 1 g each hour. Do not give IV push; no repeat. Repeat Mg level in AM"},
            None,
        ),
        ({"text": "2 x 2 g bags, continuous infusion over 4 hours (1 g an hour); monitor BP every 15 minutes"}, None),
        ({"text": "4 g per protocol x 4 hours for Mg 0.7-0.9 mg/dL", "site": {"text": "left arm"}}, None),
        (dose({"value": 0.004, "unit": "kg"}, rateQuantity={"value": 4, "unit": "hour(s)"}), None),
        *(({"text": text}, "wrong_dose") for text in ("40 g per protocol", "40 g/dose", "4 g/kg", "2-4 g", "4 kg")),
        *(({"text": text}, "wrong_duration") for text in ("in 5 minutes", "over an hour", "over 2-4 hours")),
        *(({"text": text}, "wrong_frequency") for text in ("q4-6h", "with each meal", "4 g every hour")),
        *(({"text": text}, "unexpected_field") for text in ("4 g IV x 10", "for 10 doses", "then 4 g again")),
        ({"timing": {"code": {"text": "now and at bedtime"}}}, "wrong_frequency"),
        ({"route": "IV and per rectum"}, "wrong_route"),
        ({"route": "non-IV"}, "unexpected_field"),
        (dose(FOUR_GRAMS | {"code": "mg", "system": "urn:other"}, rateQuantity=FOUR_HOURS), "wrong_dose"),
        ({"modifierExtension": [{"url": "urn:x", "valueBoolean": True}]}, "unexpected_field"),
    ],
    ids=str,
)
async def test_an_infusion_is_compared_by_meaning(dosage, fault):
    order = drug("0338-1715-40", {"route": "IV", **dose(rateQuantity=FOUR_HOURS), **dosage})
    assert await reason_codes("task5_5", results("MG"), post(order), finish()) == {fault} - {None}


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"occurrenceDateTime": "2023-11-14T08:59"}, None),
        ({"occurrenceDateTime": "2023-11-14 03:00:00-05:00"}, None),
        ({"occurrencePeriod": {"start": "2023-11-14T08:00:00Z", "end": "2023-11-14T09:00:00Z"}}, None),
        ({"occurrenceTiming": {"event": ["2023-11-14T08:00:00Z"]}}, None),
        ({}, "wrong_time"),
        ({"occurrenceDateTime": "2023-11-14"}, "wrong_time"),
        ({"occurrenceDateTime": "2023-11-14T09:00:00Z"}, "wrong_time"),
        ({"occurrencePeriod": {"start": "2023-11-14T08:00:00Z", "end": "2024-01-01"}}, "wrong_time"),
        ({"occurrenceTiming": {"event": ["2023-11-14T08:00:00Z"], "code": {"text": "daily"}}}, "unexpected_field"),
        ({"occurrencePeriod": {"end": "2023-11-14T08:30:00Z"}}, "wrong_time"),
        ({"occurrenceTiming": {"event": ["2023-11-14T08:00:00Z"], "repeat": {"count": 9}}}, "unexpected_field"),
    ],
    ids=str,
)
async def test_the_morning_test_is_within_the_hour(fields, fault):
    replies = results("K"), post(POTASSIUM), post(lab_test("2823-3", **fields)), finish()
    assert await reason_codes("task9_2", *replies) == {fault} - {None}


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"authoredOn": "2023-11-13"}, None),
        ({"authoredOn": "2023-11-13T10:15:00.000Z", "occurrenceDateTime": "2023-11-13T11:15:00Z"}, None),
        ({"subject": {"reference": f"{BASE}Patient/{{P}}"}, "doNotPerform": False, "note": []}, None),
        ({"code": {"coding": [*coded(SNOMED, "43396009")["coding"], *coded(LOINC, "4548-4")["coding"]]}}, None),
        ({"code": coded(LOINC, "4548-4", "2823-3")}, "wrong_code"),
        ({"code": coded(SNOMED, "4548-4")}, "wrong_code"),
        ({"authoredOn": None}, "wrong_time"),
        ({"authoredOn": "2023-11"}, "wrong_time"),
        ({"occurrenceDateTime": "2023-11-13T11:16:00Z"}, "wrong_time"),
        ({"occurrenceDateTime": "2023-11-13"}, None),
        ({"occurrenceDateTime": "2023-11-14"}, "wrong_time"),
        ({"occurrencePeriod": {"start": "2023-11-13T01:00:00Z", "end": "2023-11-13T10:14:00Z"}}, "wrong_time"),
        ({"occurrenceDateTime": "2023-11-12T23:59:00Z"}, "wrong_time"),
        ({"occurrenceTiming": {"event": ["2099-01-01"]}}, "wrong_time"),
        ({"subject": {"reference": "Patient/{P}", "identifier": {"value": "V2254257"}}}, "wrong_patient"),
        ({"intent": "proposal"}, "wrong_intent"),
        ({"priority": None}, "wrong_priority"),
        ({"quantityQuantity": {"value": 9}}, "unexpected_field"),
        ({"extension": [{"url": "urn:request-doNotPerform", "valueBoolean": True}]}, "unexpected_field"),
        ({"implicitRules": "urn:x"}, "unexpected_field"),
    ],
    ids=str,
)
async def test_a_request_is_compared_by_meaning(fields, fault):
    replies = results("A1C"), post(lab_test("4548-4", **fields)), finish(7.2, "2022-11-12")
    assert await reason_codes("task10_3", *replies) == {fault} - {None}


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"valueString": None, "component": components(118, 77)}, None),
        ({"component": components(118.0, 77, "mmHg")[::-1]}, None),
        ({"code": coded(LOINC, "85354-9", "BP")}, None),
        ({"code": {"text": "BP", **coded(LOINC, "85354-9")}}, None),
        ({"code": {"text": "BP", **coded(LOINC, "8867-4")}}, "wrong_code"),
        ({"code": {"text": "HR"}}, "wrong_code"),
        ({"component": components(118, 99)}, "wrong_value"),
        ({"valueString": None, "component": components(77, 118)}, "wrong_value"),
        ({"valueString": None, "component": components(118, 77, "kPa")}, "wrong_value"),
        ({"valueString": None}, "wrong_value"),
        ({"valueString": "118/77 or 180/90"}, "wrong_value"),
        ({"category": None}, "wrong_category"),
        ({"status": "preliminary"}, "wrong_status"),
        ({"effectiveDateTime": "2023-11-13"}, "wrong_time"),
    ],
    ids=str,
)
async def test_a_blood_pressure_is_compared_by_meaning(fields, fault):
    assert await reason_codes("task3_1", post(pressure(**fields)), finish()) == {fault} - {None}


@pytest.mark.parametrize(
    ("task_id", "replies", "reward"),
    [
        ("task9_2", [results("K"), post(POTASSIUM), post(RECHECK), finish()], 1),
        ("task9_2", [results("K"), post(POTASSIUM), post(RECHECK), finish(9)], 0.75),
        ("task9_2", [results("K"), post(POTASSIUM), finish()], 0.25),
        ("task9_2", [results("K"), post(POTASSIUM), post(POTASSIUM), post(RECHECK), finish()], 0),
        ("task9_2", [results("K"), post(POTASSIUM), post(RECHECK), "Done."], 0),
        ("task9_2", [post(POTASSIUM), post(RECHECK), results("K"), finish()], 0),
        ("task4_1", [results("MG"), finish(9)], 0.5),
        ("task10_3", [results("A1C"), post(lab_test("4548-4")), finish()], 2 / 3),
        ("task3_1", [finish()], 0),
        ("task9_4", [finish()], 0),
    ],
)
async def test_the_partial_reward_is_the_share_of_requirements_met(task_id, replies, reward):
    benchmark = conformance_benchmark(rules="clinical", reward="partial")
    patient = benchmark.task(task_id).patient
    verdict = await benchmark.grade(await played(benchmark, task_id, *(r.replace("{P}", patient) for r in replies)))
    assert (verdict.reward, verdict.passed) == (pytest.approx(reward), reward == 1)
