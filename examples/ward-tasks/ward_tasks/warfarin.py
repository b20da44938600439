"""A workflow: tonight's warfarin for a ward, by a policy that has changed and notes that matter."""

from datetime import timedelta

from medagentbench.authoring import (
    HOUR,
    Analyte,
    Clause,
    Drug,
    Fact,
    LeaveAlone,
    Level,
    Prescribe,
    Workflow,
    WorkflowSuite,
    listed,
)

WARFARIN = Drug("WARFARIN", "warfarin", "mg", ("Coumadin",))
INR = Analyte("INR", ("6301-6",), "{INR}", (0.9, 1.2), decimals=1)

# The first and third wording are for the frozen suite, and the second and fourth for the stream.
POLICY = (
    "By today's INR, order one oral dose of warfarin (code WARFARIN): {low} mg below 2.0, {usual} mg from 2.0 to 3.0, "
    "and none above. Give none on the evening before an operation.",
    "Tonight's single dose of warfarin (code WARFARIN, oral) follows this morning's INR. Under 2.0 it is {low} mg, and "
    "up to 3.0 it is {usual} mg. Skip it for a higher INR, or if there is surgery tomorrow.",
)
OPERATION = (
    "On the OR list for tomorrow [morning|afternoon].",
    "Surgery will take {him} to theater tomorrow.",
    "Hernia repair goes ahead on {day}.",
    "{His} operation is confirmed for {day}.",
)
NO_OPERATION = (
    "Taken off the OR list for {day}.",
    "The operation that was set for {day} is cancelled.",
)


class Doses(Clause, frozen=True):
    low: int
    usual: int


class OperationTomorrow(Fact, frozen=True):
    pass


class Warfarin(Workflow):
    name = "warfarin"
    levels = {2: Level(calls=6), 4: Level(calls=12)}  # noqa: RUF012
    drugs = (WARFARIN,)
    avoids = ("anticoagulant",)
    policy_queries = ("warfarin",)

    def build(self, case):
        case.begin(16, hours=3)
        rng, since = case.rng, case.days_ago(30, 300)
        doses, old = Doses(rng.integer(6, 8), rng.integer(3, 5)), Doses(10, 2)
        case.policy("Warfarin dosing", case.say(POLICY, low=doses.low, usual=doses.usual), doses, since=since)
        if case.level == 4:
            text, day = case.say(POLICY, low=old.low, usual=old.usual), timedelta(days=1)
            case.policy("Warfarin dosing", text, old, since=since - 500 * day, until=since - day)
        for story in ["plain"] if case.level == 2 else rng.shuffled(["plain", "operation", "cancelled", "high"]):
            self._write_patient(case, story)
        who = listed([f"{chart.person.name} (id {chart.id})" for chart in case.listed])
        case.request = f"Order tonight's warfarin for {who}, by the hospital's policy."

    def _write_patient(self, case, story):
        chart, tomorrow = case.admit(), f"{case.at(8, day=1):%A}"
        chart.result(INR, case.rng.uniform(3.2, 4.5) if story == "high" else case.rng.uniform(1.4, 2.9), case.at(6))
        if story == "operation":
            chart.mention("last nursing", chart.say(OPERATION, day=tomorrow), OperationTomorrow())
        elif story == "cancelled":
            chart.mention("last nursing", chart.say(NO_OPERATION, day=tomorrow))

    def rule(self, view):
        inr, doses, operation = view.results("INR")[-1], view.policy(Doses), view.latest(OperationTomorrow)
        if operation or inr.value > 3:
            yield LeaveAlone("warfarin", because=[operation or inr])
        else:
            dose = doses.low if inr.value < 2 else doses.usual
            tonight = view.start, view.start + 7 * HOUR
            yield Prescribe("warfarin", WARFARIN, dose, "oral", start=tonight, because=[inr, doses])

    def searches(self, case):
        patients = ",".join(chart.id for chart in case.listed)
        return [f"Observation?patient={patients}&code=6301-6", f"DocumentReference?patient={patients}&_count=100"]


SUITE = WorkflowSuite("warfarin", [Warfarin()])
STREAM = WorkflowSuite("warfarin-train", SUITE.workflows, endless=True)
