"""A model's episode in a playground, with the simulators as its tools."""

from datetime import UTC, datetime
from typing import Any

from medagentbench.chat.episode import Episode
from medagentbench.core.environment import ChatRules, Message
from medagentbench.core.events import Finish
from medagentbench.core.session import FinishTool, Session
from medagentbench.core.simulator import Request, Response, Simulator, Tool, ToolResult, ToolSpec
from medagentbench.core.task import Task
from medagentbench.fhir.codec import dumps, loads_rendered
from medagentbench.options import Options
from medagentbench.simulators.exchange import Json
from medagentbench.tasks.files.playground import Playground

MAX_OBSERVATION_CHARS = 100_000

_UNSET_CLOCK = datetime.fromtimestamp(0, UTC)
_SYSTEM = (
    "You work in a clinic's computer systems, through the tools that you are given. Do what the request asks, and "
    "nothing more. Nobody can answer questions. When you are done, call finish."
)
_FINISH = ToolSpec(
    "finish",
    "End the task.",
    {
        "type": "object",
        "properties": {
            "answer": {"type": "string", "description": "The value asked for and nothing else, if one was asked for."}
        },
    },
)


def task_for(task_id: str, instruction: str, now: datetime | None) -> Task:
    return Task(task_id, task_id, instruction, now or _UNSET_CLOCK, f"It is now {now.isoformat()}." if now else "")


def opening(task: Task) -> list[Message]:
    return [
        {"role": "system", "content": f"{_SYSTEM} {task.context}".strip()},
        {"role": "user", "content": task.instruction},
    ]


class _SandboxTools(Simulator):
    name = "sandboxes"

    def __init__(self, playground: Playground, max_chars: int) -> None:
        self._playground = playground
        self._max_chars = max_chars

    def tools(self) -> list[Tool]:
        return [self._guarded(tool) for sandbox in self._playground.sandboxes for tool in sandbox.tools()]

    async def respond(self, request: Request) -> Response:
        return Response(404, "")

    def _guarded(self, tool: Tool) -> Tool:
        async def run(arguments: Json) -> ToolResult:
            result = await tool.run(arguments)
            if self._max_chars and len(result.text) > self._max_chars:
                return ToolResult(
                    f"The request was answered, but with {len(result.text):,} characters, over the limit of "
                    f"{self._max_chars:,}. Narrow a search, or ask for fewer entries with _count."
                )
            return result

        return Tool(tool.spec, run)


class PlaygroundSession(Session):
    def __init__(self, task: Task, playground: Playground, max_chars: int = MAX_OBSERVATION_CHARS) -> None:
        self.playground = playground
        finish = FinishTool(_FINISH, lambda arguments: dumps(arguments.get("answer")))
        super().__init__(task, [_SandboxTools(playground, max_chars)], finish)

    @property
    def answer(self) -> Any:
        return next((loads_rendered(event.answer) for event in self.log if isinstance(event, Finish)), None)


class Conversation(Episode):
    """A reply that calls no tool is taken as the answer."""

    session: PlaygroundSession

    def __init__(self, task: Task, playground: Playground, max_turns: int) -> None:
        rules = ChatRules(max_turns, prose_finishes=True)
        super().__init__(PlaygroundSession(task, playground), opening(task), rules, Options(protocol="tools"))

    @property
    def answer(self) -> Any:
        return self.session.answer
