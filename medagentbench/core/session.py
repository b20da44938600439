"""One attempt at a task. It owns the simulators, a clock and the log, and knows nothing of chat.

session = benchmark.open(task)
page = await session.call("search", {"query": "Observation?patient=S1&code=K"})
await session.call("finish", {"answer": [3.9]})
"""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from medagentbench.core.clock import Clock
from medagentbench.core.events import Event, Finish, Refused, Status, Write
from medagentbench.core.simulator import BadArguments, Request, Response, Simulator, Tool, ToolResult, ToolSpec
from medagentbench.core.task import Task
from medagentbench.errors import InfrastructureError

S = TypeVar("S", bound=Simulator)
_MAX_DEPTH = 100
_logger = logging.getLogger(__name__)


class FinishTool(NamedTuple):
    """How a task is ended. `refusal_of` says why an answer is sent back, from the answer alone."""

    spec: ToolSpec
    answer_in: Callable[[dict[str, Any]], str]
    refusal_of: Callable[[str], str | None] = lambda answer: None


class Session:
    def __init__(self, task: Task, simulators: Sequence[Simulator], finish: FinishTool) -> None:
        self.task = task
        self.simulators = simulators
        self.log: list[Event] = []
        self.listeners: list[Callable[[Event], None]] = []  # Each is told of an event before its reply is sent.
        # Not a method, or the simulators would hold the session, and its pages would wait for the garbage collector.
        self.record: Callable[[Event], None] = partial(_record, self.log, self.listeners)
        self.clock = Clock(task.now, self.record)
        self.status: Status | None = None
        self.detail: str | None = None  # Why it ended so, where the status alone doesn't say.
        self._finish = finish
        self._settled = False
        for simulator in simulators:
            simulator.start(self.clock, self.record)

    @cached_property
    def _simulators_tools(self) -> dict[str, Tool]:
        """The text protocol never needs them."""
        return {tool.spec.name: tool for each in self.simulators for tool in each.tools()}

    @property
    def _tools(self) -> dict[str, Tool]:
        return self._simulators_tools | {self._finish.spec.name: Tool(self._finish.spec, self._call_finish)}

    @property
    def done(self) -> bool:
        return self.status is not None

    @property
    def tools(self) -> list[ToolSpec]:
        return [tool.spec for tool in self._tools.values() if tool.listed]

    @property
    def refused(self) -> int:
        """How many writes, answers and replies were refused."""
        return sum(isinstance(each, Refused) or (isinstance(each, Write) and bool(each.refusal)) for each in self.log)

    def simulator(self, kind: type[S]) -> S | None:
        return next((each for each in self.simulators if isinstance(each, kind)), None)

    def problem_with_name(self, name: str) -> str | None:
        if name in self._tools:
            return None
        return f"there is no tool {name[:100]!r}. The tools are {', '.join(spec.name for spec in self.tools)}"

    async def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        """Run a tool. A bad call gets an error that the agent can act on. A fault ends the session, and is raised."""
        if self.done:
            return ToolResult("Error: not run, as the task was already finished.", is_error=True)
        if problem := self.problem_with_name(name) or problem_with_arguments(arguments):
            return ToolResult(f"Error: {problem}.", is_error=True)
        tool = self._tools[name]
        with self._failing_on_a_fault():
            try:
                if missing := [each for each in tool.spec.parameters.get("required", ()) if each not in arguments]:
                    raise BadArguments(f"{name} needs the argument {', '.join(missing)}")
                return await tool.run(dict(arguments))
            except BadArguments as error:
                return ToolResult(f"Error: {error}.", is_error=True)

    async def send(self, simulator: Simulator, request: Request) -> Response:
        """Pass on an HTTP request. A fault ends the session, and is raised."""
        with self._failing_on_a_fault():
            return await simulator.send(request)

    def finish(self, answer: str) -> str | None:
        """End with this answer, or return why it is sent back."""
        if refusal := self._finish.refusal_of(answer):
            self.record(Refused("answer", refusal))
        else:
            self.record(Finish(answer))
            self.end("completed")
        return refusal

    def end(self, status: Status, detail: str | None = None) -> None:
        self.status, self.detail = status, detail

    def fail(self, fault: Exception) -> None:
        """End as `error`, which is never scored."""
        detail = f"{type(fault).__name__}: {fault}"
        if not isinstance(fault, InfrastructureError) and (self.status, self.detail) != ("error", detail):
            _logger.error("Unexpected fault in %s", self.task.id, exc_info=fault)
        self.end("error", detail)

    async def settle(self) -> None:
        """Let the simulators finish what the agent began, once, however the session ended."""
        if not self._settled:
            self._settled = True
            for simulator in self.simulators:
                await simulator.settle()

    async def _call_finish(self, arguments: dict[str, Any]) -> ToolResult:
        if refusal := self.finish(self._finish.answer_in(arguments)):
            return ToolResult(f"Error: {refusal}. The task is not finished.", is_error=True)
        return ToolResult("Finished.")

    @contextmanager
    def _failing_on_a_fault(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:
            self.fail(fault)
            raise


def problem_with_arguments(arguments: Mapping[str, Any]) -> str | None:
    """Why no request or saved run could hold them. A caller in Python, or a lax parser, can pass such values."""
    try:
        text = json.dumps(dict(arguments), allow_nan=False, ensure_ascii=False).encode()
        if text.count(b"{") + text.count(b"[") > _MAX_DEPTH:
            _check_depth(dict(arguments), _MAX_DEPTH)
    except UnicodeEncodeError:
        return "the arguments are not valid JSON: a string holds half of a surrogate pair"
    except RecursionError:
        return f"the arguments are not valid JSON: they are nested more than {_MAX_DEPTH} deep"
    except (TypeError, ValueError) as error:
        return f"the arguments are not valid JSON: {error}"
    return None


def _check_depth(value: Any, left: int) -> None:
    if isinstance(value, dict | list | tuple):
        if not left:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, left - 1)


def _record(log: list[Event], listeners: list[Callable[[Event], None]], event: Event) -> None:
    log.append(event)
    for listener in listeners:
        listener(event)
