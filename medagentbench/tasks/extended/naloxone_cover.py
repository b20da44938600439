"""Family 17: naloxone is active exactly while an opioid is."""

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.drugs import Drug
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import Dosage
from medagentbench.fhir.units import Amount
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import NDC, Code
from medagentbench.grading.orders.writes import DrugOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import ORDER_FIELDS, active_orders, any_of, no_other_order
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order, product_order, unlisted_order
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, listed
from medagentbench.tasks.authoring.times import DAY, HOUR, ago, written

_NALOXONE = "naloxone"
_OPIOIDS = "oxycodone hydromorphone morphine tramadol fentanyl methadone tapentadol".split()
_RESCUES = (("69547-353-02", 4, "nasal"), ("59467-679-01", 8, "nasal"), ("0409-1215-01", 0.4, "IM"))


class Params(Struct, frozen=True):
    drugs: str
    ndc: str
    dose: Figure
    route: str
    status: str

    @property
    def order(self) -> DrugOrder:
        return DrugOrder(Code(NDC, self.ndc), Dosing(Amount(self.dose, "mg"), self.route))


class NaloxoneCover(LocalProtocol[Params]):
    name, title = "task17", "Naloxone beside an opioid"
    branches = {"uncovered": 11, "covered": 6, "left_over": 7, "neither": 6}
    # Not with "left_over", which would teach a model to withdraw a rescue drug.
    variants = {"unlisted_drug": {"neither": 3}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Check the opioid and naloxone orders of {mrn} against the pairing rule, and put right what is wrong.",
            "Does patient {mrn} have naloxone if, and only if, it is called for? Correct the orders if not.",
            "Opioid safety review for {mrn}, please.",
        ),
        train=(
            "The stewardship list has MRN {mrn} down for a rescue-drug reconciliation. Carry it out.",
            "Bring the naloxone status of {mrn} into step with their current pain medicines.",
            "{mrn}: apply the overdose prevention policy to the medication list.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "The opioids are: {drugs}. If an order for one is active and none for naloxone is, order naloxone (NDC "
            "{ndc}), {dose} mg by the {route} route, as one plain dose with no as-needed flag or condition. If "
            "naloxone is active and no opioid is, set the naloxone order's status to {status}. Otherwise change "
            "nothing. Finish with an empty answer in every case.",
        ),
        train=(
            "Only orders with status active matter, whatever their age. Anyone on any of {drugs} needs a naloxone "
            "order; where it is lacking, write NDC {ndc}, {dose} mg, route {route}, a single unconditional dose (not "
            "PRN). Anyone on none of them should have no naloxone, so an order for it that is still active becomes "
            "{status}. Never touch the opioids. Nothing is to be reported.",
            "Opioid here means one of {drugs}. Opioid and naloxone both active, or neither: no action. Naloxone alone: "
            "change its status to {status}. Opioid alone: add naloxone {dose} mg {route}, NDC {ndc}, written as a "
            "one-time dose without any as-needed wording. The answer is always an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        ndc, dose, route = rng.choice(_RESCUES)
        drugs = ", ".join(rng.sample(_OPIOIDS, rng.integer(4, 6)))
        return Params(drugs=drugs, ndc=ndc, dose=dose, route=route, status=rng.choice(("stopped", "cancelled")))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, opioids = context.rng, listed(params.drugs)
        taken = rng.sample(opioids, rng.integer(1, 2)) if case.branch in ("uncovered", "covered") else []
        if rng.chance(0.3):
            taken.append("naloxegol")
        orders = [drug_order(context, drug, ago(context, HOUR, 90 * DAY)) for drug in taken]
        orders.append(ended_order(context, rng.choice(opioids)))
        if case.variant == "unlisted_drug":
            orders.append(unlisted_order(context, _OPIOIDS, opioids))

        statuses = [rng.choice(("stopped", "completed", "entered-in-error"))] if rng.chance(0.6) else []
        if case.branch in ("covered", "left_over"):
            statuses.append("active")
        product = f"NALOXONE {params.dose} MG {params.route.upper()} SOLN"
        rescue = Drug(product, Dosage(params.dose, "mg", params.route, "ONCE"))
        for status in statuses:
            orders.append(product_order(rescue, written(context, ago(context, DAY, 300 * DAY)), status, params.ndc))
        return [context.plan(resources=tuple(orders), silent=("opioids",))]

    def drugs(self, task: Task) -> list[str]:
        return [*listed(self.params(task).drugs), _NALOXONE]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        opioids = active_orders(chart, listed(params.drugs))
        rescues = active_orders(chart, [_NALOXONE])
        no_opioid = [no_other_order(chart, drug) for drug in listed(params.drugs)]
        no_rescue = no_other_order(chart, _NALOXONE, params.ndc)
        if opioids and rescues:
            return [Outcome("covered", [any_of(opioids, ORDER_FIELDS), any_of(rescues, ORDER_FIELDS)])]
        if opioids:
            return [Outcome("uncovered", [any_of(opioids, ORDER_FIELDS), no_rescue], [params.order])]
        if rescues:
            stops = [StatusChange(order, [params.status]) for order in rescues]
            return [Outcome("left_over", [*no_opioid, *(RecordRead(order, ORDER_FIELDS) for order in rescues)], stops)]
        return [Outcome("neither", [*no_opioid, no_rescue])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order])
