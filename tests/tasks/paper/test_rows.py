import json

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from tests.support.episodes import CONFORMANCE, finish, get, played

ROW = {"id": "task4_1", "instruction": "Magnesium?", "eval_MRN": "V6368886"}


def benchmark_of(tmp_path, rows, ehr=CONFORMANCE / "charts.ndjson", **options):
    (tmp_path / "tasks.json").write_text(rows if isinstance(rows, str) else json.dumps(rows), encoding="utf-8")
    return Benchmark(Options(test_data_path=tmp_path / "tasks.json", ehr=ehr, **options), _prompted=False)


@pytest.mark.parametrize(
    ("second_row", "complaint"),
    [
        ({"id": "task4_2", "eval_MRN": "V6368886"}, r"row 2 \(task4_2\): the field instruction is missing"),
        ({"id": "task4_2", "instruction": "?"}, "row 2.*eval_MRN is missing"),
        (ROW, "row 2.*id repeats task4_1"),
        (ROW | {"id": "task40_1"}, "row 2.*id must be a family"),
        (ROW | {"id": "task1_1"}, "row 2.*sol must be a list"),
        (ROW | {"id": "task8_1"}, "row 2.*instruction must hold the referral's note"),
        (ROW | {"id": "task4_2", "context": 5}, "row 2.*context must be text"),
        (ROW | {"id": "task4_2", "now": "01/02/2024"}, "row 2.*now must be a date and time"),
        (ROW | {"id": "task4_2", "param": {}}, "row 2.*param is not known. Did you mean params"),
        (ROW | {"id": "task4_2", "params": {"goal": 3}}, "row 2.*params.goal is not known. task4 has: code"),
        (ROW | {"id": "task4_2", "params": {"hours": "1,5"}}, "row 2.*params.hours must be a number"),
        (ROW | {"id": "task9_2", "params": {"test_hour": 25}}, "row 2.*params.test_hour must be a whole number"),
        ("text", "row 2: a task must be a JSON object"),
    ],
)
def test_a_malformed_row_is_named_with_its_field(tmp_path, second_row, complaint):
    with pytest.raises(UsageError, match=complaint):
        benchmark_of(tmp_path, [ROW, second_row])


@pytest.mark.parametrize(("text", "complaint"), [("[{", "not valid JSON.*line 1"), ("{}", "JSON list"), ("[]", "list")])
def test_a_file_that_is_no_list_of_tasks_is_refused(tmp_path, text, complaint):
    with pytest.raises(UsageError, match=complaint):
        benchmark_of(tmp_path, text)


async def test_own_time_and_params_imply_clinical_rules_and_decide_the_outcome(tmp_path):
    rows = [ROW | {"Now": "2023-11-10 09:00 UTC", "params": {"Hours": "48"}}]
    benchmark = benchmark_of(tmp_path, "\ufeff" + json.dumps(rows))
    episode = await played(benchmark, "task4_1", get("Observation?patient=V6368886"), finish(1.2))
    assert (benchmark.rule_sets, (await benchmark.grade(episode)).passed) == (("clinical",), True)
    with pytest.raises(UsageError, match="row 1 states its own now or params"):
        benchmark_of(tmp_path, rows, rules="paper")


def test_a_code_that_no_chart_holds_is_a_warning(tmp_path):
    (warning,) = benchmark_of(tmp_path, [ROW | {"params": {"code": "19123-9"}}]).setup.warnings
    assert "19123-9" in warning
    assert benchmark_of(tmp_path, [ROW]).setup.warnings == ()


async def test_a_result_in_an_unknown_unit_is_an_error_and_no_zero(tmp_path):
    benchmark = benchmark_of(tmp_path, [ROW | {"params": {"unit": "furlongs"}}])
    verdict = await benchmark.grade(await played(benchmark, "task4_1", finish(2.3)))
    assert (verdict.status, verdict.reward) == ("error", None)
    assert "can't be converted to furlongs" in verdict.reasons[0].message


async def test_tasks_run_on_charts_whose_ids_are_not_the_mrns(tmp_path):
    patient = {"resourceType": "Patient", "id": "p1", "identifier": [{"value": "12,3|4"}], "birthDate": "1950-03-02"}
    level = {
        "resourceType": "Observation",
        "id": "o1",
        "status": "amended",
        "code": {"coding": [{"system": "http://loinc.org", "code": "6298-4"}]},
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": "2024-03-01T07:00:00-05:00",
        "valueQuantity": {"value": 3.27, "unit": "mmol/L"},
    }
    (tmp_path / "charts.ndjson").write_text(f"{json.dumps(patient)}\n{json.dumps(level)}\n")
    row = {"instruction": "?", "eval_MRN": "12,3|4", "now": "2024-03-01T09:00:00-05:00"}
    rows = [row | {"id": "task2_1"}, row | {"id": "task9_1", "params": {"code": "http://loinc.org|6298-4"}}]
    benchmark, verdicts = benchmark_of(tmp_path, rows, ehr=tmp_path / "charts.ndjson"), []
    for task in benchmark.tasks:
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        verdicts.append(await benchmark.grade(episode))
    assert [verdict.passed for verdict in verdicts] == [True, True]
    assert "Answer [73]" in verdicts[0].expected
    assert any("23 mEq oral" in line for line in verdicts[1].expected)


async def test_the_manuals_example_runs_on_synthea(samples, tmp_path):
    page = (CONFORMANCE.parents[2] / "docs" / "own-tasks.md").read_text(encoding="utf-8")
    benchmark = benchmark_of(tmp_path, page.split("```json")[1].split("```")[0], ehr=samples / "fhir" / "synthea")
    verdicts = []
    for task in benchmark.tasks:
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        verdicts.append(await benchmark.grade(episode))
    assert ([verdict.passed for verdict in verdicts], benchmark.setup.warnings) == ([True] * 3, ())
    assert "Write a stat request for 718-7" in verdicts[2].expected


@pytest.mark.parametrize(
    ("name", "search", "answer"),
    [
        ("Case9549656, Ada", "family=Case9549656", "V9549656"),
        ("Case9549656 Ada", "family=Ada", "Patient not found"),
        ("Mary Van Dyke", "family=Van Dyke&given=Mary", "Patient not found"),
    ],
)
async def test_a_name_is_read_in_its_order(tmp_path, name, search, answer):
    rows = [{"id": "task1_1", "instruction": "?", "params": {"name": name, "birth_date": "1961-04-09"}}]
    benchmark = benchmark_of(tmp_path, rows)
    assert (await benchmark.grade(await played(benchmark, "task1_1", get(f"Patient?{search}"), finish(answer)))).passed
