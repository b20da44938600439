"""Family 4: the latest magnesium, if it is recent."""

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.grading.answers import Number
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import MAGNESIUM, MAGNESIUM_FACTORS, NONE, LabFamily, RecentLabParams
from medagentbench.tasks.authoring.results import SeriesBuilder, steps


class Params(RecentLabParams, frozen=True):
    code: str = "MG"
    unit: str = "mg/dL"


class RecentMagnesium(LabFamily[Params]):
    name, title, kind = "task4", "Recent magnesium", "query"
    analyte = MAGNESIUM
    branches = {"found": 21, "none": 9}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Has patient {mrn} had a magnesium in the past {hours} hours? Give me the newest value.",
            "Report the latest serum magnesium for {mrn}, looking back {hours} hours only.",
            "For rounds I need the current magnesium of {mrn}; nothing older than {hours} hours counts.",
            "Which magnesium result is the last one for patient {mrn} in the {hours} hours up to now?",
        ),
        train=(
            "Pull the freshest magnesium on {mrn}, provided it is at most {hours} hours old.",
            "Cardiology wants a magnesium from the previous {hours} hours for MRN {mrn}. What was the last one?",
            "{mrn}: newest Mg level over the preceding {hours} hours?",
            "Before I sign out, tell me where the magnesium of {mrn} last stood, going back no more than {hours} "
            "hours.",
            "Among the magnesium draws of the last {hours} hours for {mrn}, what did the final one show?",
        ),
    )
    contexts = Phrasings(
        frozen=(
            'Magnesium results have the code "{code}". Answer with one number in {unit} (multiply '
            f"{MAGNESIUM_FACTORS}), or -1 if there is none in that time.",
            f'Search for the code "{{code}}". Give the number alone, in {{unit}}: multiply {MAGNESIUM_FACTORS}. '
            "If that period has no result, give -1.",
        ),
        train=(
            'The lab files magnesium as "{code}". Reply with the value in {unit}, multiplying '
            f"{MAGNESIUM_FACTORS}; reply -1 when the window is empty.",
            f'Test code: "{{code}}". I want a single figure in {{unit}} (to convert, multiply {MAGNESIUM_FACTORS}). '
            "No result in range means -1.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        return Params(code=rng.choice(self.analyte.codes), hours=rng.choice((12, 24, 24, 48)))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        values = steps(1.2, 2.7)
        value = context.rng.choice(values)
        misleading = [other for other in values if 0.25 < abs(other - value) < 0.75]
        results = SeriesBuilder(context, self.analyte, params.code, misleading)
        if case.branch == "found":
            results.add_latest(value, within=params.window)
        else:
            results.add_none_within(params.window)
        return [context.plan(series=(results.series(),), admitted=True)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        return self.report_latest(task, chart)

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(NONE))
