"""What a rollout leaves in a harness's own output, under `info`, so that it can be reported and graded again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from medagentbench.chat.reply import encodable
from medagentbench.core.environment import Setup
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.runs.records import level_of

_KEY = "medagentbench"
_FORMAT = 1


@dataclass(frozen=True)
class HarnessRecord:
    """`evidence` is None for an `error`. `temperature` is None where the request set none."""

    task: Task
    verdict: Verdict
    setup: Setup
    evidence: dict[str, Any] | None = None
    temperature: float | None = None
    refused: int | None = None
    notices: dict[str, int] = field(default_factory=dict)
    branch: str | None = None

    def to_info(self) -> dict[str, Any]:
        parts = {"task": self.task.to_json(), "verdict": self.verdict.to_json(), "setup": vars(self.setup)}
        return {
            "task_id": self.task.id,
            "level": level_of(self.task),
            "branch": self.branch,
            "status": self.verdict.status,
            "reward": self.verdict.reward,
            "reasons": [encodable(f"{code}: {message}") for code, message in self.verdict.reasons],
            # As text, because harnesses pass `info` through Arrow and msgpack, which can't hold all of JSON.
            _KEY: json.dumps({"format": _FORMAT, **vars(self), **parts}),
        }

    @classmethod
    def from_info(cls, info: Mapping[str, Any]) -> "HarnessRecord | None":
        """None if the rollout left no record."""
        if _KEY not in info:
            return None
        data = json.loads(info[_KEY])
        if data["format"] > _FORMAT:
            raise UsageError(
                f"This rollout was saved in format {data['format']}, and this version reads {_FORMAT}. "
                "Upgrade medagentbench"
            )
        return _RECORD.validate_python(data)


_RECORD = TypeAdapter(HarnessRecord)
