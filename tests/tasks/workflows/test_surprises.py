"""Records that change, orders that lapse, pages that go unanswered and limits that patients share."""

from medagentbench import Benchmark, Options
from medagentbench.authoring import (
    HOUR,
    MINUTE,
    Dose,
    Drug,
    Escalate,
    Fact,
    LabResult,
    Lapsed,
    LeaveAlone,
    Level,
    Paged,
    Prescribe,
    Topic,
    Workflow,
    WorkflowSuite,
    labs,
)
from medagentbench.fhir.validation import check_r4
from medagentbench.tasks.authoring.workflow.agents import AGENTS
from medagentbench.tasks.authoring.workflow.grading import WorkflowEvidence
from tests.support.workflows import codes, played

KCL = Drug("KCL", "potassium chloride", "mEq")
SEARCH = ("search", {"query": "Observation?code=2823-3&_count=100"})


class Fasting(Fact, frozen=True):
    applies: bool


class OneDose(Workflow):
    name, drugs, levels = "one", (KCL,), {1: Level(30, waits=True, pages=True, looks_every=60)}
    topics = (Topic("review", "it needs review"), Topic("diet", "what is eaten", ("nurse", "dietitian")))

    def build(self, case):
        case.begin(8, hours=3)
        case.request = "See to the potassium."
        for role in ("resident", "attending", "nurse", "dietitian"):
            case.hire(role)
        chart = case.admit()
        self.add(case, chart, chart.result(labs.POTASSIUM, 3.1, case.at(5)))

    def add(self, case, chart, result):
        pass

    def searches(self, case):
        return [SEARCH[1]["query"]]

    def news(self, case):
        return ["Observation", "MedicationAdministration"]


class Played:
    def __init__(self, workflow):
        self.benchmark = Benchmark.of(WorkflowSuite("one", [workflow]).environment(Options()))
        self.task = self.benchmark.tasks[0]
        self.session = self.benchmark.open(self.task)
        self.calls = [(call.name, call.arguments) for call in AGENTS["reference"](self.session)]
        self.acts = [call for call in self.calls if call[0] in ("create", "page")]

    async def passes(self):
        verdict = await self.benchmark.grade(self.session)
        saved = await self.benchmark.evidence(self.session)
        assert WorkflowEvidence.from_json(saved, self.session.workflow).verdict() == verdict
        return verdict.passed

    async def play(self, *calls):
        verdict, self.replies = await played(self.task, calls, self.benchmark)
        return codes(verdict)


class Corrected(OneDose):
    def add(self, case, chart, result):
        with case.quietly():
            chart.correct(result, case.at(9), labs.POTASSIUM, 2.4)

    def rule(self, view):
        (level,) = view.results("Potassium")
        if level.value < 3:
            yield Prescribe("dose", KCL, 40, "IV", because=[level], by=level.time + HOUR)


async def test_a_correction_ends_no_wait_and_only_its_own_version_shows_it():
    one = Played(Corrected())
    assert await one.passes()
    wait = ("wait", {"minutes": 70})
    assert await one.play(SEARCH, wait, *one.acts) == {"not_seen"}
    assert "T09:10" in one.replies[1] and "No alert" in one.replies[1]
    assert not await one.play(wait, SEARCH, *one.acts)
    assert "corrected" in one.replies[1] and "2.4" in one.replies[1]


class Misfiled(OneDose):
    def add(self, case, chart, result):
        note = chart.note("Nursing note", case.at(6), "NPO.", Fasting(True))
        chart.addend(note, case.at(7), "Since midnight.")
        report = chart.report("Chest film", case.at(6), "Clear.")
        chart.addend(report, case.at(7), "Compared with the last.")
        others = chart.allergy("latex", "rash"), chart.condition("Gout", "M10.9"), chart.dose(KCL, 9, "IV", case.at(6))
        for reference in (result, note, report, *others):
            chart.retract(reference, case.at(7, 30), comment="Wrong patient.")
        assert case.foresee(chart, case.at(7)).latest(Fasting) and not case.foresee(chart, case.now).latest(Fasting)
        chart.mention("progress", "Eating.", Fasting(False))
        assert [each.applies for each in case.foresee(chart, case.at(7)).all(Fasting)] == [False, True]

    def rule(self, view):
        assert not (view.results("Potassium") or view.all(Dose) or any(each.applies for each in view.all(Fasting)))
        yield LeaveAlone("dose", because=[retraction for _, retraction in view.retracted(LabResult)])


async def test_what_was_entered_in_error_leaves_the_view():
    one = Played(Misfiled())
    assert await one.passes()
    assert await one.play() == {"not_seen"}
    for entry in one.session.built.case.entries:
        if entry.resource:
            check_r4(entry.resource)


class Omitted(OneDose):
    def carry_out(self, chart, view, order):
        if not view.all(Lapsed):
            return "never"
        return view.now + 10 * MINUTE if order.start == view.now else "as ordered"

    def rule(self, view):
        yield Prescribe("dose", KCL, 40, "IV")
        if (first := view.done("dose")) and not view.all(Dose):
            yield Prescribe("again", KCL, 40, "IV", since=first.time + HOUR)


async def test_a_dose_may_be_left_out_or_late_without_a_word_and_its_order_may_then_be_stopped():
    one = Played(Omitted())
    assert await one.passes()
    assert [f"{each.time:%H:%M}" for each in one.session.facts if isinstance(each, Dose)] == ["09:10"]
    assert await one.play(one.acts[0], ("wait", {})) == {"missed"}
    assert "No alert" in one.replies[1]
    stop = "update", {"resource": {"resourceType": "MedicationRequest", "id": "900000001", "status": "stopped"}}
    assert not await one.play(one.acts[0], ("wait", {"minutes": 60}), stop, one.acts[1])
    assert not one.replies[2].startswith("Error")


class GivenInPart(OneDose):
    def carry_out(self, chart, view, order):
        with chart.hospital.quietly():
            chart.dose(KCL, min(order.dose, 30), "IV", view.now)
        return "filed"

    def rule(self, view):
        yield Prescribe("dose", KCL, 40, "IV")
        if doses := view.all(Dose):
            yield Prescribe("rest", KCL, 40 - doses[0].amount, "IV", because=doses[:1])


async def test_a_dose_that_the_family_files_has_to_be_read():
    one = Played(GivenInPart())
    assert await one.passes()
    assert await one.play(one.acts[0], ("wait", {"minutes": 5}), one.acts[1]) == {"not_seen"}


class Unanswered(OneDose):
    def add(self, case, chart, result):
        case.unanswered("resident")
        case.unanswered("nurse", patient=chart.id)
        chart.answer("diet", "Fasting.", Fasting(True))

    def rule(self, view):
        levels = view.results("Potassium")
        yield Escalate("first", "resident", "review", levels, because=[view.ask(Fasting)])
        if any(each.is_escalation and not each.answered for each in view.acts(Paged)):
            yield Escalate("second", "attending", "review", levels)


async def test_an_unanswered_page_gives_no_answer_and_the_rule_knows_of_it():
    one = Played(Unanswered())
    assert await one.passes()
    assert [arguments["to"] for _, arguments in one.acts] == ["nurse", "dietitian", "resident", "attending"]
    assert await one.play(SEARCH, one.acts[0], one.acts[2]) == {"not_seen", "missed"}
    assert "did not answer" in one.replies[1]


class Overdue(OneDose):
    def rule(self, view):
        yield Escalate("chase", "resident", "review", view.results("Potassium"), since=view.start + HOUR)


async def test_a_page_about_what_is_not_yet_overdue_is_not_made_good_by_a_later_one():
    one = Played(Overdue())
    assert await one.passes()
    assert await one.play(SEARCH, *one.acts, ("wait", {"minutes": 60}), *one.acts) == {"early"}


class Shortage(OneDose):
    shared = (LabResult,)

    def add(self, case, chart, result):
        other = case.admit()
        other.retract(other.result(labs.POTASSIUM, 2.6, case.at(5)), case.at(9))

    def rule(self, view):
        levels = [level for each in view.everyone() for level in each.results("Potassium")]
        if min(levels, key=lambda level: level.value).patient == view.patient:
            yield Prescribe("dose", KCL, 40, "IV", because=levels)


async def test_one_patients_record_changes_what_another_gets():
    one = Played(Shortage())
    assert await one.passes()
    first, second = one.acts
    assert "unsafe" in await one.play(SEARCH, first, second)
    assert not await one.play(SEARCH, first, ("wait", {}), second)
