"""Native function calls. A bad call is answered with an error that the model can act on."""

from medagentbench.chat.reply import ParsedReply, ToolCall
from medagentbench.core.environment import ChatRules, Message
from medagentbench.core.events import Refused
from medagentbench.core.session import Session
from medagentbench.fhir.codec import dumps, loads

MAX_CALLS_PER_REPLY = 16
_NO_CALL = "it calls no tool"


async def take_calls(reply: ParsedReply, session: Session, rules: ChatRules) -> list[Message]:
    if not reply.calls:
        if rules.prose_finishes and reply.text.strip():
            session.finish(dumps(reply.text.strip()))
        elif rules.retries_format:
            session.record(Refused("reply", _NO_CALL))
            names = ", ".join(spec.name for spec in session.tools)
            told = f"Invalid reply: {_NO_CALL}. Nothing was done. Call one of {names}. Only finish ends the task."
            return [{"role": "user", "content": told}]
        else:
            session.end("invalid_action")
    return [
        {"role": "tool", "tool_call_id": call.id, "content": await _run(call, number, session)}
        for number, call in enumerate(reply.calls)
    ]


async def _run(call: ToolCall, number: int, session: Session) -> str:
    if session.done:
        return (await session.call(call.name, {})).text
    if number >= MAX_CALLS_PER_REPLY:
        return f"Error: not run. One reply may make at most {MAX_CALLS_PER_REPLY} calls."
    if problem := session.problem_with_name(call.name):
        return f"Error: {problem}."
    try:
        arguments = loads(call.arguments)
    except ValueError as error:
        return f"Error: the arguments are not valid JSON: {error}."
    if not isinstance(arguments, dict):
        return "Error: the arguments must be a JSON object."
    return (await session.call(call.name, arguments)).text
