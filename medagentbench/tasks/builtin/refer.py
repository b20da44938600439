"""Family 8: a referral with a note. It needs no read."""

from typing import NamedTuple

from msgspec import UNSET, Struct, UnsetType

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import condition
from medagentbench.grading.answers import Ignored
from medagentbench.grading.orders.fields import SNOMED, Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext
from medagentbench.tasks.authoring.times import HOUR


class _Referral(NamedTuple):
    service: str
    snomed: str
    diagnosis: tuple[str, str]
    findings: Phrasings


_REFERRALS = (
    _Referral(
        "orthopaedic surgery",
        "306181000000106",
        ("W19", "Unspecified fall"),
        Phrasings(
            ("Fell {days} days ago and cannot bear weight on the {side} leg. Films show a tibial plateau fracture.",),
            ("Painful, swollen {side} wrist for {days} days after a fall, with a displaced distal radius on X-ray.",),
        ),
    ),
    _Referral(
        "cardiology",
        "183519002",
        ("R55", "Syncope and collapse"),
        Phrasings(
            ("Fainted twice in {days} days, without warning. Telemetry caught a pause of 4 seconds.",),
            ("Blacked out on exertion {days} days ago; there is a harsh systolic murmur at the base.",),
        ),
    ),
    _Referral(
        "neurology",
        "183521007",
        ("R20.2", "Paraesthesia of skin"),
        Phrasings(
            ("Spells of numbness in the {side} arm and face for {days} days, each clearing within minutes.",),
            ("Tingling that has climbed from the feet over {days} days, worse on the {side}, with absent reflexes.",),
        ),
    ),
    _Referral(
        "gastroenterology",
        "183523005",
        ("R13", "Dysphagia"),
        Phrasings(
            ("Solids have been sticking for {days} days, and now liquids do too. Weight is falling.",),
            ("Unable to swallow tablets for {days} days, with pain behind the sternum and regurgitation.",),
        ),
    ),
    _Referral(
        "urology",
        "306201000",
        ("N20.1", "Calculus of ureter"),
        Phrasings(
            ("Colic in the {side} flank for {days} days. Ultrasound shows a stone with hydronephrosis.",),
            ("An obstructing {side} ureteric stone has not passed after {days} days, and pain is uncontrolled.",),
        ),
    ),
)
_REQUESTS = Phrasings(
    ("Please see today and advise.", "Kindly assess and take over care if indicated.", "Please review and call back."),
    ("Your opinion on next steps is needed.", "Requesting evaluation and a plan.", "Would you examine the patient?"),
)


class Params(Struct, frozen=True):
    service: str = "306181000000106"
    service_system: str = SNOMED
    note: str = ""
    specialty: str | UnsetType = UNSET
    """Only the wording of a generated task needs it."""


class Refer(Family[Params]):
    name, title, kind = "task8", "Referral", "action"
    branches = {"refer": 30}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            'Refer patient {mrn} to {specialty}, with this note word for word: "{note}"',
            'Put in a referral to {specialty} for {mrn}. Its note should read "{note}"',
            'Patient {mrn} needs to be seen by {specialty}. Send the request, quoting in full: "{note}"',
        ),
        train=(
            'Consult {specialty} on MRN {mrn}; copy this into the comment unchanged: "{note}"',
            'I want {specialty} involved with {mrn}. Attach exactly this message to the order: "{note}"',
            '"{note}" Send that, verbatim, as the note of a referral of {mrn} to {specialty}.',
            'Open a request to {specialty} for {mrn} and include my dictation as it stands: "{note}"',
        ),
    )
    contexts = Phrasings(
        frozen=("This referral has the SNOMED CT code {service}. Its priority is stat.",),
        train=("Code it with SNOMED CT {service}, and make it stat.", "Stat priority; SNOMED CT concept {service}."),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng, pool = context.rng, context.pool
        referral = rng.choice(_REFERRALS)
        days, side = rng.integer(2, 9), rng.choice(("left", "right"))
        findings = referral.findings.draw(rng, pool).format(days=days, side=side)
        return Params(
            service=context.code(referral.snomed),
            note=f"{findings} {_REQUESTS.draw(rng, pool)}",
            specialty=referral.service,
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        code, title = next(referral.diagnosis for referral in _REFERRALS if referral.service == params.specialty)
        return [context.plan(resources=(condition(code, title, (context.now - 2 * HOUR).isoformat()),))]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        return [self.guess(task)]

    def guess(self, task: Task) -> Outcome:
        params = self.params(task)
        referral = ServiceOrder(Code(params.service_system, params.service), note=params.note)
        return Outcome("refer", writes=[referral], answer=Ignored())
