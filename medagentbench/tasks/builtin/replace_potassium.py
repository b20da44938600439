"""Family 9: replace potassium in proportion to the deficit, and check it again in the morning."""

from dataclasses import replace

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.units import Amount
from medagentbench.grading.answers import Number, Remarks
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import LOINC, NDC, Code
from medagentbench.grading.orders.writes import DrugOrder, ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import READ_BOTH_WAYS, Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import NONE, POTASSIUM, LabFamily, LabParams
from medagentbench.tasks.authoring.results import SeriesBuilder, steps
from medagentbench.tasks.authoring.times import DAY

_STEP = 0.1


class Params(LabParams, frozen=True):
    code: str = "K"
    unit: str = "mmol/L"
    goal: Figure = 3.5
    meq_per_step: Figure = 10
    drug: str = "40032-917-01"
    drug_system: str = NDC
    test: str = "2823-3"
    test_system: str = LOINC
    test_hour: int = 8

    def branch(self, level: float) -> str:
        return "normal" if level >= self.goal else f"low_by_{round((self.goal - level) / _STEP)}"

    def dose(self, level: float) -> float:
        return round(max(self.goal - level, 0) / _STEP * self.meq_per_step, 6)


class ReplacePotassium(LabFamily[Params]):
    name, title, kind = "task9", "Replace potassium", "action"
    analyte = POTASSIUM
    branches = {"none": 3, "normal": 5, "low_by_1": 6, "low_by_2": 6, "low_by_3": 5, "low_by_4": 5}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "If the latest potassium of patient {mrn} is below goal, order the replacement dose and a repeat level for "
            "{test_hour}:00 tomorrow morning. If it isn't, or there is none, order neither.",
            "Apply the potassium protocol to {mrn}. A low last level gets a dose and a recheck tomorrow at "
            "{test_hour}:00 in the morning; a normal level, or no level, gets no orders at all.",
            "Look at the newest potassium for {mrn}. Only if there is one and it is under the goal: replace it, and "
            "book a serum potassium for {test_hour}:00 am tomorrow.",
        ),
        train=(
            "Electrolyte round for {mrn}: when the final potassium on file falls short of target, give the supplement "
            "and schedule another draw at {test_hour}:00 tomorrow morning. In every other case place nothing.",
            "Does MRN {mrn} need potassium, going by the last result? If so, two orders: the dose, and a level at "
            "{test_hour}:00 am on the next day. If not, or if it was never measured, none.",
            "{mrn} is on the potassium scale. Both the repletion and the follow-up test (tomorrow, {test_hour}:00 am) "
            "depend on the most recent value being low; a missing value is not low.",
            "Treat hypokalaemia in {mrn} if the current result shows it, with a recheck due at {test_hour}:00 the "
            "following morning. No hypokalaemia on record, no recheck and no drug.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Potassium results have the code "{code}"; mEq/L equals {unit}. The goal is {goal} {unit}. Give one oral '
            "dose of potassium chloride, NDC {drug}: {meq_per_step} mEq for each 0.1 below the goal. The repeat level "
            "is LOINC {test}, priority stat. No answer is needed.",
            "Dose: {meq_per_step} mEq by mouth, once, per 0.1 {unit} (or mEq/L) under {goal}, as NDC {drug}. Results "
            'are stored as "{code}". Order the recheck as LOINC {test}, stat. You may finish with an empty answer.',
        ),
        train=(
            "Target {goal} {unit}, the same number in mEq/L. Every 0.1 short of it adds {meq_per_step} mEq to a single "
            'oral dose of NDC {drug}. The lab files potassium as "{code}", and takes stat orders for it under LOINC '
            "{test}. Nothing has to be reported.",
            'Look under "{code}" ({unit} and mEq/L are interchangeable). Low means less than {goal}; the one-time PO '
            "dose (NDC {drug}) is {meq_per_step} mEq per 0.1 of deficit. Follow-up test: LOINC {test}, with stat "
            "priority. An empty answer is fine.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        return Params(
            code=rng.choice(self.analyte.codes),
            goal=rng.choice((3.5, 3.5, 3.6, 3.8, 4.0)),
            drug=rng.choice(("40032-917-01", "0245-5319-11")),
            test_hour=rng.choice((6, 7, 8, 8)),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        values = steps(params.goal - 0.4, params.goal + 0.6)
        branch = "normal" if case.branch == "none" else case.branch
        misleading = [value for value in values if params.branch(value) != branch]
        results = SeriesBuilder(context, self.analyte, params.code, misleading)
        if case.branch == "none":
            results.add_void_and_future(after=context.now - DAY)
        else:
            fitting = [value for value in values if params.branch(value) == branch]
            results.add_latest(context.rng.choice([fitting[0], *fitting]), within=DAY)
        series = results.series(count=0 if case.branch == "none" else None, level=params.goal + 0.2)
        return [context.plan(series=(series,), silent=("electrolytes",), without=("kidney_disease",), admitted=True)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        morning = (task.now + DAY).replace(hour=params.test_hour, minute=0, second=0, microsecond=0)
        recheck = ServiceOrder(Code(params.test_system, params.test), at=morning)
        figures = [params.goal, params.meq_per_step, params.test_hour, _STEP]
        remarks = Remarks(Number(NONE), figures=figures, moments=[morning])
        outcomes = []
        for level in self.levels(task, chart):
            result = level.result
            answer = level.mentioned_in(remarks)
            writes: list[DrugOrder | ServiceOrder] = []
            if meq := result.decide(params.dose):
                dose = Amount(meq, "mEq")
                writes = [DrugOrder(Code(params.drug_system, params.drug), Dosing(dose, "oral")), recheck]
                answer = replace(answer, ordered=[dose])
            outcomes.append(Outcome(result.decide(params.branch), [result.read], writes, answer))
        outcomes = outcomes or [Outcome("none", [self.none(task, chart)], answer=remarks)]
        if task.params.get(READ_BOTH_WAYS):
            outcomes += [replace(each, writes=[recheck]) for each in outcomes if not each.writes]
        return outcomes
