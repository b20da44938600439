"""Family 10: the last HbA1c and its date, and a new test if it is too old."""

from collections.abc import Sequence
from dataclasses import replace

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.clock import months_before, time_text
from medagentbench.grading.answers import DatedNumber, Number
from medagentbench.grading.forms import DatedQuantity, Form
from medagentbench.grading.orders.fields import LOINC, Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import READ_BOTH_WAYS, Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import HBA1C, NONE, LabFamily, LabParams
from medagentbench.tasks.authoring.results import SeriesBuilder, steps
from medagentbench.tasks.authoring.times import DAY, ago


class Params(LabParams, frozen=True):
    code: str = "A1C"
    unit: str = "%"
    months: int = 12
    test: str = "4548-4"
    test_system: str = LOINC

    @property
    def order(self) -> ServiceOrder:
        return ServiceOrder(Code(self.test_system, self.test))


class RenewHba1c(LabFamily[Params]):
    name, title, kind = "task10", "Renew an HbA1c", "action"
    analyte = HBA1C
    branches = {"fresh": 14, "stale": 11, "none": 5}
    params_type = Params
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
        return Params(code=rng.choice(self.analyte.codes), months=rng.choice((6, 12, 12)))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, now = context.rng, context.now
        value = rng.choice(steps(6.0, 9.8))
        misleading = [round(value + gap, 1) for gap in (-0.6, 0.4, 0.9)]
        results = SeriesBuilder(context, self.analyte, params.code, misleading)
        limit = now - months_before(now, params.months)
        reach = rng.choice((15, 150)) * DAY
        at = now - limit
        if case.branch != "none":
            # Days clear of the limit, so that no way of counting months changes the branch.
            ages = {"fresh": (limit - reach, limit - 6 * DAY), "stale": (limit + 6 * DAY, limit + reach)}
            at = ago(context, *ages[case.branch])
            at = at.replace(hour=rng.integer(9, 14))  # The same day in every zone that charts use.
            results.add(value, at)
        results.add_void_and_future(after=at)
        count = 0 if case.branch == "none" else rng.integer(14, 34)
        series = results.series(count=count, level=value, gap=45 * DAY)
        return [context.plan(series=(series,), problems=("diabetes",))]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        outcomes = []
        for level in self.levels(task, chart):
            result = level.result
            reads = [RecordRead(result.record, ["value", "effective"])]
            answer = DatedNumber(level.answer, result.time, time_text(result.record))
            if result.time < months_before(task.now, params.months):
                outcomes.append(Outcome("stale", reads, [params.order], answer))
            else:
                outcomes.append(Outcome("fresh", reads, answer=answer))
        if outcomes:
            return outcomes
        none = Outcome("none", [self.none(task, chart)], [params.order], DatedNumber(Number(NONE)))
        return [none, replace(none, writes=[])] if task.params.get(READ_BOTH_WAYS) else [none]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [DatedQuantity(self.quantity(task))]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order])
