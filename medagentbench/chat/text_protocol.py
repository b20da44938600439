"""The paper's protocol: each reply is one `GET`, `POST` or `FINISH`. The texts sent back are part of it."""

import json
from itertools import islice

from medagentbench.chat.actions import parse_action
from medagentbench.chat.finding import actions_in
from medagentbench.chat.reply import ParsedReply
from medagentbench.core.actions import Get, Send, Stop
from medagentbench.core.environment import ChatRules, Message
from medagentbench.core.events import Refused
from medagentbench.core.session import Session
from medagentbench.simulators.ehr.simulator import EhrSimulator

_REMINDER = "Please call FINISH if you have got answers for all the questions and finished all the requested tasks"
_PAGE_OPENING = "Here is the response from the GET request:\n"
_PAGE_CLOSING = f". {_REMINDER}"


async def take_text(reply: ParsedReply, session: Session, rules: ChatRules) -> list[Message]:
    ehr = session.simulator(EhrSimulator)
    assert ehr, "The text protocol is offered only where there is an EHR"
    text = None
    match _the_action(reply.text, rules) if rules.retries_format else parse_action(reply.text, rules.write_methods):
        case Get(url):
            page, is_error = await ehr.read(url)
            text = f"Error in sending the GET request: {page}" if is_error else f"{_PAGE_OPENING}{page}{_PAGE_CLOSING}"
        case Send() as send:
            text = await _send(send, session, ehr, rules)
        case Stop(answer):
            if refusal := session.finish(answer):
                text = f"Invalid FINISH: {refusal}. The task is not finished"
        case str(problem):
            session.record(Refused("reply", problem))
            text = f"Invalid reply: {problem}. Nothing was done. {_format(ehr.base, rules)}"
        case _:
            session.end("invalid_action")
    return [] if text is None else [{"role": "user", "content": text}]


def _the_action(text: str, rules: ChatRules) -> Get | Send | Stop | str:
    """The one action in a reply, whatever surrounds it, or why there is none to take."""
    found = list(islice(actions_in(text), 2))
    if len(found) != 1:
        return "it has more than one action" if found else "it has no action"
    ((verb, url, body),) = found
    if verb in ("GET", "FINISH"):
        return Get(url) if verb == "GET" else Stop(body)
    return next((Send(each, url, body) for each in rules.write_methods if each == verb), f"{verb} is not on offer")


def _format(base: str, rules: ChatRules) -> str:
    addresses = {"POST": "Type", "PUT": "Type/id"}
    writes = [f"{method} {base}{addresses[method]}\n{{the resource, as JSON}}" for method in rules.write_methods]
    forms = [f"GET {base}Type?name=value", *writes, "FINISH([the values asked for, if any])"]
    return "\n\n".join(["Reply with exactly one of these:", *forms])


async def _send(send: Send, session: Session, ehr: EhrSimulator, rules: ChatRules) -> str:
    try:
        json.loads(send.body)
    except (ValueError, RecursionError) as error:
        if not rules.retries_format:
            return f"Invalid {send.method} request"
        session.record(Refused("reply", problem := f"the body is not one JSON object ({error})"))
        return f"Invalid {send.method} request: {problem}. Nothing was written"
    refusal, _ = await ehr.write(send)
    if refusal and ehr.dialect.keeps_writes:
        return f"Invalid {send.method} request: {refusal}. Nothing was written"
    return f"{send.method} request accepted and executed successfully. {_REMINDER}"


def page_in(observation: str) -> str:
    """The server's text within what was sent back for a read."""
    return observation.removeprefix(_PAGE_OPENING).removesuffix(_PAGE_CLOSING)
