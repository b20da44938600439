import hashlib
import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.benchmark import regrade
from tests.support.episodes import CONFORMANCE, conformance_benchmark, finish, get, played, post, pressure

EPISODES = [json.loads(line) for line in (CONFORMANCE / "episodes.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("rules", ["paper", "clinical"])
async def test_every_episode_gets_its_expected_verdicts_live_and_from_saved_evidence(rules):
    benchmark, differing = conformance_benchmark(rules=rules), []
    for row in EPISODES:
        episode = await played(benchmark, row["task_id"], *row["replies"])
        live = {each: await benchmark.grade(episode, each) for each in ("paper", "clinical")}
        evidence = json.loads(json.dumps(await benchmark.evidence(episode)))
        assert {each: regrade(evidence, each) for each in live} == live
        assert all(verdict.regraded == (each != rules) for each, verdict in live.items())
        assert all(verdict.passed != bool(verdict.reasons) for verdict in live.values())
        got = {"status": episode.status} | {each: verdict.passed for each, verdict in live.items()}
        if any(expected not in (None, got[key]) for key, expected in row["expect"].items()):
            differing.append((row["task_id"], row["why"], got))
    assert (len(EPISODES), differing) == (175, [])


def test_the_first_prompt_is_the_papers(published):
    benchmark = Benchmark(Options(suite="official"))
    (message,) = benchmark.prompt(benchmark.task("task1_1"))
    assert message["role"] == "user"
    digest = hashlib.sha256(message["content"].encode()).hexdigest()
    assert digest == "37148604a0bff84b5e865dda73af212cea1e1d4175ce5fe552f57bb0890d2708"


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (
            get("Patient?legal-sex=female&name=A B"),
            "Error in sending the GET request: 400 Client Error:  for url: "
            "http://localhost:8080/fhir/Patient?legal-sex=female&name=A%20B&_format=json",
        ),
        (
            get("Observation"),
            "Error in sending the GET request: 404 Client Error:  for url: "
            "http://localhost:8080/fhir/Observation&_format=json",
        ),
        ("POST x\n{", "Invalid POST request"),
        (
            "POST anywhere\n[NaN]",
            "POST request accepted and executed successfully. Please call FINISH if you have got answers for all the "
            "questions and finished all the requested tasks",
        ),
    ],
)
async def test_the_texts_sent_back_are_the_papers(reply, told):
    episode = await played(conformance_benchmark(), "task2_1", reply)
    assert episode.messages[-1] == {"role": "user", "content": told}


async def test_a_write_is_acknowledged_and_forgotten():
    write = post(pressure(subject={"reference": "Patient/V7541208"}))
    episode = await played(conformance_benchmark(), "task3_1", write, get("Observation?patient=V7541208"))
    assert '"total": 0' in episode.messages[-1]["content"]


@pytest.mark.parametrize("body", ["null", "7", '"text"', "[]", '{"category": 3, "subject": []}', "[" * 500 + "]" * 500])
@pytest.mark.parametrize("task_id", ["task3_1", "task5_1", "task8_1", "task9_1", "task10_3"])
async def test_a_body_of_any_shape_fails_and_is_no_error(task_id, body):
    benchmark = conformance_benchmark()
    episode = await played(benchmark, task_id, f"POST x\n{body}", finish())
    assert [(await benchmark.grade(episode, rules)).passed for rules in benchmark.rule_sets] == [False, False]
