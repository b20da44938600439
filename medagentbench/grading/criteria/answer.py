"""The criterion on what the agent said at the end."""

from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, field_validator

from medagentbench.fhir.codec import dumps, loads
from medagentbench.grading.criteria.criterion import ANSWER, Criterion, Finding, Tolerance, equals
from medagentbench.grading.criteria.facts import Attempt
from medagentbench.grading.values import quoted


class AnswerCriterion(Criterion):
    """The agent's answer equals the expected one."""

    type: Literal["answer"]
    expected: Any = Field(description="A number, text, a boolean, or a list or object of them.")
    tolerance: Tolerance = 0.0

    @field_validator("expected")
    @classmethod
    def _is_given(cls, expected: Any) -> Any:
        if expected is None:
            raise ValueError("give the answer to expect")
        return expected

    def check(self, attempt: Attempt) -> Finding:
        wanted = f"Expected {dumps(self.expected)}{f' within {self.tolerance:g}' if self.tolerance else ''}"
        if attempt.answer is None:
            return Finding(False, f"{wanted}, and the agent gave no answer.")
        passed = any(equals(answer, self.expected, self.tolerance) for answer in _readings(attempt.answer))
        return Finding(passed, f"{wanted}, and the answer was {quoted(attempt.answer)}.", [ANSWER])


def _readings(answer: Any) -> list[Any]:
    """Models often send JSON as text, and a lone value with or without a list around it."""
    readings = [answer]
    if isinstance(answer, str):
        with suppress(ValueError):
            readings.append(loads(answer))
    last = readings[-1]
    return [*readings, last[0] if isinstance(last, list) and len(last) == 1 else [last]]
