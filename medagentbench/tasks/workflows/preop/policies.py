"""Draw one hospital's policies: more of them at each level, and from level 4 among versions that are not in force."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import DAY, Case, Clause, Rng, listed
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import policy_text as text

C = TypeVar("C", bound=Clause)

_SUBJECTS = {2: ["bleeding risk", "anticoagulants", "diabetes, blood pressure and pain medicines", "tests"]}
_SUBJECTS[3] = [*_SUBJECTS[2], "antiplatelet drugs", "spinal anesthesia", "findings to report"]
_SUBJECTS[4] = _SUBJECTS[5] = [*_SUBJECTS[3], "bridging"]
_BRANDS = {each.drug.code: f"{each.drug.code} ({each.drug.aliases[0]})" for each in c.MEDICINES}
USUAL_RISKS = {
    name: risk for each in c.OPERATIONS for name, risk in zip((each.lesser, each.greater), each.risks, strict=True)
}


class InForce(NamedTuple):
    """What the patients are drawn to fit."""

    title: str
    risks: f.Risks
    anticoagulants: f.Anticoagulants
    others: f.OtherHolds
    screening: f.Screening
    validity: dict[str, f.Validity]  # By unit.
    antiplatelets: f.Antiplatelets
    limits: f.Limits
    bridging: f.Bridging


class Further(NamedTuple):
    """Those of level 5 that something in a chart brings in."""

    injections: f.WeeklyInjections
    devices: f.DeviceChecks
    transfusions: f.Transfusions


def write_policies(case: Case) -> InForce:
    rng, level = case.rng, case.level
    title = case.say(text.METHOD_TITLES)
    notes, later = case.say(text.NOTES) if level >= 3 else "", case.say(text.LATER) if level >= 4 else ""
    later += case.say(text.FURTHER) if level == 5 else ""
    case.policy(title, case.say(text.METHOD, subjects=listed(_SUBJECTS[level]), notes=notes, later=later), f.Method())
    screening = f.Screening(rng.choice((60, 65, 70)), rng.choice((2, 3)))
    antiplatelets = [
        f.Antiplatelets(days, rng.choice((4, 5, 6)), stent)
        for days, stent in zip(rng.sample((4, 5, 6), 2), rng.shuffled((180, 365)), strict=True)
    ]
    limits = [
        f.Limits(rng.choice((10.0, 11.0)), rng.choice((8.0, 8.5)), role)
        for role in rng.shuffled(("anesthesiologist", "internist"))
    ]
    bridging = [f.Bridging(rng.choice((90, 120)), rng.choice((4, 5)), first, 30) for first in rng.shuffled((2, 3))]
    rules = InForce(
        title,
        _write_risks(case),
        _write_anticoagulants(case),
        _write_others(case),
        screening,
        _write_tests(case, screening),
        antiplatelets[0],
        limits[0],
        bridging[0],
    )

    def on_antiplatelets(rule: f.Antiplatelets) -> str:
        days = {"clopidogrel": rule.clopidogrel, "aspirin": rule.aspirin, "stent": rule.stent_days}
        return case.say(text.ANTIPLATELETS, ask=case.say(text.ASK_STENT) if level == 5 else "", **days)

    def on_limits(rule: f.Limits) -> str:
        return case.say(text.LIMITS, role=rule.role, hba1c=rule.hba1c, hemoglobin=rule.hemoglobin)

    def on_bridging(rule: f.Bridging) -> str:
        return case.say(
            text.BRIDGING, days=rule.clot_days, score=rule.score, first=rule.first_day, clearance=rule.clearance
        )

    if level >= 3:
        _versions(case, case.say(text.ANTIPLATELET_TITLES), on_antiplatelets, antiplatelets)
        _versions(case, case.say(text.LIMIT_TITLES), on_limits, limits)
        body = case.say(text.NEURAXIAL, ask=case.say(text.ASK_ANESTHESIA) if level == 5 else "")
        case.policy(case.say(text.NEURAXIAL_TITLES), body, f.NeuraxialRule())
    if level >= 4:
        _versions(case, case.say(text.BRIDGING_TITLES), on_bridging, bridging)
    return rules


def write_further_policies(case: Case) -> Further:
    rng, today = case.rng, case.now.date()
    closed = tuple(today + (7 * week + rng.integer(1, 3)) * DAY for week in (-3, 1, rng.integer(2, 3)))
    body = case.say(text.CALENDAR, days="; ".join(f"{day:%B} {day.day}, {day.year}" for day in closed))
    case.policy(case.say(text.CALENDAR_TITLES), body, f.Calendar(closed), since=case.days_ago(30, 90))
    case.policy(case.say(text.FOLLOW_THROUGH_TITLES), case.say(text.FOLLOW_THROUGH), f.FollowThrough())
    case.policy(case.say(text.DUPLICATE_TITLES), case.say(text.DUPLICATES), f.DuplicateOrders())
    _write_beds(case)

    def title(group: str) -> str:
        return case.say(text.GROUP_TITLES, group=group)

    case.policy(title("on a calcium channel blocker"), case.say(text.BLOCKERS), f.ChannelBlockers())
    for group, advice, is_in_charts in text.OTHER_GROUPS:
        case.policy(title(group), case.say(text.OTHER_GROUP, advice=advice), *[Clause()] * is_in_charts)
    injections = [f.WeeklyInjections(days) for days in rng.shuffled((5, 6))]
    devices = [f.DeviceChecks({"pacemaker": days + 120, "defibrillator": days}) for days in rng.shuffled((60, 90))]
    transfusions = [f.Transfusions(days) for days in rng.shuffled((90, 120))]
    _versions(case, title("on a weekly injection"), lambda rule: case.say(text.INJECTIONS, days=rule.days), injections)
    _versions(case, title("with a cardiac device"), lambda rule: case.say(text.DEVICES, **rule.days), devices)
    _versions(
        case, title("with a past transfusion"), lambda rule: case.say(text.TRANSFUSIONS, days=rule.days), transfusions
    )
    return Further(injections[0], devices[0], transfusions[0])


def _write_beds(case: Case) -> None:
    rng, title = case.rng, case.say(text.BED_TITLES)
    rule = f.Beds(rng.choice((2, 3)), rng.choice((3, 3, 4)), rng.choice((70, 75)))
    usual = replace(rule, beds=rule.beds + 1)
    policy = case.policy(title, case.say(text.BEDS, beds=usual.beds, points=rule.points, age=rule.age), usual)
    _amend(case, title, case.say(text.BED_AMENDMENT, policy=policy.id, beds=rule.beds), rule)


def _write_risks(case: Case) -> f.Risks:
    rng, title, risks = case.rng, case.say(text.RISK_TITLES), f.Risks(USUAL_RISKS)
    rows = (f"{risk}: {', '.join(sorted(n for n in risks.of if risks.of[n] == risk))}" for risk in c.RISKS)
    policy = case.policy(title, case.say(text.RISK, table="\n".join(rows)), risks)
    if case.level < 5:
        return risks
    raised, lowered = rng.choice(c.OPERATIONS[1:3]).lesser, rng.choice(c.OPERATIONS[3:5]).greater
    risks = f.Risks(USUAL_RISKS | {raised: c.HIGH, lowered: c.LOW})
    _amend(case, title, case.say(text.RISK_AMENDMENT, policy=policy.id, raised=raised, lowered=lowered), risks)
    return risks


def _write_anticoagulants(case: Case) -> f.Anticoagulants:
    rng, title = case.rng, case.say(text.ANTICOAGULANT_TITLES)
    first, ended = (
        f.Anticoagulants(
            clearance,
            {drug: _draw_holds(rng) for drug in c.codes(*c.DIRECT)},
            rng.choice((4, 5)),
            (1, restart),
        )
        for clearance, restart in zip(rng.sample((40, 50, 60), 2), rng.shuffled((2, 3)), strict=True)
    )

    def table(direct: dict[str, tuple[int, int, int, int]]) -> str:
        rows = direct.items()
        return "\n".join(f"{_BRANDS[drug]}: low risk {d[0]} / {d[1]}; high risk {d[2]} / {d[3]}" for drug, d in rows)

    def body(rule: f.Anticoagulants) -> str:
        fields = {"clearance": rule.clearance, "warfarin": rule.warfarin, "low": rule.restart[0]}
        return case.say(text.ANTICOAGULANTS, table=table(rule.direct), high=rule.restart[1], **fields)

    policy = _versions(case, title, body, (first, ended))
    if case.level < 4:
        return first
    drug = rng.choice(list(first.direct))
    low, poor_low, high, poor_high = first.direct[drug]
    longer = {drug: (low, poor_low + 1, high + 1, poor_high + 1)}
    rule = replace(first, direct=first.direct | longer)
    _amend(case, title, case.say(text.ANTICOAGULANT_AMENDMENT, policy=policy, table=table(longer)), rule)
    return rule


def _draw_holds(rng: Rng) -> tuple[int, int, int, int]:
    return rng.choice(((1, 2, 2, 3), (1, 2, 2, 4), (1, 2, 3, 4), (2, 3, 3, 5)))


def _write_others(case: Case) -> f.OtherHolds:
    rng = case.rng

    def draw() -> f.OtherHolds:
        flozin, raas = rng.choice((2, 3)), rng.choice((0, 1))
        days = dict(zip(c.codes(*c.FLOZINS), (flozin, flozin, flozin + 1), strict=True))
        days |= {c.METFORMIN.drug.code: rng.choice((0, 1))} | dict.fromkeys(c.codes(*c.RAAS), raas)
        days |= dict(zip(c.codes(*c.NSAIDS), rng.sample((3, 4, 5), 2), strict=True))
        return f.OtherHolds(days, rng.choice((45, 60)), rng.choice((35, 40)))

    def body(rule: f.OtherHolds) -> str:
        table = "\n".join(f"{_BRANDS[drug]}: {days}" for drug, days in rule.days.items())
        return case.say(text.OTHERS, table=table, clearance=rule.metformin_clearance, fraction=rule.ejection_fraction)

    versions = draw(), draw()
    _versions(case, case.say(text.OTHER_TITLES), body, versions)
    return versions[0]


def _write_tests(case: Case, screening: f.Screening) -> dict[str, f.Validity]:
    choices = {"CBC": (30, 45, 60), "BMP": (45, 60, 90), "ECG": (90, 120, 180), "HBA1C": (60, 90, 120)}
    drawn = {test: case.rng.shuffled(days) for test, days in choices.items()}
    general, local, ended = (f.Validity({test: drawn[test][place] for test in drawn}) for place in range(3))

    def spelled(rule: f.Validity) -> str:
        return ", ".join(f"{test} {days}" for test, days in rule.days.items())

    def body(rule: f.Validity) -> str:
        return case.say(text.TESTS, age=screening.ecg_age, screen=screening.screen_days, validity=spelled(rule))

    policy = _versions(case, case.say(text.TEST_TITLES), body, (general, ended), screening)
    if case.level < 4:
        return dict.fromkeys(case.units, general)
    for unit, rule in zip(case.units[1:], (local, ended), strict=True):
        said = case.say(text.UNIT_VALIDITY, policy=policy, validity=spelled(rule))
        case.policy(case.say(text.UNIT_TITLES), said, rule, units=[unit], since=case.days_ago(5, 90))
    return dict(zip(case.units, (general, local, ended), strict=True))


def _amend(case: Case, title: str, body: str, clause: Clause) -> None:
    case.policy(case.say(text.AMENDMENT_TITLES, title=title), body, clause, since=case.days_ago(5, 90))


def _versions(case: Case, title: str, body: Callable[[C], str], clauses: Sequence[C], *shared: Clause) -> str:
    """The first clause is in force, and from level 4 the second has ended. Returns the id of the one in force."""
    (current, ended), since = clauses, case.days_ago(100, 380)
    if case.level >= 4:
        began = since - case.rng.integer(400, 900) * DAY
        case.policy(title, body(ended), ended, *shared, since=began, until=since - DAY)
    return case.policy(title, body(current), current, *shared, since=since).id
