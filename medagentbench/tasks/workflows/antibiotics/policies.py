"""Draw one hospital's policies, and from level 4 their old versions, amendments and a unit's exception."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from msgspec.structs import asdict, replace

from medagentbench.tasks.authoring.workflow.kit import Case, Clause, Rng, listed
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import policy_text as text
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS, INFECTIONS

C = TypeVar("C", bound=Clause)


class InForce(NamedTuple):
    """What the patients are drawn to fit."""

    choices: f.Choices
    dosing: f.Dosing
    breakpoints: f.Breakpoints
    cautions: f.Cautions
    oral: f.OralRule


def write_policies(case: Case) -> InForce:
    rng = case.rng
    more = ", and on reading susceptibility results" if case.level == 5 else ""
    case.policy(text.REVIEW_TITLE, text.REVIEW.format(more=more) + text.FULL_REVIEW * (case.level == 5), f.Method())
    case.policy(text.ALLERGY_TITLE, text.ALLERGY, f.AllergyRule())
    choices = _with_old_version(case, text.CHOICE_TITLE, _draw_choices, _choices_text)
    dosing = _with_old_version(case, text.DOSING_TITLE, _draw_dosing, _dosing_text)
    if case.level == 5:
        amended = case.policies[-1]
        title, body = text.AMENDMENT_TITLE.format(title=amended.title), text.IDEAL_WEIGHT.format(policy=amended.id)
        case.policy(title, body, f.IdealWeight(), since=case.days_ago(5, 25))
        breakpoints = _with_old_version(case, text.BREAKPOINTS_TITLE, _draw_breakpoints, _breakpoints_text)
        case.policy(text.SAFEGUARDS_TITLE, text.SAFEGUARDS.format(percent=15), f.Safeguards(0.15))
    else:
        case.tell(breakpoints := _draw_breakpoints(rng))  # The reports interpret themselves.
    (qtc, old_qtc), (fever, old_fever) = rng.sample((470, 485, 500), 2), rng.sample((37.8, 38.0, 38.3), 2)
    cautions, oral = f.Cautions(qtc, rng.choice((5.0, 5.2))), f.OralRule(fever)
    _amended(
        case, text.CAUTIONS_TITLE, text.CAUTIONS, text.CAUTIONS_AMENDMENT, cautions, replace(cautions, qtc=old_qtc)
    )
    _amended(case, text.ORAL_TITLE, text.ORAL, text.ORAL_AMENDMENT, oral, f.OralRule(old_fever))
    _write_durations(case)
    return InForce(choices, dosing, breakpoints, cautions, oral)


def _write_durations(case: Case) -> None:
    rng = case.rng
    more = f.Extensions(rng.choice((12, 14)), rng.choice((15, 21, 28)), rng.choice((2, 3, 4)))
    case.policy(text.BLOOD_TITLE, text.BLOOD.format(**asdict(more)).strip(), more)
    _with_old_version(
        case,
        text.DURATION_TITLE,
        _draw_durations,
        lambda each: text.DURATION.format(days=_days_text(each), immune=more.immune),
    )
    for unit in case.units[1:] if case.level >= 4 else ():
        own = _draw_durations(rng)
        case.policy(text.UNIT_TITLE, text.UNIT.format(days=_days_text(own)), own, units=[unit])


def _with_old_version(case: Case, title: str, draw: Callable[[Rng], C], wording: Callable[[C], str]) -> C:
    current, since = draw(case.rng), case.days_ago(30, 380)
    if case.level >= 4:
        old = draw(case.rng)
        case.ended_policy(title, wording(old), old, replaced=since)
    case.policy(title, wording(current), current, since=since)
    return current


def _amended(case: Case, title: str, body: str, amendment: str, current: C, first: C) -> None:
    if case.level < 4 or case.rng.chance(0.3):
        case.policy(title, body.format(**asdict(current)), current)
        return
    policy = case.policy(title, body.format(**asdict(first)), first)
    said = amendment.format(policy=policy.id, **asdict(current))
    case.policy(text.AMENDMENT_TITLE.format(title=title), said, current, since=case.days_ago(10, 300))


def _draw_choices(rng: Rng) -> f.Choices:
    return f.Choices(
        {site: rng.choice(each.empirical) for site, each in INFECTIONS.items()},
        {site: each.by_vein for site, each in INFECTIONS.items()},
        {site: tuple(rng.shuffled(each.by_mouth)) for site, each in INFECTIONS.items()},
    )


def _choices_text(choices: f.Choices) -> str:
    lists = {"empirical": choices.empirical, "IV": choices.by_vein, "oral": choices.by_mouth}
    parts = [
        "\n".join([each.name, *(f"{name}: {', '.join(drugs[site])}" for name, drugs in lists.items())])
        for site, each in INFECTIONS.items()
    ]
    return text.CHOICE.format(lists="\n\n".join(parts))


def _draw_dosing(rng: Rng) -> f.Dosing:
    doses = {code: rng.choice(each.doses) for code, each in ANTIBIOTICS.items()}
    return f.Dosing(doses, rng.choice((50, 55, 60)), rng.choice((25, 30)))


def _dosing_text(dosing: f.Dosing) -> str:
    rows = [
        " | ".join([code, *(f"{dose} mg every {hours} h" for dose, hours in doses)])
        for code, doses in sorted(dosing.doses.items())
    ]
    return text.DOSING.format(upper=dosing.upper, lower=dosing.lower, rows="\n".join(rows))


def _draw_breakpoints(rng: Rng) -> f.Breakpoints:
    return f.Breakpoints({code: rng.choice(each.breakpoints) for code, each in ANTIBIOTICS.items() if each.breakpoints})


def _breakpoints_text(breakpoints: f.Breakpoints) -> str:
    limits = [f"{ANTIBIOTICS[code].name} {limit:g}" for code, limit in sorted(breakpoints.highest.items())]
    return text.BREAKPOINTS.format(limits=", ".join(limits))


def _draw_durations(rng: Rng) -> f.Durations:
    """Long enough that no course ends within the task."""
    return f.Durations({site: rng.integer(7, 8 if site == "lung" else 10) for site in INFECTIONS})


def _days_text(durations: f.Durations) -> str:
    return listed([f"{days} days for {INFECTIONS[site].name.lower()}" for site, days in durations.days.items()])
