"""The samples in a log of Inspect AI, as rollouts. Only its own library reads its format."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from medagentbench.core.environment import Message
from medagentbench.errors import UsageError
from medagentbench.runs.harness_layouts import Rollout
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.runs.records import Tokens

INSPECT_LOGS = ("*.eval", "*_medagentbench_*.json")


def is_inspect_log(path: Path) -> bool:
    return any(map(path.match, INSPECT_LOGS))


def inspect_rollouts(path: Path) -> Iterator[tuple[str, Rollout]]:
    """Each with where it is, for a message."""
    if find_spec("inspect_ai") is None:
        raise UsageError(f"{path} is a log of Inspect AI. To read it, install this package's extra `inspect`.")
    from inspect_ai.log import read_eval_log, read_eval_log_samples

    try:
        run = read_eval_log(path, header_only=True).eval
        for sample in read_eval_log_samples(path, all_samples_required=False, resolve_attachments=True):
            yield f"{path}, sample {sample.id}", _rollout(sample, run)
    except UsageError:
        raise
    except Exception as error:  # Its zip, JSON and validation errors share no class.
        raise UsageError(f"Inspect can't read {path}: {error}") from None


def _rollout(sample: Any, run: Any) -> Rollout:
    usages = list(sample.model_usage.values())

    def total(name: str) -> Any:
        counts = [count for usage in usages if (count := getattr(usage, name)) is not None]
        return sum(counts) if counts else None

    tokens = Tokens(
        input=sum(total(name) or 0 for name in ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")),
        output=total("output_tokens") or 0,
        cached=total("input_tokens_cache_read"),
        reasoning=total("reasoning_tokens"),
    )
    outputs = [event.output for event in sample.events if event.event == "model" and not event.output.empty]
    return Rollout(
        task_id=str(sample.id),
        record=HarnessRecord.from_info(sample.metadata),
        fault=sample.error and sample.error.message,
        transcript=[from_inspect(message) for message in sample.messages],
        tokens=tokens if usages else None,
        seconds=sample.total_time,
        cut_off=sum(output.stop_reason == "max_tokens" for output in outputs),
        model=run.model,
        options=run.task_args_passed,
        cost=total("total_cost"),
    )


def from_inspect(message: Any) -> Message:
    """In OpenAI's form."""
    plain = {"role": message.role, "content": message.text}
    if message.role == "tool":
        plain["tool_call_id"] = message.tool_call_id
    elif message.role == "assistant" and message.tool_calls:
        plain["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.function, "arguments": _arguments(call)}}
            for call in message.tool_calls
        ]
    return plain


def _arguments(call: Any) -> str:
    """Inspect drops arguments that are not JSON. Its complaint, which is not JSON either, stands in for them."""
    return str(call.parse_error or json.dumps(call.arguments))
