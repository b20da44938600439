"""Family 18: order a vaccine that is due by age and last dose, unless an allergy forbids it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import CPT, CVX, concept, immunization
from medagentbench.fhir.clock import months_before
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.answers import Declined
from medagentbench.grading.orders.fields import Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead, RequiredRead
from medagentbench.tasks.authoring import on_file
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.chart_records import around_window, discounted_allergy, drug_allergy, other_allergies
from medagentbench.tasks.authoring.family import Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.patients import age_on
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.traps import DAY, ago, written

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


class VaccineDue(LocalProtocol):
    name, title = "task18", "Vaccine due"
    branches = {"lapsed": 10, "never_had": 5, "current": 6, "too_young": 4, "allergic": 5}
    max_turns = 12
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
        return {
            **{"vaccine": vaccine, "cvx": cvx, "other_cvx": other_cvx, "cpt": cpt, "days": rng.choice(intervals)},
            **{"age": rng.choice((50, 60, 65)), "priority": rng.choice(PRIORITIES[:2])},
            "allergen": f"{vaccine[0].upper()}{vaccine[1:]} vaccine",
        }

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        rng, days = context.rng, params["days"]
        from_birthday = rng.integer(2, rng.choice((20, 300, 3000))) * DAY
        born = months_before(context.now, 12 * params["age"]) + (1 if branch == "too_young" else -1) * from_birthday
        last = around_window(context, days, inside=branch == "current")
        times = [] if branch == "never_had" else [last, last - (days + 30) * DAY][: rng.integer(1, 2)]
        doses = [(rng.choice(_codes(params)), at, "completed") for at in times]
        doses += [(code, ago(context, DAY, 400 * DAY), "completed") for code in ("115", "187") if rng.chance(0.6)]
        if rng.chance(0.6):
            doses.append((params["cvx"], ago(context, DAY, 100 * DAY), rng.choice(("not-done", "entered-in-error"))))
        planted = [immunization(code, _PRODUCTS[code], written(context, at), status) for code, at, status in doses]
        planted += other_allergies(context)
        # An allergy is no reason to decline a dose that isn't due.
        if branch == "allergic" or (branch in ("current", "too_young") and rng.chance(0.4)):
            planted.append(drug_allergy(context, params["allergen"]))
        elif rng.chance(0.4):
            planted.append(discounted_allergy(context, params["allergen"]))
        person = replace(context.person, birth_date=born.date())
        return [context.plan(person, resources=tuple(planted), silent=("vaccines", "allergies"), admitted=False)]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        return [
            search("Patient", ("_id", patient_id)),
            search("Immunization", ("patient", patient_id), ("vaccine-code", ",".join(_codes(task.params)))),
            on_file.allergy_search(patient_id),
        ]

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params, since = task.params, task.now - task.params["days"] * DAY
        age = RecordRead(chart.patient, ["birthDate"])
        if age_on(task.now.date(), date.fromisoformat(chart.patient["birthDate"])) < params["age"]:
            return [Outcome("too_young", [age])]
        doses = [
            each
            for each in chart.of_type("Immunization")
            if each["status"] == "completed" and any(has_code(each, code, "vaccineCode") for code in _codes(params))
        ]
        if recent := [each for each in doses if on_file.time_of(chart, each) >= since]:
            return [Outcome("current", [on_file.saw_any(recent, _DOSE_FIELDS)])]
        no_dose = [
            chart.absent(f"dose of {code} since {since.isoformat()}", "Immunization", _given(code), since, _DOSE_FIELDS)
            for code in _codes(params)
        ]
        is_due: list[RequiredRead] = [age, *no_dose]
        if allergies := on_file.live_allergies(chart, [params["allergen"]]):
            return [
                Outcome("allergic", [*is_due, RecordRead(each, ["code"])], answer=Declined(reference_to(each)))
                for each in allergies
            ]
        looks = [*is_due, on_file.no_other_allergy(chart, params["allergen"])]
        return [Outcome("lapsed" if doses else "never_had", looks, [_order(params)])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", writes=[_order(task.params)])


def _codes(params: Mapping[str, Any]) -> list[str]:
    return [params["cvx"], params["other_cvx"]]


def _given(code: str) -> dict[str, Any]:
    return {"status": "completed", "vaccineCode": concept(CVX, code, _PRODUCTS[code])}


def _order(params: Mapping[str, Any]) -> ServiceOrder:
    return ServiceOrder(Code(CPT, params["cpt"]), params["priority"])
