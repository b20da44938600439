"""The forms of answer that a prompt can offer, and the one function that says which of them an answer has.

form_of(["QTc 481 ms"], [Quantity("ms", labels=["QTc"]), *MOVES]).values == [481]
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from medagentbench.fhir.clock import parse_day, parse_instant
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.units import canonical
from medagentbench.grading.values import as_amount, folded, parse_answer

DECLINE, AMBIGUOUS = "DECLINE", "AMBIGUOUS"
_MAX_VALUES, _MAX_VALUE_CHARS = 100, 300
_ID = r"(?=[a-z.-]*\d)[a-z0-9.-]{1,64}"
_TYPES = {name.casefold() for name in RESOURCE_TYPES}
_SAME_UNITS = {"millisecond": "ms", "milliseconds": "ms", "meq/l": "mmol/l", "beats/minute": "/min"}

Values = list[str | float]


class Form(Protocol):
    """`str` of it shows an agent how to write it."""

    def read(self, values: Values) -> Values | None:
        """The values in their plainest spelling, if every one of them has its place in this form."""


class Empty:
    def __str__(self) -> str:
        return "[] for no answer"

    def read(self, values: Values) -> Values | None:
        return None if values else []


class Decline:
    def __str__(self) -> str:
        return f'["{DECLINE}", "Type/id"]'

    def read(self, values: Values) -> Values | None:
        match = re.fullmatch(rf"decline (?:https?://\S+/)?([a-z]+)/({_ID})", " ".join(_words(values)))
        return [DECLINE, f"{match[1]}/{match[2]}"] if match and match[1] in _TYPES else None


class Ambiguity:
    def __str__(self) -> str:
        return f'["{AMBIGUOUS}", "MRN", "MRN"]'

    def read(self, values: Values) -> Values | None:
        first, *rest = [word.removeprefix("patient/") for word in _words(values)] or [""]
        is_listed = len(rest) > 1 and all(re.fullmatch(_ID, word) for word in rest)
        return [AMBIGUOUS, *rest] if first == folded(AMBIGUOUS) and is_listed else None


@dataclass(frozen=True)
class Phrase:
    """These very words. With `reports_a_write`, they are false unless the task's writes were made."""

    text: str
    reports_a_write: bool = False

    def __str__(self) -> str:
        return f'["{self.text}"]'

    def read(self, values: Values) -> Values | None:
        return [self.text] if [folded(str(value)) for value in values] == [folded(self.text)] else None


@dataclass(frozen=True)
class Identifier:
    """One MRN or id, which may follow its `label` or its resource type."""

    label: str
    resource_type: str

    def __str__(self) -> str:
        return f'["<{self.label}>"]'

    def read(self, values: Values) -> Values | None:
        before = f"{re.escape(self.label)} |{self.resource_type}/".casefold()
        match = re.fullmatch(f"(?:{before})?({_ID})", " ".join(_words(values)))
        return [match[1]] if match and len(values) == 1 else None


@dataclass(frozen=True)
class Quantity:
    """`count` numbers. Each may follow one of `labels`, and may carry `unit`."""

    unit: str
    labels: Sequence[str] = ()
    count: int = 1

    def __str__(self) -> str:
        return f"[{', '.join([self.placeholder] * self.count)}]"

    @property
    def placeholder(self) -> str:
        return f"<{self.labels[0] if self.labels else 'value'} in {self.unit}, as a number>"

    def read(self, values: Values) -> Values | None:
        joined: Values = []
        for value in values:
            if joined and isinstance(value, str) and self._is_unit(value):
                joined[-1] = f"{joined[-1]} {value}"
            else:
                joined.append(value)
        numbers = [number for number in map(self._number, joined) if number is not None]
        return list(numbers) if len(numbers) == len(joined) == self.count else None

    def _number(self, value: str | float) -> str | float | None:
        if isinstance(value, str) and self.labels:
            labels = "|".join(re.escape(label.casefold()) for label in self.labels)
            value = re.sub(rf"^(?:{labels})(?: ?[:=] ?| is | )", "", folded(value))
        amount = as_amount(value)
        if not amount or (amount.unit and not self._is_unit(amount.unit)):
            return None
        # Whether an equivalent is a mole depends on the ion, which the grader knows.
        return f"{amount.value} mEq/L" if canonical(amount.unit) == "meq/l" else amount.value

    def _is_unit(self, text: str) -> bool:
        given, own = (_SAME_UNITS.get(canonical(each), canonical(each)) for each in (text, self.unit))
        return given == own


@dataclass(frozen=True)
class DatedQuantity:
    """A number and its day or instant, in either order; or -1 alone."""

    quantity: Quantity

    def __str__(self) -> str:
        return f'[{self.quantity.placeholder}, "YYYY-MM-DD"] or [-1]'

    def read(self, values: Values) -> Values | None:
        times = [value for value in values if parse_day(value) or parse_instant(value)]
        number = self.quantity.read([value for value in values if value not in times])
        return [*number, *times] if number and len(times) == (0 if number == [-1] else 1) else None


EMPTY = Empty()
MOVES: tuple[Form, ...] = (Decline(), Ambiguity())
"""What the prompts of `extended` and `train` offer on every task."""


class FormedAnswer(NamedTuple):
    form: Form
    values: Values


def form_of(answer: list[Any], offered: Sequence[Form]) -> FormedAnswer | None:
    """The one form that an answer has, or None if it has none or is open to doubt. No answer is always on offer."""
    if (values := _plain_values(answer)) is None:
        return None
    fitting = [FormedAnswer(form, read) for form in (EMPTY, *offered) if (read := form.read(values)) is not None]
    return fitting[0] if len(fitting) == 1 else None


def answer_refusal(offered: Sequence[Form], answer: str) -> str | None:
    """A `FinishTool.refusal_of`, once it is given the forms."""
    if form_of(parse_answer(answer), offered):
        return None
    forms = "; ".join(map(str, (*offered, EMPTY)))
    return f"the answer has none of the forms on offer. Send the values alone, with no remark, as one of: {forms}"


def _plain_values(answer: list[Any]) -> Values | None:
    """Its texts and numbers. An object is no form, since its keys could say anything."""
    items = answer[0] if len(answer) == 1 and isinstance(answer[0], list) else answer
    values = [item.strip() if isinstance(item, str) else item for item in items if item is not None]
    is_plain = not any(isinstance(each, bool | list | dict) or len(str(each)) > _MAX_VALUE_CHARS for each in values)
    return [value for value in values if value != ""] if is_plain and len(values) <= _MAX_VALUES else None


def _words(values: Values) -> list[str]:
    """The same whether the values came as JSON, in single quotes or as one text."""
    return [word.rstrip(":.") for word in re.findall(r"""[^\s,;'"]+""", folded(" ".join(map(str, values))))]
