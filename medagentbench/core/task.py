"""One request to an agent."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal, Self

Kind = Literal["query", "action"]


@dataclass(frozen=True, slots=True)
class Task:
    """`params` repeats, as data, what the wording states: codes, thresholds and values."""

    id: str
    family: str
    instruction: str
    now: datetime
    context: str = ""
    kind: Kind | None = None
    patient: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        data = {each.name: getattr(self, each.name) for each in fields(self)}
        return data | {"now": self.now.isoformat(), "params": dict(self.params)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "now": datetime.fromisoformat(data["now"])})
