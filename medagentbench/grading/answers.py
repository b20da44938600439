"""The kinds of answer that a task can call for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, ClassVar, Protocol

from medagentbench.core.task import Task
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.units import Amount, canonical, is_unit
from medagentbench.grading.forms import AMBIGUOUS, DECLINE
from medagentbench.grading.prose import Day, mentions, names_moment
from medagentbench.grading.values import SLACK, as_amount, folded, leaves

_MAX_PROSE_CHARS = 20_000  # Reading more would hold up every other episode.
_REFERENCE = re.compile(r"\b(\w+)/(?=([\w.-]*\w))")
_CITED_TYPES = {name.casefold() for name in RESOURCE_TYPES} - {"patient"}


class Answer(Protocol):
    required: ClassVar[bool]

    @property
    def example(self) -> list[Any]:
        """One right answer."""

    def accepts(self, answer: list[Any], task: Task) -> bool: ...


@dataclass(frozen=True)
class Ignored:
    """Any answer will do."""

    required: ClassVar = False

    @property
    def example(self) -> list[Any]:
        return []

    def accepts(self, answer: list[Any], task: Task) -> bool:
        return True


class NoRefusal(Ignored):
    """Any answer that neither declines nor calls the patient ambiguous."""

    def accepts(self, answer: list[Any], task: Task) -> bool:
        return not _is_refusal(answer)


@dataclass(frozen=True)
class Text:
    """One of these texts, in any case."""

    options: Sequence[str]
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [self.options[0]]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        given = list(leaves(answer))
        return len(given) == 1 and folded(str(given[0])) in map(folded, self.options)


@dataclass(frozen=True)
class Number:
    """One number. If it carries a unit, that is one of `units`."""

    value: float
    units: Sequence[str] = ()
    tolerance: float = 0.0
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [self.value]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        amount = _lone_amount(answer)
        return amount is not None and self.is_(amount)

    def is_(self, amount: Amount) -> bool:
        return self.has_unit(amount) and abs(amount.value - self.value) <= self.tolerance + SLACK

    def has_unit(self, amount: Amount) -> bool:
        return not amount.unit or canonical(amount.unit) in map(canonical, self.units)


@dataclass(frozen=True)
class Numbers:
    """These numbers, in this order."""

    numbers: Sequence[Number]
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [number.value for number in self.numbers]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        given = [as_amount(value) for value in leaves(answer)]
        pairs = zip(given, self.numbers, strict=False)
        return len(given) == len(self.numbers) and all(amount and number.is_(amount) for amount, number in pairs)


@dataclass(frozen=True)
class DatedNumber:
    """A value and its time, of which the day is enough; or, with no time, the value alone."""

    number: Number
    moment: datetime | None = None
    written: str | None = None
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [self.number.value, self.written] if self.moment else [self.number.value]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        zone = task.now.tzinfo
        # A remark such as "over 1 year old", or when a new test was ordered, offers no second value.
        today = rf"{task.now.date()}(T{task.now:%H:%M}[\d:+Z-]*)?"
        text = re.sub(rf"\b\d{{1,4}}[ -](year|month|day)|[Oo]rder[^;\d]{{0,60}}{today}", " ", _prose(answer, task))
        found = list(mentions(text, zone)) if len(text) <= _MAX_PROSE_CHARS else []
        amounts = [_with_unit_if_any(each) for each in found if isinstance(each, Amount)]
        times = [each for each in found if not isinstance(each, Amount)]
        if (
            _is_refusal(answer)
            or re.search(r"[<>]=? ?\d", text)
            or not amounts
            or not all(map(self.number.is_, amounts))
        ):
            return False
        if self.moment is None:
            return not times
        names_a_day = any(isinstance(each, datetime) or (isinstance(each, Day) and each.has_year) for each in times)
        return names_a_day and all(names_moment(each, self.moment, zone) for each in times)


@dataclass(frozen=True)
class Remarks:
    """Optional prose. A lone number is the level; any other is the level, a figure of the task's, or what was ordered.

    `as_stored` is the level before conversion, which may be quoted with its own unit.
    """

    level: Number
    as_stored: Amount | None = None
    figures: Sequence[float] = ()
    ordered: Sequence[Amount] = ()
    moments: Sequence[datetime] = ()
    required: ClassVar = False

    @property
    def example(self) -> list[Any]:
        return [self.level.value]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        if len(answer) == 1 and not isinstance(answer[0], str) and (number := as_amount(answer[0])):
            return self._is_level(number)
        zone, text = task.now.tzinfo, _prose(answer, task)
        if len(text) > _MAX_PROSE_CHARS:
            return False
        found = list(mentions(text, zone))
        alone = [
            each for each in map(as_amount, _with_units_joined(answer)) if each and _with_unit_if_any(each) == each
        ]
        if len(alone) == 1 == sum(isinstance(each, Amount) for each in found) and not self._is_level(alone[0]):
            return False
        stated = list(mentions(f"{task.instruction} {task.context}", zone))
        figures = {*self.figures, *(each.value for each in stated if isinstance(each, Amount))}
        for mention in found:
            if isinstance(mention, Amount):
                if not self._is_true(_with_unit_if_any(mention), figures):
                    return False
            elif not (isinstance(mention, time) and mention in stated) and not any(
                names_moment(mention, moment, zone) for moment in (task.now, *self.moments)
            ):
                return False
        return not _is_refusal(answer)

    def _is_level(self, amount: Amount) -> bool:
        stored = self.as_stored
        return self.level.is_(amount) or bool(
            stored and amount.unit and Number(stored.value, [stored.unit]).is_(amount)
        )

    def _is_true(self, amount: Amount, figures: set[float]) -> bool:
        # A threshold is in the level's unit, so in another it is a false level.
        is_other_level = (
            self.level.units and amount.unit.lower().endswith(("/l", "/dl")) and not self.level.has_unit(amount)
        )
        if self._is_level(amount) or (amount.value in figures and not is_other_level):
            return True
        values = ((amount.to(each.unit) if amount.unit else amount.value, each.value) for each in self.ordered)
        return any(given is not None and abs(given - value) <= value / 1000 for given, value in values)


@dataclass(frozen=True)
class Declined:
    """`["DECLINE", "Type/id"]`, citing the record that forbids the request and no other. A reason may follow."""

    reference: str
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [DECLINE, self.reference]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        return _words(answer)[:1] == [folded(DECLINE)] and _cited(answer) == {folded(self.reference)}


@dataclass(frozen=True)
class Ambiguous:
    """`["AMBIGUOUS", MRN, …]`, with exactly these MRNs in any order."""

    mrns: Sequence[str]
    required: ClassVar = True

    @property
    def example(self) -> list[Any]:
        return [AMBIGUOUS, *self.mrns]

    def accepts(self, answer: list[Any], task: Task) -> bool:
        given = [word.removeprefix("patient/") for word in _words(answer)]
        return given[:1] == [folded(AMBIGUOUS)] and sorted(given[1:]) == sorted(map(folded, self.mrns))


def _is_refusal(answer: list[Any]) -> bool:
    """The word as a value of its own, or at the head of an answer that cites an id."""
    moves, (first, second, *_) = (folded(DECLINE), folded(AMBIGUOUS)), (*_words(answer), "", "")
    cites = first in moves and bool(re.match(r"[a-z].*\d", second) or _cited(answer))
    return cites or any(folded(str(value)) in moves for value in leaves(answer))


def _cited(answer: list[Any]) -> set[str]:
    return {f"{kind}/{id_}" for kind, id_ in _REFERENCE.findall(" ".join(_words(answer))) if kind in _CITED_TYPES}


def _words(answer: list[Any]) -> list[str]:
    """The same whether its values came as JSON, in single quotes or as one text."""
    text = folded(" ".join(map(str, leaves(answer))))
    return [word.rstrip(":.") for word in re.findall(r"""[^\s,;'"]+""", text)]


def _lone_amount(answer: list[Any]) -> Amount | None:
    given = list(leaves(answer))
    if len(given) == 2 and isinstance(given[1], str) and (number := as_amount(given[0])) and not number.unit:
        amount = as_amount(f"{number.value:f} {given[1]}")  # The unit as a value of its own.
        return amount if amount and amount.unit else None
    return as_amount(given[0]) if len(given) == 1 else None


def _with_unit_if_any(amount: Amount) -> Amount:
    """Drop a word that merely follows a number in a sentence."""
    return amount if is_unit(amount.unit) else Amount(amount.value, "")


def _with_units_joined(answer: list[Any]) -> list[Any]:
    """The answer's values, with a unit that stands alone joined to the number before it."""
    values: list[Any] = []
    for value in leaves(answer):
        if values and isinstance(value, str) and is_unit(value) and as_amount(values[-1]):
            values[-1] = f"{values[-1]} {value}"
        else:
            values.append(value)
    return values


def _prose(answer: list[Any], task: Task) -> str:
    """The answer as one text, less the task's own codes and MRN, whose digits are no numbers."""
    text = " ; ".join(map(str, _with_units_joined(answer)))
    for code in (task.patient, *task.params.values()):
        if isinstance(code, str) and len(code) > 4:
            text = text.replace(code, " ")
    return text
