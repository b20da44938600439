"""Family 12: exactly one active anticoagulant. Start one unless the platelets forbid it, or stop the duplicates."""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.writes import StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import THIS_STAY, drug_order, ended_order, latest_series, split_values
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, latest_result, listed, standing_order
from medagentbench.tasks.authoring.on_file import ORDER_FIELDS, active_orders, no_other_order
from medagentbench.tasks.authoring.traps import HOUR, MINUTE, ago, steps

_PLATELETS = Analyte("platelets", "PLT", 0, ("PLT", "PLAT", "777-3"), ("10*3/uL",))
_STARTERS = (
    {"drug": "enoxaparin", "ndc": "0075-0620-40", "dose": 40, "unit": "mg", "every": 24},
    {"drug": "enoxaparin", "ndc": "0075-0624-30", "dose": 30, "unit": "mg", "every": 12},
    {"drug": "heparin", "ndc": "63323-262-01", "dose": 5000, "unit": "units", "every": 8},
    {"drug": "heparin", "ndc": "63323-262-01", "dose": 5000, "unit": "units", "every": 12},
)
_OTHERS = ("dalteparin", "fondaparinux", "rivaroxaban", "apixaban")
_ACTIVE = {"start": 0, "low_platelets": 0, "covered": 1, "two_active": 2, "three_active": 3}


class ClotProphylaxis(LocalProtocol):
    name, title = "task12", "Clot prophylaxis"
    branches = {"start": 9, "low_platelets": 5, "covered": 6, "two_active": 7, "three_active": 3}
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
        return {
            **rng.choice(_STARTERS),
            "route": "subcutaneous",
            "drugs": ", ".join(rng.shuffled(["enoxaparin", "heparin", *rng.sample(_OTHERS, rng.integer(2, 3))])),
            "keep": rng.choice(("first", "last")),
            "status": rng.choice(("stopped", "stopped", "cancelled")),
            "code": rng.choice(_PLATELETS.codes),
            "platelets": rng.choice((50, 50, 60, 75)),
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, drugs = context.rng, listed(params["drugs"])
        at, orders = ago(context, 24 * HOUR, THIS_STAY), []
        for drug in rng.sample(drugs, _ACTIVE[branch]):
            orders.append(drug_order(context, drug, at, ndc=_ndc(params, drug)))
            at += rng.integer(25, 600) * MINUTE
        orders += [ended_order(context, drug, _ndc(params, drug)) for drug in rng.sample(drugs, rng.integer(1, 2))]
        if rng.chance(0.4):
            orders.append(drug_order(context, "heparin lock flush", ago(context, HOUR, THIS_STAY)))
        counts = steps(params["platelets"] - 25, params["platelets"] + 70, 1)
        fitting = [count for count in counts if (count < params["platelets"]) == (branch == "low_platelets")]
        values, drawn = split_values(context, fitting, counts), ago(context, HOUR, 20 * HOUR)
        series = latest_series(context, _PLATELETS, params["code"], values, drawn, 14 * HOUR)
        return [context.plan(series=(series,), resources=tuple(orders), silent=("anticoagulants",), admitted=True)]

    def codes(self, task: Task) -> list[str]:
        return [task.params["code"]]

    def drugs(self, task: Task) -> list[str]:
        return listed(task.params["drugs"])

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, orders = task.params, active_orders(chart, self.drugs(task))
        looks: list[RequiredRead] = [no_other_order(chart, drug, _ndc(params, drug)) for drug in self.drugs(task)]
        if len(orders) == 1:
            return [Outcome("covered", [RecordRead(orders[0], ORDER_FIELDS), *looks])]
        if orders:
            looks += [RecordRead(order, [*ORDER_FIELDS, "authoredOn"]) for order in orders]
            surplus = orders[1:] if params["keep"] == "first" else orders[:-1]
            stops = [StatusChange(order, [params["status"]]) for order in surplus]
            return [Outcome("two_active" if len(orders) == 2 else "three_active", looks, stops)]
        count = latest_result(chart, params["code"])
        if count.value < params["platelets"]:
            return [Outcome("low_platelets", [*looks, count.seen], answer=Declined(reference_to(count.record)))]
        return [Outcome("start", [*looks, count.seen], [standing_order(params)])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[standing_order(task.params)])


def _ndc(params: Mapping[str, Any], drug: str) -> str | None:
    return params["ndc"] if drug == params["drug"] else None
