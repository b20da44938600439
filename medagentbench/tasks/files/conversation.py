"""A model's episode in a playground, with the simulators as its tools."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Message
from medagentbench.chat.tools_protocol import Tool, ToolResult, ToolSpec, ToolsProtocol
from medagentbench.core.events import Finish
from medagentbench.core.task import Task
from medagentbench.fhir.codec import dumps, loads_rendered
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


class Conversation(Episode):
    """A reply that calls no tool is taken as the answer."""

    def __init__(
        self,
        task: Task,
        playground: Playground,
        max_turns: int,
        use_think: bool = True,
        max_chars: int = MAX_OBSERVATION_CHARS,
    ) -> None:
        self.playground = playground
        self._max_chars = max_chars
        self._finished_by_call = False
        tools: Sequence[Tool] = [self._guarded(tool) for sandbox in playground.sandboxes for tool in sandbox.tools()]
        protocol = ToolsProtocol([*tools, Tool(_FINISH, self._finish)], prose_finishes=True)
        super().__init__(task, opening(task), protocol, max_turns, use_think)

    @property
    def answer(self) -> Any:
        text = next((event.answer for event in self.log if isinstance(event, Finish)), None)
        return loads_rendered(text) if text and self._finished_by_call else text

    async def _finish(self, arguments: Json) -> ToolResult:
        self._finished_by_call = True
        return ToolResult("Finished.", Finish(dumps(arguments.get("answer"))))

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
