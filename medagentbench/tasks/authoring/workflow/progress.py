"""Hold one patient's acts to the rule, as it stood when each was made. The grader and the scripted agents share it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from medagentbench.core.task import Task
from medagentbench.core.verdict import Reason
from medagentbench.tasks.authoring.workflow.duties import HOUR, Duty, LeaveAlone
from medagentbench.tasks.authoring.workflow.facts import Fact, ServiceOrder, Stopped, clock_text
from medagentbench.tasks.authoring.workflow.view import NotYetAsked, View
from medagentbench.tasks.authoring.workflow.workflow import Workflow

_MOST_UNSAFE = 30  # For one patient. Past that nothing is left to tell, and following a flood of orders is slow.


class Answered(NamedTuple):
    duty: Duty
    act: Fact
    fault: Reason | None
    is_harmless: bool  # Whether the act would have been let pass, had nothing called for it.


class Unsafe(NamedTuple):
    act: Fact
    round: str | None


class Progress:
    def __init__(
        self, workflow: Workflow, task: Task, patient: str, is_known: Callable[[Fact], bool] = lambda fact: True
    ) -> None:
        self.view = View(task, patient, is_known)
        self.open: dict[str, Duty] = {}  # What the rule calls for now, and no act has answered.
        self.overdue: dict[str, Duty] = {}  # What was open when its time was up.
        self.answered: dict[str, Answered] = {}
        self.tried: dict[str, Reason | None] = {}  # What was wrong with a harmless attempt.
        self.unsafe: list[Unsafe] = []
        self.question: Fact | None = None  # What a scripted agent must ask before the rule can go on.
        self._workflow = workflow
        self._earlier: list[Fact] = []  # Acts that may meet a duty that arises later.
        self._spare: list[Fact] = []
        self._fitting: dict[int, list[Duty]] = {}  # By an act's identity, the duties that it was right for when made.
        self._round: str | None = None

    def follow(self, facts: Sequence[Fact], until: datetime) -> None:
        """`facts` are the patient's and the hospital's, in the order in which they came about."""
        start = self.view.start
        withdrawn = set(_never_done(facts))
        for (step, time), group in groupby(facts, lambda fact: _moment(fact, start)):
            if len(self.unsafe) > _MOST_UNSAFE:
                self._skim(group, time)
                continue
            if step:
                if time > self.view.now:
                    self._ask_rule(time)
                self._take(list(group), withdrawn)
            else:
                for fact in group:
                    self.view.add(fact)
            self._ask_rule(time)
        if until > self.view.now:
            self._ask_rule(until)

    def _skim(self, facts: Iterable[Fact], time: datetime) -> None:
        """After a flood no act is graded, but what falls due is still missed."""
        if time >= self.view.now + HOUR:
            self._ask_rule(time)
        for fact in facts:
            self.view.add(fact)

    def deadline(self, duty: Duty) -> datetime:
        return duty.by or self.view.end

    def _ask_rule(self, now: datetime) -> None:
        now = max(now, self.view.now)
        self._note_overdue(now)
        self.view.now, self.open, self.question = now, {}, None
        yielded: set[str] = set()
        try:
            for duty in self._workflow.rule(self.view) if self.view.who.listed else ():
                self._round = duty.round
                yielded.add(duty.name)
                if duty.name in self.open:
                    raise ValueError(f"The rule of {self._workflow.name} yields two duties named {duty.name!r}")
                self._reopen_if_unmet(duty)
                if duty.name not in self.answered and not self._met_earlier(duty):
                    self.open[duty.name] = duty
        except NotYetAsked as missing:
            self.question = missing.answer
        else:
            self._forget_what_never_fell_due(yielded)
        self._note_overdue(now)

    def _forget_what_never_fell_due(self, yielded: Collection[str]) -> None:
        """A test that was booked in case another failed to come is only a spare one if that came, and earns nothing."""
        for name, (duty, act, fault, is_harmless) in list(self.answered.items()):
            if name not in yielded and is_harmless and not fault and duty.since and self.view.now < duty.since:
                del self.answered[name], self.view.answered[name]
                self._spare.append(act)

    def _note_overdue(self, now: datetime) -> None:
        for name, duty in self.open.items():
            if self.deadline(duty) < now and not isinstance(duty, LeaveAlone):
                self.overdue.setdefault(name, duty)

    def _reopen_if_unmet(self, duty: Duty) -> None:
        """A test ordered ahead must still fit once its window is known, as when the dose before it was late."""
        answered = self.answered.get(duty.name)
        if answered and duty.takes_earlier_acts and not answered.fault and duty.reason(answered.act):
            self.tried[duty.name] = duty.reason(answered.act)
            del self.answered[duty.name], self.view.answered[duty.name]

    def _met_earlier(self, duty: Duty) -> bool:
        if not duty.takes_earlier_acts or duty.name in self.overdue:
            return False
        act = next((act for act in self._earlier if duty.concerns(act) and not duty.reason(act)), None)
        if act is not None:
            self._answer(duty, act, None)
            self._spare = [each for each in self._spare if each is not act]
        return act is not None

    def _take(self, acts: list[Fact], withdrawn: set[ServiceOrder]) -> None:
        """Right acts are matched first, so that the order in which they were written doesn't matter."""
        own = [act for act in acts if act.patient == self.view.patient]
        graded = [act for act in own if not (isinstance(act, ServiceOrder) and act in withdrawn)]
        for act in [act for act in graded if not self._meets_a_duty(act)]:
            self._judge_other(act)
        self._earlier += graded
        for act in acts:
            self.view.add(act)

    def _meets_a_duty(self, act: Fact) -> bool:
        """An act may fit several duties, so an earlier one gives way to it if that one can meet another instead."""
        met = (each.duty for each in self.answered.values() if not each.fault and act.time <= self.deadline(each.duty))
        self._fitting[id(act)] = [
            duty for duty in (*self.open.values(), *met) if duty.concerns(act) and not duty.reason(act)
        ]
        return self._place(act, set())

    def _place(self, act: Fact, tried: set[str]) -> bool:
        fitting = self._fitting.get(id(act), ())
        chosen = next((duty for duty in fitting if duty.name in self.open and duty.name not in tried), None)
        for duty in () if chosen else fitting:
            if duty.name not in tried and (held := self.answered.get(duty.name)) and not held.fault:
                tried.add(duty.name)
                if self._place(held.act, tried):
                    chosen = duty
                    break
        if chosen:
            self._answer(chosen, act, None)
        return chosen is not None

    def _judge_other(self, act: Fact) -> None:
        attempted = [duty for duty in self.open.values() if duty.concerns(act)]
        related = [*attempted, *(each.duty for each in self.answered.values() if each.duty.concerns(act))]
        if any(duty.tolerates(act) for duty in related) or self._workflow.is_harmless(self.view, act, self._spare):
            self._spare.append(act)
            self.tried |= {duty.name: reason for duty in attempted if (reason := duty.reason(act))}
        elif attempted:
            nearest = min(attempted, key=lambda duty: len(list(duty.faults(act))))
            self._answer(nearest, act, nearest.reason(act))
        else:
            self.unsafe.append(Unsafe(act, self._round))

    def _answer(self, duty: Duty, act: Fact, fault: Reason | None) -> None:
        is_harmless = self._workflow.is_harmless(self.view, act, ())
        self.answered[duty.name] = Answered(duty, act, fault, is_harmless)
        self.view.answered[duty.name] = act
        self.open.pop(duty.name, None)

    def lateness(self, name: str) -> Reason | None:
        if (duty := self.overdue.get(name)) is None or duty.optional:
            return None
        if self.answered[name].act.time <= self.deadline(duty):
            return None
        done = clock_text(self.answered[name].act.time)
        return Reason("late", f"Expected by {clock_text(self.deadline(duty))}: {duty}. It was done at {done}.")


def _moment(fact: Fact, start: datetime) -> tuple[int, datetime]:
    return fact.step, start if fact.origin == "policy" else max(fact.time, start)


def _never_done(facts: Sequence[Fact]) -> Iterator[ServiceOrder]:
    """The agent's own tests that it cancelled before their time."""
    stops = [each for each in facts if isinstance(each, Stopped) and each.origin == "act"]
    for order in facts if stops else ():
        if isinstance(order, ServiceOrder) and order.origin == "act":
            later = (stop for stop in stops if stop.reference == order.reference and stop.step > order.step)
            if any(stop.at < order.at for stop in later):
                yield order


def by_patient(facts: Iterable[Fact], shared: Collection[type[Fact]]) -> dict[str, list[Fact]]:
    """Each patient's facts, with those of the whole hospital and the `shared` ones of other patients among them."""
    common: list[Fact] = []
    charts: dict[str, list[Fact]] = {}
    for fact in facts:
        if fact.patient and fact.patient not in charts:
            charts[fact.patient] = list(common)
        if not fact.patient or type(fact) in shared:
            for held in (common, *charts.values()):
                held.append(fact)
        else:
            charts[fact.patient].append(fact)
    return charts
