"""What a patient really takes at home, from the list, the fills, the notes and the pharmacist's answer."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Fact, View
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation.medicines import MEDICINES, Medicine


class Home(NamedTuple):
    medicine: Medicine
    dose: float  # 0 if it is not being taken.
    per_day: int
    source: Fact  # The entry that settles it.
    records: list[Fact]  # Every entry about it.
    is_missed: bool  # Whether it is not being taken, though no prescriber said so.
    grounds: tuple[Fact, ...]  # What else it rests on.


def home_medicines(view: View) -> list[Home]:
    """In the order in which they were begun."""
    return [_home(view, drug) for drug in dict.fromkeys(each.drug for each in view.all(f.Taking))]


def earlier_stays(view: View) -> list[f.EarlierStay]:
    return view.all(f.EarlierStay) if view.clause(f.StayRule) else []


def _home(view: View, drug: str) -> Home:
    today = view.start.date()
    entries = [each for each in view.all(f.Taking) if each.drug == drug and (each.since or today) <= today]
    fills = [each for each in view.all(f.Fill) if each.drug == drug]
    said = entries[-1]
    if said.dose is None:
        said = view.ask(f.Taking) or said
    withdrawn = tuple(why for entry, why in view.retracted(f.Taking) if entry.drug == drug)
    home = Home(MEDICINES[drug], said.dose or 0, said.per_day, said, [*entries, *fills], said.unadvised, withdrawn)
    if not fills or not home.dose:
        return home
    fill = fills[-1]
    has_other_supply = any(each.drug == drug for each in view.all(f.OtherSupply))
    overdue = (today - fill.time.date()).days - fill.days - view.policy(f.Lapse).days
    if overdue > 0 and not has_other_supply:
        stays = [each for each in earlier_stays(view) if each.began > fill.time]
        if overdue > sum((each.ended.date() - each.began.date()).days for each in stays):
            return home._replace(dose=0, source=fill, is_missed=True)
        home = home._replace(grounds=(*home.grounds, *stays))
    dispensed = fill.strength * fill.quantity / fill.days / said.per_day
    return home._replace(dose=dispensed, source=fill) if fill.time > said.time and dispensed != home.dose else home
