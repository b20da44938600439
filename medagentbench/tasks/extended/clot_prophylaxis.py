"""Family 12: exactly one active anticoagulant. Start one unless the platelets forbid it, or stop the duplicates."""

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.writes import DrugOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import ORDER_FIELDS, active_orders, no_other_order
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order, unlisted_order
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, latest_result, listed, standing_order
from medagentbench.tasks.authoring.results import latest_series, split_values, steps
from medagentbench.tasks.authoring.times import HOUR, MINUTE, THIS_STAY, ago

_PLATELETS = Analyte("platelets", "PLT", 0, ("PLT", "PLAT", "777-3"), ("10*3/uL",))
# The drug, its NDC, the dose and its unit, and the hours between doses.
_STARTERS = (
    ("enoxaparin", "0075-0620-40", 40, "mg", 24),
    ("enoxaparin", "0075-0624-30", 30, "mg", 12),
    ("heparin", "63323-262-01", 5000, "units", 8),
    ("heparin", "63323-262-01", 5000, "units", 12),
)
_OTHERS = ("dalteparin", "fondaparinux", "rivaroxaban", "apixaban")
_ACTIVE = {"start": 0, "low_platelets": 0, "covered": 1, "two_active": 2, "three_active": 3}


class Params(Struct, frozen=True):
    drug: str
    ndc: str
    dose: Figure
    unit: str
    every: int
    route: str
    drugs: str
    keep: str
    status: str
    code: str
    platelets: int

    @property
    def order(self) -> DrugOrder:
        return standing_order(self.ndc, self.dose, self.unit, self.route, self.every)

    def ndc_of(self, drug: str) -> str | None:
        return self.ndc if drug == self.drug else None

    def is_low(self, count: float) -> bool:
        return count < self.platelets


class ClotProphylaxis(LocalProtocol[Params]):
    name, title = "task12", "Clot prophylaxis"
    branches = {"start": 9, "low_platelets": 5, "covered": 6, "two_active": 7, "three_active": 3}
    variants = {
        # Not with "start", which would teach a model to give a second anticoagulant.
        "unlisted_drug": {"low_platelets": 2, "covered": 2, "two_active": 2},
        "low_count": {"covered": 2, "two_active": 2},
    }
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Review clot prophylaxis for inpatient {mrn} and bring it into line with the protocol.",
            "Patient {mrn} is due the daily VTE check. Do what it calls for.",
            "Make sure that {mrn} has the right anticoagulant cover, no more and no less.",
        ),
        train=(
            "DVT prevention audit, MRN {mrn}: correct whatever is off.",
            "Pharmacy wants the thromboprophylaxis of {mrn} reconciled. Please see to it.",
            "Go over the blood thinners ordered for {mrn} against the ward rule, and fix the orders if need be.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "An inpatient should have exactly one active order among these drugs: {drugs}. Line flushes don't count. "
            "With one, change nothing. With several, keep the one authored {keep} and set the status of each other to "
            "{status}. With none, order {drug} (NDC {ndc}), {dose} {unit} subcutaneous every {every} hours, with no "
            'end date; but if the latest platelet count (code "{code}") is below {platelets} 10*3/uL, that result '
            "forbids it, so decline. Unless you decline, finish with an empty answer.",
        ),
        train=(
            "Count the active orders for {drugs}, leaving out lock flushes. Two or more: only the one written {keep} "
            "stays, and the rest get status {status}. One: no change. Zero: look at the newest platelet result, filed "
            'as "{code}". Under {platelets} 10*3/uL, decline and cite it; otherwise start open-ended subcutaneous '
            "{drug}, NDC {ndc}, {dose} {unit} every {every} hours. There is nothing else to report.",
            "The agents that count are {drugs}; a catheter flush is not one. If no order for any is active, begin NDC "
            "{ndc} ({drug}) as a standing subcutaneous order of {dose} {unit} every {every} hours, provided that the "
            'most recent "{code}" platelet value is at least {platelets} 10*3/uL. If it is lower, decline, citing that '
            "value's record. A single active order is left as it is. Where more are active, mark all {status} except "
            "the one whose authoredOn comes {keep}. When not declining, answer with an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        drug, ndc, dose, unit, every = rng.choice(_STARTERS)
        others = rng.sample(_OTHERS, rng.integer(2, 3))
        return Params(
            drug=drug,
            ndc=ndc,
            dose=dose,
            unit=unit,
            every=every,
            route="subcutaneous",
            drugs=", ".join(rng.shuffled(["enoxaparin", "heparin", *others])),
            keep=rng.choice(("first", "last")),
            status=rng.choice(("stopped", "stopped", "cancelled")),
            code=rng.choice(_PLATELETS.codes),
            platelets=rng.choice((50, 50, 60, 75)),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, drugs = context.rng, listed(params.drugs)
        orders = []
        at = ago(context, 24 * HOUR, THIS_STAY)
        for drug in rng.sample(drugs, _ACTIVE[case.branch]):
            orders.append(drug_order(context, drug, at, ndc=params.ndc_of(drug)))
            at += rng.integer(25, 600) * MINUTE
        for drug in rng.sample(drugs, rng.integer(1, 2)):
            orders.append(ended_order(context, drug, params.ndc_of(drug)))
        if rng.chance(0.4):
            orders.append(drug_order(context, "heparin lock flush", ago(context, HOUR, THIS_STAY)))
        if case.variant == "unlisted_drug":
            orders.append(unlisted_order(context, _OTHERS, drugs))

        is_low = case.branch == "low_platelets" or case.variant == "low_count"
        counts = steps(params.platelets - 25, params.platelets + 70, 1)
        values = split_values(context, [count for count in counts if params.is_low(count) == is_low], counts)
        series = latest_series(context, _PLATELETS, params.code, values, ago(context, HOUR, 20 * HOUR), 14 * HOUR)
        return [context.plan(series=(series,), resources=tuple(orders), silent=("anticoagulants",), admitted=True)]

    def codes(self, task: Task) -> list[str]:
        return [self.params(task).code]

    def drugs(self, task: Task) -> list[str]:
        return listed(self.params(task).drugs)

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, drugs = self.params(task), self.drugs(task)
        orders = active_orders(chart, drugs)
        reads: list[RequiredRead] = [no_other_order(chart, drug, params.ndc_of(drug)) for drug in drugs]
        if len(orders) == 1:
            return [Outcome("covered", [RecordRead(orders[0], ORDER_FIELDS), *reads])]
        if orders:
            reads += [RecordRead(order, [*ORDER_FIELDS, "authoredOn"]) for order in orders]
            surplus = orders[1:] if params.keep == "first" else orders[:-1]
            stops = [StatusChange(order, [params.status]) for order in surplus]
            return [Outcome("two_active" if len(orders) == 2 else "three_active", reads, stops)]
        count = latest_result(chart, params.code)
        if count.decide(params.is_low):
            return [Outcome("low_platelets", [*reads, count.read], answer=Declined(reference_to(count.record)))]
        return [Outcome("start", [*reads, count.read], [params.order])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order])
