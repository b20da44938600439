"""The paper's protocol: each reply is one `GET`, `POST` or `FINISH`. The texts sent back are part of it."""

import json

from medagentbench.chat.actions import parse_action
from medagentbench.chat.reply import ParsedReply
from medagentbench.core.actions import Get, Send, Stop
from medagentbench.core.environment import ChatRules, Message
from medagentbench.core.session import Session
from medagentbench.simulators.ehr.simulator import EhrSimulator

_REMINDER = "Please call FINISH if you have got answers for all the questions and finished all the requested tasks"
_PAGE_OPENING = "Here is the response from the GET request:\n"
_PAGE_CLOSING = f". {_REMINDER}"


async def take_text(reply: ParsedReply, session: Session, rules: ChatRules) -> list[Message]:
    ehr = session.simulator(EhrSimulator)
    assert ehr, "The text protocol is offered only where there is an EHR"
    text = None
    match parse_action(reply.text, rules.write_methods):
        case Get(url):
            page, is_error = await ehr.read(url)
            text = f"Error in sending the GET request: {page}" if is_error else f"{_PAGE_OPENING}{page}{_PAGE_CLOSING}"
        case Send() as send:
            text = await _send(send, ehr)
        case Stop(answer):
            if refusal := session.finish(answer):
                text = f"Invalid FINISH: {refusal}. The task is not finished"
        case _:
            session.end("invalid_action")
    return [] if text is None else [{"role": "user", "content": text}]


async def _send(send: Send, ehr: EhrSimulator) -> str:
    try:
        json.loads(send.body)
    except (ValueError, RecursionError):
        return f"Invalid {send.method} request"
    refusal, _ = await ehr.write(send)
    if refusal and ehr.dialect.keeps_writes:
        return f"Invalid {send.method} request: {refusal}. Nothing was written"
    return f"{send.method} request accepted and executed successfully. {_REMINDER}"


def page_in(observation: str) -> str:
    """The server's text within what was sent back for a read."""
    return observation.removeprefix(_PAGE_OPENING).removesuffix(_PAGE_CLOSING)
