"""Family 16: with a long QTc, stop each drug that prolongs it and repeat the ECG."""

from collections.abc import Sequence

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT
from medagentbench.grading.answers import Number
from medagentbench.grading.forms import Form, Quantity
from medagentbench.grading.orders.fields import LOINC, SNOMED, Code
from medagentbench.grading.orders.writes import ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import ORDER_FIELDS, active_orders, no_other_order
from medagentbench.tasks.authoring.chart_records import drug_order, ended_order, unlisted_order
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol, latest_result, listed
from medagentbench.tasks.authoring.results import latest_series, split_values, steps
from medagentbench.tasks.authoring.times import DAY, HOUR, THIS_STAY, ago

_QTC = Analyte("QTc", "QTC", 0, ("QTC", "QTCF", "8636-3"), ("ms",))
_DRUGS = "ondansetron azithromycin haloperidol quetiapine levofloxacin fluconazole citalopram hydroxyzine".split()
_SYSTEMS = {"CPT": CPT, "SNOMED": SNOMED, "LOINC": LOINC}
_ECGS = (("CPT", "93000"), ("SNOMED", "268400002"), ("LOINC", "11524-6"))
_LONG = ("long_no_drug", "long_one_drug", "long_two_drugs")


class Params(Struct, frozen=True):
    code: str
    limit: int
    system: str
    ecg: str
    priority: str
    drugs: str
    status: str


class LongQt(LocalProtocol[Params]):
    name, title = "task16", "Long QTc"
    branches = {"normal": 9, "long_no_drug": 6, "long_one_drug": 8, "long_two_drugs": 7}
    variants = {"unlisted_drug": {"long_no_drug": 2, "long_one_drug": 2}}
    params_type = Params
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
        return Params(
            code=rng.choice(_QTC.codes),
            limit=rng.choice((480, 490, 500, 500)),
            system=system,
            ecg=ecg,
            priority=rng.choice(PRIORITIES),
            drugs=", ".join(rng.sample(_DRUGS, rng.integer(4, 6))),
            status=rng.choice(("stopped", "on-hold")),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, drugs, is_long = context.rng, listed(params.drugs), case.branch in _LONG
        taken = rng.sample(drugs, _LONG.index(case.branch) if is_long else rng.integer(0, 2))
        orders = [drug_order(context, drug, ago(context, DAY, THIS_STAY)) for drug in taken]
        orders += [ended_order(context, drug) for drug in rng.sample(drugs, rng.integer(1, 2))]
        if case.variant == "unlisted_drug":
            orders.append(unlisted_order(context, _DRUGS, drugs))

        intervals = steps(params.limit - 60, params.limit + 55, 1)
        values = split_values(context, [each for each in intervals if (each > params.limit) == is_long], intervals)
        series = latest_series(context, _QTC, params.code, values, ago(context, HOUR, 20 * HOUR), 5 * HOUR)
        return [context.plan(series=(series,), resources=tuple(orders), silent=("qt_drugs",), admitted=True)]

    def codes(self, task: Task) -> list[str]:
        return [self.params(task).code]

    def drugs(self, task: Task) -> list[str]:
        return listed(self.params(task).drugs)

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, drugs = self.params(task), self.drugs(task)
        qtc = latest_result(chart, params.code)
        answer = Number(qtc.value, ["ms", "millisecond", "milliseconds"])
        if qtc.value <= params.limit:
            return [Outcome("normal", [qtc.read], answer=answer)]
        orders = active_orders(chart, drugs)
        reads: list[RequiredRead] = [qtc.read]
        reads += [RecordRead(order, ORDER_FIELDS) for order in orders]
        reads += [no_other_order(chart, drug) for drug in drugs]
        stops = [StatusChange(order, [params.status]) for order in orders]
        ecg = ServiceOrder(Code(_SYSTEMS[params.system], params.ecg), params.priority)
        return [Outcome(_LONG[min(len(orders), 2)], reads, [*stops, ecg], answer)]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Quantity("ms", ["QTc"])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(self.params(task).limit))
