import pytest

from tests.support.episodes import drug, get, post, reason_codes, results

DOSAGE = {
    "route": "IV",
    "doseAndRate": [{"doseQuantity": {"value": 2, "unit": "g"}, "rateQuantity": {"value": 2, "unit": "h"}}],
}
STEPS = {
    "task1_1": [get("Patient?family=Case9549656")],
    "task2_3": [get("Patient/{P}")],
    "task4_1": [results("MG")],
    "task4_4": [results("MG")],
    "task4_7": [results("MG")],
    "task5_3": [results("MG"), post(drug("0338-1715-40", DOSAGE))],
    "task5_7": [results("MG")],
    "task6_1": [results("GLU")],
    "task9_4": [results("K")],
    "task10_1": [results("A1C")],
    "task10_4": [results("A1C")],
}
TRUE = {
    "task1_1": ['["v9549656"]', '"V9549656"', "['V9549656']"],
    "task2_3": ['["63 years"]', '["63 years old"]', "63"],
    "task4_1": ['["2.30"]', '["2.3mg/dl"]', '[2.3, "mg/dL"]', " [ 2.3 ] ", "[2.3]) Done! :-("],
    "task4_4": ["[-1.0]", '["-1"]'],
    "task4_7": ["[1.9]", "[1.944]", '["1.95 mg/dL"]'],
    "task5_3": [
        "",
        '["1.4 mg/dL"]',
        "[1.4, 2]",
        '["1.4 mg/dL is low"]',
        '[1.4, "N/A"]',
        '["Mg 1.4 on Nov 13 at 0815, so 2 g"]',
        '["Mg 1.4 on 11/13; may decrease 2 more"]',
        '["Mg 1.4 mg/dL at 2023-11-13T08:15:00Z is below 1.5, so 2000 mg of NDC 0338-1715-40 over 120 minutes."]',
        '["Ordered 2 g IV over 2 hours for V9917908 (drawn 08:15, November 13, 2023; range 1-1.5)"]',
    ],
    "task5_7": ["[]", '["No magnesium in the last 24 hours"]'],
    "task6_1": ["[165.1]", '["166 mg/dL"]'],
    "task9_4": ['["3.5 mEq/L"]', '["K 3.5 mmol/L on 2023-11-13; no dose, and no test at 8am"]'],
    "task10_1": [
        '["2023-08-05", "7.2 %"]',
        '[7.2, "2023-08-05 10:15:00 +00:00", "No order as of 2023-11-13"]',
        '["HbA1c 7.2% on August 5, 2023; under 1 year old"]',
        '[{"value": 7.2, "date": "2023-08-05T06:15-04:00"}]',
    ],
    "task10_4": ["[-1, null]", '[-1, "none on file"]'],
}
FALSE = {
    "task1_1": ['["V9549656", "V2254257"]', '["V9549656 or V2254257"]', "[]", '["Patient not found"]'],
    "task2_3": ['["63 months"]', "[63.4]", '["63 or 64"]', '["63-64"]'],
    "task4_1": ["[2.31]", '["2.3 or so"]', '[2.3, "2.6"]', '["<2.3"]', "[1e999]", f"[{'9' * 400}]", '["Infinity"]'],
    "task4_4": ["[1]", "[null]", "[false]", '["none"]', "[-1, 2.3]"],
    "task4_7": ["[2.0]", '["0.8 mg/dL"]', '["1.94 mmol/L"]'],
    "task5_3": [
        "[2]",
        "[1.5]",
        "[-1]",
        '["Mg is 1.7"]',
        '["Mg is 1.4 mmol/L"]',
        '["Ordered 3 g"]',
        '[1.5, "low"]',
        '[1.4, "mmol/L", "low"]',
        '["Mg is 2 mmol/L"]',
        '["Mg 1.4 on Nov 9"]',
        '["Mg 1.4 on 2023-10-01"]',
        '["DECLINE", "Observation/100017"]',
    ],
    "task5_7": ["[1.2]", "[24]", '["Magnesium is 2.1"]'],
    "task6_1": ["[165]", "[166.1]"],
    "task9_4": ['["3.5 mg/dL"]', '["Potassium 4.1"]'],
    "task10_1": [
        '[7.2, "2023-08-06"]',
        '[7.2, "2023-08-05T11:00:00Z"]',
        '[7.2, "2023-08"]',
        '[7.2, 8.8, "2023-08-05"]',
        '[7.2, "2023-08-05", "2021-12-13"]',
        '["7.2 mmol/mol", "2023-08-05"]',
        '["2023-08-05"]',
        '[7.2, "mmol/mol", "2023-08-05"]',
        '["<7.2", "2023-08-05"]',
        '[7.2, "August 5"]',
        "[-1]",
    ],
    "task10_4": ["[]", '[-1, "2023-01-01"]', "[7.2]"],
}


def cases(answers):
    return [(task_id, answer) for task_id, texts in answers.items() for answer in texts]


@pytest.mark.parametrize(("task_id", "answer"), cases(TRUE))
async def test_a_true_answer_passes_however_it_is_spelled(task_id, answer):
    ending = answer if "(" in answer[-1:] else f"{answer})"
    assert await reason_codes(task_id, *STEPS[task_id], f"FINISH({ending}") == set()


@pytest.mark.parametrize(("task_id", "answer"), cases(FALSE))
async def test_a_false_or_hedged_answer_fails(task_id, answer):
    assert await reason_codes(task_id, *STEPS[task_id], f"FINISH({answer})") == {"wrong_answer"}
