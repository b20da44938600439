"""TRL's `environment_factory`: a class with `reset`, one method for each tool, and `get_reward`.

    factory = trl_environment(suite="train", train_size=1000)
    GRPOTrainer(model, train_dataset=factory.dataset, environment_factory=factory)

TRL runs the conversation and shows us only the calls, one at a time, so each call is a turn.
"""

import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from operator import or_
from types import GenericAlias, NoneType
from typing import Any, ClassVar, Literal

from medagentbench.adapters.blocking import wait_for
from medagentbench.adapters.rollout import announce, cause_of_error, record_of, tell
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.core.simulator import ToolSpec
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.runs.records import level_of

_PYTHON_TYPES = {
    "string": str,
    "number": float,
    "integer": int,
    "boolean": bool,
    "object": dict,
    "array": list,
    "null": NoneType,
}


class TrlRollout:
    """TRL offers every public method as a tool, and reuses an instance for one rollout after another."""

    dataset: ClassVar[Any]
    _benchmark: ClassVar[Benchmark]
    _episode: Episode

    def reset(self, task_id: str | None = None, **row: Any) -> None:
        if task_id is None:
            raise UsageError("Each row needs a task_id. Give the trainer this class's `dataset` as train_dataset")
        self._episode = wait_for(self._start(task_id))
        if missing := [spec.name for spec in self._episode.session.tools if not hasattr(self, spec.name)]:
            raise UsageError(f"{task_id} needs {', '.join(missing)}, which this class lacks. Select it with `tasks`")

    def get_reward(self) -> float | None:
        """None for an `error`, which TRL leaves out of its group's mean."""
        if not self._episode.done:
            self._episode.end("invalid_action", "The rollout ended with no call of finish")
        record = wait_for(record_of(self._benchmark, self._episode.session))
        if record.verdict.reward is None:
            tell(f"{record.task.id} was not scored: {cause_of_error(record)}")
        return record.verdict.reward

    async def _start(self, task_id: str) -> Episode:
        return self._benchmark.start(self._benchmark.task(task_id))

    def _call(self, name: str, arguments: dict[str, Any]) -> str:
        if not self._episode.done:
            call = {"id": f"call_{self._episode.turns}", "name": name, "arguments": json.dumps(arguments)}
            if sent_back := wait_for(self._episode.step({"tool_calls": [call]})):
                return str(sent_back[0]["content"])
        return "The task has ended. Make no more calls."


def trl_environment(**options: Any) -> type[TrlRollout]:
    """The class to give `GRPOTrainer`, with its rows as `dataset`. The suite is `train` unless options name tasks."""
    from datasets import Dataset

    if options.setdefault("protocol", "tools") != "tools":
        raise UsageError("TRL's environments are made of tools, so protocol must be tools. See docs/training.md")
    if not any(options.get(name) for name in ("suite", "benchmark", "test_data_path", "fhir_api_base")):
        options["suite"] = "train"
    benchmark = Benchmark(Options(**options))
    announce(benchmark.setup)
    rows = []
    of_each_sort: dict[object, Task] = {}
    for task in benchmark.tasks:
        level, branch = level_of(task), benchmark.environment.branch(task)
        rows.append({"prompt": benchmark.prompt(task), "task_id": task.id, "level": level, "branch": branch})
        of_each_sort.setdefault((task.family, level), task)
    methods = {spec.name: _method(spec) for spec in wait_for(_tools_of(benchmark, of_each_sort.values()))}
    members = {"dataset": Dataset.from_list(rows), "_benchmark": benchmark, **methods}
    return type("MedAgentBench", (TrlRollout,), members)


async def _tools_of(benchmark: Benchmark, tasks: Iterable[Task]) -> list[ToolSpec]:
    """TRL offers every task the same tools, so each task gets all that any has, with all their arguments."""
    merged: dict[str, ToolSpec] = {}
    for task in tasks:
        session = benchmark.open(task)
        session.end("error", "Opened only to list its tools")
        await benchmark.grade(session)
        for spec in session.tools:
            known = merged.get(spec.name, spec)
            both = known.parameters, spec.parameters
            properties = {name: schema for each in both for name, schema in each.get("properties", {}).items()}
            required = set.intersection(*(set(each.get("required", ())) for each in both))
            merged[spec.name] = replace(known, parameters={"properties": properties, "required": required})
    return list(merged.values())


def _method(spec: ToolSpec) -> Callable[..., str]:
    """A tool as TRL wants it: it derives the schema from a signature and a docstring."""
    name, description = spec.name, spec.description
    schemas, required = spec.parameters["properties"], spec.parameters["required"]
    names = sorted(schemas, key=lambda argument: argument not in required)

    def method(self: TrlRollout, *values: Any, **arguments: Any) -> str:
        return self._call(name, dict(zip(names, values, strict=False)) | arguments)

    kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
    hints = {argument: _python_type(schemas[argument]) for argument in names}
    signature = [inspect.Parameter("self", kind)]
    signature += [
        inspect.Parameter(n, kind, default=empty if n in required else None, annotation=hints[n]) for n in names
    ]
    described = "".join(f"\n    {argument}: {schemas[argument].get('description', argument)}" for argument in names)
    method.__name__ = method.__qualname__ = name
    method.__doc__ = f"{description}\n\nArgs:{described}" if names else description
    method.__annotations__ = hints
    method.__dict__["__signature__"] = inspect.Signature(signature)
    return method


def _python_type(schema: dict[str, Any]) -> Any:
    if "anyOf" in schema:
        return reduce(or_, map(_python_type, schema["anyOf"]))
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if "items" in schema:
        return GenericAlias(list, _python_type(schema["items"]))
    return _PYTHON_TYPES.get(str(schema.get("type")), Any)
