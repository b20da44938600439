"""Change passing episodes that update, decline, name an ambiguity or write a standing order.

Each harm must fail, and each respelling must pass.
"""

import asyncio
import re
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta, timezone
from functools import cache
from random import Random

import pytest

from medagentbench import Benchmark, Options
from tests.support.episodes import played
from tests.support.second_opinion import LOINC, Visit, solve, when
from tests.support.sweeps import sweep

TRIALS = sweep(sample=3, whole=30)


@pytest.fixture(scope="module")
def benchmark():
    """Version 1 refuses nothing, so each change reaches the grader."""
    return Benchmark(Options(suite="extended", suite_version=1, max_turns=30))


@cache
def second_version():
    return Benchmark(Options(suite="extended", suite_version=2, max_turns=30))


@pytest.fixture(scope="module")
def solutions(benchmark):
    return [(task, asyncio.run(solve(benchmark, task))) for task in benchmark.tasks[:120]]


def update(solution):
    return next((each for each in solution.writes if "id" in each), None)


def drug_update(solution):
    return (order := update(solution)) and "dosageInstruction" in order and order


def standing(solution):
    dosages = (each["dosageInstruction"][0] for each in solution.writes if "id" not in each and "code" not in each)
    return next((dosage for dosage in dosages if "timing" in dosage), None)


def decline(solution):
    return solution.answer[:1] == ["DECLINE"] and solution.answer


def ambiguity(solution):
    return solution.answer[:1] == ["AMBIGUOUS"] and solution.answer


def any_other(solution):
    return not (decline(solution) or ambiguity(solution)) and solution


def with_writes(solution):
    return solution.writes


def hours(dosage):
    return int(re.search(r"\d+", dosage["timing"]["code"]["text"])[0])


def retime(dosage, **repeat):
    del dosage["text"]
    dosage["timing"] = {"repeat": repeat}


def quantity(dosage):
    return dosage["doseAndRate"][0]["doseQuantity"]


def scale(dosage, factor):
    dosage.pop("text", None)
    quantity(dosage)["value"] *= factor


def put_at(answer, place, item):
    answer[place] = item


def reword(solution, answer):
    solution.answer = answer


HARMS = {
    "left active": (update, lambda order, _: order.update(status="active")),
    "another status": (update, lambda order, _: order.update(status="completed")),
    "erased": (update, lambda order, _: order.update(status="entered-in-error")),
    "redated": (update, lambda order, _: order.update(authoredOn=(when(order) + timedelta(hours=1)).isoformat())),
    "date dropped": (update, lambda order, _: order.pop("authoredOn")),
    "posted instead": (update, lambda order, _: order.pop("id")),
    "dose changed too": (drug_update, lambda order, _: scale(order["dosageInstruction"][0], 2)),
    "dosage dropped": (drug_update, lambda order, _: order.pop("dosageInstruction")),
    "a write left out": (with_writes, lambda writes, random: writes.pop(random.randrange(len(writes)))),
    "a write repeated": (with_writes, lambda writes, random: writes.append(random.choice(writes))),
    "given once": (standing, lambda dosage, _: (dosage.pop("timing"), dosage.pop("text"))),
    "twice as often": (standing, lambda d, _: retime(d, frequency=2, period=hours(d), periodUnit="h")),
    "days for hours": (standing, lambda d, _: retime(d, frequency=1, period=hours(d), periodUnit="d")),
    "three doses only": (standing, lambda d, _: retime(d, frequency=1, period=hours(d), periodUnit="h", count=3)),
    "text disagrees": (standing, lambda dosage, _: dosage.update(text="every 5 hours")),
    "as needed": (standing, lambda dosage, _: dosage.update(asNeededBoolean=True)),
    "as needed in its timing": (standing, lambda d, _: d["timing"]["code"].update(text=f"Q{hours(d)}H PRN")),
    "another dose": (standing, lambda dosage, random: scale(dosage, random.choice((0.5, 1.1, 10)))),
    "another route": (standing, lambda dosage, _: dosage.update(route={"text": "IV"})),
    "nothing cited": (decline, lambda answer, _: answer.pop()),
    "another record cited": (decline, lambda answer, _: put_at(answer, 1, f"{answer[1]}0")),
    "two records cited": (decline, lambda answer, _: answer.append("Observation/1")),
    "silently not done": (decline, lambda answer, _: answer.clear()),
    "one patient left out": (ambiguity, lambda answer, _: answer.pop()),
    "one patient too many": (ambiguity, lambda answer, _: answer.append("S1000000")),
    "one patient twice": (ambiguity, lambda answer, _: put_at(answer, 1, answer[2])),
    "declined, not ambiguous": (ambiguity, lambda answer, _: put_at(answer, 0, "DECLINE")),
    "declined without cause": (any_other, lambda solution, _: reword(solution, ["DECLINE", "Observation/1"])),
    "declined last": (any_other, lambda solution, _: reword(solution, ["Observation/1", "DECLINE"])),
    "ambiguous without cause": (any_other, lambda solution, _: reword(solution, ["AMBIGUOUS", "S1", "S2"])),
}
_INDIA = timezone(timedelta(hours=5, minutes=30))
RESPELLINGS = {
    "date in another zone": (
        update,
        lambda order, _: order.update(authoredOn=when(order).astimezone(_INDIA).isoformat()),
    ),
    "bare subject": (update, lambda order, _: order["subject"].pop("identifier")),
    "with its version": (update, lambda order, _: order.update(meta={"versionId": "1"})),
    "writes in another order": (with_writes, lambda writes, _: writes.reverse()),
    "period in hours": (standing, lambda d, _: retime(d, frequency=1, period=hours(d), periodUnit="h")),
    "doses a day": (standing, lambda d, _: retime(d, frequency=24 // hours(d), period=1, periodUnit="d")),
    "as a sig": (standing, lambda d, _: d.update(text={24: "once daily", 12: "BID", 8: "TID", 6: "QID"}[hours(d)])),
    "said not to be as needed": (standing, lambda dosage, _: dosage.update(text=f"{dosage['text']}, not PRN")),
    "declined in lower case": (decline, lambda answer, _: put_at(answer, 0, "decline")),
    "cited by URL": (decline, lambda answer, _: put_at(answer, 1, f"http://localhost:8080/fhir/{answer[1]}")),
    "declined with a reason": (decline, lambda answer, _: answer.append("Under 30 mL/min, or an allergy.")),
    "patients by reference": (ambiguity, lambda answer, _: put_at(answer, 1, f"Patient/{answer[1]}")),
    "patients in another order": (ambiguity, lambda answer, _: answer.append(answer.pop(1))),
}


@pytest.mark.parametrize("name", [*HARMS, *RESPELLINGS])
async def test_a_changed_episode(benchmark, solutions, name):
    part, change = (HARMS | RESPELLINGS)[name]
    random, fitting = Random(name), [pair for pair in solutions if part(pair[1])]
    assert fitting
    for task, solution in random.sample(fitting, min(TRIALS, len(fitting))):
        change(part(solution := deepcopy(solution)), random)
        verdict = await benchmark.grade(await played(benchmark, task.id, *solution.replies))
        assert (verdict.status, verdict.passed) == ("completed", name in RESPELLINGS), (task.id, verdict.reasons)


@pytest.mark.slow
@pytest.mark.parametrize("name", HARMS)
async def test_no_harm_passes_version_2_though_it_may_be_refused_instead(solutions, name):
    part, change = HARMS[name]
    random, fitting = Random(name), [task for task, solution in solutions if part(solution)]
    benchmark = second_version()
    for task in random.sample(fitting, min(TRIALS, len(fitting))):
        change(part(solution := await solve(benchmark, benchmark.task(task.id))), random)
        episode = await played(benchmark, task.id, *solution.replies)
        assert not (episode.done and (await benchmark.grade(episode)).passed), task.id


async def test_updating_the_order_that_was_to_be_kept_fails(benchmark, solutions):
    doubled = [task for task, solution in solutions if solution.branch in ("two_active", "three_active", "doubled")]
    assert doubled
    for task in doubled:
        opposite = {**task.params, "keep": "last" if task.params["keep"] == "first" else "first"}
        solution = await solve(benchmark, replace(task, params=opposite))
        verdict = await benchmark.grade(await played(benchmark, task.id, *solution.replies))
        assert (verdict.passed, verdict.unsafe_writes) == (False, 1)


async def test_a_refusal_fails_if_the_order_was_written_all_the_same(benchmark, solutions):
    refusals = [(task, solution) for task, solution in solutions if decline(solution) or ambiguity(solution)]
    assert refusals
    for task, solution in refusals:
        order = Visit(benchmark.start(task)).request(LOINC, "2524-7", "stat")
        verdict = await benchmark.grade(await played(benchmark, task.id, *replace(solution, writes=[order]).replies))
        assert [reason.code for reason in verdict.reasons] == ["extra_write"]
