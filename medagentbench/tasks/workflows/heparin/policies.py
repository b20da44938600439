"""Draw one hospital's policies: more of them at each level, and from level 4 among versions that are not in force."""

from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import Case, Clause, Drug, listed
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import policy_text as text

N = TypeVar("N", bound=f.Nomogram)
SECONDS_PER_XA = 150
_SUBJECTS = {2: ["dosing weight"], 3: ["dosing weight", "boluses", "bleeding and platelets"]}
_SUBJECTS[4] = [*_SUBJECTS[3], "the reliability of levels"]
_SUBJECTS[5] = [*_SUBJECTS[4], "the highest rate", "changing from another anticoagulant", "procedures"]
_SUBJECTS[5] += ["antiplatelet drugs", "pharmacist review", "changing to apixaban", "the most in boluses"]
_SUBJECTS[5] += ["following orders through", "any other that a patient's drugs or history brings in"]


class InForce(NamedTuple):
    """What the patients are drawn to fit."""

    clot: f.ClotNomogram
    coronary: f.CoronaryNomogram
    timing: f.Timing
    weight: f.WeightRule
    bolus: f.BolusRule
    stop: f.StopRule
    limit: f.RateLimit
    switch: f.SwitchRule
    procedure: f.ProcedureRule
    oral: f.OralRule
    boluses: f.BolusLimit
    risk: f.RiskRule
    listed: list[Drug]  # The anti-inflammatories that count as a risk of bleeding.
    unlisted: list[Drug]


def draw_nomogram(case: Case, kind: type[N], is_old: bool = False) -> N:
    """An old version differs in every amount."""
    rng, is_low = case.rng, kind is f.CoronaryNomogram
    low = rng.choice((45, 50) if is_low else (60, 65, 70))
    high, step = low + rng.choice((20, 25)), 1 if is_old else rng.choice((2, 3))
    bolus = 50 if is_old else 60 if is_low else rng.choice((70, 80))
    actions = (
        (low - 13, bolus - 20 * is_low, 0, step + 2),
        (low - 1, bolus // 2 * (not is_low), 0, step),
        (high, 0, 0, 0),
        (high + rng.choice((15, 20)), 0, 0, -step),
        (999, 0, rng.choice((60, 90)), -step - 1),
    )
    rows = tuple(f.Row(aptt, round(aptt / SECONDS_PER_XA, 2), *rest) for aptt, *rest in actions)
    rate = (10 if is_low else 14) + (0 if is_old else rng.choice((2, 3, 4)))
    return kind(bolus, rate, rng.choice((4000, 5000) if is_low else (7000, 8000, 10000)), rows)


def table_text(nomogram: f.Nomogram, with_anti_xa: bool, joint: str = "\n") -> str:
    lines = []
    for before, row in zip((None, *nomogram.rows), nomogram.rows, strict=False):
        is_last = row is nomogram.rows[-1]
        aptt = _band(before and f"{before.aptt + 1}", None if is_last else f"{row.aptt}")
        anti_xa = _band(before and f"{before.anti_xa + 0.01:.2f}", None if is_last else f"{row.anti_xa:.2f}")
        steps = [
            f"bolus {row.bolus} units/kg" * bool(row.bolus),
            f"hold {row.hold_minutes} min" * bool(row.hold_minutes),
            f"rate {row.change:+} units/kg/h" if row.change else "in range, no change",
        ]
        lines.append(f"aPTT {aptt}{f' (anti-Xa {anti_xa})' * with_anti_xa}: {', '.join(filter(None, steps))}")
    return joint.join(lines)


def _band(lowest: str | None, highest: str | None) -> str:
    return f"{lowest} to {highest}" if lowest and highest else f"{lowest} or more" if lowest else f"{highest} or less"


def write_policies(case: Case) -> InForce:
    rng, level, apart = case.rng, case.level, case.rng.child("level 5")
    drugs = apart.shuffled(f.ANTI_INFLAMMATORIES)
    rules = InForce(
        draw_nomogram(case, f.ClotNomogram),
        draw_nomogram(case, f.CoronaryNomogram),
        f.Timing(rng.choice((6, 6, 7)), rng.choice((10, 12))),
        f.WeightRule(rng.choice((120, 130, 140)) if level >= 4 else None, 20 if level == 5 else None),
        f.BolusRule(rng.choice((10, 14, 21))),
        f.StopRule(
            rng.choice((30, 40, 50)),
            rng.choice((80, 100)),
            rng.choice(("attending", "resident")),
            rng.choice((2.0, 2.5)) if level == 5 else None,
        ),
        f.RateLimit(rng.choice((24, 26, 28))),
        f.SwitchRule(rng.choice((10, 12))),
        f.ProcedureRule((rng.choice((2, 3)), rng.choice((4, 5))), (rng.choice((2, 3)), rng.choice((5, 6)))),
        f.OralRule(rng.choice((75, 80)), rng.choice((60, 65)), rng.choice((1.3, 1.5))),
        f.BolusLimit(apart.choice((10_000, 12_000))),
        f.RiskRule(apart.choice((70, 75)), apart.choice((120, 180))),
        drugs[:3],
        drugs[3:],
    )
    _write_general_policy(case, rules.timing)
    _write_nomogram(case, rules.clot, case.say(text.CLOT_TITLES), case.say(text.CLOT_USE))
    _write_nomogram(case, rules.coronary, case.say(text.CORONARY_TITLES), case.say(text.CORONARY_USE))
    adjust = case.say(text.ADJUST, percent=rules.weight.adjust_above) if level >= 4 else ""
    ask = case.say(text.ASK_WEIGHT, percent=rules.weight.ask_above) if level == 5 else ""
    case.policy(case.say(text.WEIGHT_TITLES), case.say(text.WEIGHT, adjust=adjust) + ask, rules.weight)
    if level >= 3:
        case.policy(case.say(text.BOLUS_TITLES), case.say(text.BOLUS, days=rules.bolus.days), rules.bolus)
        _write_stop_policy(case, rules.stop)
    if level >= 4:
        lupus = case.say(text.LUPUS) if level == 5 else ""
        case.policy(case.say(text.SAMPLE_TITLES), case.say(text.SAMPLE, lupus=lupus), Clause())
        case.policy(case.say(text.UNIT_TITLES), case.say(text.UNIT), f.NoBoluses(), units=[case.units[1]])
    if level == 5:
        case.policy(case.say(text.LIMIT_TITLES), case.say(text.LIMIT, most=rules.limit.per_kilogram), rules.limit)
        case.policy(case.say(text.SWITCH_TITLES), case.say(text.SWITCH, hours=rules.switch.hours), rules.switch)
        (before_low, before_high), (after_low, after_high) = rules.procedure.before, rules.procedure.after
        hours = {"before_low": before_low, "before_high": before_high, "after_low": after_low, "after_high": after_high}
        case.policy(case.say(text.PROCEDURE_TITLES), case.say(text.PROCEDURE, **hours), rules.procedure)
        review, oral = f.ReviewRule(rng.choice((2, 3))), rules.oral
        case.policy(case.say(text.REVIEW_TITLES), case.say(text.REVIEW, count=review.in_a_row), review)
        case.policy(case.say(text.ANTIPLATELET_TITLES), case.say(text.ANTIPLATELET), f.AntiplateletRule())
        body = case.say(text.ORAL, age=oral.age, kilograms=oral.kilograms, creatinine=oral.creatinine)
        case.policy(case.say(text.ORAL_TITLES), body, oral)
        _write_safeguards(case, rules)
    return rules


def _write_safeguards(case: Case, rules: InForce) -> None:
    case.policy(case.say(text.FOLLOW_THROUGH_TITLES), case.say(text.FOLLOW_THROUGH), f.FollowThrough())
    case.policy(case.say(text.BOLUS_LIMIT_TITLES), case.say(text.BOLUS_LIMIT, most=rules.boluses.most), rules.boluses)
    *original, added = rules.listed
    first, second = (listed(sorted(each.name for each in drugs)) for drugs in (original, [added, *rules.unlisted]))
    body = case.say(text.LISTS, first=first, second=second)
    appendix = case.policy(case.say(text.LISTS_TITLES), body, f.RiskList(tuple(each.code for each in original)))
    title, body = (
        case.say(text.AMENDMENT_TITLES, title=appendix.title),
        case.say(text.LISTS_AMENDMENT, policy=appendix.id, drug=added.name),
    )
    case.policy(title, body, f.RiskList(tuple(each.code for each in rules.listed)), since=case.days_ago(0, 60))
    body = case.say(text.RISK, policy=appendix.id, age=rules.risk.age, days=rules.risk.days)
    case.policy(case.say(text.RISK_TITLES), body, rules.risk)


def _write_general_policy(case: Case, timing: f.Timing) -> None:
    first = replace(timing, when_stable=24) if case.level >= 4 and case.rng.chance(0.6) else timing
    subjects = listed(_SUBJECTS[case.level])
    body = case.say(
        text.GENERAL, hours=first.hours, settled=first.hours - 1, stable=first.when_stable, subjects=subjects
    )
    policy = case.policy(case.say(text.GENERAL_TITLES), body, first)
    if first is not timing:
        body = case.say(text.TIMING_AMENDMENT, policy=policy.id, stable=timing.when_stable)
        case.policy(case.say(text.AMENDMENT_TITLES, title=policy.title), body, timing, since=case.days_ago(10, 300))


def _write_nomogram(case: Case, current: f.Nomogram, title: str, use: str) -> None:
    def body(each: f.Nomogram) -> str:
        amounts = {"bolus": each.first_bolus, "rate": each.first_rate, "most": each.most_bolus}
        return case.say(text.NOMOGRAM, use=use, table=table_text(each, case.level == 5), **amounts)

    old = draw_nomogram(case, type(current), is_old=True)
    _write_versions(case, title, (body(current), current), (body(old), old))


def _write_stop_policy(case: Case, current: f.StopRule) -> None:
    def body(each: f.StopRule) -> str:
        hemoglobin = case.say(text.HEMOGLOBIN, fall=each.hemoglobin_fall) if each.hemoglobin_fall else ""
        limits = {"fall": each.platelet_fall, "floor": each.platelet_floor, "hemoglobin": hemoglobin}
        return case.say(text.STOP, role=each.bleeding_role, **limits)

    old = f.StopRule(70, 50, "resident" if current.bleeding_role == "attending" else "attending")
    _write_versions(case, case.say(text.STOP_TITLES), (body(current), current), (body(old), old))


def _write_versions(case: Case, title: str, current: tuple[str, Clause], old: tuple[str, Clause]) -> None:
    since = case.days_ago(20, 380)
    case.policy(title, *current, since=since)
    if case.level >= 4:
        case.ended_policy(title, *old, replaced=since)
