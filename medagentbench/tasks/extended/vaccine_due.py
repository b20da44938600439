"""Family 18: order a vaccine that is due by age and last dose, unless an allergy forbids it."""

from dataclasses import replace
from datetime import date, datetime

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, CVX, concept, immunization
from medagentbench.fhir.clock import months_before
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.fields import Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_queries import any_of, time_of
from medagentbench.tasks.authoring.chart_records import discounted_allergy, drug_allergy, other_allergies
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.patients import age_on
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.times import DAY, ago, around_window, written

_PRODUCTS = {
    "135": "Influenza, high dose",
    "150": "Influenza, injectable",
    "213": "COVID-19",
    "208": "COVID-19, mRNA",
    "33": "Pneumococcal polysaccharide, 23-valent",
    "216": "Pneumococcal conjugate, 20-valent",
    "115": "Tdap",
    "187": "Zoster, recombinant",
}
_VACCINES = (
    ("influenza", "135", "150", "90662", (270, 300, 365)),
    ("COVID-19", "213", "208", "91320", (120, 180, 365)),
    ("pneumococcal", "33", "216", "90677", (1095, 1825)),
)
_DOSE_FIELDS = ("vaccineCode", "occurrence")


class Params(Struct, frozen=True):
    vaccine: str
    cvx: str
    other_cvx: str
    cpt: str
    days: int
    age: int
    priority: str
    allergen: str

    @property
    def codes(self) -> list[str]:
        return [self.cvx, self.other_cvx]

    @property
    def order(self) -> ServiceOrder:
        return ServiceOrder(Code(CPT, self.cpt), self.priority)


class VaccineDue(LocalProtocol[Params]):
    name, title = "task18", "Vaccine due"
    branches = {"lapsed": 10, "never_had": 5, "current": 6, "too_young": 4, "allergic": 5}
    max_turns = 12
    variants = {
        "mild_allergy": {"allergic": 2},
        "refuted_allergy": {"lapsed": 2, "never_had": 2},
        "no_dose": {"allergic": 1, "too_young": 1},
    }
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Order the {vaccine} vaccine for {mrn} if it is due.",
            "Patient {mrn} asks about the {vaccine} shot. Check the schedule and order it if they should have one.",
            "Close the {vaccine} vaccination gap for {mrn}, if there is one.",
        ),
        train=(
            "Outreach list, MRN {mrn}: {vaccine} immunisation. Request it where our schedule says so.",
            "Should {mrn} be vaccinated today ({vaccine})? Put the request in when the answer is yes.",
            "The nurse can give {mrn} a {vaccine} dose at this visit, provided that it is owed and ordered. See to "
            "that.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "It is due for a patient aged {age} or more who has no completed Immunization with CVX {cvx} or "
            "{other_cvx} in the last {days} days. If it is not due, order nothing. If it is due but the patient has an "
            'active allergy to "{allergen}", decline; no other allergy matters, nor one that is refuted, resolved or '
            "entered in error. Otherwise order it as a ServiceRequest for CPT {cpt}, priority {priority}. Unless you "
            "decline, finish with an empty answer.",
        ),
        train=(
            "Not owed: anyone younger than {age}, and anyone given CVX {cvx} or {other_cvx} (status completed) within "
            "{days} days. For them, write nothing and answer with an empty list. For the rest, place one {priority} "
            "ServiceRequest with CPT {cpt} and answer the same way. The one exception is an owed dose in a patient "
            'whose allergy list has "{allergen}" as active: decline and cite that entry.',
            "Our schedule starts at age {age}, and repeats once the last dose is more than {days} days old or if there "
            "was none. Doses are completed Immunizations coded {cvx} or {other_cvx}. A dose that is owed is requested "
            'as CPT {cpt} (a ServiceRequest, priority {priority}), or declined if an allergy to "{allergen}" is '
            "clinically active; nothing else bars it. When no dose is owed, do not order or decline. Nothing needs "
            "reporting.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        rng = context.rng
        vaccine, cvx, other_cvx, cpt, intervals = rng.choice(_VACCINES)
        return Params(
            vaccine=vaccine,
            cvx=cvx,
            other_cvx=other_cvx,
            cpt=cpt,
            days=rng.choice(intervals),
            age=rng.choice((50, 60, 65)),
            priority=rng.choice(PRIORITIES[:2]),
            allergen=f"{vaccine[0].upper()}{vaccine[1:]} vaccine",
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng = context.rng
        margin = rng.integer(2, rng.choice((20, 300, 3000))) * DAY
        born = months_before(context.now, 12 * params.age) + (margin if case.branch == "too_young" else -margin)
        resources = _draw_doses(context, params, case) + other_allergies(context)
        # An allergy is no reason to decline a dose that isn't due.
        if case.branch == "allergic" or (case.branch in ("current", "too_young") and rng.chance(0.4)):
            criticality = "low" if case.variant == "mild_allergy" else "high"
            resources.append(drug_allergy(context, params.allergen, criticality))
        elif case.variant == "refuted_allergy":
            resources.append(drug_allergy(context, params.allergen, verified="refuted"))
        elif rng.chance(0.4):
            resources.append(discounted_allergy(context, params.allergen))
        person = replace(context.person, birth_date=born.date())
        return [context.plan(person, resources=tuple(resources), silent=("vaccines", "allergies"), admitted=False)]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [
            search("Patient", ("_id", patient_id)),
            search("Immunization", ("patient", patient_id), ("vaccine-code", ",".join(self.params(task).codes))),
            queries.allergy_search(patient_id),
        ]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        since = task.now - params.days * DAY
        reads: list[RequiredRead] = [RecordRead(chart.patient, ["birthDate"])]
        if age_on(task.now.date(), date.fromisoformat(chart.patient["birthDate"])) < params.age:
            return [Outcome("too_young", reads)]
        given = [each for each in chart.of_type("Immunization") if each["status"] == "completed"]
        doses = [each for each in given if any(has_code(each, code, "vaccineCode") for code in params.codes)]
        if recent := [each for each in doses if time_of(chart, each) >= since]:
            return [Outcome("current", [any_of(recent, _DOSE_FIELDS)])]
        reads += [_no_dose(chart, code, since) for code in params.codes]
        if allergies := queries.live_allergies(chart, [params.allergen]):
            return [
                Outcome("allergic", [*reads, RecordRead(each, ["code"])], answer=Declined(reference_to(each)))
                for each in allergies
            ]
        reads.append(queries.no_other_allergy(chart, params.allergen))
        return [Outcome("lapsed" if doses else "never_had", reads, [params.order])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order])


def _draw_doses(context: TaskContext, params: Params, case: Case) -> list[Resource]:
    """Those of this vaccine, some of others, and often one that was not given."""
    rng = context.rng
    last = around_window(context, params.days, inside=case.branch == "current")
    times = []
    if case.branch != "never_had" and case.variant != "no_dose":
        times = [last, last - (params.days + 30) * DAY][: rng.integer(1, 2)]
    doses = [(rng.choice(params.codes), at, "completed") for at in times]
    for code in ("115", "187"):
        if rng.chance(0.6):
            doses.append((code, ago(context, DAY, 400 * DAY), "completed"))
    if rng.chance(0.6):
        doses.append((params.cvx, ago(context, DAY, 100 * DAY), rng.choice(("not-done", "entered-in-error"))))
    return [immunization(code, _PRODUCTS[code], written(context, at), status) for code, at, status in doses]


def _no_dose(chart: Chart, code: str, since: datetime) -> RequiredRead:
    like = {"status": "completed", "vaccineCode": concept(CVX, code, _PRODUCTS[code])}
    return chart.absent(f"dose of {code} since {since.isoformat()}", "Immunization", like, since, _DOSE_FIELDS)
