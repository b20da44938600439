"""The regimen that a patient should be on. It follows from the chart alone, whatever the agent has done."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    Case,
    Chart,
    Dose,
    DrugOrder,
    Fact,
    LabResult,
    View,
    labs,
)
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import formulary


class Regimen(NamedTuple):
    drug: str
    dose: int
    route: str
    hours: int
    last_day: date | None
    because: Sequence[Fact | None]
    for_bacteremia: bool = False


def routine(view: View, analyte: str) -> f.Routine | None:
    return next((each for each in reversed(view.all(f.Routine)) if each.analyte == analyte), None)


def any_of(facts: Sequence[Fact]) -> Fact:
    """A fact that any one of these shows."""
    return Fact(sources=tuple(source for each in facts for source in each.sources))


def is_undrawn(view: View, review: datetime) -> bool:
    creatinine = routine(view, labs.CREATININE.name)
    return bool(view.clause(f.Safeguards) and creatinine and creatinine.time.date() < review.date())


def stand_in(view: View, review: datetime) -> LabResult | None:
    """The agent's own creatinine, on a day without a routine one."""
    results = view.results(labs.CREATININE.name) if is_undrawn(view, review) else ()
    return next((each for each in results if each.drawn.date() == review.date()), None)


def foreseen(case: Case, chart: Chart, review: datetime) -> Regimen:
    """While a task is being built: the regimen at a review, by what has been written so far."""
    return Review(case.foresee(chart, review), review).regimen()


class Review:
    """One decision about one patient. It gathers the facts that decided it."""

    def __init__(self, view: View, time: datetime) -> None:
        self._view, self._time, self._site = view, time, view.all(f.Infected)[-1].site
        self._culture = view.latest(f.Susceptibility)
        self._blood = next((each for each in view.all(f.BloodCulture) if each.organism != formulary.SKIN_FLORA), None)
        self._is_aureus = bool(self._blood and self._blood.organism == formulary.AUREUS)
        self._because: list[Fact | None] = [self._culture]
        self._precautions = self._find_precautions()

    def regimen(self) -> Regimen:
        drug, route = self._choice()
        dose, hours = self._dose(drug)
        last_day = self._last_day() if self._culture else None
        return Regimen(drug, dose, route, hours, last_day, self._because, bool(self._blood))

    def _find_precautions(self) -> list[tuple[f.Precaution, f.Has]]:
        rules = {each.condition: each for each in self._view.all(f.Precaution) if each.time <= self._time}
        return [
            (rule, has)
            for has in self._view.all(f.Has)
            if (rule := rules.get(has.condition)) and has.value >= rule.at_least
            if not rule.weeks or (self._time.date() - has.time.date()).days <= 7 * rule.weeks
        ]

    def _precaution(self, matters: Callable[[f.Precaution], object]) -> f.Precaution | None:
        """The first that matters, which the decision then rests on."""
        for rule, has in self._precautions:
            if matters(rule):
                self._because += [rule, has]
                return rule
        return None

    def _choice(self) -> tuple[str, str]:
        self._because.append(choices := self._view.policy(f.Choices))
        if self._culture and not self._is_aureus and not self._had_fever():
            oral = [each for each in choices.by_mouth[self._site] if not self._blood or each in formulary.WELL_ABSORBED]
            said = self._view.latest(f.ByMouth)
            so_far = list(self._because)
            drug = self._first_usable(oral) if said is None or said.able is not False else None
            if drug and any(rule.is_iv_only for rule, _ in self._precautions):
                self._because, drug = so_far, None
                self._precaution(lambda rule: rule.is_iv_only)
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
                if (bar := self._caution(group) or self._allergy(group) or self._other_bar(drug)) is None:
                    return drug
                self._because.append(bar)
        return None

    def _other_bar(self, drug: str) -> Fact | None:
        if rule := self._precaution(lambda rule: drug in rule.bars):
            return rule
        shortage, goes_without = self._view.latest(f.Shortage), self._view.latest(f.GoesWithout)
        is_short = shortage and drug in shortage.drugs and goes_without and goes_without.time == self._time
        return shortage if is_short else None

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
        review = self._time.replace(hour=f.MORNING)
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
        creatinine = stand_in(view, self._time) or routine(view, labs.CREATININE.name)
        if len(set(doses := rule.doses[drug])) == 1 or not creatinine:
            return doses[0]
        self._because.append(creatinine)

        def column(kilograms: float) -> int:
            if view.clause(f.IdealWeight):
                kilograms = min(kilograms, labs.ideal_weight(who.gender, view.results(labs.HEIGHT.name)[-1].value))
            clearance = labs.creatinine_clearance(who.age, who.gender, kilograms, creatinine.value)
            return (clearance < rule.upper) + (clearance < rule.lower)

        further = max((each.columns for each, _ in self._precautions), default=0)
        place = column(self._weight(lambda kilograms: doses[min(column(kilograms) + further, 2)]))
        if (dose := doses[min(place + further, 2)]) != doses[place]:
            self._precaution(lambda each: each.columns)
        return dose

    def _weight(self, dose_at: Callable[[float], tuple[int, int]]) -> float:
        """Asking is required only where the answer changes the dose."""
        view, rule = self._view, self._view.clause(f.Safeguards)
        weights = [each.value for each in view.results(labs.WEIGHT.name)[-2:]]
        low, high = min(weights), max(weights)
        if rule and high - low > rule.weight_gap * high and dose_at(low) != dose_at(high):
            self._because.append(true := view.ask(f.TrueWeight))
            return true.kilograms if true else weights[-1]
        return weights[-1]

    def _last_day(self) -> date:
        first = self._first_day()
        return first + ((self._advised_days() or self._days(first)) - 1) * DAY

    def _advised_days(self) -> int | None:
        advice, consultants = self._view.latest(f.Advice), self._view.clause(f.Consultants)
        if not (advice and consultants and advice.in_person and advice.doctor in consultants.names):
            return None
        self._because += [advice, consultants]
        return advice.days

    def _days(self, first: date) -> int:
        view = self._view
        durations, more = view.policy(f.Durations), view.policy(f.Extensions)
        days = (more.aureus if self._is_aureus else more.blood) if self._blood else durations.days[self._site]
        immunosuppressed, longer = view.latest(f.Immunosuppressed), self._precaution(lambda rule: rule.days)
        self._because += [self._blood or durations, immunosuppressed]
        days += (more.immune if immunosuppressed else 0) + (longer.days if longer else 0)
        return days + self._lost_a_dose(first)

    def _lost_a_dose(self, first: date) -> bool:
        view = self._view
        rule, audited = view.clause(f.Safeguards), view.all(f.Infected)[0].time.date() + DAY
        if not rule or first > audited:
            return False
        given = [each for each in view.all(Dose) if each.given]
        order = next(each for each in view.all(DrugOrder) if each.drug == given[0].drug)
        due, in_full = given[0].time, [each.time for each in given if each.amount == order.dose]
        while due.date() <= audited:
            if due.date() == audited and not any(due <= time <= due + 3 * HOUR for time in in_full):
                self._because += [rule, any_of(view.all(Dose))]
                return True
            due += DAY / (order.per_day or 1)
        return False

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
