"""What a grader decided, and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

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

    @classmethod
    def error(cls, rules: str, detail: str | None) -> Self:
        return cls("error", rules, None, None, (Reason("error", detail or "The episode could not be scored"),))

    def to_json(self) -> dict[str, Any]:
        lists = {"expected": list(self.expected), "actual": list(self.actual)}
        return vars(self) | lists | {"reasons": [reason._asdict() for reason in self.reasons]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in data.items()
        }
        values["reasons"] = tuple(Reason(**reason) for reason in data["reasons"])
        return cls(**values)


def unfinished(status: Status, detail: str | None = None) -> list[Reason]:
    """The reason that an episode fails for how it ended, if it does."""
    return [Reason(status, f"{detail or _UNFINISHED[status]}.")] if status in _UNFINISHED else []
