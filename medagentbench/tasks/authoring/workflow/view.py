"""All that a rule may know: one patient's facts, and what is shared of the others', as they stood at one moment."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import replace

from medagentbench.core.task import Task
from medagentbench.tasks.authoring.workflow.facts import (
    Clause,
    DrugOrder,
    Fact,
    LabResult,
    Registered,
    Retracted,
    ServiceOrder,
    Stopped,
)

F = TypeVar("F", bound=Fact)
C = TypeVar("C", bound=Clause)
_TIME = attrgetter("time")


class NotYetAsked(Exception):
    """A scripted agent's rule needs an answer that it has not asked for."""

    def __init__(self, answer: Fact) -> None:
        self.answer = answer


class View:
    """Lists are oldest first. Orders that are being graded now are not in it; all earlier acts are."""

    def __init__(self, task: Task, patient: str, is_known: Callable[[Fact], bool] = lambda fact: True) -> None:
        self.patient = patient
        self.level: int = task.params["level"]
        self.start = self.now = task.now
        self.end = datetime.fromisoformat(task.params["end"])
        self.answered: dict[str, Fact] = {}
        self._is_known = is_known
        self._orders: dict[str, DrugOrder] = {}
        self._services: dict[str, ServiceOrder] = {}
        self._facts: Mapping[type, list[Any]] = defaultdict(list)
        self._retracted: list[tuple[Any, Retracted]] = []
        self._task = task
        self._common: list[Fact] = []
        self._others: dict[str, View] = {}

    def add(self, fact: Fact) -> None:
        if not fact.patient:
            self._common.append(fact)
            for other in self._others.values():
                other.add(fact)
        elif fact.patient != self.patient:
            self._other(fact.patient).add(fact)
            return
        if isinstance(fact, Retracted):
            self._retract(fact)
        facts = self._facts[type(fact)]
        facts.append(fact)
        if len(facts) > 1 and facts[-2].time > fact.time:
            facts.sort(key=_TIME)
        if isinstance(fact, DrugOrder):
            self._orders[fact.reference] = fact
        elif isinstance(fact, ServiceOrder):
            self._services[fact.reference] = fact
        elif isinstance(fact, Stopped) and fact.reference in self._services:
            del self._services[fact.reference]
        elif isinstance(fact, Stopped) and (order := self._orders.get(fact.reference)):
            self._orders[fact.reference] = replace(order, end=fact.at)

    def _other(self, patient: str) -> "View":
        if patient not in self._others:
            self._others[patient] = View(self._task, patient, self._is_known)
            for fact in self._common:
                self._others[patient].add(fact)
        return self._others[patient]

    def _retract(self, retraction: Retracted) -> None:
        source = (retraction.reference,)
        for kind, facts in self._facts.items():
            if kind is not Retracted and (gone := [each for each in facts if each.sources[:1] == source]):
                facts[:] = [each for each in facts if each.sources[:1] != source]
                self._retracted += [(each, retraction) for each in gone]
        self._orders.pop(retraction.reference, None)
        self._services.pop(retraction.reference, None)

    @property
    def who(self) -> Registered:
        return self.all(Registered)[-1]

    def everyone(self) -> list["View"]:
        """This view and those of all other patients, by id. Theirs hold only the family's `shared` facts."""
        for other in self._others.values():
            other.now = self.now
        return sorted([self, *self._others.values()], key=attrgetter("patient"))

    def all(self, kind: type[F]) -> list[F]:
        """Facts of just that class. What is only to be had by asking is left out: see `ask`."""
        return [fact for fact in self._facts[kind] if fact.origin != "answer"]

    def latest(self, kind: type[F]) -> F | None:
        facts = self.all(kind)
        return facts[-1] if facts else None

    def retracted(self, kind: type[F]) -> list[tuple[F, Retracted]]:
        """Facts that no longer hold, and that the view gives nowhere else, each with what took it back."""
        return [each for each in self._retracted if type(each[0]) is kind]

    def ask(self, kind: type[F]) -> F | None:
        """What a person would answer now. Call it only where the chart or a policy gives a cue to ask."""
        answers: list[F] = [fact for fact in self._facts[kind] if fact.origin == "answer"]
        if answers and not self._is_known(answers[-1]):
            raise NotYetAsked(answers[-1])
        return answers[-1] if answers else None

    def clause(self, kind: type[C]) -> C | None:
        """The one in force for the patient's unit: the unit's own before the hospital's, then the newest."""
        unit, best = self.who.unit, None
        for each in self._facts[kind]:
            applies = each.time <= self.now and (each.until is None or self.now < each.until)
            if applies and (unit in each.units or not (each.units or (best and best.units))):
                best = each
        return best

    def policy(self, kind: type[C]) -> C:
        """As `clause`, for one that every task has."""
        if (clause := self.clause(kind)) is None:
            raise LookupError(f"No {kind.__name__} is in force for {self.who.unit}, or none that the agent has read")
        return clause

    def results(self, analyte: str) -> list[LabResult]:
        """In the order in which they were drawn."""
        return sorted((each for each in self._facts[LabResult] if each.analyte == analyte), key=attrgetter("drawn"))

    def orders(self, *drugs: str) -> list[DrugOrder]:
        """The standing orders for those drugs, or for any, that are active now or are yet to start."""
        return [
            order
            for order in self._orders.values()
            if order.status == "active" and not order.is_single and (not drugs or order.drug in drugs)
            if order.end is None or self.now < order.end
        ]

    def pending_services(self) -> list[ServiceOrder]:
        """What the agent has requested that is yet to be done, and that it has not cancelled."""
        return [order for order in self._services.values() if order.origin == "act" and self.now < order.at]

    def acts(self, kind: type[F]) -> list[F]:
        """What the agent has done, rightly or not."""
        return [fact for fact in self._facts[kind] if fact.origin == "act"]

    def done(self, duty: str) -> Fact | None:
        """The act that answered the duty of that name, rightly or not."""
        return self.answered.get(duty)
