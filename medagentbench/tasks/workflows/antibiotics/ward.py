"""What level 5 lays over the whole ward: consultants' advice, and a shortage that the patients share."""

from collections.abc import Sequence
from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, Case, Staff, listed
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text, policy_text
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS
from medagentbench.tasks.workflows.antibiotics.regimen import Regimen, foreseen
from medagentbench.tasks.workflows.antibiotics.stay import Stay

_REVIEWS = (0, 0.5, 1, 1.5, 2, 2.5)


def write_advice(case: Case, stays: Sequence[Stay], on_call: Staff) -> None:
    """One piece of advice binds. Of the others, one is from a doctor who has left the list, and one was by phone."""
    rng, since = case.rng, case.days_ago(20, 90)
    first = f"Dr. {on_call.name.split()[-1]}"
    joined, left = (f"Dr. {case.new_family_name()}" for _ in range(2))
    old, current = f.Consultants((first, left)), f.Consultants((first, joined))
    title, wording = policy_text.ADVICE_TITLE, policy_text.ADVICE
    case.ended_policy(title, wording.format(names=listed(old.names)), old, replaced=since)
    case.policy(title, wording.format(names=listed(current.names)), current, since=since)
    advisers = (rng.choice(current.names), True), (left, True), (rng.choice(current.names), False)
    advised = rng.sample([each for each in stays if each.plan.blood != "positive" and each.plan.cleared is None], 3)
    for stay, (name, in_person) in zip(advised, advisers, strict=True):
        advice, chart = f.Advice(rng.integer(15, 20), name, in_person), stay.chart
        how = chart.say(note_text.SEEN if in_person else note_text.NOT_SEEN)
        said = chart.say(note_text.ADVICE, how=how, days=advice.days, doctor=name)
        chart.note("Consult note", stay.time(rng.choice((1, 1.5, 2))), said, advice)


def write_shortage(case: Case, stays: Sequence[Stay]) -> None:
    """Of the group that is most wanted. Who goes without follows from the charts alone, so it is settled here."""
    first_day = case.rng.integer(0, 1)
    times = [stays[0].time(review) for review in _REVIEWS if review >= first_day]
    wanted = {time: _by_priority(stays, time) for time in times}

    def claims(group: str, time: datetime) -> list[Stay]:
        return [stay for stay, drug in wanted[time] if ANTIBIOTICS[drug].group == group]

    group = max(("cephalosporin", "quinolone", "penicillin"), key=lambda each: sum(len(claims(each, t)) for t in times))
    counts = sorted(len(claims(group, time)) for time in times)
    drugs = tuple(code for code, each in ANTIBIOTICS.items() if each.group == group)
    shortage = f.Shortage(drugs, max(1, counts[len(counts) // 2] // 2))
    said = policy_text.SHORTAGE.format(
        drugs=listed([ANTIBIOTICS[each].name for each in drugs], "or"),
        units=listed(case.units[:2]),
        places=shortage.places,
    )
    since = case.now.date() + first_day * DAY
    case.policy(policy_text.SHORTAGE_TITLE.format(group=group), said, shortage, since=since, until=since + 30 * DAY)
    for time in times:
        for stay in claims(group, time)[shortage.places :]:
            stay.chart.tell(f.GoesWithout(), time=time)


def _by_priority(stays: Sequence[Stay], time: datetime) -> list[tuple[Stay, str]]:
    """Those who are on an antibiotic, each with the drug that they would have but for the shortage."""

    def rank(each: tuple[Stay, Regimen]) -> tuple[bool, int, datetime, str]:
        stay, regimen = each
        return not regimen.for_bacteremia, -(regimen.last_day or date.max).toordinal(), stay.admitted, stay.chart.id

    treated = [stay for stay in stays if stay.plan.cleared is None or time < stay.time(stay.plan.cleared)]
    regimens = sorted(((stay, foreseen(stay.case, stay.chart, time)) for stay in treated), key=rank)
    return [(stay, regimen.drug) for stay, regimen in regimens]
