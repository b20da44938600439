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


def home_medicines(view: View) -> list[Home]:
    """In the order in which they were begun."""
    return [_home(view, drug) for drug in dict.fromkeys(each.drug for each in view.all(f.Taking))]


def _home(view: View, drug: str) -> Home:
    today = view.start.date()
    entries = [each for each in view.all(f.Taking) if each.drug == drug and (each.since or today) <= today]
    fills = [each for each in view.all(f.Fill) if each.drug == drug]
    said = entries[-1]
    if said.dose is None:
        said = view.ask(f.Taking) or said
    home = Home(MEDICINES[drug], said.dose or 0, said.per_day, said, [*entries, *fills], said.unadvised)
    if not fills or not home.dose:
        return home
    fill = fills[-1]
    has_other_supply = any(each.drug == drug for each in view.all(f.OtherSupply))
    if (today - fill.time.date()).days - fill.days > view.policy(f.Lapse).days and not has_other_supply:
        return home._replace(dose=0, source=fill, is_missed=True)
    dispensed = fill.strength * fill.quantity / fill.days / said.per_day
    return home._replace(dose=dispensed, source=fill) if fill.time > said.time and dispensed != home.dose else home
