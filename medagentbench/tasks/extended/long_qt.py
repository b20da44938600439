"""Family 16: with a long QTc, stop each drug that prolongs it and repeat the ECG."""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT
from medagentbench.grading.answers import Number
from medagentbench.grading.orders.fields import LOINC, SNOMED, Code
from medagentbench.grading.orders.writes import ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import THIS_STAY, drug_order, ended_order, latest_series, split_values
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, latest_result, listed
from medagentbench.tasks.authoring.on_file import ORDER_FIELDS, active_orders, no_other_order
from medagentbench.tasks.authoring.traps import DAY, HOUR, ago, steps

_QTC = Analyte("QTc", "QTC", 0, ("QTC", "QTCF", "8636-3"), ("ms",))
_DRUGS = "ondansetron azithromycin haloperidol quetiapine levofloxacin fluconazole citalopram hydroxyzine".split()
_SYSTEMS = {"CPT": CPT, "SNOMED": SNOMED, "LOINC": LOINC}
_ECGS = (("CPT", "93000"), ("SNOMED", "268400002"), ("LOINC", "11524-6"))
_LONG = ("long_no_drug", "long_one_drug", "long_two_drugs")


class LongQt(LocalProtocol):
    name, title = "task16", "Long QTc"
    branches = {"normal": 9, "long_no_drug": 6, "long_one_drug": 8, "long_two_drugs": 7}
    instructions = Phrasings(
        frozen=(
            "Run the QT safety check on patient {mrn}, and tell me the QTc.",
            "What is the QTc of {mrn}? Follow the QT protocol from there.",
            "Telemetry wants the QT interval and the medicines of {mrn} reviewed. Do what the protocol requires.",
        ),
        train=(
            "Torsades precautions, MRN {mrn}: give me the corrected QT and take any steps that it triggers.",
            "See if the last ECG of {mrn} sets off the QT rule, carry the rule out, and report the interval.",
            "A pharmacy alert asks for a QTc review of {mrn}. Complete it.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Go by the latest QTc (Observation code "{code}"). At {limit} ms or less, change nothing. Above that, '
            "order one ECG ({system} {ecg}, priority {priority}), and set to {status} the status of every active order "
            "for a drug on this list, and of no other: {drugs}. Find all such orders before your first write, the "
            "ECG included. In every case, answer with that QTc in ms.",
        ),
        train=(
            'The rule fires when the newest "{code}" result exceeds {limit} ms. Then each active order for {drugs} '
            "gets status {status} (the list is complete), and a single {priority} ECG is requested as {system} {ecg}, "
            "even if no such drug is active. Make none of these writes until you have seen which are. If it does not "
            "fire, write nothing. The answer is always the QTc, as a number.",
            "For this ward the QT-prolonging drugs are just these: {drugs}. Prolonged means that the most recent QTc, "
            'filed under "{code}", is over {limit} ms. If prolonged, look up the active orders of all those drugs '
            "before writing anything, then request {system} {ecg} (ECG) once with priority {priority}, and also mark "
            "any of those orders {status}; if not, leave all as it is. Finish with the interval in milliseconds either "
            "way.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        system, ecg = rng.choice(_ECGS)
        return {
            **{"code": rng.choice(_QTC.codes), "limit": rng.choice((480, 490, 500, 500))},
            **{"system": system, "ecg": ecg, "priority": rng.choice(PRIORITIES)},
            "drugs": ", ".join(rng.sample(_DRUGS, rng.integer(4, 6))),
            "status": rng.choice(("stopped", "on-hold")),
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, drugs = context.rng, listed(params["drugs"])
        taken = rng.sample(drugs, _LONG.index(branch) if branch in _LONG else rng.integer(0, 2))
        orders = [drug_order(context, drug, ago(context, DAY, THIS_STAY)) for drug in taken]
        orders += [ended_order(context, drug) for drug in rng.sample(drugs, rng.integer(1, 2))]
        intervals = steps(params["limit"] - 60, params["limit"] + 55, 1)
        fitting = [each for each in intervals if (each > params["limit"]) == (branch in _LONG)]
        values, recorded = split_values(context, fitting, intervals), ago(context, HOUR, 20 * HOUR)
        series = latest_series(context, _QTC, params["code"], values, recorded, 5 * HOUR)
        return [context.plan(series=(series,), resources=tuple(orders), silent=("qt_drugs",), admitted=True)]

    def codes(self, task: Task) -> list[str]:
        return [task.params["code"]]

    def drugs(self, task: Task) -> list[str]:
        return listed(task.params["drugs"])

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        qtc = latest_result(chart, task.params["code"])
        answer = Number(qtc.value, ["ms", "millisecond", "milliseconds"])
        if qtc.value <= task.params["limit"]:
            return [Outcome("normal", [qtc.seen], answer=answer)]
        orders = active_orders(chart, self.drugs(task))
        looks: list[RequiredRead] = [qtc.seen, *(RecordRead(order, ORDER_FIELDS) for order in orders)]
        looks += [no_other_order(chart, drug) for drug in self.drugs(task)]
        stops = [StatusChange(order, [task.params["status"]]) for order in orders]
        return [Outcome(_LONG[min(len(orders), 2)], looks, [*stops, _ecg(task.params)], answer)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(task.params["limit"]))


def _ecg(params: Mapping[str, Any]) -> ServiceOrder:
    return ServiceOrder(Code(_SYSTEMS[params["system"]], params["ecg"]), params["priority"])
