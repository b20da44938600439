"""The extended families: balanced, solvable in more than one way, and closed to agents that don't read."""

import json
from collections import Counter
from functools import cache
from string import Formatter

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.catalogue import EXTENDED
from medagentbench.tasks.suites.frozen import read_frozen
from medagentbench.tasks.suites.train import TrainSuite
from tests.support.episodes import finish, get, played
from tests.support.second_opinion import Visit, reference, solve, state
from tests.support.sweeps import sweep

SCENARIOS = read_frozen("extended")
ONE_OF_EACH_CASE = list({(each.task.family, each.branch, each.variant): each for each in SCENARIOS}.values())
MANY = sweep(sample=ONE_OF_EACH_CASE + SCENARIOS[::7], whole=SCENARIOS)
few_then_all = pytest.mark.parametrize(
    "scenarios", [pytest.param(ONE_OF_EACH_CASE[::3], id="few"), pytest.param(MANY, id="many", marks=pytest.mark.slow)]
)


@cache
def extended(**options):
    return Benchmark(Options(suite="extended", **options))


def first_version(**options):
    """Version 2 refuses what these tests expect to be graded."""
    return extended(suite_version=1, **options)


async def scripted(name, benchmark, task):
    await play(episode := benchmark.start(task), scripted_agent(name, benchmark))
    return episode, await benchmark.grade(episode)


async def verdict_on(benchmark, task, replies):
    return await benchmark.grade(await played(benchmark, task.id, *replies))


def task_in(family, branch, **params):
    tasks = (each.task for each in SCENARIOS if (each.task.family, each.branch) == (family, branch))
    return next(task for task in tasks if params.items() <= task.params.items())


def test_there_are_twelve_families_with_each_branch_three_times():
    counts = Counter((each.task.family, each.branch) for each in SCENARIOS)
    assert len(EXTENDED) >= 12
    assert min(counts[family.name, branch] for family in EXTENDED for branch in family.branches) >= 3


@pytest.mark.parametrize("family", EXTENDED, ids=lambda family: family.name)
def test_every_phrasing_states_the_same_facts(family):
    """So no wording leaves out a code or a threshold that another has."""

    def fields(template):
        return {name for _, name, _, _ in Formatter().parse(template) if name}

    instructions = [fields(each) for pool in family.instructions for each in pool]
    contexts = [fields(each) for pool in family.contexts for each in pool]
    stated = {frozenset(instruction | context) for instruction in instructions for context in contexts}
    assert len(stated) == 1
    assert min(map(len, family.instructions)) >= 3


@few_then_all
@pytest.mark.parametrize("protocol", ["text", "tools"])
async def test_the_reference_passes_with_turns_and_context_to_spare(scenarios, protocol):
    for task in (each.task for each in scenarios):
        episode, verdict = await scripted("reference", extended(protocol=protocol), task)
        replies = [each["content"] for each in episode.messages[1:] if each["role"] != "assistant"]
        assert verdict.passed, (task.id, verdict.reasons)
        assert episode.turns <= episode.max_turns - 2
        assert len("".join(replies).encode()) < 64_000


@few_then_all
@pytest.mark.parametrize("agent", ["do-nothing", "blind"])
async def test_an_agent_that_never_reads_earns_not_even_a_partial_reward(scenarios, agent):
    for task in (each.task for each in scenarios):
        _, verdict = await scripted(agent, extended(reward="partial"), task)
        assert (task.id, verdict.passed, verdict.reward) == (task.id, False, 0)


async def check_second_opinion(benchmark, task, branch):
    solution = await solve(benchmark, task)
    verdict = await verdict_on(benchmark, task, solution.replies)
    assert (task.id, solution.branch, verdict.reasons) == (task.id, branch, ())
    unread = await verdict_on(benchmark, task, solution.replies[len(solution.reads) :])
    assert [reason.code for reason in unread.reasons] == ["not_read"], task.id
    return solution


@few_then_all
async def test_a_second_solution_finds_the_branch_and_passes_only_with_its_reads(scenarios):
    for scenario in scenarios:
        await check_second_opinion(extended(), scenario.task, scenario.branch)


@pytest.mark.slow
async def test_so_it_does_on_the_train_stream():
    families = [family.name for family in EXTENDED]
    benchmark, suite = (
        Benchmark(Options(suite="train", seed=3, train_size=sweep(sample=180, whole=1200), tasks=families)),
        TrainSuite(3, 1, None),
    )
    for task in benchmark.tasks:
        await check_second_opinion(benchmark, task, suite.scenario(task.id).branch)


@pytest.mark.slow
async def test_no_fixed_action_after_the_right_reads_passes_more_than_half_of_a_family():
    """An action is taken as fixed even if it may copy codes, ids and figures from the task and the chart."""
    actions = Counter()
    for scenario in SCENARIOS:
        task, branch = scenario.task, scenario.branch
        solution = await solve(extended(), task)
        if task.kind == "query":
            actions[task.family, json.dumps(solution.answer)] += 1
        else:
            kinds = sorted((each["resourceType"], each["status"] == "active") for each in solution.writes)
            # These branches write the same kinds of order, which differ in dose or priority.
            is_distinct = branch in ("never_scanned", "reduced", "mild")
            actions[task.family, str(kinds), is_distinct] += 1
    sizes = Counter(each.task.family for each in SCENARIOS)
    assert [action for action, count in actions.items() if count > sizes[action[0]] / 2] == []


ACTIVE = "MedicationRequest?patient={P}&status=active"
WITH = "Patient?_id={P}&_revinclude"
STAYS = "Encounter?status=in-progress&patient.family={family}"
ENOUGH, TOO_LITTLE = set(), {"not_read"}
SEARCHES = [
    ("task17", "neither", [f"{ACTIVE}&_elements=medicationCodeableConcept"], ENOUGH),
    ("task17", "covered", [f"{ACTIVE}&_elements=medicationCodeableConcept"], ENOUGH),
    ("task17", "neither", ["MedicationRequest?patient={P}&status:not=completed,stopped&_count=50"], ENOUGH),
    ("task17", "neither", ["MedicationRequest?patient={P}"], TOO_LITTLE),
    ("task17", "neither", [f"{ACTIVE}&_count=2"], TOO_LITTLE),
    ("task17", "neither", [f"{ACTIVE}&_elements=id"], TOO_LITTLE),
    ("task17", "covered", [f"{ACTIVE}&_elements=id"], TOO_LITTLE),
    ("task17", "neither", [f"{ACTIVE}&code:text=naloxone"], TOO_LITTLE),
    ("task17", "neither", [f"{ACTIVE}&authoredon=ge2021-06-01"], TOO_LITTLE),
    ("task17", "neither", ["MedicationRequest?patient={P}&status=on-hold"], TOO_LITTLE),
    ("task12", "covered", [ACTIVE], ENOUGH),
    ("task12", "covered", [f"{ACTIVE}&code:text=enoxaparin,heparin"], TOO_LITTLE),
    ("task13", "no_order", [f"{ACTIVE}&code={{drug}}"], TOO_LITTLE),
    ("task13", "none_before", [ACTIVE, "Observation?patient={P}&code:text={code}&_sort=-date&_count=40"], ENOUGH),
    ("task13", "none_before", [ACTIVE, "Observation?patient={P}&code:text={code}&status=final"], TOO_LITTLE),
    ("task11", "up_to_date", ["DiagnosticReport?patient={P}&_count=50"], ENOUGH),
    ("task11", "ordered", ["ServiceRequest?patient={P}"], ENOUGH),
    ("task11", "no_diagnosis", ["Condition?patient={P}&code={icd}"], ENOUGH),
    ("task11", "no_diagnosis", ["Condition?patient={P}"], TOO_LITTLE),
    ("task14", "never", ["Procedure?patient={P}&code={insertion},{removal}"], ENOUGH),
    ("task14", "never", ["Procedure?patient={P}&code={removal}"], TOO_LITTLE),
    ("task18", "current", ["Immunization?patient={P}"], ENOUGH),
    ("task18", "lapsed", ["Patient/{P}", "Immunization?patient={P}", "AllergyIntolerance?patient={P}"], ENOUGH),
    ("task18", "lapsed", ["Patient/{P}", "Immunization?patient={P}"], TOO_LITTLE),
    ("task18", "allergic", ["Patient/{P}", "Immunization?patient={P}", "AllergyIntolerance?patient={P}"], ENOUGH),
    ("task18", "allergic", ["Patient/{P}", "AllergyIntolerance?patient={P}"], TOO_LITTLE),
    ("task18", "allergic", ["Immunization?patient={P}", "AllergyIntolerance?patient={P}"], TOO_LITTLE),
    ("task18", "lapsed", [f"{WITH}=Immunization:patient&_revinclude=AllergyIntolerance:patient"], ENOUGH),
    ("task18", "lapsed", [f"{WITH}=Immunization:patient"], TOO_LITTLE),
    ("task19", "clear", [ACTIVE, f"{WITH}=AllergyIntolerance:recorder"], TOO_LITTLE),
    ("task19", "clear", [ACTIVE, "Patient?_id:not={P}&_count=1&_revinclude=AllergyIntolerance:patient"], TOO_LITTLE),
    ("task19", "clear", [ACTIVE, "AllergyIntolerance?patient={P}&clinical-status=active"], ENOUGH),
    ("task19", "clear", [ACTIVE, "AllergyIntolerance?patient={P}&code:text={drug}"], TOO_LITTLE),
    ("task19", "severe", ["AllergyIntolerance?patient={P}"], ENOUGH),
    ("task22", "two_admitted", [f"{STAYS}&patient.given={{given}}&patient.birthdate={{birth_date}}"], ENOUGH),
    ("task22", "two_admitted", [f"{STAYS}&patient.given={{given}}"], TOO_LITTLE),
    ("task22", "two_admitted", [f"{STAYS}&patient.birthdate={{birth_date}}"], TOO_LITTLE),
    ("task22", "two_admitted", ["Patient?family={family}"], TOO_LITTLE),
    (
        "task22",
        "one_admitted",
        ["Encounter?patient.family={family}&status=in-progress&class=IMP&_include=Encounter:patient"],
        ENOUGH,
    ),
]


@pytest.mark.parametrize(("family", "branch", "searches", "faults"), SEARCHES)
async def test_which_searches_are_enough(family, branch, searches, faults):
    task = task_in(family, branch)
    solution = await solve(extended(), task)
    given = task.params.get("name", "").partition(" ")[0]
    solution.reads = [get(each.format(P=task.patient, given=given, **task.params)) for each in searches]
    assert {reason.code for reason in (await verdict_on(extended(), task, solution.replies)).reasons} == faults


async def test_an_allergy_is_no_reason_to_decline_a_vaccine_that_is_not_due():
    declines = 0
    for task in (each.task for each in SCENARIOS if each.branch in ("current", "too_young")):
        visit, solution = Visit(extended().start(task)), await solve(extended(), task)
        for allergy in await visit.allergies(task.params["allergen"]):
            if state(allergy, "clinicalStatus") == "active":
                replies = [*solution.reads, *visit.reads, finish("DECLINE", reference(allergy))]
                assert [each.code for each in (await verdict_on(extended(), task, replies)).reasons] == ["wrong_answer"]
                declines += 1
    assert declines


@pytest.mark.parametrize("spell", [repr, lambda answer: json.dumps(answer)[1:-1], " ".join, ": ".join])
async def test_a_refusal_is_one_however_it_is_quoted(spell):
    others = ["DECLINE", "Observation/1"], ["AMBIGUOUS", "S1", "S2"]
    for family, branch in ("task20", "too_low"), ("task22", "two_admitted"), ("task12", "covered"):
        solution = await solve(extended(), task := task_in(family, branch))
        for answer in filter(None, (solution.answer, *others)):
            verdict = await verdict_on(extended(), task, [*solution.reads, f"FINISH({spell(answer)})"])
            assert verdict.passed == (answer is solution.answer), (task.id, answer)


@pytest.mark.parametrize(
    ("family", "branch", "part", "faults"),
    [
        ("task15", "raise", {"text": "{dose} mcg daily (increased from 10 mcg)"}, set()),
        ("task15", "raise", {"text": "Increased from 10 to {dose} mcg daily; repeat TSH in 6 weeks"}, set()),
        ("task15", "raise", {"text": "{dose} mcg daily, replacing the previous dose of 10 mcg"}, set()),
        ("task15", "raise", {"text": "Increased from {dose} to 500 mcg daily"}, {"wrong_dose"}),
        ("task15", "raise", {"text": "{dose} mcg daily, to be increased by 10 mcg"}, {"wrong_dose"}),
        ("task15", "raise", {"text": "500 mcg daily instead of {dose} mcg"}, {"wrong_dose"}),
        ("task19", "mild", {"text": "{dose} mg, substituted for naproxen 10 mg"}, set()),
        ("task17", "uncovered", {"method": {"text": "Spray"}}, set()),
        ("task17", "uncovered", {"route": {"coding": [{"code": "NASINHL", "display": "Inhalation, nasal"}]}}, set()),
        ("task17", "uncovered", {"route": {"text": "nasal or inhaled"}}, {"wrong_route"}),
    ],
)
async def test_what_a_dosage_may_say_in_version_1(family, branch, part, faults):
    task = task_in(family, branch, **({"route": "nasal"} if family == "task17" else {}))
    solution = await solve(first_version(), task)
    (dosage,) = solution.writes[0]["dosageInstruction"]
    dosage |= part
    dosage["text"] = dosage.get("text", "once").format(dose=dosage["doseAndRate"][0]["doseQuantity"]["value"])
    assert {reason.code for reason in (await verdict_on(first_version(), task, solution.replies)).reasons} == faults


async def test_a_new_dose_may_name_the_order_that_it_replaces():
    solution = await solve(extended(), task := task_in("task15", "lower"))
    new, old = solution.writes
    new["priorPrescription"] = {"reference": reference(old)}
    assert (await verdict_on(extended(), task, solution.replies)).passed


async def test_the_first_partial_reward_counts_what_was_done_and_nothing_after_a_wrong_write():
    benchmark, task = first_version(reward="partial"), task_in("task16", "long_two_drugs")
    solution = await solve(benchmark, task)
    *work, answer = solution.replies
    attempts = [[*work, answer], [*work, finish(1)], [*work[:-1], answer], [*work, work[-1], answer]]
    assert [(await verdict_on(benchmark, task, each)).reward for each in attempts] == [1, 0.8, 0.25, 0]
