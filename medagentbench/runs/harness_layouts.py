"""Where each version of verifiers puts the parts of a rollout, in a line of its own output."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from medagentbench.core.environment import Message
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.runs.records import Tokens

V0_METADATA = "metadata.json"

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Rollout:
    """`record` is None if the harness failed before the episode began. `fault` is an error that the harness noted."""

    task_id: str
    record: HarnessRecord | None
    fault: str | None
    transcript: list[Message]
    tokens: Tokens | None
    seconds: float | None
    cut_off: int
    model: str | None
    options: Json
    cost: float | None = None


def _v0(line: Json, metadata: Json) -> Rollout:
    """`medarc-eval`, `prime eval`, and `vf-eval` up to 0.3."""
    info, usage, timing = (line.get(key) or {} for key in ("info", "token_usage", "timing"))
    record = HarnessRecord.from_info(info)
    overflowed = record is not None and record.verdict.status == "context_limit"
    return Rollout(
        task_id=info.get("task_id") or f"example{line['example_id']}",
        record=record,
        fault=str(line.get("error_chain") or line["error"]) if line.get("error") else None,
        transcript=[_with_parsed_calls(message) for key in ("prompt", "completion") for message in line.get(key) or ()],
        tokens=Tokens(input=usage["input_tokens"], output=usage["output_tokens"]) if usage else None,
        seconds=timing["total_ms"] / 1000 if "total_ms" in timing else timing.get("total"),
        cut_off=int(bool(line.get("is_truncated")) and not overflowed),  # It notes only whether any reply was.
        model=metadata.get("model"),
        options=metadata.get("env_args") or {},
    )


def _with_parsed_calls(message: Message) -> Message:
    calls = [json.loads(call) if isinstance(call, str) else call for call in message.get("tool_calls") or ()]
    return message | {"tool_calls": calls} if calls else message


def _v1(line: Json, metadata: Json) -> Rollout:
    """`vf-eval` from 0.4, and `eval` in 0.3."""
    trace = (line.get("traces") or [{}])[0]
    data = (trace or line)["task"]["data"]
    calls = trace.get("calls") or []
    usages = [call["usage"] for call in calls if call.get("usage")]
    tokens = Tokens(
        input=sum(usage["prompt_tokens"] + (usage.get("cached_input_tokens") or 0) for usage in usages),
        output=sum(usage["completion_tokens"] for usage in usages),
        cached=_total(usages, "cached_input_tokens"),
        reasoning=_total(usages, "reasoning_tokens"),
    )
    errors = [f"{error['type']}: {error['message']}" for each in (line, trace) for error in each.get("errors") or ()]
    timing = trace.get("timing", {}).get("agent") or {}
    return Rollout(
        task_id=data.get("name") or data["id"],
        record=HarnessRecord.from_info(trace.get("info") or {}),
        fault=None if line["ok"] and trace else (errors or ["The harness marked it as failed"])[-1],
        transcript=[node["message"] for node in trace.get("nodes") or ()],
        tokens=tokens if usages else None,
        cost=_total(usages, "cost"),
        seconds=timing["end"] - timing["start"] if timing.get("end") else None,
        cut_off=sum(call.get("finish_reason") == "length" for call in calls),
        model=trace.get("agent", {}).get("config", {}).get("model"),
        options=data.get("options") or {},
    )


def _total(usages: list[Json], name: str) -> Any:
    """None if no call reported it."""
    given = [usage[name] for usage in usages if usage.get(name) is not None]
    return sum(given) if given else None


LAYOUTS: dict[str, Callable[[Json, Json], Rollout]] = {"results.jsonl": _v0, "traces.jsonl": _v1}
"""By the name of the file that holds the lines."""
