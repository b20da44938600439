"""Family 7: the latest glucose, however old."""

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.grading.answers import Number
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import GLUCOSE, LabFamily, LabParams
from medagentbench.tasks.authoring.results import SeriesBuilder, steps
from medagentbench.tasks.authoring.times import DAY, HOUR

_COMMONEST_GLUCOSE = 110


class Params(LabParams, frozen=True):
    code: str = "GLU"
    unit: str = "mg/dL"


class LatestGlucose(LabFamily[Params]):
    name, title, kind = "task7", "Latest glucose", "query"
    analyte = GLUCOSE
    branches = {"found": 27, "none": 3}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "What did the last glucose check on patient {mrn} show?",
            "Find the newest glucose result in the chart of {mrn}.",
            "Tell me the latest blood sugar for {mrn}, whenever it was taken.",
            "Patient {mrn} feels shaky. What is the last glucose we have?",
        ),
        train=(
            "Pull up the freshest glucose on MRN {mrn}, no matter its age.",
            "{mrn}: last known blood glucose?",
            "Radiology needs the final glucose on file for {mrn} before the scan.",
            "Of all the glucose values recorded for {mrn}, which came last?",
            "Where did the sugar of {mrn} stand at its last measurement?",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Glucose results have the code "{code}". Answer with one number in {unit} (multiply mmol/L by 18.0), or -1 '
            "if the chart has none.",
            'Search for the code "{code}". Give the number alone, in {unit}: multiply mmol/L by 18.0. With no result '
            "at all, give -1.",
        ),
        train=(
            'Glucose is filed as "{code}". Reply in {unit}, multiplying mmol/L by 18.0; reply -1 if it was never '
            "measured.",
            'Test code: "{code}". I want a single figure in {unit} (1 mmol/L is 18.0 {unit}). No result ever means -1.',
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        return Params(code=context.rng.choice(self.analyte.codes))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, is_found = context.rng, case.branch == "found"
        is_diabetic = is_found and rng.chance(0.5)
        values = steps(90, 320, 1) if is_diabetic else steps(68, 140, 1)
        value = rng.choice(values)
        misleading = [other for other in values if abs(other - value) > 9]
        results = SeriesBuilder(context, self.analyte, params.code, misleading)
        if is_found:
            results.add_latest(value, within=rng.choice((6 * HOUR, DAY, 5 * DAY)))
        else:
            results.add_void_and_future(after=context.now - DAY)
        series = (results.series(count=None if is_found else 0),)
        if is_diabetic:
            return [context.plan(series=series, problems=("diabetes",))]
        return [context.plan(series=series, without=("diabetes",))]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        return self.report_latest(task, chart)

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(_COMMONEST_GLUCOSE))
