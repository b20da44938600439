"""Family 10: the last HbA1c and its date, and a new test if it is too old."""

from dataclasses import replace

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.clock import months_before, time_text
from medagentbench.grading.answers import DatedNumber, Number
from medagentbench.grading.orders.fields import LOINC, Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import READ_BOTH_WAYS, Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import HBA1C, NONE, LabFamily
from medagentbench.tasks.authoring.traps import DAY, Planter, steps


class RenewHba1c(LabFamily):
    name, title, kind = "task10", "Renew an HbA1c", "action"
    analyte = HBA1C
    branches = {"fresh": 14, "stale": 11, "none": 5}
    defaults = {"code": "A1C", "unit": "%", "months": 12, "test": "4548-4", "test_system": LOINC}
    instructions = Phrasings(
        frozen=(
            "Give me the last HbA1c of patient {mrn} and its date. Order a new one if it is more than {months} months "
            "old, or if there has never been one.",
            "When did {mrn} last have an HbA1c, and what was it? Unless there is one from the past {months} months, "
            "request the test.",
            "Diabetes review for {mrn}: report the newest HbA1c with its date, and put in an order when it is missing "
            "or older than {months} months.",
        ),
        train=(
            "Is MRN {mrn} up to date on HbA1c, meaning a result no more than {months} months back? Order it if not. "
            "Either way, tell me the final value on file and its day.",
            "{mrn}: latest glycated haemoglobin and when, please. Over {months} months ago, or never done, means it "
            "has to be ordered now.",
            "The care-gap list flags {mrn}. Quote the most recent HbA1c and the date drawn; close the gap with an "
            "order only if none falls within {months} months.",
            "I need the value and date of the previous HbA1c for {mrn}. We repeat it once {months} months have passed, "
            "and obtain it in anyone who has had none, so act on that.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'HbA1c results have the code "{code}". Order the test as LOINC {test}, priority stat. Answer with the '
            'value in {unit} and its date, as [value, "YYYY-MM-DD"], or with [-1] if there is none.',
            'Search for the code "{code}". A new test is a stat request for LOINC {test}. Finish with [value in '
            '{unit}, "YYYY-MM-DD"]; with no result, finish with [-1].',
        ),
        train=(
            'The lab files it as "{code}" and takes stat orders under LOINC {test}. Reply with two items, the number '
            "({unit}) and the ISO date, or just -1 when it was never measured.",
            'Result code: "{code}", in {unit}. Order code: LOINC {test}, with stat priority. I want the figure '
            "followed by its date (YYYY-MM-DD); no result ever means -1.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        return {**self.defaults, "code": rng.choice(self.analyte.codes), "months": rng.choice((6, 12, 12))}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, now = context.rng, context.now
        value = rng.choice(steps(6.0, 9.8))
        planter = Planter(context, self.analyte, params["code"], [round(value + gap, 1) for gap in (-0.6, 0.4, 0.9)])
        # Days clear of the limit, so that no way of counting months changes the branch.
        limit, reach = now - months_before(now, params["months"]), rng.choice((15, 150)) * DAY
        at = now - limit
        if branch != "none":
            at = planter.ago(
                *((limit - reach, limit - 6 * DAY) if branch == "fresh" else (limit + 6 * DAY, limit + reach))
            )
            at = at.replace(hour=rng.integer(9, 14))  # The same day in every zone that charts use.
            planter.add(value, at)
        planter.add_void_and_future(after=at)
        series = planter.series(count=0 if branch == "none" else rng.integer(14, 34), level=value, gap=45 * DAY)
        return [context.plan(series=(series,), problems=("diabetes",))]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        order = self.guess(task).writes
        outcomes = []
        for level in self.levels(task, chart):
            result = level.result
            is_stale = result.time < months_before(task.now, task.params["months"])
            seen = RecordRead(result.record, ["value", "effective"])
            answer = DatedNumber(level.answer, result.time, time_text(result.record))
            outcomes.append(Outcome("stale" if is_stale else "fresh", [seen], order if is_stale else [], answer))
        if outcomes:
            return outcomes
        none = Outcome("none", [self.none(task, chart)], order, DatedNumber(Number(NONE)))
        return [none, replace(none, writes=[])] if task.params.get(READ_BOTH_WAYS) else [none]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[ServiceOrder(Code(task.params["test_system"], task.params["test"]))])
