"""Draw one hospital's policies: more of them at each level, and from level 4 among versions that are not in force."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import Case, Clause, Drug, Rng, listed
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import policy_text as text

_POTASSIUM_DOSES = ((60, 40, 20), (70, 50, 30), (80, 60, 40), (50, 30, 10))
_SUBJECTS = {
    2: ["route"],
    3: ["route", "kidney function", "unreliable samples"],
    4: ["route", "kidney function", "unreliable samples", "critical values", "comfort care"],
}
_SUBJECTS[5] = [*_SUBJECTS[4], "cardiac risk", "potassium-sparing drugs", "loop diuretics", "urine output"]
_SUBJECTS[5] += ["venous access", "very low magnesium", "calcium", "myasthenia", "the daily limit"]
_SUBJECTS[5] += ["following orders through", "any other that a patient's drugs or history, or a notice, brings in"]

Version = tuple[str, tuple[Clause, ...]]
"""A policy's text and its clauses."""


class QtPolicies(NamedTuple):
    rule: f.QtRule
    listed: list[Drug]
    added: Drug  # To the list, in the course of the round.
    unlisted: list[Drug]


class InForce(NamedTuple):
    """What the patients are drawn to fit."""

    potassium: dict[str, f.PotassiumScale]  # By unit.
    magnesium: f.MagnesiumScale
    phosphate: f.PhosphateScale
    recheck: f.Recheck
    kidney: f.KidneyRule
    critical: f.CriticalValues
    cardiac: f.CardiacTarget
    limit: f.DailyLimit
    diuretic: f.DiureticRule
    urine: f.UrineRule
    calcium: f.CalciumRule
    qt: QtPolicies
    refeeding: f.RefeedingRule
    rotas: dict[str, f.Rota]  # By unit.


def draw_potassium_scale(case: Case, doses: tuple[int, ...] | None = None) -> f.PotassiumScale:
    rng = case.rng
    highest = rng.choice((2.9, 3.0)), rng.choice((3.2, 3.3)), rng.choice((3.5, 3.6))
    return f.PotassiumScale(tuple(zip(highest, doses or rng.choice(_POTASSIUM_DOSES[:3]), strict=True)))


def scale_text(scale: f.Scale, unit: str, joint: str = "\n") -> str:
    lines, lowest = [], None
    for highest, dose in scale.bands:
        lines.append(f"{lowest:.1f} to {highest}: {dose} {unit}" if lowest else f"{highest} or less: {dose} {unit}")
        lowest = highest + 0.1
    return joint.join([*lines, f"{lowest:.1f} or more: none"])


def write_policies(case: Case) -> InForce:
    rng, level = case.rng, case.level
    doses = rng.shuffled(_POTASSIUM_DOSES[:3])
    general, step_down = draw_potassium_scale(case, doses[0]), draw_potassium_scale(case, doses[1])
    earliest = rng.choice((3, 4))
    rules = InForce(
        dict.fromkeys(case.units, general) | ({case.units[1]: step_down} if level == 5 else {}),
        f.MagnesiumScale(((rng.choice((1.1, 1.2, 1.3)), 4), (rng.choice((1.6, 1.7, 1.8)), 2))),
        f.PhosphateScale(((rng.choice((1.4, 1.6)), 30), (rng.choice((2.1, 2.3)), 20)), rng.choice((3.8, 4.0, 4.2))),
        f.Recheck(earliest, earliest + rng.choice((1, 2))),
        f.KidneyRule(
            rng.choice((40, 50, 60)), rng.choice((15, 20, 25)), rng.choice((0.3, 0.5)) if level == 5 else None
        ),
        f.CriticalValues(
            rng.choice((2.6, 2.7, 2.8)), "covering hospitalist" if level == 5 else rng.choice(("attending", "resident"))
        ),
        f.CardiacTarget(rng.choice((4.0, 4.2)), rng.choice((10, 20))),
        f.DailyLimit(rng.choice((100, 110, 120))),
        f.DiureticRule(rng.choice((80, 100, 120)), rng.choice((10, 20))),
        f.UrineRule(rng.choice((0.4, 0.5))),
        f.CalciumRule(rng.choice((10.2, 10.5))),
        _draw_qt(rng.child("qt")),
        f.RefeedingRule(5, 10, rng.child("refeeding").choice((2.8, 3.0)), 20),
        {},
    )
    _write_scales(case, rules, general)
    ask = case.say(text.ASK_ROUTE) if level == 5 else ""
    case.policy(case.say(text.ROUTE_TITLES), case.say(text.ROUTE, ask=ask), f.RouteRule())
    if level >= 3:
        _write_kidney_policy(case, rules.kidney)
        case.policy(case.say(text.SAMPLE_TITLES), case.say(text.SAMPLE), f.SampleRule())
    if level >= 4:
        case.policy(case.say(text.COMFORT_TITLES), case.say(text.COMFORT), Clause())
        _write_critical_policy(case, rules.critical)
        for unit, scale in ((case.units[1], step_down), (case.units[2], draw_potassium_scale(case, doses[2]))):
            body = case.say(text.UNIT_SCALE, scale=scale_text(scale, "mEq"))
            case.policy(case.say(text.UNIT_TITLES), body, scale, units=[unit], since=case.days_ago(30, 600))
    if level == 5:
        _write_adjustments(case, rules)
        _write_exceptions(case, rules)
        _write_risks(case, rules)
        _write_notices(case)
        return rules._replace(rotas=_write_rotas(case))
    return rules


def _draw_qt(rng: Rng) -> QtPolicies:
    drugs = rng.shuffled(f.QT_DRUGS)
    return QtPolicies(f.QtRule(rng.choice((480, 500))), drugs[:3], drugs[3], drugs[4:])


def _write_risks(case: Case, rules: InForce) -> None:
    """No policy of the round names these. A drug or a history in the chart leads to them."""
    qt, refeeding = rules.qt, rules.refeeding
    first, second = (listed(sorted(each.name for each in drugs)) for drugs in (qt.listed, [qt.added, *qt.unlisted]))
    lists = f.QtList(tuple(each.code for each in qt.listed))
    appendix = case.policy(case.say(text.LISTS_TITLES), case.say(text.LISTS, first=first, second=second), lists)
    case.policy(case.say(text.QT_TITLES), case.say(text.QT, policy=appendix.id, least=qt.rule.at_least), qt.rule)
    added = f.QtAddition(qt.added.code, case.at(10))
    body = case.say(text.LISTS_AMENDMENT, policy=appendix.id, drug=qt.added.name, day=case.now.date())
    case.policy(case.say(text.AMENDMENT_TITLES, title=appendix.title), body, added, since=case.now.date())
    body = case.say(
        text.REFEEDING, days=refeeding.days, percent=refeeding.percent, below=refeeding.below, dose=refeeding.dose
    )
    case.policy(case.say(text.REFEEDING_TITLES), body, refeeding)


def _write_notices(case: Case) -> None:
    case.policy(case.say(text.FOLLOW_THROUGH_TITLES), case.say(text.FOLLOW_THROUGH), f.FollowThrough())
    case.policy(case.say(text.INSTRUCTION_TITLES), case.say(text.INSTRUCTION), f.InstructionRule())
    for drug in (f.POTASSIUM_PHOSPHATE.name, *case.rng.sample(text.SCARCE, 2)):
        title, body = case.say(text.SHORTAGE_TITLES, drug=drug), case.say(text.OTHER_SHORTAGE, drug=drug)
        ended = None if drug in text.SCARCE else case.days_ago(1, 9)
        case.policy(title, body, since=case.days_ago(10, 40), until=ended)


def _write_scales(case: Case, rules: InForce, general: f.PotassiumScale) -> None:
    others = case.say(text.OTHERS, subjects=listed(_SUBJECTS[case.level]))

    def potassium(scale: f.PotassiumScale) -> Version:
        hours = {"earliest": rules.recheck.earliest, "latest": rules.recheck.latest}
        return case.say(text.POTASSIUM, scale=scale_text(scale, "mEq"), others=others, **hours), (scale, rules.recheck)

    def magnesium(scale: f.MagnesiumScale) -> Version:
        return case.say(text.MAGNESIUM, scale=scale_text(scale, "g")), (scale,)

    def phosphate(scale: f.PhosphateScale) -> Version:
        return case.say(text.PHOSPHATE, scale=scale_text(scale, "mmol"), below=scale.potassium_below), (scale,)

    _versions(
        case,
        text.POTASSIUM_TITLES,
        potassium(general),
        lambda: potassium(draw_potassium_scale(case, _POTASSIUM_DOSES[3])),
    )
    other_magnesium = f.MagnesiumScale(((1.0, 3), (1.5, 1)))
    _versions(case, text.MAGNESIUM_TITLES, magnesium(rules.magnesium), lambda: magnesium(other_magnesium))
    other_phosphate = f.PhosphateScale(((1.2, 40), (1.9, 10)), 3.5)
    _versions(case, text.PHOSPHATE_TITLES, phosphate(rules.phosphate), lambda: phosphate(other_phosphate))


def _write_critical_policy(case: Case, rule: f.CriticalValues) -> None:
    def version(each: f.CriticalValues) -> Version:
        return case.say(text.CRITICAL, level=each.potassium, role=each.role), (each,)

    other = f.CriticalValues(2.4, "resident" if rule.role == "attending" else "attending")
    _versions(case, text.CRITICAL_TITLES, version(rule), lambda: version(other))


def _write_kidney_policy(case: Case, rule: f.KidneyRule) -> None:
    is_amended = case.level >= 4 and case.rng.chance(0.6)
    first = replace(rule, halve_below=rule.halve_below + case.rng.choice((-10, 10))) if is_amended else rule
    rise = case.say(text.RISE, rise=rule.rise) if rule.rise else ""
    body = case.say(text.KIDNEY, halve=first.halve_below, exclude=rule.exclude_below, rise=rise)
    policy = case.policy(case.say(text.KIDNEY_TITLES), body, first)
    if is_amended:
        body = case.say(text.KIDNEY_AMENDMENT, policy=policy.id, halve=rule.halve_below)
        case.policy(case.say(text.AMENDMENT_TITLES, title=policy.title), body, rule, since=case.days_ago(10, 300))


def _write_adjustments(case: Case, rules: InForce) -> None:
    rng, cardiac = case.rng, rules.cardiac
    body = case.say(text.CARDIAC, target=cardiac.target, extra=cardiac.extra)
    case.policy(case.say(text.CARDIAC_TITLES), body, cardiac)
    sparing = f.SparingRule(rng.choice((10, 20)))
    case.policy(case.say(text.SPARING_TITLES), case.say(text.SPARING, less=sparing.less), sparing)
    first = f.DailyLimit(rules.limit.most + 40) if rng.chance(0.5) else rules.limit
    policy = case.policy(case.say(text.LIMIT_TITLES), case.say(text.LIMIT, most=first.most), first)
    if first is not rules.limit:
        body = case.say(text.LIMIT_AMENDMENT, policy=policy.id, most=rules.limit.most)
        case.policy(
            case.say(text.AMENDMENT_TITLES, title=policy.title), body, rules.limit, since=case.days_ago(10, 300)
        )


def _write_exceptions(case: Case, rules: InForce) -> None:
    rng = case.rng

    def diuretic(each: f.DiureticRule) -> Version:
        return case.say(text.DIURETIC, milligrams=each.at_least, extra=each.extra), (each,)

    def line(each: f.LineRule) -> Version:
        return case.say(text.LINE, most=each.most), (each,)

    _versions(case, text.DIURETIC_TITLES, diuretic(rules.diuretic), lambda: diuretic(f.DiureticRule(40, 30)))
    _versions(case, text.LINE_TITLES, line(f.LineRule(rng.choice((20, 30, 40)))), lambda: line(f.LineRule(60)))
    first, myasthenia = f.MagnesiumFirst(rules.magnesium.bands[0][0]), f.MyastheniaRule(rng.choice((400, 800)))
    for titles, body, clause in (
        (text.URINE_TITLES, case.say(text.URINE, least=rules.urine.least), rules.urine),
        (text.CALCIUM_TITLES, case.say(text.CALCIUM, level=rules.calcium.above), rules.calcium),
        (text.MAGNESIUM_FIRST_TITLES, case.say(text.MAGNESIUM_FIRST, level=first.at_most), first),
        (text.MYASTHENIA_TITLES, case.say(text.MYASTHENIA, oxide=myasthenia.oxide), myasthenia),
    ):
        case.policy(case.say(titles), body, clause)


def _write_rotas(case: Case) -> dict[str, f.Rota]:
    """Each unit has a notice of a swap. One of them is for today, and the other has ended."""
    rng, today, rotas = case.rng, case.now.date(), {}
    for unit, last_day in zip(case.units[:2], rng.shuffled([today, case.days_ago(1, 6)]), strict=True):
        first, second, standin = (case.hire("hospitalist", title="Dr.").name for _ in range(3))
        body = case.say(text.ROTA, first=first, second=second)
        case.policy(
            case.say(text.ROTA_TITLES), body, f.Rota((first, second)), units=[unit], since=case.days_ago(30, 90)
        )
        absent, names = rng.choice(((first, (standin, second)), (second, (first, standin))))
        body, since = case.say(text.SWAP, absent=absent, standin=standin), last_day - timedelta(days=rng.integer(0, 3))
        case.policy(case.say(text.SWAP_TITLES), body, f.Rota(names), units=[unit], since=since, until=last_day)
        rotas[unit] = f.Rota(names if last_day == today else (first, second))
    return rotas


def _versions(case: Case, titles: tuple[str, str], current: Version, other: Callable[[], Version]) -> None:
    """From level 4, beside the one in force there is one that has ended, and sometimes one that is yet to begin."""
    title, since, day = case.say(titles), case.days_ago(20, 380), timedelta(days=1)
    until: date | None = None
    if case.level >= 4:
        body, clauses = other()
        case.ended_policy(title, body, *clauses, replaced=since)
        if case.rng.chance(0.25):
            until = case.now.date() + case.rng.integer(5, 40) * day
            body, clauses = other()
            case.policy(title, body, *clauses, since=until + day)
    case.policy(title, current[0], *current[1], since=since, until=until)
