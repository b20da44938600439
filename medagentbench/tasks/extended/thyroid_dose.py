"""Family 15: change the dose of levothyroxine by TSH and free T4, or ask for a new TSH."""

from datetime import datetime
from functools import partial

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.drugs import Drug
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import Dosage
from medagentbench.errors import EhrError
from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.fields import LOINC, Code
from medagentbench.grading.orders.writes import ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import ORDER_FIELDS, active_orders
from medagentbench.tasks.authoring.chart_records import product_order
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, latest_result, standing_order
from medagentbench.tasks.authoring.results import latest_series, split_values, steps
from medagentbench.tasks.authoring.times import DAY, around_window, written

_TSH = Analyte("TSH", "TSH", 2, ("TSH", "3016-3"), ("mIU/L",))
_FREE_T4 = Analyte("free T4", "FT4", 2, ("FT4", "3024-7"), ("ng/dL",))
_DRUG = "levothyroxine"
_ALL_TSH = [*steps(0.05, 0.5, 0.05), *steps(0.6, 9.5)]
_ALL_T4 = steps(0.5, 2.3)


class Params(Struct, frozen=True):
    tsh: str
    t4: str
    test: str
    tsh_low: Figure
    tsh_high: Figure
    t4_low: Figure
    t4_high: Figure
    small_step: Figure
    large_step: Figure
    down_step: Figure
    ndc: str
    unit: str
    route: str
    every: int
    days: int
    priority: str
    status: str

    @property
    def changes(self) -> dict[str, float]:
        return {"raise_more": self.large_step, "raise": self.small_step, "lower": -self.down_step}

    @property
    def test_order(self) -> ServiceOrder:
        return ServiceOrder(Code(LOINC, self.test), self.priority)

    def branch(self, tsh: float, t4: float) -> str:
        if tsh > self.tsh_high:
            return "raise_more" if t4 < self.t4_low else "raise"
        if tsh < self.tsh_low:
            return "lower" if t4 > self.t4_high else "recheck"
        return "in_range"


class ThyroidDose(LocalProtocol[Params]):
    name, title = "task15", "Thyroid dose"
    branches = {"raise_more": 5, "raise": 5, "lower": 5, "recheck": 4, "in_range": 6, "stale": 5}
    max_turns = 12
    variants = {"t4_at_limit": {"raise": 2, "recheck": 2}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Titrate the levothyroxine of patient {mrn} by the thyroid protocol.",
            "{mrn} is up for a thyroid review. Go through the labs and do what they call for.",
            "Is the levothyroxine dose of {mrn} still right? Act on the protocol.",
        ),
        train=(
            "Endocrine inbox, MRN {mrn}: handle the thyroid replacement according to the algorithm.",
            "A levothyroxine refill request came in for {mrn}. Run the dosing rule first and carry out its result.",
            "Please manage the thyroid hormone of {mrn} as the clinic's standing rule directs.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Use the latest TSH (code "{tsh}", mIU/L) and the latest free T4 (code "{t4}", ng/dL). With no TSH in the '
            "last {days} days, only order one (LOINC {test}, priority {priority}). TSH from {tsh_low} to {tsh_high} "
            "inclusive: do nothing. TSH above that: raise the dose by {large_step} mcg if free T4 is below {t4_low}, "
            "else by {small_step} mcg. TSH below that: lower the dose by {down_step} mcg if free T4 is above "
            "{t4_high}, else keep the dose and order that TSH test. To change the dose, set the active levothyroxine "
            "order's status to {status} and write a new one: NDC {ndc}, the new dose, oral, every 24 hours, with no "
            "end date. Finish with an empty answer in every case.",
        ),
        train=(
            'Newest results only: TSH under "{tsh}" in mIU/L, free T4 under "{t4}" in ng/dL. Take the first line that '
            "fits. (1) TSH missing or over {days} days old: request LOINC {test}, {priority}. (2) TSH > {tsh_high} and "
            "T4 < {t4_low}: add {large_step} mcg. (3) TSH > {tsh_high}: add {small_step} mcg. (4) TSH < {tsh_low} and "
            "T4 > {t4_high}: take off {down_step} mcg. (5) TSH < {tsh_low}: the request of line 1, and no dose change. "
            "(6) No action. A dose change is two writes: the active levothyroxine order becomes {status}, and an "
            "open-ended oral order for NDC {ndc}, once daily at the new dose, replaces it. Report nothing.",
            "The target TSH is {tsh_low} to {tsh_high} mIU/L, ends included, and on target nothing is done. Judge by "
            'the most recent "{tsh}" and "{t4}" (free T4, ng/dL) results. Place one {priority} order for LOINC {test}, '
            "and leave the drug alone, when the past {days} days hold no TSH, or when TSH is under target with free T4 "
            "at most {t4_high}. Under target with a higher free T4, the dose falls by {down_step} mcg. Over target, it "
            "rises by {small_step} mcg, or by {large_step} mcg instead when free T4 is under {t4_low}. For a new dose, "
            "mark the active order {status} and prescribe levothyroxine NDC {ndc} by mouth, once a day, without an "
            "end. The answer is always an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        small_step, large_step = rng.choice(((12.5, 25), (25, 50), (12.5, 37.5)))
        return Params(
            tsh=rng.choice(_TSH.codes),
            t4=rng.choice(_FREE_T4.codes),
            test="3016-3",
            tsh_low=rng.choice((0.3, 0.4, 0.5)),
            tsh_high=rng.choice((4.0, 4.5, 5.0)),
            t4_low=rng.choice((0.8, 0.9)),
            t4_high=rng.choice((1.7, 1.8)),
            small_step=small_step,
            large_step=large_step,
            down_step=rng.choice((12.5, 25)),
            ndc=rng.choice(("0074-4552-90", "0378-1803-01")),
            unit="mcg",
            route="oral",
            every=24,
            days=rng.choice((42, 60, 90)),
            priority=rng.choice(PRIORITIES[:2]),
            status="stopped",
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        # Stale results would call for a change, if they counted.
        branch = context.rng.choice(list(params.changes)) if case.branch == "stale" else case.branch
        fitting = [tsh for tsh in _ALL_TSH if branch in (params.branch(tsh, 0), params.branch(tsh, 9))]
        tsh, other_tsh = split_values(context, fitting, _ALL_TSH)
        # A high TSH goes with a lower free T4, and a low one with a higher.
        likely = [t4 for t4 in _ALL_T4 if (t4 <= 1.5 if tsh >= params.tsh_low else t4 >= 1.2)]
        if case.variant == "t4_at_limit":
            likely = [params.t4_low if branch == "raise" else params.t4_high]
        t4, other_t4 = split_values(context, [t4 for t4 in likely if params.branch(tsh, t4) == branch], _ALL_T4)
        at = around_window(context, params.days, inside=case.branch != "stale")
        series = (
            latest_series(context, _TSH, params.tsh, (tsh, other_tsh), at, 50 * DAY),
            latest_series(context, _FREE_T4, params.t4, (t4, other_t4), at, 50 * DAY),
        )
        plan = context.plan(
            series=series,
            resources=tuple(_draw_orders(context, params.ndc, at)),
            problems=("hypothyroidism",),
            silent=("thyroid_drugs",),
            admitted=False,
        )
        return [plan]

    def codes(self, task: Task) -> list[str]:
        params = self.params(task)
        return [params.tsh, params.t4]

    def drugs(self, task: Task) -> list[str]:
        return [_DRUG]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        since = task.now - params.days * DAY
        if not (recent := chart.results(params.tsh, since)):
            return [Outcome("stale", [chart.no_result(params.tsh, since)], [params.test_order])]
        tsh, t4 = recent[0], latest_result(chart, params.t4)
        branch = tsh.decide(lambda level: t4.decide(partial(params.branch, level)))
        if branch == "in_range":
            return [Outcome(branch, [tsh.read])]
        if branch == "recheck":
            return [Outcome(branch, [tsh.read, t4.read], [params.test_order])]
        old = _sole_order(chart)
        dose = old["dosageInstruction"][0]["doseAndRate"][0]["doseQuantity"]["value"] + params.changes[branch]
        new = standing_order(params.ndc, dose, params.unit, params.route, params.every)
        reads = [tsh.read, t4.read, RecordRead(old, [*ORDER_FIELDS, "dosageInstruction"])]
        return [Outcome(branch, reads, [StatusChange(old, [params.status]), new])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).test_order])


def _draw_orders(context: TaskContext, ndc: str, tested: datetime) -> list[Resource]:
    """The active order and two that are not, each at another dose."""
    doses = context.rng.sample((50, 75, 88, 100, 112, 125, 137, 150), 3)
    statuses = ("active", "stopped", context.rng.choice(("completed", "entered-in-error")))
    orders = []
    for dose, status, days_before in zip(doses, statuses, (45, 195, 345), strict=True):
        authored = context.now - DAY if status == "entered-in-error" else tested - days_before * DAY
        product = Drug(f"LEVOTHYROXINE {dose} MCG PO TABS", Dosage(dose, "mcg", "Oral", "QAM"))
        orders.append(product_order(product, written(context, authored), status, ndc))
    return orders


def _sole_order(chart: Chart) -> Resource:
    orders = active_orders(chart, [_DRUG])
    if len(orders) != 1:
        raise EhrError(f"The chart has {len(orders)} active orders of {_DRUG}, where the task takes one for granted")
    return orders[0]
