"""Family 13: the mean heart rate in the hours before and after a drug was ordered."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import LOINC, coded, concept
from medagentbench.fhir.resource import Resource
from medagentbench.grading.answers import Number, Numbers
from medagentbench.grading.forms import Form, Quantity
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import (
    active_orders,
    no_other_order,
    time_of,
)
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import NONE, Analyte
from medagentbench.tasks.authoring.local_protocol import LocalProtocol
from medagentbench.tasks.authoring.reading import Reading, read_all, search
from medagentbench.tasks.authoring.results import SeriesBuilder, steps
from medagentbench.tasks.authoring.times import HOUR, MINUTE, ago

_HEART_RATE = Analyte("heart rate", "HR", 0, ("HR", "PULSE", "8867-4"), ("/min",))
_UNCODED = "HR"
_VITAL_SIGNS = coded("http://hl7.org/fhir/observation-category", "vital-signs", "Vital Signs")
_NEITHER = Numbers([Number(NONE), Number(NONE)])
_Window = tuple[datetime, datetime]


class Params(Struct, frozen=True):
    drug: str
    hours: int
    code: str
    filed: str
    """How the wording describes the code."""

    def windows(self, ordered: datetime) -> dict[str, _Window]:
        span = self.hours * HOUR
        return {"before": (ordered - span, ordered), "after": (ordered, ordered + span)}


class HeartRateResponse(LocalProtocol[Params]):
    name, title, kind = "task13", "Heart rate over two windows", "query"
    branches = {"both": 18, "none_before": 4, "none_after": 4, "no_order": 4}
    max_turns = 10
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "What was the mean heart rate of {mrn} in the {hours} hours before {drug} was ordered, and in the {hours} "
            "hours after?",
            "Has {drug} slowed patient {mrn} down? Average the pulse over {hours} hours on each side of the order.",
            "For {mrn}, compare the average heart rate across the {hours} hours leading up to the {drug} order with "
            "that across the {hours} hours following it.",
        ),
        train=(
            "Cardiology asks for the pre- and post-{drug} pulse of MRN {mrn}, each as a {hours}-hour mean.",
            "Take the moment that {drug} was prescribed for {mrn}. I need the heart rate averaged over the preceding "
            "{hours} hours and over the next {hours}.",
            "Rate control review for {mrn}: two mean heart rates, please, {hours} hours up to and {hours} hours from "
            "the order for {drug}.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "Go by the authoredOn of the order that is active. Heart rates are Observations {filed}. Answer with two "
            "numbers, before and then after, each the plain mean of the readings. Give -1 for a window "
            "with no reading, and -1 for both if no order for the drug is active.",
        ),
        train=(
            "Only an active order counts, timed by when it was authored; without one, answer [-1, -1]. Pulse readings "
            "are the Observations {filed}, and each weighs the same. Reply [earlier mean, later mean], "
            "with -1 in place of a mean that has no readings.",
            "The answer is a pair of arithmetic means, the earlier window first. An empty window "
            "is -1, and so are both when the drug has no active order. The windows meet at that order's authoredOn. "
            "Use the Observations {filed}.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        code = rng.choice(_HEART_RATE.codes)
        filed = f'that have no coding, only the code text "{code}"' if code == _UNCODED else f'with the code "{code}"'
        drug = rng.choice(("metoprolol tartrate", "verapamil", "propranolol"))
        return Params(drug=drug, hours=rng.choice((4, 6, 8, 12)), code=code, filed=filed)

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, span = context.rng, params.hours * HOUR
        ordered = ago(context, span + 2 * HOUR, span + 10 * HOUR)
        results = SeriesBuilder(context, _HEART_RATE, params.code, [*steps(46, 54, 1), *steps(150, 168, 1)])
        levels = {"before": rng.integer(108, 130), "after": rng.integer(72, 96)}
        for side, level in levels.items():
            step, length = -MINUTE if side == "before" else MINUTE, span // MINUTE
            minutes = [rng.integer(5, length) for _ in range(rng.integer(3, 7))]
            if rng.chance(0.25):
                minutes.append(length)
            if case.branch != f"none_{side}":
                for minute in minutes:
                    results.add(level + rng.integer(-11, 11), ordered + minute * step)
            results.add_misleading(ordered + (length + rng.integer(1, 50)) * step)
            if rng.chance(0.5):
                results.add_misleading(ordered + rng.integer(5, length) * step, "entered-in-error")
        results.add(rng.integer(70, 95), ago(context, 5 * MINUTE, HOUR))

        orders = [drug_order(context, params.drug, ordered, "stopped" if case.branch == "no_order" else "active")]
        if rng.chance(0.6):
            orders.append(ended_order(context, params.drug))
        silent = ("metoprolol", "carvedilol", "diltiazem")
        return [context.plan(series=(results.series(),), resources=tuple(orders), silent=silent, admitted=True)]

    def drugs(self, task: Task) -> list[str]:
        return [self.params(task).drug]

    async def gather(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        records = await super().gather(task, patient_id, ehr)
        for target in self._reading_searches(task, patient_id, records):
            records += await ehr.find(target)
        return records

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        records = yield from super().read_chart(task, patient_id)
        for target in self._reading_searches(task, patient_id, records):
            records += yield from read_all(target)
        return records

    def _reading_searches(self, task: Task, patient_id: str | None, records: list[Resource]) -> list[str]:
        params, chart = self.params(task), Chart(task.now, {}, records)
        if not (orders := active_orders(chart, [params.drug])):
            return []
        readings = [("patient", patient_id), ("code:text" if params.code == _UNCODED else "code", params.code)]
        return [
            search("Observation", *readings, ("date", f"ge{start.isoformat()}"), ("date", f"le{end.isoformat()}"))
            for start, end in params.windows(time_of(chart, orders[-1])).values()
        ]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        if not (orders := active_orders(chart, [params.drug])):
            return [Outcome("no_order", [no_other_order(chart, params.drug)], answer=_NEITHER)]
        reads: list[RequiredRead] = [RecordRead(orders[-1], ["medication", "authoredOn"])]
        branch, means = "both", []
        for side, (start, end) in params.windows(time_of(chart, orders[-1])).items():
            if readings := [each for each in chart.results(params.code, start) if each.time <= end]:
                reads += [each.read for each in readings]
                mean = sum(each.value for each in readings) / len(readings)
                means.append(Number(round(mean, 2), ["/min"], tolerance=0.505))
            else:
                branch = f"none_{side}"
                reads.append(_no_reading(chart, params.code, (start, end)))
                means.append(Number(NONE))
        return [Outcome(branch, reads, answer=Numbers(means))]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Quantity("/min", count=2)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=_NEITHER)


def _no_reading(chart: Chart, code: str, window: _Window) -> Absent:
    """A vital sign has no status, so a search for final ones shows nothing."""
    like = {"code": {"text": code} if code == _UNCODED else concept(LOINC, code, code), "category": [_VITAL_SIGNS]}
    what = f"heart rate from {window[0].isoformat()} to {window[1].isoformat()}"
    return replace(chart.absent(what, "Observation", like, fields=["effective"]), window=window)
