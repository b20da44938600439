"""Family 19: order a requested drug, swap it for a mild allergy, or decline it for a severe one."""

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_records import (
    discounted_allergy,
    drug_allergy,
    drug_order,
    ended_order,
    other_allergies,
)
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, listed, standing_order
from medagentbench.tasks.authoring.traps import DAY, HOUR, ago

_FIELDS = ("code", "criticality")
_COLUMNS = ("drug", "ndc", "dose", "every")
# The drug, its substitute, and the other drugs of its class.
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


class AllergyCheck(LocalProtocol):
    name, title = "task19", "Allergy check"
    branches = {"clear": 5, "discounted": 7, "mild": 7, "severe": 8, "already_on": 3}
    max_turns = 12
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
        drug, substitute, related = context.rng.choice(_REQUESTS)
        params: Params = dict(zip(_COLUMNS, drug, strict=True))
        params |= {f"other_{name}": value for name, value in zip(_COLUMNS, substitute, strict=True)}
        related = ", ".join(context.rng.shuffled([drug[0], *related.split()]))
        return params | {"related": related, "unit": "mg", "route": "oral"}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, drug = context.rng, params["drug"]
        first, second = rng.sample(listed(params["related"]), 2)
        planted = other_allergies(context)
        planted += [drug_allergy(context, rng.choice(_UNRELATED))] if rng.chance(0.5) else []
        if branch in ("mild", "severe"):
            planted.append(drug_allergy(context, first, "low" if branch == "mild" else "high"))
        if branch == "severe" and rng.chance(0.4):
            planted.append(drug_allergy(context, second, "low"))
        elif branch == "discounted" or (branch != "clear" and rng.chance(0.5)):
            planted.append(discounted_allergy(context, second))
        planted += [ended_order(context, drug, params["ndc"])] if rng.chance(0.4) else []
        if branch == "already_on":
            planted.append(drug_order(context, drug, ago(context, HOUR, 2 * DAY), ndc=params["ndc"]))
        silent = ("allergies", "antibiotics", "nsaids", "losartan", drug, params["other_drug"])
        return [context.plan(resources=tuple(planted), silent=silent, without=("kidney_disease",))]

    def drugs(self, task: Task) -> list[str]:
        return [task.params["drug"]]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [on_file.allergy_search(patient_id)]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, related = task.params, listed(task.params["related"])
        if orders := on_file.active_orders(chart, self.drugs(task)):
            return [Outcome("already_on", [on_file.saw_any(orders, on_file.ORDER_FIELDS)])]
        allergies = on_file.live_allergies(chart, related)
        if severe := [each for each in allergies if each.get("criticality") == "high"]:
            return [
                Outcome("severe", [RecordRead(each, _FIELDS)], answer=Declined(reference_to(each))) for each in severe
            ]
        looks: list[RequiredRead] = [on_file.no_other_order(chart, params["drug"], params["ndc"])]
        looks += [on_file.no_other_allergy(chart, substance) for substance in related]
        if allergies:
            looks += [RecordRead(each, _FIELDS) for each in allergies]
            return [Outcome("mild", looks, [standing_order(params, "other_")])]
        on_list = any(each["code"]["text"].lower() in related for each in chart.of_type("AllergyIntolerance"))
        return [Outcome("discounted" if on_list else "clear", looks, [standing_order(params)])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[standing_order(task.params)])
