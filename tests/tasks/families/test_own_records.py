"""Forms that real exports have and generated charts don't: a result that is only a bound, and a drug by reference."""

import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.suites.frozen import read_frozen
from tests.support.episodes import played

NOW, EARLIER, OLDER = "2024-03-05T12:00:00Z", "2024-03-05T09:00:00Z", "2024-03-05T03:00:00Z"
UNITS = {"task4": "mg/dL", "task5": "mg/dL", "task6": "mg/dL", "task7": "mg/dL", "task9": "mmol/L", "task10": "%"}


def result(name, code, time, patient="M100", **value):
    about = {"code": {"coding": [{"code": code}]}, "subject": {"reference": f"Patient/{patient}"}}
    return {"resourceType": "Observation", "id": name, "status": "final", "effectiveDateTime": time, **about, **value}


def quantity(value, unit, comparator=None):
    return {"valueQuantity": {"value": value, "unit": unit} | ({"comparator": comparator} if comparator else {})}


async def verdict_on_reference(tmp_path, patient, records, answer=None, **options):
    lines = map(json.dumps, [{"resourceType": "Patient", "id": patient}, *records])
    (tmp_path / "charts.ndjson").write_text("\n".join(lines))
    benchmark = Benchmark(Options(ehr=tmp_path / "charts.ndjson", protocol="tools", **options))
    await play(episode := benchmark.start(benchmark.tasks[0]), scripted_agent("reference", benchmark))
    if answer:
        *work, last = (message for message in episode.messages if message["role"] == "assistant")
        last["tool_calls"][0]["function"]["arguments"] = json.dumps({"answer": answer})
        episode = await played(benchmark, episode.task.id, *work, last)
    return await benchmark.grade(episode)


async def own_task(tmp_path, family, value, answer=None):
    row = {"id": f"{family}_1", "instruction": "Do it.", "eval_MRN": "M100", "now": NOW, "params": {"code": "X"}}
    (tmp_path / "tasks.json").write_text(json.dumps([row]))
    records = [result("bound", "X", EARLIER, **value), result("older", "X", OLDER, **quantity(1.7, UNITS[family]))]
    return await verdict_on_reference(tmp_path, "M100", records, answer, test_data_path=tmp_path / "tasks.json")


@pytest.mark.parametrize(
    ("family", "value", "expected"),
    [
        ("task5", quantity(1.0, "mg/dL", "<"), "4 g IV"),
        ("task5", quantity(0.9, "mg/dL", "<="), "4 g IV"),
        ("task5", quantity(0.4, "mmol/L", "<"), "4 g IV"),
        ("task5", {"valueString": "< 1.0 mg/dL"}, "4 g IV"),
        ("task5", {"valueString": "Less than .5"}, "4 g IV"),
        ("task5", quantity(1.9, "mg/dL", ">"), "Write nothing"),
        ("task9", quantity(3.5, "mmol/L", ">="), "Write nothing"),
        ("task9", {"valueString": "≥7"}, "Write nothing"),
    ],
)
async def test_a_bound_decides_where_all_that_it_allows_falls_one_way(tmp_path, family, value, expected):
    verdict = await own_task(tmp_path, family, value)
    assert verdict.passed
    assert expected in " ".join(verdict.expected)


@pytest.mark.parametrize(
    ("family", "value"),
    [
        ("task5", quantity(1.0, "mg/dL", "<=")),
        ("task5", quantity(1.2, "mg/dL", "<")),
        ("task5", quantity(1.9, "mg/dL", ">=")),
        ("task5", quantity(1.0, "mg/dL", "ad")),
        ("task9", quantity(2.0, "mmol/L", "<")),
        ("task4", quantity(1.0, "mg/dL", "<")),
        ("task6", {"valueString": ">600"}),
        ("task7", quantity(600, "mg/dL", ">")),
        ("task10", quantity(14, "%", ">")),
    ],
)
async def test_otherwise_the_task_is_undecidable_and_has_no_score(tmp_path, family, value):
    verdict = await own_task(tmp_path, family, value)
    assert (verdict.status, verdict.reward) == ("error", None)
    assert "undecidable: Observation/bound says only" in json.dumps(verdict.to_json())


@pytest.mark.parametrize(
    ("answer", "passes"), [("<1.0", True), ("Mg < 1 mg/dL", True), (1.0, False), ("1 mg/dL", False)]
)
async def test_a_bound_may_be_quoted_but_not_as_the_value(tmp_path, answer, passes):
    assert (await own_task(tmp_path, "task5", quantity(1.0, "mg/dL", "<"), [answer])).passed == passes


def first_task(family):
    return next(each.task for each in read_frozen("extended") if each.task.family == family)


@pytest.mark.parametrize(("comparator", "value", "reward"), [(">", 60, 1), ("<", 60, None)])
async def test_so_it_is_with_the_egfr(tmp_path, comparator, value, reward):
    task = first_task("task20")
    egfr = result("1", task.params["code"], task.now.isoformat(), task.patient, **quantity(value, "", comparator))
    verdict = await verdict_on_reference(tmp_path, task.patient, [egfr], suite="extended", tasks=task.id)
    assert verdict.reward == reward


@pytest.mark.parametrize("link", ["#m", "Medication/m"])
@pytest.mark.parametrize("name", [lambda text: {"text": text}, lambda text: {"coding": [{"display": text}]}])
async def test_an_order_is_for_the_medication_that_it_contains_or_refers_to(tmp_path, link, name):
    task = first_task("task17")
    drug = {"resourceType": "Medication", "id": "m", "code": name(f"{task.params['drugs'].split(',')[0]} 5 mg")}
    order = {"resourceType": "MedicationRequest", "id": "1", "status": "active", "intent": "order"}
    order |= {"subject": {"reference": f"Patient/{task.patient}"}, "medicationReference": {"reference": link}}
    records = [order | {"contained": [drug]}] if link == "#m" else [order, drug]
    verdict = await verdict_on_reference(tmp_path, task.patient, records, suite="extended", tasks=task.id)
    assert verdict.passed
    assert task.params["ndc"] in " ".join(line for line in verdict.expected if line.startswith("Write"))
