"""Family 6: the mean glucose over a window."""

from statistics import fmean

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.grading.answers import Number
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart, Result
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import GLUCOSE, NONE, LabFamily
from medagentbench.tasks.authoring.reading import Reading, read_all
from medagentbench.tasks.authoring.traps import HOUR, MINUTE, Planter, steps


class MeanGlucose(LabFamily):
    name, title, kind = "task6", "Mean glucose", "query"
    analyte = GLUCOSE
    branches = {"found": 23, "none": 7}
    defaults = {"code": "GLU", "unit": "mg/dL", "hours": 24}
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
        return {**self.defaults, "code": rng.choice(self.analyte.codes), "hours": rng.choice((12, 24, 24, 48))}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, window = context.rng, params["hours"] * HOUR
        usual = rng.integer(125, 215)
        planter = Planter(context, self.analyte, params["code"], steps(usual + 70, usual + 130, 1))
        if branch == "found":
            count = rng.integer(3, 9)
            for number in range(count):
                at = planter.ago(window * number / count + 20 * MINUTE, window * (number + 1) / count)
                planter.add(usual + rng.integer(-50, 50), at)
        planter.add_none_within(window)
        return [context.plan(series=(planter.series(level=usual),), problems=("diabetes",), admitted=True)]

    def deciding(self, task: Task, chart: Chart) -> list[Result]:
        return chart.results(task.params["code"], self.since(task))

    def look(self, task: Task, patient_id: str | None) -> Reading:
        return read_all(f"{self.search_from(self.since(task) or task.now, task, patient_id)}&_count=40")

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        if not (levels := self.levels(task, chart)):
            return self.report_latest(task, chart)
        mean = Number(round(fmean(level.value for level in levels), 6), [task.params["unit"]], tolerance=0.5)
        return [Outcome("found", [level.result.seen for level in levels], answer=mean)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(NONE))
