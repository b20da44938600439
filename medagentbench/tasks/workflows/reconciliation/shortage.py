"""A drug that the ward's patients share. Who goes without follows from the charts alone, so it is settled here."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from medagentbench.tasks.authoring.workflow.kit import Case, Chart
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import limits
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation import policy_text as text
from medagentbench.tasks.workflows.reconciliation.home import home_medicines
from medagentbench.tasks.workflows.reconciliation.rule import wanted_of_class


def write_shortage(case: Case, news: Sequence[datetime]) -> None:
    """There are as many places as make them change hands most often."""
    queues = {time: _by_priority(case, time) for time in (case.now, *news)}

    def changes(places: int) -> int:
        return sum(set(before[:places]) != set(after[:places]) for before, after in pairwise(queues.values()))

    places = max(case.rng.shuffled(range(2, max(3, len(queues[case.now]) - 1))), key=changes)
    said = case.say(text.SHORTAGE, places=places)
    case.policy(case.say(text.SHORTAGE_TITLES), said, f.Shortage(places), since=case.days_ago(1, 6))
    before: list[Chart] = []
    for time, queue in queues.items():
        for chart in case.listed:
            if (applies := chart in queue[places:]) != (chart in before):
                chart.tell(f.GoesWithout(applies), time=time)
        before = queue[places:]


def _by_priority(case: Case, time: datetime) -> list[Chart]:
    ranks = {}
    for chart in case.listed:
        view = case.foresee(chart, time)
        home = home_medicines(view)
        if any(each.medicine.kind == m.ACID for each in home) and (wanted := wanted_of_class(view, home, m.ACID)).dose:
            is_bleeding = any(limits.holds(view, m.ANTICOAGULANT))
            is_anticoagulated = any(each.dose and each.medicine.kind == m.ANTICOAGULANT for each in home)
            ranks[chart] = not is_bleeding, not is_anticoagulated, -wanted.dose * wanted.per_day, -chart.age, chart.id
    return sorted(ranks, key=ranks.__getitem__)
