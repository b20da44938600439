"""A family of one patient and one instant: the latest potassium, if it is recent."""

from medagentbench.authoring.families import (
    Analyte,
    FamilySuite,
    LabFamily,
    Phrasings,
    RecentLabParams,
    SeriesBuilder,
)

VALUES = [tenths / 10 for tenths in range(30, 56)]


class RecentPotassium(LabFamily[RecentLabParams]):
    name, title, kind = "recent-potassium", "Recent potassium", "query"
    analyte = Analyte("potassium", "K", 1, ("K", "2823-3"), ("mmol/L",))
    branches = {"found": 14, "none": 6}  # noqa: RUF012
    params_type = RecentLabParams
    instructions = Phrasings(
        frozen=("What is the latest potassium of patient {mrn} in the past {hours} hours?",),
        train=("Give the newest potassium for {mrn}, going back {hours} hours at most.",),
    )
    contexts = Phrasings(
        frozen=('Potassium has the code "{code}". Answer with one number in {unit}, or -1 if there is none.',),
        train=('Search for the code "{code}". Reply with the value in {unit}, or with -1 if that time has none.',),
    )

    def draw_params(self, context):
        return RecentLabParams(context.rng.choice(self.analyte.codes), "mmol/L", context.rng.choice((12, 24)))

    def build_chart(self, context, params, case):
        value = context.rng.choice(VALUES)
        results = SeriesBuilder(
            context, self.analyte, params.code, [each for each in VALUES if abs(each - value) > 0.2]
        )
        if case.branch == "found":
            results.add_latest(value, within=params.window)
        else:
            results.add_none_within(params.window)
        return [context.plan(series=(results.series(),), admitted=True)]

    def expect(self, task, chart):
        return self.report_latest(task, chart)


SUITE = FamilySuite("ward-labs", [RecentPotassium()])
