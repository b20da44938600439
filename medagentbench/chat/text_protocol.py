"""The paper's protocol: each reply is one `GET`, `POST` or `FINISH`. The texts sent back are part of it."""

import json

from medagentbench.chat.actions import Get, Method, Send, Stop, parse_action
from medagentbench.chat.episode import Turn
from medagentbench.chat.reply import ParsedReply
from medagentbench.core.events import Event, Finish
from medagentbench.simulators.ehr.simulator import EhrSimulator

_REMINDER = "Please call FINISH if you have got answers for all the questions and finished all the requested tasks"
_PAGE_OPENING = "Here is the response from the GET request:\n"
_PAGE_CLOSING = f". {_REMINDER}"


class TextProtocol:
    schemas = None

    def __init__(self, desk: EhrSimulator, methods: tuple[Method, ...]) -> None:
        self._desk = desk
        self._methods = methods

    async def take(self, reply: ParsedReply) -> Turn:
        match parse_action(reply.text, self._methods):
            case Get(url):
                read, text = await self._desk.read(url)
                if read.shown:
                    return _answer(f"{_PAGE_OPENING}{text}{_PAGE_CLOSING}", read)
                return _answer(f"Error in sending the GET request: {text}", read)
            case Send() as send:
                return await self._send(send)
            case Stop(answer):
                return Turn(events=[Finish(answer)], status="completed")
            case _:
                return Turn(status="invalid_action")

    async def _send(self, send: Send) -> Turn:
        try:
            json.loads(send.body)
        except (ValueError, RecursionError):
            return _answer(f"Invalid {send.method} request")
        write, _ = await self._desk.write(send)
        if write.refusal and self._desk.dialect.keeps_writes:
            return _answer(f"Invalid {send.method} request: {write.refusal}. Nothing was written", write)
        return _answer(f"{send.method} request accepted and executed successfully. {_REMINDER}", write)


def page_in(observation: str) -> str:
    """The server's text within what was sent back for a read."""
    return observation.removeprefix(_PAGE_OPENING).removesuffix(_PAGE_CLOSING)


def _answer(text: str, *events: Event) -> Turn:
    return Turn([{"role": "user", "content": text}], events)
