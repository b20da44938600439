"""Draw one hospital's policies: more of them at each level, and from level 4 among versions that are not in force."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from medagentbench.tasks.authoring.workflow.kit import Case, Clause, listed
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation import policy_text as text
from medagentbench.tasks.workflows.reconciliation.precautions import write_precautions

T = TypeVar("T")
Version = tuple[str, tuple[Clause, ...]]
"""A policy's text and its clauses."""

_SUBJECTS = {2: ["kidney function"], 3: ["kidney function", "laboratory results", "discrepancies to report"]}
_SUBJECTS[4] = [*_SUBJECTS[3], "blood pressure and pulse"]
_SUBJECTS[5] = [*_SUBJECTS[4], "fluid overload", "contrast", "anticoagulants", "antibiotics"]
_SUBJECTS[5] += ["supplies", "loose ends", "any other condition that the chart shows the patient to have or have had"]
_SWAPPED = [each for each in m.MEDICINES.values() if each.substitute]
_TIMES = {1: "once a day", 2: "in 2 doses", 3: "in 3 doses"}


class InForce(NamedTuple):
    """What the patients are drawn to fit."""

    title: str
    lapse: f.Lapse
    kidneys: f.KidneyLimits
    potassium: f.PotassiumHold
    injury: f.InjuryHold
    vitals: dict[str, f.VitalLimits]  # By unit.
    anticoagulant: f.AnticoagulantRule
    sodium: f.SodiumHold


def write_policies(case: Case) -> InForce:
    rng, level = case.rng, case.level
    title = case.say(text.METHOD_TITLES)
    sources, later = case.say(text.SOURCES) if level >= 3 else "", case.say(text.LATER) if level >= 4 else ""
    case.policy(
        title, case.say(text.METHOD, sources=sources, subjects=listed(_SUBJECTS[level]), later=later), f.Method()
    )
    _write_formulary(case)
    lapses = [f.Lapse(days) for days in rng.sample((7, 14, 21), 2)]
    potassium = [f.PotassiumHold(each) for each in rng.sample((5.1, 5.3, 5.5), 2)]
    injuries = [f.InjuryHold(each) for each in rng.sample((1.3, 1.5, 1.7), 2)]
    vitals = [f.VitalLimits(*each) for each in rng.shuffled(((95, 50), (100, 55), (110, 60)))]
    rules = InForce(
        title,
        lapses[0],
        _write_kidney_policy(case),
        potassium[0],
        injuries[0],
        dict.fromkeys(case.units, vitals[0]) | ({case.units[1]: vitals[1]} if level >= 4 else {}),
        f.AnticoagulantRule(rng.choice((2.0, 2.5))),
        f.SodiumHold(rng.choice((128, 130, 132)) if level == 5 else 0),
    )

    def history(lapse: f.Lapse) -> Version:
        return case.say(text.HISTORY, days=lapse.days, ask=case.say(text.ASK) if level == 5 else ""), (lapse,)

    def laboratory(holds: tuple[f.PotassiumHold, f.InjuryHold]) -> Version:
        return case.say(text.LABORATORY, level=holds[0].level, ratio=holds[1].ratio), holds

    def referrals(role: str) -> Version:
        return case.say(text.REFERRALS, role=role), (f.Referrals(role),)

    if level >= 3:
        _versions(case, case.say(text.HISTORY_TITLES), history, lapses)
        _versions(case, case.say(text.LABORATORY_TITLES), laboratory, zip(potassium, injuries, strict=True))
        _versions(case, case.say(text.REFERRAL_TITLES), referrals, rng.shuffled(("attending", "resident")))
    if level >= 4:
        _write_vital_limits(case, vitals)
    if level == 5:
        case.policy(case.say(text.OVERLOAD_TITLES), case.say(text.OVERLOAD), f.OverloadException())
        case.policy(case.say(text.CONTRAST_TITLES), case.say(text.CONTRAST), f.ContrastHold())
        body = case.say(text.ANTICOAGULANT, fall=rules.anticoagulant.fall)
        case.policy(case.say(text.ANTICOAGULANT_TITLES), body, rules.anticoagulant)
        _write_interactions(case)
        write_precautions(case)
        case.policy(case.say(text.SODIUM_TITLES), case.say(text.SODIUM, level=rules.sodium.level), rules.sodium)
        case.policy(case.say(text.STAY_TITLES), case.say(text.STAY), f.StayRule(), since=case.days_ago(5, 90))
        case.policy(case.say(text.LOOSE_END_TITLES), case.say(text.LOOSE_ENDS), f.LooseEnds())
    return rules


def _write_formulary(case: Case) -> None:
    rng = case.rng
    drawn = {each.drug.code: rng.shuffled(each.equivalents) for each in _SWAPPED}
    current, other = (
        {each.drug.code: (each.doses[0] * each.per_day, drawn[each.drug.code][place]) for each in _SWAPPED}
        for place in (0, -1)
    )
    amended = rng.sample([code for code in current if current[code] != other[code]], 4) if case.level == 5 else []
    classes = "\n".join(f"{kind}: {', '.join(map(_entry, m.of_kind(kind)))}" for kind in m.INDICATIONS)
    combinations = ", ".join(
        f"{each.brand} ({'/'.join(code.lower() for code, _ in each.parts)})" for each in m.COMBINATIONS
    )

    def version(swaps: dict[str, tuple[float, float]]) -> Version:
        body = case.say(text.FORMULARY, classes=classes, combinations=combinations, swaps=_swap_table(swaps))
        return body, (f.Formulary(swaps),)

    title = case.say(text.FORMULARY_TITLES)
    policy = _versions(case, title, version, (current | {code: other[code] for code in amended}, other))
    if amended:
        body = case.say(text.FORMULARY_AMENDMENT, policy=policy, swaps=_swap_table({c: current[c] for c in amended}))
        case.policy(
            case.say(text.AMENDMENT_TITLES, title=title), body, f.Formulary(current), since=case.days_ago(5, 90)
        )


def _entry(medicine: m.Medicine) -> str:
    is_stocked = not medicine.substitute and medicine.kind != m.SUPPLEMENT
    return f"{medicine.drug.code if is_stocked else medicine.drug.name} ({medicine.drug.aliases[0]})"


def _swap_table(swaps: dict[str, tuple[float, float]]) -> str:
    lines = []
    for code, (each, gives) in swaps.items():
        stocked = m.MEDICINES[m.MEDICINES[code].substitute]
        lines.append(
            f"{code.lower()} {each:g} mg/day = {stocked.drug.code} {gives:g} mg/day, {_TIMES[stocked.per_day]}"
        )
    return "\n".join(lines)


def _write_kidney_policy(case: Case) -> f.KidneyLimits:
    rng = case.rng
    versions = [
        f.KidneyLimits(
            upper,
            rng.choice((25, 30)),
            {
                "GABAPENTIN": (rng.choice((200, 300)), 100),
                "ALLOPURINOL": rng.choice(((200, 100), (150, 50))),
                "SITAGLIPTIN": (50, 25),
                "METFORMIN": (500, 0),
                "RIVAROXABAN": (15, 15),
            },
        )
        for upper in rng.sample((45, 50, 60), 2)
    ]

    def version(rule: f.KidneyLimits) -> Version:
        table = "\n".join(f"{drug}: {_most(first)}; {_most(second)}" for drug, (first, second) in rule.most.items())
        return case.say(text.KIDNEY, upper=rule.upper, lower=rule.lower, table=table), (rule,)

    title = case.say(text.KIDNEY_TITLES)
    policy = _versions(case, title, version, versions)
    if case.level == 5:
        body = case.say(text.IDEAL_WEIGHT, policy=policy)
        case.policy(case.say(text.AMENDMENT_TITLES, title=title), body, f.IdealWeight(), since=case.days_ago(5, 90))
    return versions[0]


def _write_vital_limits(case: Case, vitals: list[f.VitalLimits]) -> None:
    def version(rule: f.VitalLimits) -> Version:
        return case.say(text.VITALS, systolic=rule.systolic, pulse=rule.pulse), (rule,)

    policy = _versions(case, case.say(text.VITALS_TITLES), version, vitals[::2])
    for unit, rule in zip(case.units[1:], vitals[1:], strict=True):
        body = case.say(text.UNIT_VITALS, policy=policy, systolic=rule.systolic, pulse=rule.pulse)
        case.policy(case.say(text.UNIT_TITLES), body, rule, units=[unit], since=case.days_ago(5, 90))


def _write_interactions(case: Case) -> None:
    rng = case.rng
    limits = (
        (m.CLARITHROMYCIN.drug.code, "ATORVASTATIN", rng.choice((10, 20))),
        (m.CLARITHROMYCIN.drug.code, "AMLODIPINE", rng.choice((2.5, 5))),
        (m.LEVOFLOXACIN.drug.code, "CITALOPRAM", rng.choice((10, 20))),
        (m.COTRIMOXAZOLE.drug.code, "SPIRONOLACTONE", 0),
        (m.COTRIMOXAZOLE.drug.code, "LISINOPRIL", rng.choice((5, 10))),
        (m.COTRIMOXAZOLE.drug.code, "LOSARTAN", 25),
    )
    table = "\n".join(f"with {ward.lower()}, {home}: {_most(most)}" for ward, home, most in limits)
    case.policy(case.say(text.INTERACTION_TITLES), case.say(text.INTERACTIONS, table=table), f.Interactions(limits))


def _most(dose: float) -> str:
    return f"{dose:g} mg" if dose else "withhold"


def _versions(case: Case, title: str, write: Callable[[T], Version], settings: Iterable[T]) -> str:
    """The first setting is in force, and from level 4 the second has ended. Returns the id of the one in force."""
    (current, ended), since = settings, case.days_ago(100, 380)
    if case.level >= 4:
        body, clauses = write(ended)
        case.ended_policy(title, body, *clauses, replaced=since)
    body, clauses = write(current)
    return case.policy(title, body, *clauses, since=since).id
