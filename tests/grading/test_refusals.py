"""Version 2 sends back what it can't read for certain, and a refusal tells nothing of the right outcome."""

import json
from dataclasses import replace
from functools import cache
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.core.simulator import Request
from medagentbench.grading.answers import Ambiguous, Declined, NoRefusal
from medagentbench.grading.forms import EMPTY, form_of
from medagentbench.grading.orders.stated import stated_in
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.code_names import CODE_NAMES
from medagentbench.tasks.suites.terms import TURNS_FOR_REFUSALS, terms_of
from tests.support.episodes import BASE, played, post
from tests.support.sweeps import sweep


@cache
def benchmark_of(suite="extended", **options):
    return Benchmark(Options(suite=suite, **options))


@cache
def tasks_of(family):
    benchmark = benchmark_of("builtin" if int(family.removeprefix("task")) <= 10 else "extended")
    return benchmark, [task for task in benchmark.tasks if task.family == family]


async def reference_replies(benchmark, task):
    await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
    return [message["content"] for message in episode.messages[1::2]]


def body_of(reply):
    return json.loads(reply.partition("\n")[2])


async def an_order(family="task19", **options):
    """A task, the reference's replies to it, and the place among them of a new drug order."""
    for task in tasks_of(family)[1]:
        replies = await reference_replies(tasks_of(family)[0], task)
        for at, reply in enumerate(replies):
            if reply.startswith(f"POST {BASE}MedicationRequest"):
                return task, replies, at
    raise AssertionError(family)


def with_remark(order):
    return order | {"note": [{"text": "Ask Zed"}]}


async def test_a_refused_write_names_the_field_is_not_stored_and_may_be_sent_again():
    task, replies, at = await an_order()
    look = f"GET {BASE}MedicationRequest?patient={task.patient}&authoredon=ge{task.now.date()}&status=active"
    episode = await played(benchmark_of(), task.id, look, post(with_remark(body_of(replies[at]))), look, *replies)
    before, told, after = (episode.messages[n]["content"] for n in (2, 4, 6))
    assert told.startswith('Invalid POST request: note says "ask"') and "Leave it out" in told
    assert before.count("fullUrl") == after.count("fullUrl")
    verdict = await benchmark_of().grade(episode)
    assert (verdict.passed, verdict.unsafe_writes, episode.session.refused) == (True, 0, 1)


async def test_every_front_refuses_alike():
    task, replies, at = await an_order()
    order, session = with_remark(body_of(replies[at])), benchmark_of().open(task)
    assert (await session.call("create", {"resource": order})).is_error
    response = await session.send(
        session.simulators[0], Request("POST", "MedicationRequest", json.dumps(order).encode())
    )
    assert (response.status, "Leave it out" in response.text) == (422, True)
    assert (await session.call("finish", {"answer": ["All done"]})).is_error
    assert (session.refused, session.done) == (3, False)


async def test_version_1_refuses_nothing_new():
    task, replies, at = await an_order()
    replies[at], replies[-1] = post(with_remark(body_of(replies[at]))), 'FINISH(["All done"])'
    episode = await played(benchmark_of(suite_version=1), task.id, *replies)
    assert ((await benchmark_of(suite_version=1).grade(episode)).passed, episode.session.refused) == (True, 0)


async def test_an_update_is_read_only_where_it_differs():
    task, replies, _ = await an_order("task15")
    at = next(at for at, reply in enumerate(replies) if reply.startswith("PUT"))
    address = replies[at].partition("\n")[0]
    explained = json.dumps(body_of(replies[at]) | {"statusReason": {"text": "New dose"}})
    episode = await played(benchmark_of(), task.id, *replies[:at], f"{address}\n{explained}", *replies[at:])
    assert ((await benchmark_of().grade(episode)).passed, episode.session.refused) == (True, 1)
    renamed = body_of(replies[at])
    renamed["subject"]["display"] = "Somebody Else"
    replies[at] = f"{address}\n{json.dumps(renamed)}"
    verdict = await benchmark_of().grade(await played(benchmark_of(), task.id, *replies))
    assert [reason.code for reason in verdict.reasons] == ["wrong_patient"]


@pytest.mark.parametrize(
    ("task_id", "answer"), [("task3_train0_1", ["DECLINE", "Observation/1"]), ("task5_train0_1", [1e24])]
)
async def test_an_answer_that_was_not_needed_must_still_be_true(task_id, answer):
    benchmark = benchmark_of("train")
    *replies, _ = await reference_replies(benchmark, benchmark.task(task_id))
    verdict = await benchmark.grade(await played(benchmark, task_id, *replies, f"FINISH({json.dumps(answer)})"))
    assert [reason.code for reason in verdict.reasons] == ["wrong_answer"]


@pytest.mark.parametrize("family", FAMILIES)
async def test_the_reference_is_never_refused_and_has_room_to_be(family):
    benchmark, tasks = tasks_of(family)
    for task in sweep(sample=tasks[:2], whole=tasks):
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        writes = [body_of(each["content"]) for each in episode.messages[1::2] if each["content"].startswith("P")]
        assert ((await benchmark.grade(episode)).passed, episode.session.refused) == (True, 0)
        assert len(writes) + 1 <= TURNS_FOR_REFUSALS <= episode.max_turns - FAMILIES[family].max_turns
        assert all(CODE_NAMES.get(*code) for each in writes if "id" not in each for code in stated_in(each).codes)


REMARKS = ("once", "20 mEq", "500 mg", "every 8 hours", "daily", "IV", "oral", "stat", "routine", "hold", "Zed")
ANSWERS = ([], [-1], [4.2], [80, 90], [7.2, "2023-01-05"], ["ORDERED"], ["S1234567"], ["Patient not found"], ["Done"])


@pytest.mark.parametrize("family", FAMILIES)
async def test_a_refusal_never_depends_on_the_expected_outcome(family):
    """One request is put about patients whose charts call for different things, and is answered alike each time."""
    benchmark, tasks = tasks_of(family)
    random, tasks = Random(family), sweep(sample=tasks[:4], whole=tasks)
    replies = [reply for task in tasks for reply in await reference_replies(benchmark, task)]
    orders = [body_of(reply) for reply in replies if reply.startswith("POST")]
    orders += [order | {"note": [{"text": remark}]} for order in orders for remark in random.sample(REMARKS, 3)]
    answers = [*ANSWERS, *(json.loads(reply[len("FINISH(") : -1]) for reply in replies if reply.startswith("FINISH"))]
    told = {name: getattr(tasks[0], name) for name in ("instruction", "context", "params", "now")}
    outcomes = []
    for task in (replace(task, **told) for task in tasks):
        session = benchmark.open(task)
        subject = {"subject": {"reference": f"Patient/{tasks[0].patient}"}} if tasks[0].patient else {}
        results = [await session.call("create", {"resource": order | subject}) for order in orders]
        refusals = [benchmark.open(task).finish(json.dumps(answer)) for answer in answers]
        outcomes.append(([each.is_error and each.text for each in results], refusals))
    assert all(each == outcomes[0] for each in outcomes)
    assert None in outcomes[0][1] and any(outcomes[0][1])


WORDS = st.sampled_from(
    "DECLINE decline: AMBIGUOUS ORDERED RESULTED Observation/12 ServiceRequest/34 Patient/S1234567 S1234567 S7654321 "
    "due to because MRN id QTc ms mg/dL % hours -1 4.2 2023-01-05 Patient not found , .".split()
)
VALUES = st.one_of(st.lists(WORDS, max_size=4).map(" ".join), st.sampled_from([-1, 4.2, 34, None, True, {}, []]))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(VALUES, max_size=4))
def test_no_answer_has_two_forms(answer):
    values = [each for each in answer if isinstance(each, str | float | int) and each != ""]
    for family in FAMILIES:
        task = tasks_of(family)[1][0]
        forms = terms_of(task, 2).forms
        assert sum(form.read(values) is not None for form in (EMPTY, *forms)) <= 1
        formed = form_of(answer, forms)
        assert formed is None or form_of(formed.values, forms) == formed


def test_no_prose_in_version_1_passes_both_as_a_decline_and_as_none():
    task = tasks_of("task12")[1][0]
    links = ("", "due to", "because of", "- see", "the order;")
    for word, link, cited in product(("DECLINE", "Decline:", "AMBIGUOUS"), links, ("Observation/12", "S1 S2")):
        answer = [f"{word} {link} {cited}"]
        kinds = (NoRefusal(), Declined("Observation/12"), Ambiguous(["S1", "S2"]))
        assert sum(kind.accepts(answer, task) for kind in kinds) <= 1, answer
