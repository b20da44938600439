"""A chart's drug orders: renewals of what the patient takes at home, and the orders of each stay."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from medagentbench.ehr.synthetic.drugs import DRUGS, EVERYDAY, HOSPITAL_ROUTINE
from medagentbench.ehr.synthetic.history import History, Stay
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.records import NDC, coded, medication_request
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.wall_clock import HOUR, WallClock
from medagentbench.fhir.resource import Resource

_FEWEST_AT_HOME, _MOST_AT_HOME = 5, 9
_MOST_ACTIVE = 12
_CODED_SHARE = 0.5
_INVENTED_NDCS = {name: f"99999-{number}-01" for number, name in enumerate(DRUGS, 101)}
_HELD_IN_HOSPITAL = ("metformin", "empagliflozin", "naproxen", "meloxicam", "alendronate")


class Order(NamedTuple):
    """Most searches want only the active ones, so an order's resource is built when it is asked for."""

    drug: str
    minute: int
    status: str
    is_coded: bool

    def draft(self, clock: WallClock) -> Resource:
        return {**_undated_order(self.drug, self.status, self.is_coded), "authoredOn": clock.text(self.minute)}


def drug_orders(history: History) -> Iterator[Order]:
    """Only what the patient takes now is active."""
    rng = history.rng("drugs")
    coded_drugs = _coded_drugs(history)

    def order(name: str, minute: int, status: str) -> Order:
        return Order(name, minute, status, name in coded_drugs)

    at_home = _home_drugs(history, rng)
    for name in at_home:
        renewals = history.visits[::-1][rng.integer(0, 2) :: 3]
        for place, minute in enumerate(renewals):
            yield order(name, minute + 20, "completed" if place else "active")

    continued = [name for name in at_home if name not in _HELD_IN_HOSPITAL]
    for stay in history.stays:
        is_over = stay.end < history.clock.now
        added = _chosen(history, _needs_of(stay, history), at_home, rng)
        for name in [*added, *continued] if is_over else added[: _MOST_ACTIVE - len(at_home)]:
            minute = stay.start + rng.integer(HOUR, 4 * HOUR)
            if DRUGS[name].dosage.frequency == "ONCE":
                yield order(name, minute, "completed")
            else:
                yield order(name, minute, rng.choice(("completed", "stopped")) if is_over else "active")


def _coded_drugs(history: History) -> set[str]:
    if not history.plan.mixed_sources:
        return set()
    random = history.rng("codings").random
    return {name for name in DRUGS if random() < _CODED_SHARE}


@cache
def _undated_order(name: str, status: str, is_coded: bool) -> Resource:
    product, dosage = DRUGS[name][:2]
    order = medication_request(product, dosage, "", status)
    if is_coded:
        order["medicationCodeableConcept"] = coded(NDC, _INVENTED_NDCS[name]) | {"text": product}
    return order


def _home_drugs(history: History, rng: Rng) -> list[str]:
    """Each problem gets its first drug before any gets its second."""
    ranks = zip_longest(*(PROBLEMS[name].drugs for name in history.problems))
    taken = _chosen(history, (choice for rank in ranks for choice in rank if choice), [], rng)[:_MOST_AT_HOME]
    return taken + _chosen(history, rng.shuffled(EVERYDAY), taken, rng)[: max(_FEWEST_AT_HOME - len(taken), 0)]


def _needs_of(stay: Stay, history: History) -> Iterator[str]:
    illness = stay.illness
    yield from illness.drugs
    if "diabetes" in history.problems:
        yield "insulin lispro"
    if not illness.bleeds:
        yield "enoxaparin|heparin"
    if illness.shifts.get("K", 1) < 1:
        yield "potassium chloride"
    if illness.shifts.get("MG", 1) < 1:
        yield "magnesium sulfate"
    yield from HOSPITAL_ROUTINE


def _chosen(history: History, choices: Iterable[str], beside: list[str], rng: Rng) -> list[str]:
    """A drug for each choice that leaves one which is safe, allowed by the plan, and of a kind not yet taken."""
    kinds = {DRUGS[name].kind or name for name in beside}
    chosen = []
    for choice in choices:
        names = [name for name in choice.split("|") if (DRUGS[name].kind or name) not in kinds and _fits(history, name)]
        if names:
            chosen.append(name := names[0] if rng.chance(0.4) else rng.choice(names))
            kinds.add(DRUGS[name].kind or name)
    return chosen


def _fits(history: History, name: str) -> bool:
    return _topics_of(name).isdisjoint(history.plan.silent) and set(DRUGS[name].unless).isdisjoint(history.problems)


@cache
def _topics_of(name: str) -> frozenset[str]:
    return frozenset((name, *name.replace("-", " ").split(), *DRUGS[name].topics))
