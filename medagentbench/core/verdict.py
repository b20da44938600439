"""What a grader decided, and why."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from medagentbench.core.events import Status

_UNFINISHED = {
    "invalid_action": "A reply was not a valid action",
    "turn_limit": "The agent used all its turns without finishing",
    "context_limit": "The conversation outgrew the model's context",
}


class Reason(NamedTuple):
    """A stable code such as `wrong_dose`, and a sentence with the expected and the actual value."""

    code: str
    message: str


@dataclass(frozen=True)
class Check:
    """One named requirement, met or not. In a task of many, `subject` is its patient, round or eval."""

    name: str
    passed: bool
    reason: str = ""
    code: str | None = None  # Of the failure, where the name alone doesn't say.
    subject: str | None = None


def checks_from(name: str, faults: Iterable[Reason]) -> list[Check]:
    """A failed check for each fault, or else one that passed."""
    return [Check(name, False, fault.message, fault.code) for fault in faults] or [Check(name, True)]


@dataclass(frozen=True)
class Verdict:
    """`passed` and `reward` are None for an `error`, which is not scored."""

    status: Status
    rules: str
    passed: bool | None
    reward: float | None
    reasons: tuple[Reason, ...] = ()
    expected: tuple[str, ...] = ()
    actual: tuple[str, ...] = ()
    unsafe_writes: int = 0  # Accepted writes that the task did not call for.
    regraded: bool = False  # Graded by other rules than those that the episode was played under.
    checks: tuple[Check, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, status: Status, rules: str, checks: Sequence[Check], partial: float = 0.0, **shown: Any) -> Self:
        """It passes if every check does, and otherwise earns `partial`."""
        reasons = tuple(Reason(each.code or each.name, each.reason) for each in checks if not each.passed)
        return cls(status, rules, not reasons, partial if reasons else 1.0, reasons, checks=tuple(checks), **shown)

    @classmethod
    def error(cls, rules: str, detail: str | None) -> Self:
        return cls("error", rules, None, None, (Reason("error", detail or "The episode could not be scored"),))

    def to_json(self) -> dict[str, Any]:
        """A check with no subject is left out, as it says no more than `reasons` does."""
        data = vars(self) | {
            "reasons": [reason._asdict() for reason in self.reasons],
            "expected": list(self.expected),
            "actual": list(self.actual),
            "checks": [dict(vars(each)) for each in self.checks if each.subject],
        }
        return {name: value for name, value in data.items() if name != "checks" or value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return _adapter().validate_python(data)  # type: ignore[return-value]


@cache
def _adapter() -> TypeAdapter[Verdict]:
    return TypeAdapter(Verdict)


def unfinished(status: Status, detail: str | None = None) -> list[Reason]:
    """The reason that an episode fails for how it ended, if it does."""
    return [Reason(status, f"{detail or _UNFINISHED[status]}.")] if status in _UNFINISHED else []
