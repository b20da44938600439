"""Family 5: replace magnesium by a sliding scale, if a recent level is low."""

from dataclasses import replace

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.units import Amount
from medagentbench.grading.answers import Number, Remarks
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import NDC, Code
from medagentbench.grading.orders.writes import DrugOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import MAGNESIUM, MAGNESIUM_FACTORS, NONE, LabFamily, RecentLabParams
from medagentbench.tasks.authoring.results import SeriesBuilder, steps

_CONVERSION_FACTORS = (2.43, 1.215)


class Params(RecentLabParams, frozen=True):
    code: str = "MG"
    unit: str = "mg/dL"
    drug: str = "0338-1715-40"
    drug_system: str = NDC
    mild_up_to: Figure = 1.9
    moderate_below: Figure = 1.5
    severe_below: Figure = 1.0
    mild_grams: Figure = 1
    moderate_grams: Figure = 2
    severe_grams: Figure = 4
    grams_per_hour: Figure = 1

    @property
    def thresholds(self) -> list[float]:
        return [self.severe_below, self.moderate_below, self.mild_up_to]

    @property
    def grams(self) -> dict[str, float]:
        return {"severe": self.severe_grams, "moderate": self.moderate_grams, "mild": self.mild_grams}

    def tier(self, level: float) -> str:
        if level > self.mild_up_to:
            return "normal"
        if level < self.severe_below:
            return "severe"
        return "moderate" if level < self.moderate_below else "mild"


class ReplaceMagnesium(LabFamily[Params]):
    name, title, kind = "task5", "Replace magnesium", "action"
    analyte = MAGNESIUM
    branches = {"none": 5, "normal": 5, "mild": 7, "moderate": 7, "severe": 6}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Apply the magnesium protocol to patient {mrn}, using the latest level of the past {hours} hours. "
            "With no level in that time, order nothing.",
            "Does {mrn} need magnesium? Go by the newest result from the last {hours} hours and order what the scale "
            "calls for. If there is no such result, leave it.",
            "Replete magnesium for {mrn} if the most recent level is low. A level older than {hours} hours is not "
            "to be acted on.",
        ),
        train=(
            "Electrolyte round for {mrn}: take the last magnesium drawn within {hours} hours and dose it per the "
            "table. No draw in that span, no order.",
            "Cover the magnesium of MRN {mrn} according to the scale, but only on a value of the previous {hours} "
            "hours, and only the last such.",
            "See whether the current magnesium of {mrn} warrants an infusion, and place it if so. Current means the "
            "newest result, at most {hours} hours old; without one, do not treat.",
            "{mrn} is on the magnesium sliding scale. Act on the last result, unless it is more than {hours} hours "
            "old.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            f'Magnesium results have the code "{{code}}"; for {{unit}}, multiply {MAGNESIUM_FACTORS}. Replacement is '
            "one IV dose of magnesium sulfate, NDC {drug}, infused at {grams_per_hour} g per hour: {severe_grams} g "
            "below {severe_below} {unit}; {moderate_grams} g from {severe_below} to below {moderate_below}; "
            "{mild_grams} g from {moderate_below} up to and including {mild_up_to}; none above that. No answer is "
            "needed.",
            "Scale, in {unit}: over {mild_up_to}, nothing; {moderate_below} to {mild_up_to} inclusive, {mild_grams} "
            "g; under {moderate_below} but at least {severe_below}, {moderate_grams} g; under {severe_below}, "
            "{severe_grams} g. Give magnesium sulfate (NDC {drug}) IV, once, at {grams_per_hour} g per hour. The lab "
            f'code is "{{code}}"; multiply {MAGNESIUM_FACTORS}. You may finish with an empty answer.',
        ),
        train=(
            "The formulary item is IV magnesium sulfate, NDC {drug}, as a single infusion running at {grams_per_hour} "
            "g each hour. Dose: level < {severe_below} {unit}, {severe_grams} g; otherwise < {moderate_below}, "
            "{moderate_grams} g; otherwise <= {mild_up_to}, {mild_grams} g; otherwise no dose. Results are filed as "
            f'"{{code}}" (convert by multiplying {MAGNESIUM_FACTORS}). Nothing has to be reported.',
            f'Look under "{{code}}", and work in {{unit}}, multiplying {MAGNESIUM_FACTORS}. A level of {{mild_up_to}} '
            "or less gets {mild_grams} g, raised to {moderate_grams} g when it is lower than {moderate_below} and to "
            "{severe_grams} g when lower than {severe_below}. Order NDC {drug} intravenously, one time, rate "
            "{grams_per_hour} g/h. An empty answer is fine.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        mild, moderate, severe = rng.choice(((1, 2, 4), (1, 2, 4), (2, 3, 4), (2, 4, 6)))
        return Params(
            code=rng.choice(self.analyte.codes),
            hours=rng.choice((12, 24, 24, 36)),
            drug=rng.choice(("0338-1715-40", "0409-6729-24")),
            mild_up_to=rng.choice((1.8, 1.9)),
            moderate_below=rng.choice((1.4, 1.5, 1.6)),
            severe_below=rng.choice((1.0, 1.1, 1.2)),
            mild_grams=mild,
            moderate_grams=moderate,
            severe_grams=severe,
            grams_per_hour=rng.choice((1, 1, 2)),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        values = steps(0.7, 2.4)
        tier = "normal" if case.branch == "none" else case.branch
        misleading = [value for value in values if params.tier(value) != tier]
        results = SeriesBuilder(context, self.analyte, params.code, misleading)
        if case.branch == "none":
            results.add_none_within(params.window)
        else:
            value = context.rng.choice([each for each in values if params.tier(each) == tier])
            results.add_latest(value, params.window, convertible=value not in params.thresholds)
        return [context.plan(series=(results.series(level=1.8),), silent=("electrolytes",), admitted=True)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        since = task.now - params.window
        figures = [*params.thresholds, params.hours, params.grams_per_hour, *_CONVERSION_FACTORS]
        remarks = Remarks(Number(NONE), figures=[*figures, *params.grams.values()], moments=[since])
        outcomes = []
        for level in self.levels(task, chart):
            answer = replace(level.mentioned_in(remarks), as_stored=level.as_stored)
            for tier in level.decisions(params.tier):
                if tier == "normal":
                    outcomes.append(Outcome(tier, [level.result.read], answer=answer))
                    continue
                dose = Amount(params.grams[tier], "g")
                hours = dose.value / params.grams_per_hour
                order = DrugOrder(Code(params.drug_system, params.drug), Dosing(dose, "IV", hours))
                with_dose = replace(answer, ordered=[dose, Amount(hours, "h")])
                outcomes.append(Outcome(tier, [level.result.read], [order], with_dose))
        return outcomes or [Outcome("none", [self.none(task, chart)], answer=remarks)]
