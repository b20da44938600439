import json
import random
from collections import Counter
from itertools import islice

import pytest

from medagentbench import Benchmark, Options, UsageError, read_episodes, read_run
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.tasks.suites.charts import served_charts
from medagentbench.tasks.weights import Turns
from tests.support.commands import lines_of
from tests.support.fhir_server import FhirServer
from tests.support.saved_runs import json_of, output_of, refusal_of

THREE = {"suite": "train", "tasks": ["task1", "task2", "task9"]}


def ids(count, **options):
    return [task.id for task in islice(Benchmark(Options(**options)).stream(), count)]


def recipes(count, **options):
    """What the first workflows would be built from, as building them is slow."""
    return Benchmark(Options(suite="workflows-train", train_size=count, **options)).environment.recipes


def furthest_from_its_share(names, weights):
    counts, total, furthest = Counter(), sum(weights.values()), 0
    for length, name in enumerate(names, 1):
        counts[name] += 1
        furthest = max(furthest, *(abs(counts[each] - length * weight / total) for each, weight in weights.items()))
    return furthest


def test_families_come_by_their_weights_and_an_id_names_the_same_task():
    weighted, plain = Benchmark(Options(**THREE, weights={"task1": 3, "task2": 0})), Benchmark(Options(suite="train"))
    tasks = list(islice(weighted.stream(), 8))
    assert [task.family for task in tasks] == ["task1", "task1", "task9", "task1"] * 2
    assert [task.id for task in tasks if task.family == "task1"] == [f"task1_train0_{n}" for n in range(1, 7)]
    assert tasks == weighted.tasks[:8] == [plain.task(task.id) for task in tasks]
    assert weighted.tasks[-1].id == "task1_train0_7500"


def test_only_the_ratios_count():
    spellings = {"task9": 0.1, "task2": 0.1, "task1": 0.3}, "task1=3", ["task1 = 6,task2=2", "task9=2"]
    assert len({tuple(ids(6, **THREE, weights=each)) for each in spellings}) == 1
    in_turn = ["task1_train0_1", "task2_train0_1", "task9_train0_1", "task1_train0_2"]
    assert ids(4, **THREE) == ids(4, **THREE, weights={}) == ids(4, **THREE, weights={"task2": 1}) == in_turn


@pytest.mark.slow
def test_any_weights_hold_in_every_prefix_and_repeat_no_turn():
    rng = random.Random(0)
    for _ in range(100):
        weights = {name: rng.choice((1, 2, 20, rng.random(), 10 ** rng.uniform(-3, 3))) for name in range(22)}
        weights = dict(islice(weights.items(), rng.randint(2, 22)))
        turns = list(map(Turns(weights).at, range(300)))
        assert furthest_from_its_share([name for name, _ in turns], weights) < 2
        assert set(turns) == {
            (name, n) for name, total in Counter(name for name, _ in turns).items() for n in range(total)
        }


def test_workflows_come_by_family_and_level():
    levels, plain = {1: 4, 2: 2, 3: 1, 4: 1}, recipes(150)
    weighted = recipes(280, weights={"heparin": 3, "inbox": 0, "level1": 4, "level2": 2, "level5": 0})
    families = {each.workflow.name: 1 for each in plain} | {"heparin": 3, "inbox": 0}

    assert len({each.task_id for each in weighted}) == 280
    assert not [each for each in weighted if each.level == 5 or each.workflow.name == "inbox"]
    assert furthest_from_its_share([each.workflow.name for each in weighted], families) < 2
    assert furthest_from_its_share([each.level for each in weighted], levels) < 3
    assert furthest_from_its_share([each.level for each in weighted if each.workflow.name == "heparin"], levels) < 2
    by_id = {each.task_id: each for each in plain}
    shared = [each for each in weighted if each.task_id in by_id]
    assert shared and all(each == by_id[each.task_id] for each in shared)


def test_without_weights_workflows_and_their_levels_come_in_turn():
    listed = recipes(6, tasks=["heparin", "inbox"], level=[2, 4])
    assert [each.task_id for each in listed] == [
        f"{name}_train0_{n}" for n in (2, 4, 7) for name in ("heparin", "inbox")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": {"task99": 1}}, "Unknown name in weights: 'task99'. Give any of task1, "),
        ({"weights": {"level1": 1}}, "Unknown name in weights: 'level1'"),
        ({"suite": "workflows-train", "weights": {3: 1}}, "'3'. Give any of .*level1, "),
        *(({"weights": {"task1": bad}}, "task1 must be a finite number") for bad in (-1, "nan", 1e999, True, None)),
        ({"weights": "task1"}, "text such as task1=3"),
        ({"weights": "task1=1,task1=2"}, "task1 is given twice"),
        ({"tasks": "task1", "weights": {"task1": 0}}, "leave no task"),
        ({"suite": "workflows-train", "level": 2, "weights": {"level2": 0}}, "leave no task"),
        ({"tasks": "task1", "weights": {"task9": 2}}, "task9 has a weight, but"),
        ({"suite": "workflows-train", "level": 2, "weights": {"level3": 2}}, "level3 has a weight, but"),
        ({"tasks": ["task1", "task1_train0_1"], "weights": {"task1": 2}}, "single tasks"),
        *(({"suite": name, "weights": {"task1": 2}}, "fixed list") for name in (None, "official", "workflows")),
        ({"suite": None, "benchmark": "any.yaml", "weights": {"task1": 2}}, "Leave out weights"),
    ],
)
def test_bad_weights_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        Benchmark(Options(**{"suite": "train"} | options))


@pytest.mark.slow
def test_a_run_keeps_its_weights_and_each_episodes_branch(tmp_path):
    command = "run", "--suite", "train", "--tasks", "task1", "--tasks", "task9", "-n", 4, "--out", tmp_path
    output_of(*command, "--weights", "task1=3")
    assert read_run(tmp_path).options.weights == {"task1": 3}
    episodes = tmp_path / "episodes.jsonl"
    episodes.write_text(episodes.read_text().splitlines(keepends=True)[0])

    assert 'weights (--weights) was {"task1": 3.0} and is now unset' in refusal_of(*command)
    figures = json_of(*command, "--weights", "task1=3")
    assert {name: row["episodes"] for name, row in figures["by_family"].items()} == {"task1": 3, "task9": 1}
    (replayed,) = lines_of(output_of("replay", tmp_path, "--tasks", "task9_train0_1"))
    assert replayed["reward"] == 1
    (potassium,) = [each for each in read_episodes(tmp_path) if each.family == "task9"]
    assert potassium.branch.startswith("low") == ("POST" in json.dumps(potassium.replies))
    assert list(figures["by_branch"]["task9"]) == [potassium.branch]


@pytest.mark.slow
def test_on_a_server_the_stream_ends_where_a_family_runs_out_of_charts():
    source, tag = served_charts(Options(suite="train", train_size=66))
    with FhirServer(LocalEhr(source), tag) as fhir:
        served = ids(100, fhir_api_base=fhir.base, tasks=["task1", "task9"], weights={"task1": 3})
    assert served == ["task1_train0_1", "task1_train0_2", "task9_train0_1", "task1_train0_3"]
