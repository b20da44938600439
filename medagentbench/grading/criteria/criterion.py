"""A check that needs no judge. A new kind is a subclass, and a line in `kinds.py`."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, AliasGenerator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from medagentbench.grading.criteria.facts import Attempt, Candidate, EndState
from medagentbench.grading.values import folded, same_value
from medagentbench.simulators.fields import Data

ANSWER = "answer"
"""The id under which the agent's answer is cited as evidence."""

Count = Annotated[
    int | None, Field(ge=0, description="Exactly this many; 0 asserts absence. If left out, one or more.")
]
Tolerance = Annotated[
    float, Field(ge=0, allow_inf_nan=False, description="How far a number may be from the expected one.")
]


class Finding(NamedTuple):
    passed: bool
    reasoning: str
    evidence: Sequence[str] = ()  # Ids of exchanges, or ANSWER.
    calls_for: Sequence[str] = ()  # The changed records that it accounts for, if it passed.


class SnakeData(Data):
    """Written in snake_case, and read in camelCase too."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(validation_alias=lambda name: AliasChoices(name, to_camel(name)))
    )


class Criterion(SnakeData):
    """Each subclass has a `type`, a `Literal` of its name."""

    @property
    def needs(self) -> str | None:
        """The type of simulator without which it can't be checked."""
        return None

    @property
    def label(self) -> str:
        """What an eval that has no name is called."""
        words = (
            getattr(self, name, None) for name in ("type", "resource_type", "method", "path", "outcome", "trigger")
        )
        return " ".join(filter(None, words))

    def gather(self, state: EndState) -> list[Candidate]:
        """The records that `check` needs. They are saved with the episode."""
        return []

    @abstractmethod
    def check(self, attempt: Attempt) -> Finding:
        """A pure function. Raising makes the eval an `error`, which is neither a pass nor a zero."""


def equals(value: Any, expected: Any, tolerance: float) -> bool:
    """As the benchmark compares answers, but a boolean equals its word, and a code such as 0012 is no number."""
    if isinstance(value, list) and isinstance(expected, list):
        pairs = zip(value, expected, strict=False)
        return len(value) == len(expected) and all(equals(*pair, tolerance) for pair in pairs)
    if isinstance(value, dict) and isinstance(expected, dict):
        return value.keys() == expected.keys() and all(equals(value[key], expected[key], tolerance) for key in value)
    if isinstance(value, bool) != isinstance(expected, bool):
        return folded(str(value)) == folded(str(expected))
    if isinstance(expected, str) and re.match(r"0\d", expected) and not isinstance(value, str):
        return False
    return same_value(value, expected, tolerance)


def counted(found: int, count: int | None, what: str) -> tuple[bool, str]:
    """Whether `found` is as many as `count` asks for, and a sentence that says so."""
    passed = found > 0 if count is None else found == count
    return passed, f"Expected {'at least 1' if count is None else f'exactly {count}'} {what}, and found {found}."
