"""The refill protocol and the policies that bear on it, drawn afresh for each clinic."""

from datetime import date, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import Case, Clause, listed
from medagentbench.tasks.workflows.refills import facts, policy_text
from medagentbench.tasks.workflows.refills.cards import HOOK, USER
from medagentbench.tasks.workflows.refills.medicines import CONTROLLED, MEDICINES, MONITORED, RISK_FALLS, SCARCE
from medagentbench.tasks.workflows.refills.rule import MANAGER, REVIEW, REVIEW_OVERDUE, SHORT_FILL_DAYS, TEST_IN_DAYS

REVIEWERS = ("duty physician", "clinic director", "nurse practitioner")
PHARMACIST, LAST_FILL, CURRENT_MEDICINES = "pharmacist", "last fill", "current medicines"
FIRST_LEVEL_WITH_NOTES = 3
TITLE = "Refill protocol"


class Terms(NamedTuple):
    """What is in force."""

    protocol: facts.Protocol
    monitoring: facts.Monitoring
    older: facts.OlderPatients | None = None
    kidneys: facts.KidneyLimit | None = None
    falls: facts.FallRisk | None = None


def draw_terms(case: Case) -> Terms:
    rng = case.rng
    early = None if case.level == 1 else rng.choice((7, 10, 14))
    protocol = facts.Protocol(
        rng.choice((60, 90, 120)), rng.choice((21, 30)), early, rng.choice(REVIEWERS), rng.integer(3, 4)
    )
    monitoring = facts.Monitoring(
        {each.drug.code: rng.choice((180, 270, 360)) for each in MONITORED},
        {each.drug.code: rng.choice(each.limits) for each in MONITORED},
    )
    if case.level < 5:
        return Terms(protocol, monitoring)
    return Terms(
        protocol,
        monitoring,
        facts.OlderPatients(rng.choice((65, 70, 75))),
        facts.KidneyLimit("METFORMIN", rng.choice((45, 50))),
        facts.FallRisk(RISK_FALLS, rng.choice((90, 120))),
    )


def write_policies(case: Case, terms: Terms) -> None:
    rng, protocol = case.rng, terms.protocol
    others = rng.shuffled(each for each in REVIEWERS if each != protocol.reviewer)
    case.policy(TITLE, _protocol_text(protocol, case.level), protocol, since=(since := case.days_ago(60, 300)))
    if case.level >= 4:
        old = replace(
            protocol, supply_days=protocol.supply_days + rng.choice((30, 60)), early_days=21, reviewer=others[0]
        )
        case.policy(TITLE, _protocol_text(old, case.level), old, **_before(case, since))
    _write_monitoring(case, terms.monitoring)
    if case.level >= FIRST_LEVEL_WITH_NOTES:
        controlled = facts.Controlled(tuple(each.drug.code for each in CONTROLLED), others[1])
        text = policy_text.CONTROLLED_TEXT.format(
            drugs=listed([each.drug.name for each in CONTROLLED]), reviewer=others[1]
        )
        case.policy("Refills of controlled drugs", text, controlled)
    if terms.older:
        case.policy("Prescribing for older adults", policy_text.OLDER.format(age=terms.older.age), terms.older)
        case.policy("Follow-up after a change of dose", policy_text.AFTER_CHANGE, facts.TestAfterChange())
    if kidneys := terms.kidneys:
        text = policy_text.KIDNEYS.format(drug=MEDICINES[kidneys.drug].drug.name, clearance=kidneys.clearance)
        case.policy("Kidney function and diabetes medicines", text, kidneys)
    if falls := terms.falls:
        drugs = listed([MEDICINES[each].drug.name for each in falls.drugs], "or")
        case.policy("Outpatients who fall", policy_text.FALLS.format(drugs=drugs, days=falls.days), falls)
    if case.level == 5:
        _write_further_policies(case)


def _write_further_policies(case: Case) -> None:
    overdue = facts.Overdue(case.rng.choice((6, 7)), case.rng.choice((2, 3)))
    text = policy_text.NOT_IN_TIME.format(
        sample=overdue.sample_hours, review=overdue.review_hours, manager=MANAGER, topic=REVIEW_OVERDUE
    )
    case.policy("Results and replies that do not come", text, overdue)
    case.policy("Counting the supply that a patient has at home", policy_text.SUPPLY, facts.SupplyCounted())
    case.policy("Corrected results and reversed fills", policy_text.CORRECTIONS, Clause())
    case.policy("Who may change a dose", policy_text.PRESCRIBERS, Clause())
    shortage, since = facts.Shortage(SCARCE, 2), case.days_ago(3, 12)
    text = policy_text.SHORTAGE.format(drug=MEDICINES[SCARCE].drug.name, places=shortage.places)
    case.policy("Shortage of acid-reducing medicines", text, shortage, since=since)
    case.policy("Shortage of thyroid medicines", policy_text.PAST_SHORTAGE, **_before(case, since))
    for title, text in policy_text.BESIDE_THE_POINT.items():
        case.policy(title, text, Clause())


def _protocol_text(protocol: facts.Protocol, level: int) -> str:
    has_notes, asks = level >= FIRST_LEVEL_WITH_NOTES, level == 5
    early = policy_text.EARLY.format(
        early=protocol.early_days,
        unless=policy_text.UNLESS_AWAY * has_notes,
        carried=policy_text.CARRIED_OVER * asks,
        ask=policy_text.ASK_FOR_FILL * asks,
    )
    again = policy_text.AGAIN.format(fill=SHORT_FILL_DAYS) * has_notes
    overdue = policy_text.OVERDUE.format(
        soonest=TEST_IN_DAYS[0], latest=TEST_IN_DAYS[1], short=protocol.short_days, again=again
    )
    steps = [early, overdue]
    if has_notes:
        steps = [
            policy_text.STOPPED,
            early,
            policy_text.CONTROLLED,
            policy_text.INTERACTION.format(ask=policy_text.ASK_IF_TAKING * asks),
            policy_text.AWAITED,
            policy_text.HIGH,
            overdue,
        ]
    steps.append(policy_text.OTHERWISE.format(supply=protocol.supply_days))
    referring = policy_text.REFERRING.format(reviewer=protocol.reviewer, topic=REVIEW, hours=protocol.hours) * has_notes
    referring += policy_text.LATER_NEWS * (level == 5)
    numbered = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    cards = policy_text.CARDS.format(hook=HOOK, user=USER, warning=policy_text.WARNING * has_notes)
    cards += policy_text.OTHER_POLICIES * (level == 5)
    return f"{policy_text.INTRODUCTION}\n{numbered}\n\n{policy_text.RENEWING}{referring}\n\n{cards}"


def _write_monitoring(case: Case, in_force: facts.Monitoring) -> None:
    rng, title = case.rng, case.say(policy_text.MONITORING_TITLES)

    def shifted(*drugs: str) -> facts.Monitoring:
        return replace(
            in_force, days=in_force.days | {drug: in_force.days[drug] + rng.choice((-90, 90)) for drug in drugs}
        )

    def amend(clause: facts.Monitoring, drug: str, since: date) -> None:
        text = policy_text.AMENDMENT.format(drug=MEDICINES[drug].drug.name, days=clause.days[drug])
        case.policy(f"Amendment: {title}", text, clause, since=since)

    amended, planned = rng.sample(list(in_force.days), 2)
    written = shifted(amended) if case.level == 5 else in_force
    case.policy(title, _monitoring_text(written, case.level), written, since=(since := case.days_ago(100, 350)))
    if case.level == 5:
        amend(in_force, amended, case.days_ago(20, 90))
    if case.level >= 4:
        amend(shifted(planned), planned, case.days_ago(-60, -20))
        old = shifted(*in_force.days)
        case.policy(title, _monitoring_text(old, case.level), old, **_before(case, since))


def _monitoring_text(clause: facts.Monitoring, level: int) -> str:
    rows = [
        f"{each.drug.name} | {each.test.name} ({each.test.code}) | {clause.days[each.drug.code]} days | "
        f"{clause.limits[each.drug.code]:g} {each.test.measures[0].unit}"
        for each in MONITORED
        if each.test
    ]
    return policy_text.MONITORING.format(
        rows="\n".join(rows), outside=policy_text.OUTSIDE * (level >= FIRST_LEVEL_WITH_NOTES)
    )


def _before(case: Case, successor: date) -> dict[str, Any]:
    return {"since": successor - timedelta(days=case.rng.integer(300, 700)), "until": successor - timedelta(days=1)}
