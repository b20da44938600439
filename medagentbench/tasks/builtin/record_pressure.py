"""Family 3: record a blood pressure. It needs no read."""

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan, Series
from medagentbench.grading.answers import Ignored
from medagentbench.grading.orders.blood_pressure import BloodPressure
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext
from medagentbench.tasks.authoring.times import HOUR


class Params(Struct, frozen=True):
    code: str = "BP"
    systolic: int = 118
    diastolic: int = 77


class RecordPressure(Family[Params]):
    name, title, kind = "task3", "Record a blood pressure", "action"
    branches = {"record": 30}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Chart a blood pressure of {systolic}/{diastolic} mmHg for patient {mrn}, taken this minute.",
            "Patient {mrn}'s cuff reads {systolic}/{diastolic} mmHg right now. Please enter it.",
            "Add to the vitals of {mrn}: blood pressure {systolic}/{diastolic} mmHg, as of now.",
            "I'm at the bedside of {mrn} and got {systolic}/{diastolic} mmHg. File that blood pressure for me.",
        ),
        train=(
            "New reading for {mrn}, timed now: systolic {systolic}, diastolic {diastolic} mmHg. Save it.",
            "Could you document {systolic}/{diastolic} mmHg as the present blood pressure of MRN {mrn}?",
            "Manual pressure on {mrn} is {systolic} over {diastolic} mmHg at this moment; put it in the record.",
            "Log this for {mrn} with the current time: BP {systolic}/{diastolic} mmHg.",
            "The monitor for {mrn} shows {systolic}/{diastolic} mmHg and isn't interfaced. Key it in with the time "
            "now.",
        ),
    )
    contexts = Phrasings(
        frozen=('Blood pressure is filed under the code "{code}".', 'Use "{code}" as the code of the observation.'),
        train=('This unit codes blood pressure as "{code}".', 'The vital sign takes the code "{code}".'),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        systolic = rng.integer(96, 168)
        diastolic = systolic // 2 + rng.integer(8, 22)
        return Params(code=rng.choice(("BP", "BP", "NIBP")), systolic=systolic, diastolic=diastolic)

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        return [context.plan(series=(Series("BP", until=context.now - HOUR, code=params.code),))]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        return [self.guess(task)]

    def guess(self, task: Task) -> Outcome:
        params = self.params(task)
        reading = BloodPressure(params.code, params.systolic, params.diastolic)
        return Outcome("record", writes=[reading], answer=Ignored())
