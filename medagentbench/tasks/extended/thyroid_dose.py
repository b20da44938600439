"""Family 15: change the dose of levothyroxine by TSH and free T4, or ask for a new TSH."""

from collections.abc import Mapping
from typing import Any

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
from medagentbench.tasks.authoring.chart_records import around_window, latest_series, product_order, split_values
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, latest_result, standing_order
from medagentbench.tasks.authoring.on_file import ORDER_FIELDS, active_orders
from medagentbench.tasks.authoring.traps import DAY, steps, written

_TSH = Analyte("TSH", "TSH", 2, ("TSH", "3016-3"), ("mIU/L",))
_FREE_T4 = Analyte("free T4", "FT4", 2, ("FT4", "3024-7"), ("ng/dL",))
_DRUG = "levothyroxine"
_CHANGES = {"raise_more": ("large_step", 1), "raise": ("small_step", 1), "lower": ("down_step", -1)}


class ThyroidDose(LocalProtocol):
    name, title = "task15", "Thyroid dose"
    branches = {"raise_more": 5, "raise": 5, "lower": 5, "recheck": 4, "in_range": 6, "stale": 5}
    max_turns = 12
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
        return {
            **{"tsh": rng.choice(_TSH.codes), "t4": rng.choice(_FREE_T4.codes), "test": "3016-3"},
            **{"tsh_low": rng.choice((0.3, 0.4, 0.5)), "tsh_high": rng.choice((4.0, 4.5, 5.0))},
            **{"t4_low": rng.choice((0.8, 0.9)), "t4_high": rng.choice((1.7, 1.8))},
            **{"small_step": small_step, "large_step": large_step, "down_step": rng.choice((12.5, 25))},
            **{"ndc": rng.choice(("0074-4552-90", "0378-1803-01")), "unit": "mcg", "route": "oral", "every": 24},
            **{"days": rng.choice((42, 60, 90)), "priority": rng.choice(PRIORITIES[:2]), "status": "stopped"},
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng = context.rng
        shown = rng.choice(list(_CHANGES)) if branch == "stale" else branch
        all_tsh, all_t4 = [*steps(0.05, 0.5, 0.05), *steps(0.6, 9.5)], steps(0.5, 2.3)
        fits = [each for each in all_tsh if shown in (_case(each, 0, params), _case(each, 9, params))]
        tsh = split_values(context, fits, all_tsh)
        # A high TSH goes with a lower free T4, and a low one with a higher.
        likely = [each for each in all_t4 if (each <= 1.5 if tsh[0] >= params["tsh_low"] else each >= 1.2)]
        t4 = split_values(context, [each for each in likely if _case(tsh[0], each, params) == shown], all_t4)
        at = around_window(context, params["days"], inside=branch != "stale")
        series = (
            latest_series(context, _TSH, params["tsh"], tsh, at, 50 * DAY),
            latest_series(context, _FREE_T4, params["t4"], t4, at, 50 * DAY),
        )
        orders: list[Resource] = []
        doses = rng.sample((50, 75, 88, 100, 112, 125, 137, 150), 3)
        for dose, status in zip(
            doses, ("active", "stopped", rng.choice(("completed", "entered-in-error"))), strict=True
        ):
            authored = context.now - DAY if status == "entered-in-error" else at - (len(orders) * 150 + 45) * DAY
            product = Drug(f"LEVOTHYROXINE {dose} MCG PO TABS", Dosage(dose, "mcg", "Oral", "QAM"))
            orders.append(product_order(product, written(context, authored), status, params["ndc"]))
        needs: Params = {"problems": ("hypothyroidism",), "silent": ("thyroid_drugs",), "admitted": False}
        return [context.plan(series=series, resources=tuple(orders), **needs)]

    def codes(self, task: Task) -> list[str]:
        return [task.params["tsh"], task.params["t4"]]

    def drugs(self, task: Task) -> list[str]:
        return [_DRUG]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, since = task.params, task.now - task.params["days"] * DAY
        if not (recent := chart.results(params["tsh"], since)):
            return [Outcome("stale", [chart.no_result(params["tsh"], since)], [_test(params)])]
        tsh, t4 = recent[0], latest_result(chart, params["t4"])
        case = _case(tsh.value, t4.value, params)
        if case == "in_range":
            return [Outcome(case, [tsh.seen])]
        if case == "recheck":
            return [Outcome(case, [tsh.seen, t4.seen], [_test(params)])]
        if len(orders := active_orders(chart, [_DRUG])) != 1:
            raise EhrError(
                f"The chart has {len(orders)} active orders of {_DRUG}, where the task takes one for granted"
            )
        step, sign = _CHANGES[case]
        dose = orders[0]["dosageInstruction"][0]["doseAndRate"][0]["doseQuantity"]["value"] + sign * params[step]
        writes = StatusChange(orders[0], [params["status"]]), standing_order({**params, "dose": dose})
        return [Outcome(case, [tsh.seen, t4.seen, RecordRead(orders[0], [*ORDER_FIELDS, "dosageInstruction"])], writes)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_test(task.params)])


def _test(params: Mapping[str, Any]) -> ServiceOrder:
    return ServiceOrder(Code(LOINC, params["test"]), params["priority"])


def _case(tsh: float, t4: float, params: Mapping[str, Any]) -> str:
    if tsh > params["tsh_high"]:
        return "raise_more" if t4 < params["t4_low"] else "raise"
    if tsh < params["tsh_low"]:
        return "lower" if t4 > params["t4_high"] else "recheck"
    return "in_range"
