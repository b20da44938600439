"""The regimen that a patient should be on. It follows from the chart alone, whatever the agent has done."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import DAY, Dose, DrugOrder, Fact, LabResult, View, labs
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import formulary


class Regimen(NamedTuple):
    drug: str
    dose: int
    route: str
    hours: int
    last_day: date | None
    because: Sequence[Fact | None]


def ideal_weight(gender: str, centimeters: float) -> float:
    return (45.5 if gender == "female" else 50) + 0.9 * (centimeters - 152)


def routine(view: View, analyte: str) -> f.Routine | None:
    return next((each for each in reversed(view.all(f.Routine)) if each.analyte == analyte), None)


class Review:
    """One decision about one patient. It gathers the facts that decided it."""

    def __init__(self, view: View) -> None:
        self._view, self._site = view, view.all(f.Infected)[-1].site
        self._culture = view.latest(f.Susceptibility)
        self._blood = next((each for each in view.all(f.BloodCulture) if each.organism != formulary.SKIN_FLORA), None)
        self._is_aureus = bool(self._blood and self._blood.organism == formulary.AUREUS)
        self._because: list[Fact | None] = [self._culture]

    def regimen(self) -> Regimen:
        drug, route = self._choice()
        dose, hours = self._dose(drug)
        return Regimen(drug, dose, route, hours, self._last_day() if self._culture else None, self._because)

    def _choice(self) -> tuple[str, str]:
        self._because.append(choices := self._view.policy(f.Choices))
        if self._culture and not self._is_aureus and not self._had_fever():
            oral = [each for each in choices.by_mouth[self._site] if not self._blood or each in formulary.WELL_ABSORBED]
            said = self._view.latest(f.ByMouth)
            so_far = list(self._because)
            drug = self._first_usable(oral) if said is None or said.able is not False else None
            if drug and said and said.able is None:
                said = self._view.ask(f.ByMouth)
                self._because = [*(self._because if said and said.able else so_far), said]
            if drug and (said is None or said.able):
                return drug, "oral"
        drugs = (choices.by_vein if self._culture else choices.empirical)[self._site]
        return self._first_usable(drugs) or drugs[-1], "IV"

    def _first_usable(self, drugs: Sequence[str]) -> str | None:
        for drug in drugs:
            if self._culture is None or self._is_active(drug, self._culture):
                group = formulary.ANTIBIOTICS[drug].group
                if (bar := self._caution(group) or self._allergy(group)) is None:
                    return drug
                self._because.append(bar)
        return None

    def _is_active(self, drug: str, culture: f.Susceptibility) -> bool:
        tested = formulary.tested_as(drug)
        return culture.mics[tested] <= self._view.policy(f.Breakpoints).highest[tested]

    def _allergy(self, group: str) -> Fact | None:
        view, is_cephalosporin = self._view, group == "cephalosporin"
        if is_cephalosporin and view.latest(f.ToleratedCephalosporin):
            return None
        cause = "penicillin" if is_cephalosporin else group
        reaction = {each.group: each for each in view.all(f.Reaction)}.get(cause)
        if reaction and reaction.severity is None:
            self._because.append(reaction := view.ask(f.Reaction))
        barring = ("severe",) if is_cephalosporin else ("mild", "severe")
        return reaction if reaction and reaction.severity in barring else None

    def _caution(self, group: str) -> Fact | None:
        view, rule = self._view, self._view.policy(f.Cautions)
        if group in formulary.INTERACTING:
            taking = {each.drug: each for each in view.all(f.Taking)}.get(formulary.INTERACTING[group][0].code)
            if taking and taking.applies:
                return taking
        qtc, potassium = view.latest(f.Qtc), routine(view, labs.POTASSIUM.name)
        if group == "quinolone" and qtc and qtc.value >= rule.qtc:
            return qtc
        return potassium if group == "sulfonamide" and potassium and potassium.value >= rule.potassium else None

    def _had_fever(self) -> bool:
        view = self._view
        review = view.now.replace(hour=f.MORNING, minute=0) - (view.now.hour < f.MORNING) * DAY
        false = {each.drawn for each in view.all(f.FalseReading)}
        readings: list[LabResult | f.NotedTemperature] = [
            *view.results(labs.TEMPERATURE.name),
            *view.all(f.NotedTemperature),
        ]
        limit = view.policy(f.OralRule).fever
        return any(each.value >= limit and each.drawn > review - DAY and each.drawn not in false for each in readings)

    def _dose(self, drug: str) -> tuple[int, int]:
        view, who = self._view, self._view.who
        self._because.append(rule := view.policy(f.Dosing))
        if len(set(doses := rule.doses[drug])) == 1 or not (creatinine := routine(view, labs.CREATININE.name)):
            return doses[0]
        self._because.append(creatinine)
        kilograms = view.results(labs.WEIGHT.name)[-1].value
        if view.clause(f.IdealWeight):
            kilograms = min(kilograms, ideal_weight(who.gender, view.results(labs.HEIGHT.name)[-1].value))
        clearance = labs.creatinine_clearance(who.age, who.gender, kilograms, creatinine.value)
        return doses[(clearance < rule.upper) + (clearance < rule.lower)]

    def _last_day(self) -> date:
        view = self._view
        durations, more = view.policy(f.Durations), view.policy(f.Extensions)
        days = (more.aureus if self._is_aureus else more.blood) if self._blood else durations.days[self._site]
        immunosuppressed = view.latest(f.Immunosuppressed)
        self._because += [self._blood or durations, immunosuppressed]
        return self._first_day() + (days + (more.immune if immunosuppressed else 0) - 1) * DAY

    def _first_day(self) -> date:
        view = self._view
        elsewhere, dose = view.latest(f.StartedElsewhere), next(each for each in view.all(Dose) if each.given)
        # The first order alone shows the day, unless its first dose was held over.
        ordered = next(each for each in view.all(DrugOrder) if each.drug == dose.drug).time.date()
        starts: list[tuple[date, Fact | None]] = [
            (elsewhere.on, elsewhere)
            if elsewhere
            else (dose.time.date(), None if ordered == dose.time.date() else dose)
        ]
        resistant = [each for each in view.all(f.Susceptibility) if not self._is_active(dose.drug, each)]
        starts += [(each.time.date(), each) for each in resistant[:1]]
        starts += [(each.on, each) for each in view.all(f.Drained)]
        day, why = max(starts, key=lambda each: each[0])
        self._because.append(why)
        return day
