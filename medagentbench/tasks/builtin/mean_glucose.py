"""Family 6: the mean glucose over a window."""

from statistics import fmean

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.grading.answers import Number
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart, Result
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import GLUCOSE, NONE, LabFamily, RecentLabParams
from medagentbench.tasks.authoring.reading import Reading, read_all
from medagentbench.tasks.authoring.results import SeriesBuilder, steps
from medagentbench.tasks.authoring.times import MINUTE, ago


class Params(RecentLabParams, frozen=True):
    code: str = "GLU"
    unit: str = "mg/dL"


class MeanGlucose(LabFamily[Params]):
    name, title, kind = "task6", "Mean glucose", "query"
    analyte = GLUCOSE
    branches = {"found": 23, "none": 7}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Average the glucose readings of patient {mrn} from the past {hours} hours.",
            "I'm adjusting insulin for {mrn}. What has the mean glucose been in the {hours} hours up to now?",
            "Give me the {hours}-hour mean of the glucose checks on {mrn}.",
            "How has the sugar of patient {mrn} run, on average, for the last {hours} hours?",
        ),
        train=(
            "Endocrine asks for the arithmetic mean of every glucose on {mrn} during the previous {hours} hours.",
            "{mrn}: mean blood glucose, preceding {hours} hours?",
            "Take all glucose values of MRN {mrn} that are at most {hours} hours old and tell me their mean.",
            "For the glycaemic report, compute the average reading of {mrn} going back {hours} hours.",
            "Over the most recent {hours} hours, what do the fingersticks of {mrn} average out to?",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Glucose results have the code "{code}". Answer with one number in {unit} (multiply mmol/L by 18.0), to at '
            "least one decimal, or -1 if there is none in that time.",
            'Search for the code "{code}". Give the number alone, to one decimal, in {unit}: multiply mmol/L by 18.0. '
            "If that period has no result, give -1.",
        ),
        train=(
            'Glucose is filed as "{code}". Reply in {unit} with one decimal place, multiplying mmol/L by 18.0; reply '
            "-1 when the window is empty.",
            'Test code: "{code}". I want a single figure in {unit}, to a tenth (1 mmol/L is 18.0 {unit}). No result in '
            "range means -1.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        return Params(code=rng.choice(self.analyte.codes), hours=rng.choice((12, 24, 24, 48)))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, window = context.rng, params.window
        usual = rng.integer(125, 215)
        results = SeriesBuilder(context, self.analyte, params.code, steps(usual + 70, usual + 130, 1))
        if case.branch == "found":
            count = rng.integer(3, 9)
            for number in range(count):
                at = ago(context, window * number / count + 20 * MINUTE, window * (number + 1) / count)
                results.add(usual + rng.integer(-50, 50), at)
        results.add_none_within(window)
        return [context.plan(series=(results.series(level=usual),), problems=("diabetes",), admitted=True)]

    def deciding(self, task: Task, chart: Chart) -> list[Result]:
        return chart.results(self.params(task).code, self.since(task))

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        since = task.now - self.params(task).window
        return read_all(f"{self.search_from(since, task, patient_id)}&_count=40")

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        if not (results := [level.result for level in self.levels(task, chart)]):
            return self.report_latest(task, chart)
        mean = round(fmean(result.value for result in results), 6)
        answer = Number(mean, [self.params(task).unit], tolerance=0.5)
        return [Outcome("found", [result.read for result in results], answer=answer)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(NONE))
