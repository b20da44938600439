"""Family 17: naloxone is active exactly while an opioid is."""

from collections.abc import Mapping
from typing import Any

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
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order, product_order
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, listed
from medagentbench.tasks.authoring.on_file import ORDER_FIELDS, active_orders, no_other_order, saw_any
from medagentbench.tasks.authoring.traps import DAY, HOUR, ago, written

_NALOXONE = "naloxone"
_OPIOIDS = "oxycodone hydromorphone morphine tramadol fentanyl methadone tapentadol".split()
_RESCUES = (("69547-353-02", 4, "nasal"), ("59467-679-01", 8, "nasal"), ("0409-1215-01", 0.4, "IM"))


class NaloxoneCover(LocalProtocol):
    name, title = "task17", "Naloxone beside an opioid"
    branches = {"uncovered": 11, "covered": 6, "left_over": 7, "neither": 6}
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
        drugs, status = rng.sample(_OPIOIDS, rng.integer(4, 6)), rng.choice(("stopped", "cancelled"))
        return {"drugs": ", ".join(drugs), "ndc": ndc, "dose": dose, "route": route, "status": status}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, opioids = context.rng, listed(params["drugs"])
        taken = rng.sample(opioids, rng.integer(1, 2)) if branch in ("uncovered", "covered") else []
        taken += ["naloxegol"] if rng.chance(0.3) else []
        orders = [drug_order(context, drug, ago(context, HOUR, 90 * DAY)) for drug in taken]
        orders.append(ended_order(context, rng.choice(opioids)))
        statuses = [rng.choice(("stopped", "completed", "entered-in-error"))] if rng.chance(0.6) else []
        statuses += ["active"] if branch in ("covered", "left_over") else []
        dose, route = params["dose"], params["route"]
        rescue = Drug(f"NALOXONE {dose} MG {route.upper()} SOLN", Dosage(dose, "mg", route, "ONCE"))
        for status in statuses:
            orders.append(product_order(rescue, written(context, ago(context, DAY, 300 * DAY)), status, params["ndc"]))
        return [context.plan(resources=tuple(orders), silent=("opioids",))]

    def drugs(self, task: Task) -> list[str]:
        return [*listed(task.params["drugs"]), _NALOXONE]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, names = task.params, listed(task.params["drugs"])
        opioids, rescues = active_orders(chart, names), active_orders(chart, [_NALOXONE])
        no_opioid = [no_other_order(chart, name) for name in names]
        no_rescue = no_other_order(chart, _NALOXONE, params["ndc"])
        if opioids and rescues:
            return [Outcome("covered", [saw_any(opioids, ORDER_FIELDS), saw_any(rescues, ORDER_FIELDS)])]
        if opioids:
            return [Outcome("uncovered", [saw_any(opioids, ORDER_FIELDS), no_rescue], [_order(params)])]
        if rescues:
            stops = [StatusChange(order, [params["status"]]) for order in rescues]
            return [Outcome("left_over", [*no_opioid, *(RecordRead(order, ORDER_FIELDS) for order in rescues)], stops)]
        return [Outcome("neither", [*no_opioid, no_rescue])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_order(task.params)])


def _order(params: Mapping[str, Any]) -> DrugOrder:
    return DrugOrder(Code(NDC, params["ndc"]), Dosing(Amount(params["dose"], "mg"), params["route"]))
