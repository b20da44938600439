import asyncio
import json

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.tasks.suites.charts import served_charts
from tests.support.episodes import CONFORMANCE, finish, played
from tests.support.fhir_server import FhirServer, HapiLookalike


def serving(named=True, server=FhirServer, **options):
    source, suite = served_charts(Options(**options))
    return server(LocalEhr(source), suite if named else None)


async def rewards_of_the_reference(benchmark, count):
    agent = scripted_agent("reference", benchmark)

    async def reward(task):
        await play(episode := benchmark.start(task), agent)
        return (await benchmark.grade(episode)).reward

    try:
        return await asyncio.gather(*map(reward, benchmark.tasks[:count]))
    finally:
        await benchmark.close()


def ids(**options):
    return [task.id for task in Benchmark(Options(**options)).tasks]


def test_tasks_are_interleaved_and_names_match_whole():
    assert ids()[:11] == [*(f"task{n}_1" for n in range(1, 11)), "task1_2"]
    assert ids(tasks="task1") == [f"task1_{n}" for n in range(1, 31)]
    assert ids(tasks=["task10_3", "task2_7", "task2_7"]) == ["task2_7", "task10_3"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"tasks": ["task1", "task0"]}, "'task0'.*task1, task2"),
        ({"max_turns": 0}, "max_turns.*greater than or equal to 1"),
        ({"max_turn": 3}, "Unknown option max_turn.*max_turns"),
        ({"fhir_api_base": "localhost:8080"}, "such as http://localhost:8080/fhir/"),
        ({"fhir_api_base": "http://me:secret@localhost/"}, "MEDAGENTBENCH_FHIR_TOKEN"),
        ({"judge_base_url": "http://me:secret@localhost/"}, "MEDAGENTBENCH_JUDGE_API_KEY"),
        ({"rules": "paper"}, "rules=clinical"),
        ({"suite": "train", "test_data_path": "x"}, "Drop one"),
        ({"test_data_path": "missing.json"}, "missing.json.*Check the path"),
        ({"test_data_path": CONFORMANCE / "tasks.json", "protocol": "tools"}, "protocol=tools allows only clinical"),
        ({"test_data_path": CONFORMANCE / "tasks.json", "reward": "partial"}, "reward=partial allows only clinical"),
        ({"ehr": CONFORMANCE / "charts.ndjson"}, "lack 290 of the tasks' 290 patients"),
        ({"ehr": "x", "fhir_api_base": "http://127.0.0.1:1"}, "Give one"),
    ],
)
def test_a_mistake_stops_at_start_up_with_its_remedy(options, complaint):
    with pytest.raises(UsageError, match=complaint):
        Benchmark(Options(**options))


def test_a_server_that_is_down_or_lacks_the_patients_stops_at_start_up():
    with FhirServer(LocalEhr(MemorySource([]))) as server, pytest.raises(UsageError, match="lack 30 of"):
        Benchmark(Options(fhir_api_base=server.base, suite="builtin", tasks="task2"))
    with pytest.raises(UsageError, match="90 s"):
        Benchmark(Options(fhir_api_base=server.base))


@pytest.mark.parametrize("options", [{}, {"suite": "train", "seed": 3, "train_size": 25}])
async def test_a_server_that_names_its_suite_chooses_it(options):
    with serving(**options) as server:
        benchmark = Benchmark(Options(fhir_api_base=server.base.rstrip("/")))
        assert [task.id for task in benchmark.tasks] == ids(**options)
        assert await rewards_of_the_reference(benchmark, 25) == [1] * 25
        assert [request for request in server.requests if not request.startswith("GET ")] == []


async def test_only_the_papers_own_setup_is_comparable(published):
    def departures(**options):
        return " ".join(Benchmark(Options(**options)).setup.not_comparable_because)

    with serving(suite="official", server=HapiLookalike) as server:
        assert departures(fhir_api_base=server.base, max_turns=8) == ""
        assert "max_turns" in departures(fhir_api_base=server.base, max_turns=10)
        assert "30 of the 300" in departures(fhir_api_base=server.base, tasks="task1")
        assert "rules" in departures(fhir_api_base=server.base, rules="clinical")
        assert "catalogue" in departures(fhir_api_base=server.base, funcs_path=CONFORMANCE / "tasks.json")
        assert await rewards_of_the_reference(Benchmark(Options(fhir_api_base=server.base)), 20) == [1] * 20
    for named in (True, False):
        with serving(named, suite="official") as server:
            assert "charts" in departures(fhir_api_base=server.base)
    assert "charts" in departures(suite="official")


async def test_an_outage_is_an_error_and_the_next_episode_recovers():
    with serving() as server:
        benchmark = Benchmark(Options(fhir_api_base=server.base, tasks="task2"))
        server.stop()
        reader, idler = await asyncio.gather(
            played(benchmark, "task2_1", f"GET {server.base}Patient"), played(benchmark, "task2_1", finish())
        )
        verdicts = [await benchmark.grade(episode) for episode in (reader, idler)]
        assert {(verdict.status, verdict.passed, verdict.reward) for verdict in verdicts} == {("error", None, None)}
        server.start()
        assert await rewards_of_the_reference(benchmark, 1) == [1]


async def test_nothing_of_the_verdict_reaches_the_model():
    benchmark = Benchmark(Options(tasks="task5"))
    episode = await played(benchmark, "task5_1", finish())
    before = json.dumps(episode.messages)
    assert (await benchmark.grade(episode)).reasons
    assert (json.dumps(episode.messages), len(episode.messages)) == (before, 2)


async def test_a_reply_past_the_limit_is_named_under_the_papers_rules_too(published, monkeypatch):
    monkeypatch.setattr("medagentbench.ehr.remote.http.MAX_REPLY_BYTES", 200_000)
    with serving(suite="official") as server:
        benchmark = Benchmark(Options(fhir_api_base=server.base, tasks="task1_1"))
        episode = await played(benchmark, "task1_1", f"GET {server.base}Observation?_count=500", finish())
        await benchmark.close()
    assert episode.messages[2]["content"].endswith("the limit of 64 MB. Narrow the search.")
