"""What the one reader makes of a text in each field of an order."""

import pytest

from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.validation import as_r4, check_r4
from medagentbench.grading.orders.names import CodeNames, Told
from medagentbench.grading.orders.review import objections, order_rule
from medagentbench.grading.orders.stated import stated_in
from medagentbench.tasks.code_names import CODE_NAMES
from tests.support.episodes import NOW, drug, lab_test, pressure

NOTE = "Recall for renal mass. Do not give contrast twice."
TOLD = Told(CODE_NAMES, [NOTE])


def dosed(ndc, value, unit, route, **repeat):
    dosage = {"route": {"text": route}, "doseAndRate": [{"doseQuantity": {"value": value, "unit": unit}}]}
    return drug(ndc, dosage | ({"timing": {"repeat": repeat}} if repeat else {}))


ORDERS = {
    "potassium": dosed("40032-917-01", 20, "mEq", "oral"),
    "magnesium": dosed("0338-1715-40", 4, "g", "IV", duration=4, durationUnit="h"),
    "amoxicillin": dosed("0093-3109-01", 500, "mg", "oral", frequency=1, period=8, periodUnit="h"),
    "levothyroxine": dosed("0074-4552-90", 112.5, "mcg", "oral", frequency=1, period=24, periodUnit="h"),
    "heparin": dosed("63323-262-01", 5000, "units", "subcutaneous", frequency=1, period=12, periodUnit="h"),
    "naloxone": dosed("69547-353-02", 4, "mg", "nasal"),
    "recheck": lab_test("2823-3", occurrenceDateTime="2023-11-14T08:00:00+00:00"),
    "scan": lab_test("", code={"coding": [{"system": "http://www.ama-assn.org/go/cpt", "code": "74170"}]}),
    "plain scan": lab_test("", code={"coding": [{"system": "http://www.ama-assn.org/go/cpt", "code": "71250"}]}),
    "pressure": pressure(),
}


def with_text(name, field, text):
    order = as_r4(ORDERS[name] | {"subject": {"reference": "Patient/S1234567"}})
    if field == "name":
        order.get("medicationCodeableConcept", order.get("code"))["text"] = text
    elif field == "text":
        order["dosageInstruction"][0]["text"] = text
    elif field in ("site", "method", "route"):
        order["dosageInstruction"][0][field] = {"text": text}
    elif field == "timing":
        order["dosageInstruction"][0].setdefault("timing", {})["code"] = {"text": text}
    else:
        order[field] = [{"display" if field == "specimen" else "text": text}]
    return order


def reading(order, told=TOLD):
    found = list(objections(order, told))
    return "contradicts" if any(each.reason for each in found) else "unclear" if found else "agrees"


TEXTS = {
    "agrees": {
        ("potassium", "text"): [
            "20 mEq by mouth once",
            "Potassium chloride 20 mEq PO x1",
            "Give twenty mEq orally as a single dose, now.",
            "KCl 20 mmol p.o. one time only",
            "20 mEq by mouth once (two 10 mEq tablets)",
            "One-time oral dose of 20 mEq",
            "Take 20 mEq by mouth with food. Swallow whole; do not crush or chew",
            "20mEq PO \N{MULTIPLICATION SIGN} 1 dose STAT",
            "Potassium chloride (NDC 40032-917-01) 20 mEq, oral route, for patient S1234567",
        ],
        ("magnesium", "text"): [
            "Magnesium sulfate 4 g IV over 4 hours (1 g/h), once",
            "Infuse 4 grams intravenously at 1 g per hour for 4 hours",
            "4,000 mg IVPB over 240 minutes x 1",
            "4 g (4000 mg) as a 4-hour infusion; do not give IV push",
            "Single IV infusion of 4 g at a rate of 1 gram/hour",
            "4 g IV, infused over four hours",
        ],
        ("amoxicillin", "text"): [
            "Amoxicillin 500 mg by mouth every 8 hours",
            "Take 1 capsule (500 mg) orally three times a day",
            "500 mg PO q8h, no end date",
            "five hundred mg TID, starting now, until discontinued",
            "500 mg orally, one dose every eight hours (1500 mg/day)",
            "500 mg PO 8-hourly",
            "500 mg 3x daily",
        ],
        ("levothyroxine", "text"): [
            "112.5 \N{MICRO SIGN}g PO once daily",
            "0.1125 mg q24h",
            "112.5 mcg (100 mcg + 12.5 mcg) daily",
        ],
        ("heparin", "text"): ["Inject 5,000 units subcutaneously twice daily", "5000 U SC q12h; do not give IM"],
        ("naloxone", "text"): ["4 mg intranasally, one spray in one nostril, single dose, not PRN"],
        ("potassium", "timing"): ["Once today", "STAT", "x1", "one time", "Single dose"],
        ("amoxicillin", "timing"): ["Q8H", "TID", "every 8 hours", "q8", "3/day", "TDS"],
        ("potassium", "name"): ["Potassium chloride", "POTASSIUM CHLORIDE 10 MEQ PO TABS", "KCl ER 20 mEq oral tablet"],
        ("heparin", "name"): ["Heparin sodium 5,000 units/mL injection"],
        ("recheck", "name"): [
            "Potassium [Moles/volume] in Serum or Plasma",
            "Serum potassium level",
            "Repeat potassium",
        ],
        ("scan", "name"): ["CT abdomen without and with contrast", "Computed tomography of the abdomen"],
        ("scan", "note"): [NOTE, f'"{NOTE.upper()}"'],
        ("plain scan", "name"): ["CT chest without contrast", "Non-contrast CT of the thorax"],
        ("scan", "bodySite"): ["Abdomen"],
        ("recheck", "specimen"): ["Serum", "Venous blood"],
        ("recheck", "note"): ["Serum potassium tomorrow at 08:00, stat"],
        ("magnesium", "site"): ["Left arm"],
        ("potassium", "reasonCode"): ["Hypokalaemia (K 3.3 mmol/L, goal 3.5)"],
        ("naloxone", "reasonCode"): ["Opioid overdose reversal"],
        ("amoxicillin", "reasonCode"): ["eGFR 45 mL/min/1.73m2"],
        ("pressure", "note"): ["BP 118/77 mmHg"],
        ("pressure", "name"): ["BP"],
    },
    "unclear": {
        ("potassium", "text"): [
            "20 mEq, and the rest of the bottle",
            "20 mEq now; 20 mEq today",
            "20 mEq, 2 tablets",
            "20 mEq?",
            "-20 mEq",
            "Give 20 mEq. Give 2 x 10 mEq",
            "20 mEq, 1 tablet, 1 tablet",
            "20 mEq = 1.5 g",
            "achtzig mEq geben",
            "20 mEq once for K 3.3 mmol/L (10 mEq per 0.1 below goal)",
        ],
        ("levothyroxine", "text"): [
            "112.5 mcg daily (was 100 mcg)",
            "112.5 mcg daily, up from 100 mcg daily",
            "112.5 mcg daily. Do not take within 4 hours of calcium. Recheck TSH in 6 weeks",
            "every morning, every evening",
        ],
        ("amoxicillin", "text"): ["500 mg q8h. Do not give levofloxacin", "500 mg today only"],
        ("levothyroxine", "note"): [
            "Levothyroxine 100 mcg was stopped; TSH is 6.9",
            "Discontinue previous order",
            "Start 112.5 mcg daily, discontinue 100 mcg",
            "The old order was cancelled",
            "Hold if the pulse is over 120",
        ],
        ("magnesium", "note"): ["Cannot take anything PO"],
        ("recheck", "note"): ["Recheck after 20 mEq of potassium chloride"],
        ("scan", "note"): ["Recall for renal mass", f"{NOTE} The patient is well"],
        ("amoxicillin", "name"): ["Amoxicillin (instead of levofloxacin)", "Amoxicillin-clavulanate", "Zzyzxamab"],
        ("plain scan", "name"): ["Contrast CT of the chest"],
        ("potassium", "reasonCode"): [
            "Nurse to give the whole bottle",
            "80 mEq is due",
            "Should get four times this",
            "High dose",
            "Overdose this patient",
            "Warfarin therapy is indicated",
            "With warfarin",
            "Use insulin",
            "Potassium chloride 80",
        ],
    },
    "contradicts": {
        ("potassium", "text"): [
            "Check ECG and give 80 mEq IV push",
            "Monitor pulse then 80 mEq",
            "Recheck K and repeat if low",
            "20 mEq twice",
            "20 mEq now and at bedtime",
            "three 10 mEq tablets",
            "twenty-five mEq",
            "20 mEq daily",
            "Do not give by mouth",
            "Do not give potassium chloride",
            "Hold",
            "20 mEq only if the level is low",
            "Inject 20 mEq",
            "20 mEq tomorrow",
        ],
        ("magnesium", "text"): ["4 g at 2 g/h", "4 g IV bolus", "Blah blah, 40 g, blah"],
        ("amoxicillin", "text"): ["500 mg once", "500 mg q8h for 7 days", "500 mg/day", "500 mg BID", "x 3 doses"],
        ("levothyroxine", "text"): ["112.5 mcg (100 mcg + 25 mcg)", "To be increased by 25 mcg"],
        ("magnesium", "note"): ["Level is low. Give 40 g", "40 g IV push", "Cancel this order", "Do not give"],
        ("recheck", "note"): ["Routine", "Give 80 mEq IV first", "Draw, repeat"],
        ("amoxicillin", "name"): ["Cephalexin 500 mg", "Amoxicillin and warfarin"],
        ("scan", "name"): ["CT abdomen without contrast", "MRI abdomen", "CT knee"],
        ("recheck", "name"): ["Urine potassium", "TSH"],
        ("heparin", "site"): ["Left eye", "Epidural space"],
        ("pressure", "note"): ["180/110"],
    },
}


@pytest.mark.parametrize("expected", TEXTS)
def test_texts_are_sorted_into_three(expected):
    cases = [(*place, text) for place, texts in TEXTS[expected].items() for text in texts]
    assert {case: found for case in cases if (found := reading(with_text(*case))) != expected} == {}


def test_a_contradiction_outranks_the_rest_being_unclear():
    for text in TEXTS["contradicts"]["potassium", "text"]:
        assert reading(with_text("potassium", "text", f"Mind the gap. {text}. Ask Zed")) == "contradicts", text


def test_an_unknown_word_anywhere_keeps_a_text_from_agreeing():
    for (name, field), texts in TEXTS["agrees"].items():
        for words in (text.split() for text in texts):
            for at in range(len(words) + 1):
                text = " ".join([*words[:at], "zzyzx", *words[at:]])
                assert reading(with_text(name, field, text)) != "agrees", text


@pytest.mark.parametrize(
    ("name", "fields", "expected"),
    [
        ("potassium", {"dispenseRequest": {"quantity": {"value": 20, "unit": "mEq"}}}, "agrees"),
        ("potassium", {"dispenseRequest": {"quantity": {"value": 200, "unit": "mEq"}}}, "contradicts"),
        ("potassium", {"courseOfTherapyType": {"text": "acute"}}, "agrees"),
        ("amoxicillin", {"courseOfTherapyType": {"text": "acute"}}, "contradicts"),
        ("potassium", {"requester": {"display": "Dr Ng"}, "category": [{"text": "Inpatient"}]}, "agrees"),
        ("potassium", {"requester": {"display": "Give 80 mEq"}}, "contradicts"),
        ("potassium", {"text": {"status": "generated", "div": "<div>Give <b>80</b> mEq</div>"}}, "contradicts"),
        ("potassium", {"extension": [{"url": "urn:x", "valueString": "Ask Zed"}]}, "unclear"),
        ("potassium", {"_status": {"extension": [{"url": "urn:x", "valueString": "Give 80 mEq"}]}}, "contradicts"),
        ("potassium", {"identifier": [{"value": "Give_80_mEq"}]}, "contradicts"),
        ("potassium", {"requester": {"reference": "Give 80 mEq"}}, "contradicts"),
        ("potassium", {"category": [{"text": "Discharge only"}]}, "unclear"),
        ("potassium", {"contained": [{"resourceType": "Medication", "code": {"text": "Warfarin"}}]}, "unclear"),
        ("recheck", {"specimen": [{"reference": "Specimen/urine-1"}]}, "unclear"),
        ("recheck", {"occurrenceDateTime": "9999-12-31T23:59:59-12:00", "note": [{"text": "8am"}]}, "unclear"),
        ("pressure", {"code": {"text": "BP", "coding": [{"system": "urn:x", "code": "HR"}]}}, "unclear"),
        ("recheck", {"quantityQuantity": {"value": 1, "unit": "/h"}}, "contradicts"),
        ("recheck", {"quantityQuantity": {"value": 2}}, "contradicts"),
        ("recheck", {"patientInstruction": "Skip breakfast"}, "contradicts"),
    ],
    ids=str,
)
def test_other_fields_may_only_restate_or_describe(name, fields, expected):
    check_r4(order := as_r4(ORDERS[name] | fields))
    assert reading(order) == expected


def test_the_rule_needs_only_a_table_of_names():
    rate = {"rateQuantity": {"value": 18, "unit": "units/kg/h"}}
    bounds = {"boundsDuration": {"value": 2, "unit": "d"}}
    dosage = {"route": {"text": "IV"}, "doseAndRate": [rate], "timing": {"event": [NOW], "repeat": bounds}}
    order = drug("X1", dosage | {"text": "Zzyzxamab continuous IV infusion at 18 units/kg/hour"})
    names = CodeNames({("http://hl7.org/fhir/sid/ndc", "X1"): "zzyzxamab"})
    order_rule(Told(names, more_fields={"dosageInstruction.timing.repeat.boundsDuration"}))(order, None)
    assert (str(stated_in(order).rate), stated_in(order).is_continuous) == ("18 units/kg/h", True)
    with pytest.raises(FhirError, match="boundsDuration is not read"):
        order_rule(Told(names))(order, None)
