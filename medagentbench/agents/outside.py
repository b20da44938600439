"""The front of a session for an agent that runs its own loop. It counts the agent's calls, and keeps a transcript.

episode = OutsideEpisode(environment.open(task), environment.prompt(task), max_calls=100)
await episode.call("search", {"query": "Patient?_id=S1"})
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel

from medagentbench.chat.actions import call_for
from medagentbench.chat.reply import encodable
from medagentbench.chat.tools_protocol import MAX_CALLS_PER_REPLY
from medagentbench.core.actions import Call
from medagentbench.core.environment import Environment, Message
from medagentbench.core.events import Said, Status
from medagentbench.core.session import Session, problem_with_arguments
from medagentbench.core.simulator import Request, Response, Simulator, ToolResult
from medagentbench.core.task import Task
from medagentbench.errors import UsageError

DEFAULT_SECONDS = 600
_LONGEST_SHOWN = 100_000
_HEADERS_THAT_MATTER = ("content-type", "if-match", "if-none-exist", "prefer")


class SavedRequest(BaseModel):
    """An HTTP request to a simulator, as a saved run holds it for `replay`."""

    simulator: str
    method: str
    target: str
    body: str = ""  # Each byte as one character, since it need not be UTF-8.
    headers: dict[str, str] = {}
    base: str | None = None

    @classmethod
    def of(cls, simulator: Simulator, request: Request) -> Self:
        return cls(
            simulator=simulator.name,
            method=request.method,
            target=request.target,
            body=request.body.decode("latin-1"),
            headers={name: request.headers[name] for name in _HEADERS_THAT_MATTER if name in request.headers},
            base=request.base,
        )

    @property
    def request(self) -> Request:
        return Request(self.method, self.target, self.body.encode("latin-1", "replace"), self.headers, self.base)


class OutsideEpisode:
    """Calls that arrive together are taken one at a time, so the log has one order. A fault ends it as `error`."""

    def __init__(self, session: Session, prompt: Sequence[Message], max_calls: int | None = None) -> None:
        self.session = session
        self.task = session.task
        self.prompt = "\n\n".join(message["content"] for message in prompt)
        self.messages = list(prompt)
        self.replies: list[dict[str, Any]] = []
        self.ended = asyncio.Event()
        self._max_calls = max_calls
        self._turn = asyncio.Lock()

    @classmethod
    def start(cls, environment: Environment, task: Task, max_calls: int | None = None) -> Self:
        """By default it may make as many calls as a chat on the task could."""
        if environment.options.protocol != "tools":
            raise UsageError("An outside agent is given the prompt of the tools protocol. Give protocol=tools.")
        in_a_chat = environment.chat_rules(task).max_turns * MAX_CALLS_PER_REPLY
        return cls(environment.open(task), environment.prompt(task), max_calls or in_a_chat)

    async def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        if problem := problem_with_arguments(
            arguments
        ):  # It can't be saved, so like a malformed request it is no call.
            return ToolResult(f"Error: {problem}.", is_error=True)
        async with self._turn:
            if not self._begin():
                return ToolResult(f"Error: not run. {self.why_ended}", is_error=True)
            call_id = f"call_{len(self.replies) + 1}"
            said = call_for(Call(name, arguments), "", call_id)
            self.replies.append({"content": "", "tool_calls": said["tool_calls"]})
            try:
                result = await self.session.call(name, arguments)
            except Exception:
                result = ToolResult(f"Error: {self.why_ended}", is_error=True)
            self._record(said, {"role": "tool", "tool_call_id": call_id, "content": encodable(result.text)})
            return result

    async def send(self, simulator: Simulator, request: Request) -> Response:
        async with self._turn:
            if not self._begin():
                return Response(410, self.why_ended, {"Content-Type": "text/plain"})
            self.replies.append({"request": SavedRequest.of(simulator, request).model_dump()})
            try:
                response = await self.session.send(simulator, request)
            except Exception:
                response = Response(500, self.why_ended, {"Content-Type": "text/plain"})
            asked = f"{request.method} {simulator.name}/{request.target}\n{request.body.decode(errors='replace')}"
            shown = encodable(response.text[:_LONGEST_SHOWN])
            self._record(
                {"role": "assistant", "content": asked.rstrip()},
                {"role": "user", "content": shown if response.status == 200 else f"{response.status}\n{shown}"},
            )
            return response

    async def end(self, status: Status, detail: str | None) -> None:
        """End it once the call under way is answered, unless it has ended."""
        async with self._turn:
            if not self.session.done:
                self.session.end(status, detail)
            self.ended.set()

    async def run_out_of_time(self, seconds: float) -> None:
        await self.end("turn_limit", f"The agent did not finish within its limit of {seconds:g} seconds")

    @property
    def why_ended(self) -> str:
        """What the agent is told. A fault's own words could hold what it should not see."""
        if self.session.status == "error":
            return "A fault that is not yours has ended the task."
        return f"{self.session.detail or 'The task was already finished'}."

    def _begin(self) -> bool:
        if not self.session.done and len(self.replies) == self._max_calls:
            self.session.end("turn_limit", f"The agent did not finish within its limit of {self._max_calls:,} calls")
        if self.session.done:
            self.ended.set()
            return False
        self.session.record(Said(""))  # Each call is a turn: the agent has seen what the earlier ones returned.
        return True

    def _record(self, *messages: Message) -> None:
        self.messages += messages
        if self.session.done:
            self.ended.set()
