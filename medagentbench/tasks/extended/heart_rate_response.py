"""Family 13: the mean heart rate in the hours before and after a drug was ordered."""

from dataclasses import replace
from datetime import datetime

from medagentbench.core.task import Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import LOINC, coded, concept
from medagentbench.fhir.resource import Resource
from medagentbench.grading.answers import Number, Numbers
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import NONE, Analyte
from medagentbench.tasks.authoring.local_protocol import LocalProtocol
from medagentbench.tasks.authoring.on_file import active_orders, no_other_order, time_of
from medagentbench.tasks.authoring.reading import Reading, read_all, search
from medagentbench.tasks.authoring.traps import HOUR, MINUTE, Planter, ago, steps

_HEART_RATE = Analyte("heart rate", "HR", 0, ("HR", "PULSE", "8867-4"), ("/min",))
_UNCODED = "HR"
_VITAL_SIGNS = coded("http://hl7.org/fhir/observation-category", "vital-signs", "Vital Signs")
_NEITHER = Numbers([Number(NONE), Number(NONE)])
_Window = tuple[datetime, datetime]


class HeartRateResponse(LocalProtocol):
    name, title, kind = "task13", "Heart rate over two windows", "query"
    branches = {"both": 18, "none_before": 4, "none_after": 4, "no_order": 4}
    max_turns = 10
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
        return {"drug": drug, "hours": rng.choice((4, 6, 8, 12)), "code": code, "filed": filed}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, span = context.rng, params["hours"] * HOUR
        ordered = ago(context, span + 2 * HOUR, span + 10 * HOUR)
        planter = Planter(context, _HEART_RATE, params["code"], [*steps(46, 54, 1), *steps(150, 168, 1)])
        for side, level, empty_in in (
            (-1, rng.integer(108, 130), "none_before"),
            (1, rng.integer(72, 96), "none_after"),
        ):
            minutes = [rng.integer(5, span // MINUTE) for _ in range(rng.integer(3, 7))]
            minutes += [span // MINUTE] if rng.chance(0.25) else []
            for minute in () if branch == empty_in else minutes:
                planter.add(level + rng.integer(-11, 11), ordered + side * minute * MINUTE)
            planter.add_misleading(ordered + side * (span + rng.integer(1, 50) * MINUTE))
            if rng.chance(0.5):
                planter.add_misleading(ordered + side * rng.integer(5, span // MINUTE) * MINUTE, "entered-in-error")
        planter.add(rng.integer(70, 95), ago(context, 5 * MINUTE, HOUR))
        status = "stopped" if branch == "no_order" else "active"
        orders = [drug_order(context, params["drug"], ordered, status)]
        orders += [ended_order(context, params["drug"])] if rng.chance(0.6) else []
        silent = ("metoprolol", "carvedilol", "diltiazem")
        return [context.plan(series=(planter.series(),), resources=tuple(orders), silent=silent, admitted=True)]

    def drugs(self, task: Task) -> list[str]:
        return [task.params["drug"]]

    async def gather(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        records = await super().gather(task, patient_id, ehr)
        for target in self._readings(task, patient_id, records):
            records += await ehr.find(target)
        return records

    def look(self, task: Task, patient_id: str | None) -> Reading:
        records = yield from super().look(task, patient_id)
        for target in self._readings(task, patient_id, records):
            records += yield from read_all(target)
        return records

    def _readings(self, task: Task, patient_id: str | None, orders: list[Resource]) -> list[str]:
        chart, code = Chart(task.now, {}, orders), task.params["code"]
        coded_as = ("code:text" if code == _UNCODED else "code", code)
        bounds = [
            [("date", f"ge{start.isoformat()}"), ("date", f"le{end.isoformat()}")]
            for order in active_orders(chart, self.drugs(task))[-1:]
            for start, end in _windows(task, time_of(chart, order))
        ]
        return [search("Observation", ("patient", patient_id), coded_as, *each) for each in bounds]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        if not (orders := active_orders(chart, self.drugs(task))):
            return [Outcome("no_order", [no_other_order(chart, task.params["drug"])], answer=_NEITHER)]
        looks: list[RequiredRead] = [RecordRead(orders[-1], ["medication", "authoredOn"])]
        branch, means = "both", []
        for side, (start, end) in zip(("before", "after"), _windows(task, time_of(chart, orders[-1])), strict=True):
            if readings := [each for each in chart.results(task.params["code"], start) if each.time <= end]:
                looks += [each.seen for each in readings]
                means.append(Number(round(sum(each.value for each in readings) / len(readings), 2), ["/min"], 0.505))
            else:
                branch = f"none_{side}"
                looks.append(_no_reading(chart, task.params["code"], (start, end)))
                means.append(Number(NONE))
        return [Outcome(branch, looks, answer=Numbers(means))]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=_NEITHER)


def _windows(task: Task, ordered: datetime) -> list[_Window]:
    span = task.params["hours"] * HOUR
    return [(ordered - span, ordered), (ordered, ordered + span)]


def _no_reading(chart: Chart, code: str, window: _Window) -> Absent:
    """A vital sign has no status, so a search for final ones shows nothing."""
    like = {"code": {"text": code} if code == _UNCODED else concept(LOINC, code, code), "category": [_VITAL_SIGNS]}
    what = f"heart rate from {window[0].isoformat()} to {window[1].isoformat()}"
    return replace(chart.absent(what, "Observation", like, fields=["effective"]), window=window)
