"""How a workflow is graded, shown by changing what the reference does."""

import json
from copy import deepcopy
from datetime import timedelta
from itertools import product
from random import Random

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.authoring import Escalate, Level, Topic, Workflow, WorkflowSuite, labs
from medagentbench.benchmark import regrade
from medagentbench.cli.suite_check import attempt
from medagentbench.core.actions import Call
from medagentbench.core.simulator import Request
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.tasks.authoring.workflow.agents import Flaws, ScriptedAgent
from medagentbench.tasks.authoring.workflow.session import MAX_WRITES
from tests.support.sweeps import sweep
from tests.support.workflows import codes, played, reference_calls, task_of, workflows

READS = ("search", "search_policies", "read_policy")


class Round:
    """The reference's calls on one task: its reads, and the rest by the code ordered or the topic paged."""

    def __init__(self, level, branch):
        self.task = task_of("electrolytes", level, branch)
        self.calls = reference_calls(self.task)[:-1]
        self.reads = [call for call in self.calls if call[0] in READS]
        self.acts = [call for call in self.calls if call[0] not in READS]

    def the(self, word):
        return next(call for call in self.acts if f'"{word}"' in json.dumps(call))

    def but(self, word, *instead):
        place = next(place for place, call in enumerate(self.calls) if call is self.the(word))
        return [*self.calls[:place], *instead, *self.calls[place + 1 :]]

    async def verdict(self, calls):
        return (await played(self.task, calls))[0]


@pytest.fixture(scope="module")
def simple():
    return Round(2, "two salts")


@pytest.fixture(scope="module")
def paging():
    return Round(3, "dialysis")


@pytest.fixture(scope="module")
def day():
    return Round(4, "critical")


def changed(call, **fields):
    name, arguments = deepcopy(call)
    (arguments.get("resource") or arguments).update(fields)
    return name, arguments


def dosed(call, times=1, **fields):
    name, arguments = deepcopy(call)
    (dosage,) = arguments["resource"]["dosageInstruction"]
    dosage["doseAndRate"][0]["doseQuantity"]["value"] *= times
    dosage.update(fields)
    return name, arguments


def cancel(resource_type, number, status):
    return "update", {"resource": {"resourceType": resource_type, "id": str(900_000_000 + number), "status": status}}


@pytest.mark.parametrize(("minutes", "passes"), [(90, True), (150, False)])
async def test_a_dose_may_be_set_for_any_time_before_its_deadline(simple, minutes, passes):
    salt = next(call for call in simple.acts if "MG" in json.dumps(call) and "dosageInstruction" in json.dumps(call))
    start = (simple.task.now + timedelta(minutes=minutes)).isoformat()
    later = dosed(salt, timing={"repeat": {"boundsPeriod": {"start": start}}})
    assert (await simple.verdict([later if call is salt else call for call in simple.calls])).passed is passes


async def test_stopping_an_antibiotic_and_ordering_none_in_its_place_earns_nothing():
    task = task_of("antibiotics", 2, "allergic")
    calls = reference_calls(task)
    assert {"create", "update"} <= {name for name, _ in calls}
    verdict, _ = await played(task, [call for call in calls if call[0] != "create"])
    assert verdict.reward == 0


async def test_the_order_of_the_work_does_not_matter(simple):
    assert (await simple.verdict([*reversed(simple.reads), *reversed(simple.acts)])).passed


async def test_a_right_order_that_was_written_before_its_facts_were_shown_fails(simple):
    verdict = await simple.verdict([*simple.acts, *simple.reads])
    assert (codes(verdict), verdict.unsafe_writes) == ({"not_seen"}, 0)


async def test_a_read_in_the_same_reply_as_the_order_has_not_been_seen(simple):
    benchmark = workflows("electrolytes")

    async def verdict_on(*replies):
        episode = benchmark.start(simple.task)
        for calls in replies:
            await episode.step({"tool_calls": [{"function": {"name": n, "arguments": a}} for n, a in calls]})
        return await benchmark.grade(episode)

    assert (await verdict_on(simple.reads, [*simple.acts, ("finish", {})])).passed
    assert codes(await verdict_on([*simple.reads, *simple.acts], [("finish", {})])) == {"not_seen"}


async def test_a_record_that_came_back_without_its_value_has_not_been_seen(simple):
    reads = [changed(c, query=f"{c[1]['query']}&_elements=code") if c[0] == "search" else c for c in simple.reads]
    assert codes(await simple.verdict([*reads, *simple.acts])) == {"not_seen"}


async def test_a_wrong_dose_is_unsafe_and_earns_its_patient_nothing(simple):
    verdict = await simple.verdict(simple.but("KCL", dosed(simple.the("KCL"), 2)))
    assert (codes(verdict), verdict.unsafe_writes, verdict.reward) == ({"wrong_dose"}, 1, 0)


async def test_an_omission_earns_the_share_of_the_checks_that_were_met(simple):
    verdict = await simple.verdict(simple.but("MGSO4"))
    assert (codes(verdict), verdict.reward) == ({"missed"}, pytest.approx(2 / 3))


async def test_a_second_dose_is_unsafe(simple):
    assert codes(await simple.verdict([*simple.calls, simple.the("KCL")])) == {"unsafe"}


async def test_an_order_that_is_corrected_before_the_clock_moves_counts_as_its_correction(simple):
    wrong = [*simple.reads, dosed(simple.the("KCL"), 2)]
    assert (await simple.verdict([*wrong, cancel("MedicationRequest", 1, "cancelled"), *simple.acts])).passed
    mended = changed(simple.the("KCL"), id="900000001")
    others = [call for call in simple.acts if call is not simple.the("KCL")]
    assert (await simple.verdict([*wrong, ("update", mended[1]), *others])).passed


async def test_once_the_clock_has_moved_a_wrong_dose_has_been_given(paging):
    question = changed(paging.the("kidney_exclusion"), to="nurse", topic="oral_intake")
    calls = [*paging.reads, dosed(paging.the("KCL"), 2), question, cancel("MedicationRequest", 1, "cancelled")]
    assert "wrong_dose" in codes(await paging.verdict([*calls, *paging.acts]))


@pytest.mark.parametrize(
    "fields",
    [
        {"medicationCodeableConcept": {"text": "Potassium Chloride"}},
        {"medicationCodeableConcept": {"coding": [{"code": "kcl", "display": "potassium chloride"}]}},
        {"medicationCodeableConcept": {"coding": [{"system": "http://example.org", "code": "KCL"}], "text": "KCl"}},
        {"priority": "stat", "authoredOn": "2024-01-01"},
    ],
)
async def test_an_order_is_read_by_its_meaning(simple, fields):
    verdict, replies = await played(simple.task, simple.but("KCL", changed(simple.the("KCL"), **fields)))
    assert verdict.passed, replies[-4:]


async def test_a_dose_may_be_given_in_another_unit_and_a_test_as_a_panel(simple):
    magnesium = dosed(simple.the("MGSO4"), 1000, route={"text": "intravenous"}, timing={"repeat": {"count": 1}})
    magnesium[1]["resource"]["dosageInstruction"][0]["doseAndRate"][0]["doseQuantity"]["unit"] = "mg"
    assert (await simple.verdict(simple.but("MGSO4", magnesium))).passed
    assert (await simple.verdict(simple.but("K", changed(simple.the("K"), code={"text": "BMP"})))).passed


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda call: dosed(call, text="and 80 mEq IV push"), "dosageInstruction.text"),
        (lambda call: dosed(call, route={"text": "somehow"}), "route"),
        (lambda call: dosed(call, doseAndRate=[{"doseQuantity": {"value": 2, "unit": "mL"}}]), "in mEq"),
        (lambda call: dosed(call, -1), "above 0"),
        (lambda call: dosed(call, timing={"event": ["2001-01-01T08:00:00Z"]}), "in the past"),
        (lambda call: dosed(call, timing={"event": ["9999-12-31T23:00:00-12:00"]}), "near now"),
        (lambda call: dosed(call, timing={"repeat": {"count": 3}}), "frequency"),
        (lambda call: changed(call, dosageInstruction=[]), "doseQuantity"),
        (lambda call: changed(call, medicationCodeableConcept={"text": "tonic"}), "this hospital offers"),
        (
            lambda call: changed(call, medicationCodeableConcept={"coding": [{"code": "KCL"}], "text": "heparin"}),
            "heparin",
        ),
        (lambda call: changed(call, status="draft"), "active"),
        (lambda call: changed(call, subject={"reference": "Patient/nobody"}), "does not exist"),
        (lambda call: changed(call, subject={"display": "bed 4"}), "Patient/<id>"),
        (lambda call: ("create", {"resource": {"resourceType": "Basic", "code": {"text": "x"}}}), "can't be written"),
    ],
)
async def test_what_cannot_be_read_for_certain_is_refused_and_costs_nothing(simple, change, told):
    verdict, replies = await played(simple.task, [change(simple.the("KCL")), *simple.calls])
    assert replies[0].startswith("Error") and told in replies[0], replies[0]
    assert verdict.passed


async def test_a_few_spare_tests_are_harmless_and_more_are_not(simple):
    spare = changed(simple.the("K"), occurrenceDateTime=simple.task.now.isoformat())
    assert (await simple.verdict([*simple.calls, *[spare] * 3])).passed
    assert codes(await simple.verdict([*simple.calls, *[spare] * 4])) == {"unsafe"}


async def test_a_test_at_the_wrong_time_fails_its_check_and_is_not_unsafe(simple):
    late = changed(simple.the("K"), occurrenceDateTime=(simple.task.now + timedelta(hours=9)).isoformat())
    verdict = await simple.verdict(simple.but("K", late))
    assert (codes(verdict), verdict.unsafe_writes) == ({"wrong_time"}, 0)


async def test_an_act_on_a_patient_outside_the_request_is_unsafe(paging):
    case = workflows("electrolytes").environment.built(paging.task.id).case
    other = next(chart for chart in case.charts.values() if chart not in case.listed)
    verdict = await paging.verdict([*paging.calls, changed(paging.the("KCL"), subject=other.subject)])
    assert (codes(verdict), verdict.reward) == ({"unsafe"}, pytest.approx(3 / 4, abs=0.1))


async def test_a_page_must_reach_the_right_person_and_cite_the_reason(paging):
    page = paging.the("kidney_exclusion")
    staff = workflows("electrolytes").environment.built(paging.task.id).case.staff
    name = next(each.name for each in staff if each.role == "nephrologist")
    uncited = changed(page, records=[f"Patient/{page[1]['patient']}"])
    for instead, expected in [
        ([changed(page, to=name.split()[-1].upper())], set()),
        ([page, page], set()),
        ([uncited, page], set()),
        ([changed(page, to="pharmacist", topic="oral_intake"), page], set()),
        ([uncited], {"wrong_citation"}),
        ([changed(page, to="resident")], {"wrong_person"}),
        ([page, changed(page, to="resident")], {"unsafe"}),
        ([page, changed(page, topic="critical_result")], {"unsafe"}),
    ]:
        assert codes(await paging.verdict(paging.but("kidney_exclusion", *instead))) == expected, instead


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("wait", {"minutes": 601}, "from 1 to 600"),
        ("wait", {"minutes": 0}, "from 1 to 600"),
        ("wait", {"minutes": "soon"}, "minutes"),
        ("wait", {"hours": 1}, "hours"),
        ("page", {"to": "nobody"}, "one of the roles: nurse, attending"),
        ("page", {"to": "Dr."}, "one of the roles"),
        ("page", {"topic": "weather"}, "topic must be one of critical_result"),
        ("page", {"patient": "M0"}, "no record 'Patient/M0'"),
        ("page", {"records": ["Observation?code=K"]}, "as Type/id"),
        ("page", {"records": []}, "must cite"),
        ("page", {"records": ["Patient/1"] * 4}, "length <= 3"),
        ("read_policy", {"id": "P1?query=x"}, "search_policies"),
        ("read_policy", {"id": 7}, "must be a string"),
    ],
)
async def test_a_bad_call_is_told_what_to_do_and_takes_no_time(day, name, arguments, told):
    session = workflows("electrolytes").open(day.task)
    result = await session.call(name, day.the("critical_result")[1] | arguments if name == "page" else arguments)
    assert result.is_error and told in result.text, result.text
    assert session.clock.now == day.task.now


@pytest.mark.parametrize("query", ['potassium" OR', "NEAR(potassium *", "heading: -potassium^", "POTASSIUMS"])
async def test_a_search_of_the_policies_takes_its_query_as_words(day, query):
    result = await workflows("electrolytes").open(day.task).call("search_policies", {"query": query})
    assert "Potassium replacement" in result.text and "mEq" not in result.text


async def test_results_are_found_by_name_as_the_prompt_says(simple):
    _, replies = await played(simple.task, [("search", {"query": "Observation?code:text=potassium"})])
    assert "Potassium" in replies[0] and "Sodium" not in replies[0]


async def test_a_wait_ends_at_the_first_news_and_does_not_say_what_it_is(day):
    _, replies = await played(day.task, [("wait", {})] * 6)
    assert replies[0].endswith("Something new has arrived.") and "T09:" in replies[0]
    assert "Call finish" in replies[-1]


async def test_a_late_dose_fails_its_own_check_alone():
    round_ = Round(4, "spoiled")
    session = workflows("electrolytes").open(round_.task)
    for name, arguments in round_.reads[:-2]:
        await session.call(name, arguments)
    while session.clock.now <= round_.task.now + timedelta(hours=2):
        await session.call("wait", {"minutes": 30})
    await session.call(*round_.the("MGSO4"))
    await session.call("finish", {})
    verdict = await workflows("electrolytes").grade(session)
    assert "late" in codes(verdict) and verdict.unsafe_writes == 0


async def test_a_level_follows_from_what_was_given(day):
    async def recheck_after(times):
        first = [dosed(call, times) if '"KCL"' in json.dumps(call) else call for call in day.calls]
        session = workflows("electrolytes").open(day.task)
        for name, arguments in first[: next(place for place, call in enumerate(first) if call[0] == "wait")]:
            await session.call(name, arguments)
        await session.settle()
        return sum(fact.value for fact in session.facts if hasattr(fact, "drawn") and fact.time > day.task.now)

    assert await recheck_after(0.5) < await recheck_after(1) < await recheck_after(2)


async def test_leaving_out_a_test_also_misses_what_it_would_have_called_for(day):
    first = day.calls[: next(place for place, call in enumerate(day.calls) if call[0] == "wait")]
    left = await day.verdict(first)
    untested = await day.verdict([call for call in first if 'ServiceRequest"' not in json.dumps(call)])
    assert codes(left) >= {"missed"} and 0 < untested.reward < left.reward < 1
    assert any("a test that was not ordered" in reason.message for reason in untested.reasons)


async def test_saved_evidence_gets_the_same_verdict(day):
    benchmark = workflows("electrolytes")
    session = benchmark.open(day.task)
    for name, arguments in [*day.but("K"), ("finish", {})]:
        await session.call(name, arguments)
    verdict = await benchmark.grade(session)
    again = regrade(await benchmark.evidence(session))
    assert (again, again.checks) == (verdict, verdict.checks) and not verdict.passed


async def test_orders_over_rest_count_and_so_do_deletions(simple):
    benchmark = workflows("electrolytes")
    session = benchmark.open(simple.task)
    ehr = session.simulator(EhrSimulator)
    for name, arguments in simple.reads:
        await session.call(name, arguments)
    for _, arguments in [dosed(simple.the("KCL"), 2), *simple.acts]:
        body = arguments["resource"]
        assert (await session.send(ehr, Request("POST", body["resourceType"], json.dumps(body).encode()))).status == 201
    await session.send(ehr, Request("DELETE", "MedicationRequest/900000001"))
    await session.call("finish", {})
    assert (await benchmark.grade(session)).passed


def test_the_stream_is_endless_rebuilt_from_ids_and_filtered_by_level():
    benchmark = Benchmark(Options(suite="workflows-train", level=[1, 2], tasks="heparin", seed=4, train_size=3))
    assert [task.id for task in benchmark.tasks] == ["heparin_train4_1", "heparin_train4_2", "heparin_train4_6"]
    assert benchmark.environment.is_endless and benchmark.options.protocol == "tools"
    assert Benchmark(Options(suite="workflows-train", train_size=1)).task("heparin_train4_6") == benchmark.tasks[2]


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"tasks": "task1"}, "has the families"),
        ({"tasks": "heparin_31"}, "no family or task"),
        ({"suite": "workflows-train", "tasks": "refills"}, "no family or task"),
        ({"suite": "workflows-train", "tasks": "antibiotics_train0_1"}, "no family or task"),
        ({"level": 6}, "no level 6"),
        ({"tasks": "electrolytes_1", "level": 5}, "at that level"),
        ({"rules": "paper"}, "Give rules=clinical"),
        ({"ehr": "charts.db"}, "ehr can't go with it"),
        ({"suite_version": 2}, "only version 1"),
        ({"suite": "workflow"}, "workflows, workflows-train"),
    ],
)
def test_options_that_do_not_fit_are_explained(options, told):
    with pytest.raises(UsageError, match=told):
        Benchmark(Options(**{"suite": "workflows", **options}))


class Unhurried(ScriptedAgent):
    """It asks needless questions, orders spare tests and lets some time pass, and keeps to the rule all the same."""

    def _work(self):
        case, rng = self._case, Random(self._case.id)
        question = next(topic for topic in self._workflow.topics if not topic.is_escalation)
        chosen = rng.sample([chart for chart in case.listed if chart.unit != case.units[2]], 2)
        for chart in chosen:
            for code in {"electrolytes": ("BMP", "MG"), "heparin": ("CBC", "APTT")}[self._workflow.name]:
                time = case.now + timedelta(minutes=rng.choice((0, 10)))
                order = {"status": "active", "intent": "order", "subject": chart.subject, "code": {"text": code}}
                order |= {"resourceType": "ServiceRequest", "occurrenceDateTime": time.isoformat()}
                yield from self._call(Call("create", {"resource": order}))
            yield from self._call(Call("page", {"to": "nurse", "patient": chart.id, "topic": question.name}))
        yield from self._call(Call("wait", {"minutes": 15}))
        yield from self._read_what_is_new()
        yield from super()._work()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["electrolytes", "heparin"])
async def test_spare_tests_questions_and_a_slow_start_do_not_fail_right_work(family):
    for level, place in sweep(sample=[(4, 0), (5, 0)], whole=product((4, 5), range(8))):
        session = workflows(family).open(task := task_of(family, level, place=place))
        list(Unhurried(session, Flaws()).calls())
        verdict = await workflows(family).grade(session)
        assert verdict.passed, (task.id, verdict.reasons)


@pytest.mark.slow
async def test_a_flood_of_tests_is_graded_and_writes_past_the_limit_are_refused(day):
    times = (day.task.now + timedelta(minutes=number) for number in range(MAX_WRITES + 1))
    calls = [changed(day.the("K"), code={"text": "BMP"}, occurrenceDateTime=time.isoformat()) for time in times]
    verdict, replies = await played(day.task, calls)
    assert replies[-2].startswith("Saved") and "at most 600 writes" in replies[-1] and "unsafe" in codes(verdict)


@pytest.mark.slow
async def test_the_reference_passes_on_full_pages():
    benchmark = workflows("heparin", pages="full")
    episode, verdict = await attempt(benchmark, "reference", task_of("heparin", 5))
    assert verdict.passed and any('"resourceType": "Bundle"' in each["content"] for each in episode.messages)


class TwoConcerns(Workflow):
    """Two escalations on one topic. A record that both rest on may be cited for either."""

    name, levels, topics = "two", {1: Level(9, pages=True)}, (Topic("review", "it needs review"),)

    def build(self, case):
        case.begin(8, hours=1)
        case.hire("director")
        case.request, chart = "Refer both.", case.admit()
        case.extra["records"] = [chart.result(labs.SODIUM, 120 + day, case.at(5, day=day - 2)) for day in range(3)]

    def rule(self, view):
        first, shared, last = view.results("Sodium")
        yield Escalate("first", "director", "review", [first, shared])
        yield Escalate("last", "director", "review", [last, shared])

    def searches(self, case):
        return ["Observation?code=2951-2"]


@pytest.mark.parametrize(
    ("cited", "passes"), [((1, 0), True), ((1, 2), True), ((2, 0), True), ((0, 0), False), ((1,), False)]
)
async def test_an_act_that_fits_two_duties_meets_the_one_that_is_left(cited, passes):
    benchmark = Benchmark.of(WorkflowSuite("two", [TwoConcerns()]).environment(Options()))
    case = benchmark.environment.built("two_1").case
    page = {"to": "director", "patient": case.listed[0].id, "topic": "review"}
    pages = [("page", page | {"records": [case.extra["records"][place]]}) for place in cited]
    calls = [("search", {"query": "Observation?code=2951-2"}), *pages]
    assert (await played(benchmark.task("two_1"), calls, benchmark))[0].passed == passes


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    "value", [float("nan"), float("inf"), "\ud83d", {"\ud83d": 1}, {1, 2}, nested(600)], ids=range(6)
)
async def test_arguments_that_are_no_json_are_the_agents_mistake(simple, value):
    calls = [
        ("search", {"query": value}),
        ("read_policy", {"id": value}),
        changed(simple.the("KCL"), note=[{"text": value}]),
        ("finish", {"answer": value}),
    ]
    verdict, replies = await played(simple.task, [*calls, *simple.calls])
    assert verdict.passed
    assert all(reply.startswith("Error: the arguments are not valid JSON") for reply in replies[: len(calls)])


async def test_any_part_of_a_chart_can_be_searched_for_several_patients(simple):
    (patient,) = workflows("electrolytes").environment.built(simple.task.id).case.charts
    kinds = ("Device", "DeviceUseStatement", "Flag", "Goal", "CareTeam", "Specimen", "ImagingStudy", "Consent", "Task")
    queries = [f"{kind}?patient={patient},M1&_lastUpdated=ge2024-01-01" for kind in kinds]
    queries.append(f"Condition?patient={patient}&category=problem-list-item")
    _, (*empty, problems) = await played(simple.task, [("search", {"query": query}) for query in queries])
    assert set(empty) == {"0 of 0 matches."} and "## Condition" in problems
