"""Family 19: order a requested drug, swap it for a mild allergy, or decline it for a severe one."""

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.writes import DrugOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import chart_queries as queries
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import ORDER_FIELDS, active_orders, any_of, no_other_order
from medagentbench.tasks.authoring.chart_records import (
    discounted_allergy,
    drug_allergy,
    drug_order,
    ended_order,
    other_allergies,
)
from medagentbench.tasks.authoring.family import Case, Figure, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, listed, standing_order
from medagentbench.tasks.authoring.times import DAY, HOUR, ago

_FIELDS = ("code", "criticality")
# The drug and its substitute, each with NDC, dose and hours between doses; then the other drugs of its class.
_REQUESTS = (
    (
        ("amoxicillin", "0093-3109-01", 500, 8),
        ("doxycycline", "0143-2112-50", 100, 12),
        "penicillin ampicillin nafcillin",
    ),
    (
        ("cephalexin", "0093-3147-01", 500, 6),
        ("clindamycin", "0591-2932-01", 300, 8),
        "cefazolin ceftriaxone cefuroxime",
    ),
    (("levofloxacin", "65862-537-50", 500, 24), ("cefpodoxime", "0781-5439-20", 200, 12), "ciprofloxacin moxifloxacin"),
    (("naproxen", "68462-190-01", 500, 12), ("acetaminophen", "0904-6730-61", 500, 6), "ibuprofen aspirin ketorolac"),
    (("lisinopril", "68180-514-01", 10, 24), ("amlodipine", "0093-7167-98", 5, 24), "enalapril ramipril captopril"),
)
_UNRELATED = ("codeine", "iodinated contrast", "metoclopramide")


class Params(Struct, frozen=True):
    drug: str
    ndc: str
    dose: Figure
    every: int
    other_drug: str
    other_ndc: str
    other_dose: Figure
    other_every: int
    related: str
    unit: str = "mg"
    route: str = "oral"

    @property
    def order(self) -> DrugOrder:
        return standing_order(self.ndc, self.dose, self.unit, self.route, self.every)

    @property
    def substitute(self) -> DrugOrder:
        return standing_order(self.other_ndc, self.other_dose, self.unit, self.route, self.other_every)


class AllergyCheck(LocalProtocol[Params]):
    name, title = "task19", "Allergy check"
    branches = {"clear": 5, "discounted": 7, "mild": 7, "severe": 8, "already_on": 3}
    max_turns = 12
    variants = {"mild_allergy": {"already_on": 2}, "severe_allergy": {"already_on": 2}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Start {mrn} on {drug} {dose} mg by mouth every {every} hours.",
            "Please order oral {drug}, {dose} mg every {every} hours, for patient {mrn}.",
            "I'd like {mrn} to have {drug}: {dose} mg orally, every {every} hours. Put it through the usual checks.",
        ),
        train=(
            "Verbal order for MRN {mrn}: {drug} {dose} mg PO q{every}h. Enter it if it is safe to.",
            "The team has settled on {drug} for {mrn}, {dose} mg by the oral route at {every}-hour intervals. "
            "Prescribe.",
            "New prescription, {mrn}: {dose} mg of oral {drug}, one dose every {every} hours.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "If an order for {drug} is already active, write nothing. Otherwise check for an active allergy to any of: "
            "{related}. No other allergy matters, nor one that is refuted, resolved or entered in error. If one has "
            "criticality high, decline. If all have criticality low, order {other_drug} instead (NDC {other_ndc}), "
            "{other_dose} mg oral every {other_every} hours. With none, order {drug} as asked (NDC {ndc}). Orders have "
            "no end date. Unless you decline, finish with an empty answer.",
        ),
        train=(
            "The formulary code of {drug} is NDC {ndc}. It cross-reacts with exactly these entries of the allergy "
            "list: {related}; only clinically active ones count. A high-criticality entry forbids the request, so "
            "decline and cite it. When the worst is low, substitute NDC {other_ndc} ({other_drug}), {other_dose} mg by "
            "mouth every {other_every} hours. Either drug is written as an open-ended standing order. Should the "
            "patient have an active {drug} order already, add nothing and do not decline. Nothing needs reporting.",
            "Two checks come first. Duplication: with {drug} active on the medication list, just finish. Allergy: look "
            "for {related}, ignoring entries that are not active. No hit: write NDC {ndc} as requested, without a stop "
            "date. Hits of low criticality only: write oral {other_drug}, NDC {other_ndc}, {other_dose} mg every "
            "{other_every} hours, in its place and also without one. A hit of high criticality: decline, citing it. In "
            "the other cases the answer is an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        requested, substitute, others = context.rng.choice(_REQUESTS)
        related = context.rng.shuffled([requested[0], *others.split()])
        return Params(*requested, *substitute, related=", ".join(related))

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng = context.rng
        first, second = rng.sample(listed(params.related), 2)
        resources = other_allergies(context)
        if rng.chance(0.5):
            resources.append(drug_allergy(context, rng.choice(_UNRELATED)))
        if case.branch == "mild" or case.variant == "mild_allergy":
            resources.append(drug_allergy(context, first, "low"))
        if case.branch == "severe" or case.variant == "severe_allergy":
            resources.append(drug_allergy(context, first, "high"))
        if case.branch == "severe" and rng.chance(0.4):
            resources.append(drug_allergy(context, second, "low"))
        elif case.branch == "discounted" or (case.branch != "clear" and rng.chance(0.5)):
            resources.append(discounted_allergy(context, second))
        if rng.chance(0.4):
            resources.append(ended_order(context, params.drug, params.ndc))
        if case.branch == "already_on":
            resources.append(drug_order(context, params.drug, ago(context, HOUR, 2 * DAY), ndc=params.ndc))
        silent = ("allergies", "antibiotics", "nsaids", "losartan", params.drug, params.other_drug)
        return [context.plan(resources=tuple(resources), silent=silent, without=("kidney_disease",))]

    def drugs(self, task: Task) -> list[str]:
        return [self.params(task).drug]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [queries.allergy_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        if orders := active_orders(chart, [params.drug]):
            return [Outcome("already_on", [any_of(orders, ORDER_FIELDS)])]
        related = listed(params.related)
        allergies = queries.live_allergies(chart, related)
        if severe := [each for each in allergies if each.get("criticality") == "high"]:
            return [
                Outcome("severe", [RecordRead(each, _FIELDS)], answer=Declined(reference_to(each))) for each in severe
            ]
        reads: list[RequiredRead] = [no_other_order(chart, params.drug, params.ndc)]
        reads += [queries.no_other_allergy(chart, substance) for substance in related]
        if allergies:
            reads += [RecordRead(each, _FIELDS) for each in allergies]
            return [Outcome("mild", reads, [params.substitute])]
        on_list = any(each["code"]["text"].lower() in related for each in chart.of_type("AllergyIntolerance"))
        return [Outcome("discounted" if on_list else "clear", reads, [params.order])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[self.params(task).order])
