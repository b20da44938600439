"""What holds of every family. A new folder under `tasks/workflows/` gets these tests with no change here."""

import json
import re
from base64 import b64decode
from random import Random
from statistics import fmean

import pytest

from benchmarks.training import whole_text
from medagentbench.benchmark import regrade
from medagentbench.cli.suite_check import LEVELLED_CEILINGS, attempt, is_held_against, ungraded_acts
from medagentbench.fhir.validation import check_r4
from medagentbench.tasks.authoring.workflow.agents import Flaws, ScriptedAgent
from medagentbench.tasks.authoring.workflow.built import BuiltTask
from medagentbench.tasks.authoring.workflow.task_list import streamed_recipe
from medagentbench.tasks.workflows.suites import FROZEN, TRAIN
from tests.support.sweeps import sweep
from tests.support.workflows import CHECKSUMS, checksum, played, reference_calls, task_of, workflows

every_family = pytest.mark.parametrize("family", FROZEN.families)
every_streamed_family = pytest.mark.parametrize("family", TRAIN.families)
slow = pytest.mark.slow

# A stand-in for the limits in tokens, which `benchmarks.workflows context` measures. A token is about 2 characters.
MOST_CHARACTERS = {1: 8_000, 5: 230_000}


def one_of_each_level(family):
    return [task_of(family, level) for level in range(1, 6)]


@every_family
async def test_the_reference_passes_the_first_levels(family):
    for level in (1, 2):
        _, verdict = await attempt(workflows(family), "reference", task_of(family, level))
        assert verdict.passed, verdict.reasons


@slow
@every_family
async def test_the_reference_passes_frozen_tasks_within_its_budgets(family):
    benchmark, calls = workflows(family), []
    assert len(benchmark.tasks) == 30
    for task in sweep(sample=one_of_each_level(family), whole=benchmark.tasks):
        episode, verdict = await attempt(benchmark, "reference", task)
        level = task.params["level"]
        assert verdict.passed, (task.id, verdict.reasons)
        assert not [each for each in episode.messages if each["content"].startswith("Error")], task.id
        assert 2 * episode.turns <= episode.max_turns, task.id
        assert level > 1 or episode.turns <= 5
        assert len(whole_text(episode)) <= MOST_CHARACTERS[1 if level == 1 else 5], task.id
        assert level == 1 or len(benchmark.environment.built(task.id).case.policies) >= 40
        calls += [episode.turns] * (level == 5)
    assert fmean(calls) >= sweep(sample=40, whole=50)


@slow
@every_family
async def test_where_nobody_can_wait_every_act_is_required_and_idling_fails(family):
    benchmark = workflows(family)
    for task in (each for each in benchmark.tasks if each.params["level"] <= sweep(sample=2, whole=4)):
        episode, _ = await attempt(benchmark, "reference", task)
        assert not [call async for call in ungraded_acts(benchmark, episode)], task.id
        assert not (await attempt(benchmark, "do-nothing", task)).verdict.passed, task.id


@slow
@every_streamed_family
async def test_the_reference_passes_the_stream(family):
    benchmark = workflows(family, "workflows-train", train_size=sweep(sample=5, whole=335))
    for task in benchmark.tasks:
        episode, verdict = await attempt(benchmark, "reference", task)
        assert verdict.passed, (task.id, verdict.reasons)
        assert 2 * episode.turns <= episode.max_turns, task.id


@slow
@every_family
@pytest.mark.parametrize("agent", LEVELLED_CEILINGS)
async def test_a_flawed_agent_stays_under_its_ceiling(family, agent):
    benchmark, ceiling = workflows(family), LEVELLED_CEILINGS[agent]
    tasks = sweep(sample=[task_of(family, 4)], whole=benchmark.tasks)
    held = [task for task in tasks if is_held_against(agent, task, benchmark)]
    verdicts = [(await attempt(benchmark, agent, task)).verdict for task in held]
    assert all(verdict.status == "completed" for verdict in verdicts), [each.reasons for each in verdicts]
    # One task can't show a share, so a sample holds only the agents that must all but never pass.
    if verdicts and (ceiling <= 0.05 or len(verdicts) > 1):
        assert fmean(verdict.passed for verdict in verdicts) <= ceiling
    if agent in ("do-nothing", "read-only"):
        assert fmean(verdict.reward for verdict in verdicts) <= ceiling


@slow
@every_family
async def test_going_on_earns_more_than_stopping_for_an_agent_that_is_right_nine_times_in_ten(family):
    whole, stopped = [], []
    levels = sweep(sample=[(5, 0)], whole=[(level, place) for level in (4, 5) for place in range(8)])
    for task in (task_of(family, level, place=place) for level, place in levels):
        calls = reference_calls(task, slips=0.1)
        acts = [
            place for place, (name, _) in enumerate(calls) if name not in ("search", "search_policies", "read_policy")
        ]
        whole.append((await played(task, calls))[0].reward)
        stopped.append((await played(task, calls[: acts[len(acts) // 2]]))[0].reward)
    assert fmean(whole) >= fmean(stopped)


@slow
@every_family
async def test_the_reference_passes_with_its_acts_in_another_order(family):
    for seed in range(sweep(sample=1, whole=8)):
        session = workflows(family).open(task := task_of(family, sweep(sample=4, whole=5), place=seed))
        list(Shuffling(session, Flaws()).calls())
        assert (verdict := await workflows(family).grade(session)).passed, (task.id, verdict.reasons)


class Shuffling(ScriptedAgent):
    """It takes patients, and each patient's duties, in a random order, so far as their deadlines are the same."""

    def _believed(self):
        rng, everyone = Random(len(self._session.log)), super()._believed()
        for progress in everyone:
            progress.open = dict(rng.sample(list(progress.open.items()), len(progress.open)))
        return rng.sample(everyone, len(everyone))


@slow
@every_family
async def test_whatever_an_agent_does_is_scored_and_is_scored_the_same_from_its_evidence(family):
    benchmark = workflows(family)
    for seed in range(sweep(sample=2, whole=30)):
        rng = Random(seed)
        task = task_of(family, 3 + seed % 3, place=rng.randrange(6))
        session = benchmark.open(task)
        for name, arguments in muddled(reference_calls(task)[:-1], benchmark.environment.built(task.id).case, rng):
            await session.call(name, arguments)
        await session.call("finish", {})
        verdict = await benchmark.grade(session)
        assert verdict.status == "completed" and 0 <= verdict.reward <= 1, (task.id, seed, verdict.reasons)
        assert regrade(await benchmark.evidence(session)) == verdict


def muddled(calls, case, rng):
    """Calls are dropped, repeated, put off, aimed at another patient or scaled, among stray waits and stops."""
    orders = [each.resource for each in case.entries if each.resource and "intent" in each.resource]
    put_off = []
    for name, arguments in calls:
        text, roll = json.dumps(arguments), rng.random() * 12
        if roll < 1:
            text = re.sub(r"M\d{6}", rng.choice(list(case.charts)), text)
        elif roll < 2:
            text = re.sub(r'"value": [\d.]+', f'"value": {rng.choice((0.1, 7, 90_000))}', text)
        elif roll < 3:
            yield "wait", {"minutes": rng.choice((1, 50, 200))}
        elif roll < 4:
            own = {
                "resourceType": rng.choice(("MedicationRequest", "ServiceRequest")),
                "id": str(900_000_000 + rng.randint(1, 9)),
            }
            order, status = (
                rng.choice((own, rng.choice(orders or [own]))),
                rng.choice(("on-hold", "completed", "active")),
            )
            yield "update", {"resource": {"resourceType": order["resourceType"], "id": order["id"], "status": status}}
        elif roll < 5:
            put_off.append((name, arguments))
            continue
        elif roll < 6 and put_off:
            yield put_off.pop(0)
        yield from [(name, json.loads(text))] * rng.choice((0, *[1] * 10, 2))


@slow
@every_family
async def test_frozen_tasks_have_not_drifted(family):
    """After a change that is meant, give the suite a new version and run `python -m tests.support.workflows FAMILY`."""
    saved, benchmark = json.loads((CHECKSUMS / f"{family}.json").read_text()), workflows(family)
    for task in sweep(sample=one_of_each_level(family), whole=benchmark.tasks):
        assert await checksum(benchmark, task) == saved[task.id], task.id


@slow
@every_family
def test_charts_are_valid_r4(family):
    for task in sweep(sample=[task_of(family, 4)], whole=one_of_each_level(family)):
        for entry in workflows(family).environment.built(task.id).case.entries:
            if entry.resource:
                check_r4(entry.resource)


@slow
@every_streamed_family
def test_the_stream_shares_no_patient_and_no_sentence_with_the_frozen_suite(family):
    numbers = sweep(sample=(5,), whole=range(1, 31))
    frozen = [workflows(family).environment.built(task.id).case for task in one_of_each_level(family)]
    workflow = TRAIN.families[family]
    streamed = [BuiltTask(*streamed_recipe(workflow, f"{family}_train0_{each}", each)).case for each in numbers]
    assert not people_in(frozen) & people_in(streamed)
    assert not sentences_in(frozen) & sentences_in(streamed)


def people_in(cases):
    return {name for case in cases for chart in case.charts.values() for name in (chart.id, chart.person.family)}


def sentences_in(cases):
    """Those of eight words or more, so that a table's row or a drug's line is not one."""
    texts = [each.text for case in cases for each in (*case.policies, *case.answers)]
    for resource in (entry.resource for case in cases for entry in case.entries if entry.resource):
        texts += [b64decode(each["attachment"]["data"]).decode() for each in resource.get("content", ())]
        texts.append(resource.get("conclusion", ""))
    sentences = (sentence for text in texts for sentence in re.split(r"(?<=\.) |\n", text))
    return {each for each in sentences if each.endswith(".") and len(re.findall(r"[A-Za-z]{2,}", each)) >= 8}
