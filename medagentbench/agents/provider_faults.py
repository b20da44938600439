"""What we know of providers: how each says that a call failed, and so whose doing that is.

They share no error codes, so their wording is all there is to go by. What is not recognised is the provider's
fault, which leaves the episode unscored.
"""

import json
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from medagentbench.chat.reply import encodable
from medagentbench.core.environment import Message

MORE_CONTEXT = (
    "Give the server a longer context (llama.cpp: -c, which its slots share; vLLM: --max-model-len; "
    "SGLang: --context-length), or lower --max-tokens if the server counts that too."
)
_SEARCHED_CHARS = 4000


class Cause(Enum):
    # The model's, which are scored.
    OVERFLOW = auto()
    MALFORMED_CALL = auto()
    # The user's.
    BAD_KEY = auto()
    NO_CREDIT = auto()
    BAD_MODEL = auto()
    NO_TOOLS = auto()
    REPLY_LIMIT = auto()  # `max_tokens` is more than the model can write.
    OVER_TIER = auto()  # One request is more than the account may use in a minute.
    # The provider's.
    FIELD_REFUSED = auto()  # It will not take back a field of its own message.
    FILTERED = auto()
    CACHE_FULL = auto()
    PASSING = auto()  # A rate limit, an outage, or a reply that broke off.
    UNKNOWN = auto()


# The first row that matches an error's message and codes, or a reply's finish reason, decides.
# Rows whose errors quote the model's own words come first.
_WORDINGS = (
    (Cause.MALFORMED_CALL, "Groq", r"tool_use_failed|output_parse_failed|failed_generation|tool call validation fail"),
    (Cause.MALFORMED_CALL, "Ollama", r"error parsing tool call|XML syntax error|expected element type <"),
    (Cause.MALFORMED_CALL, "llama.cpp", r"failed to parse (input at pos|tool call)|output that does not match the exp"),
    (Cause.MALFORMED_CALL, "vLLM, SGLang", r"HarmonyError|remaining in message header|while expecting start token"),
    (Cause.MALFORMED_CALL, "Gemini, OpenRouter", r"malformed[ _](function|tool)[ _]call|unexpected_tool_call"),
    (Cause.MALFORMED_CALL, "OpenAI, Bedrock", r"model (produced|generated) (an? )?(invalid|malformed)"),
    (Cause.NO_CREDIT, "OpenAI, Azure", r"insufficient_quota|billing_(hard_limit|not_active)"),
    (Cause.NO_CREDIT, "Anthropic", r"credit balance|reached your specified (workspace )?API usage limits"),
    (Cause.NO_CREDIT, "OpenRouter, DeepSeek", r"insufficient[ _](account )?(credit|balance|funds)|key limit exceeded"),
    (Cause.NO_CREDIT, "Gemini", r"credits? (are|is|have been) (depleted|exhausted)|billing (is not|must be) enabled"),
    (Cause.NO_CREDIT, "Groq, xAI, LiteLLM", r"blocked_api_access|spend(ing)? (limit|cap)|budget has been exceeded"),
    (Cause.NO_CREDIT, "others", r"\b(out of|no|not enough|have any|all available) credits?\b"),
    (Cause.OVER_TIER, "Groq, OpenAI", r"request too large for .{0,200}tokens per min"),
    (Cause.PASSING, "any", r"rate[ _-]?limit|too many requests|throttl|tokens per (min|day|hour)|overloaded"),
    (Cause.PASSING, "Go servers", r"context (deadline exceeded|cancell?ed)"),
    (Cause.CACHE_FULL, "llama.cpp, LM Studio", r"context size has been exceeded|(KV|kv_) ?cache (is )?full"),
    (Cause.CACHE_FULL, "llama.cpp, SGLang", r"failed to find (free space|a memory slot)|no slot available|out of mem"),
    (Cause.FILTERED, "OpenAI, Azure", r"content[ _](filter|policy|management)|invalid_prompt|ResponsibleAI"),
    (Cause.FILTERED, "Gemini", r"prohibited_content|^(safety|recitation|blocklist|spii)\b"),
    (Cause.FILTERED, "Anthropic, Bedrock", r"^refusal\b|guardrail_intervened"),
    (Cause.FILTERED, "OpenRouter, Qwen, GLM", r"requires moderation|data_?inspection_?failed|^sensitive\b"),
    (Cause.OVERFLOW, "OpenAI, vLLM, OpenRouter, Mistral", r"context_length_exceeded|maximum context length"),
    (Cause.OVERFLOW, "vLLM, SGLang", r"maximum model length|model'?s context length|max_model_len"),
    (Cause.OVERFLOW, "vLLM", r"max_tokens must be at least 1, got (0|-)"),
    (Cause.OVERFLOW, "SGLang", r"exceeds the maximum allowed (input )?length"),
    (Cause.OVERFLOW, "llama.cpp, Ollama", r"exceed(s|ed)?[ _](the )?(model's |available |max(imum)? )*context"),
    (Cause.OVERFLOW, "LiteLLM, Anthropic", r"context[ _]?(window|size|length)[ _]?(has been |is )?exceed"),
    (Cause.OVERFLOW, "Anthropic, Bedrock, Ollama", r"(prompt|input) (is )?too long|request_too_large"),
    (Cause.OVERFLOW, "Gemini", r"input token count .{0,40}exceeds the maximum"),
    (Cause.OVERFLOW, "Groq, xAI", r"reduce the length of the messages|maximum prompt length"),
    (Cause.OVERFLOW, "TGI, Together", r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)"),
    (Cause.OVERFLOW, "Kimi, Qwen", r"exceeded model token limit|range of input length|input tokens exceed"),
    (Cause.OVERFLOW, "LM Studio, Mistral", r"context length of only|greater than the context length|^model_length\b"),
    (Cause.REPLY_LIMIT, "any", r"max\w*tokens.{0,80}(too large|less than|at most|<=|maximum|range|exceed|above)"),
    (Cause.BAD_KEY, "any", r"(invalid|incorrect|valid)[ _](x-)?api[ _-]?key"),
    (Cause.BAD_KEY, "Gemini", r"api[ _]key (is )?(not valid|invalid|expired)"),
    (Cause.NO_TOOLS, "vLLM, SGLang, llama.cpp", r"tool[ _-]choice|tool-call-parser|requires --jinja"),
    (Cause.NO_TOOLS, "Ollama, OpenRouter", r"not support (tools|tool use|function)|endpoints found that support tool"),
    (Cause.NO_TOOLS, "Groq, Gemini", r"\b(tools?|function calling)\b.{0,30}not (supported|enabled)"),
    (Cause.FIELD_REFUSED, "Groq, Cerebras", r"property .{0,80} is unsupported"),
    (Cause.FIELD_REFUSED, "Mistral, Fireworks", r"extra (inputs|fields) (are )?not permitted|extra_forbidden"),
    (Cause.FIELD_REFUSED, "DeepSeek, others", r"reasoning\w*.{0,60}(not (allowed|supported|accepted)|remove)"),
    (Cause.FIELD_REFUSED, "Gemini, others", r"(unknown|unrecognized|unexpected) (name|field|parameter|key|property)"),
    (Cause.BAD_MODEL, "any", r"model_not_found|(invalid|unknown|no such) model|not a valid model"),
    (Cause.BAD_MODEL, "any", r"model\b.{0,100}\b(not found|not exist)"),
)

# An overflow in other words: a refusal that sets the request's size against a limit.
_SIZE = r"\b(context|ctx|n_ctx|prompt|input|conversation|sequence|messages|history|tokens?|request)\b"
_EXCESS = r"\b(exceed\w*|overflow\w*|too (long|large|big|many)|(longer|larger|greater) than|(can)?not fit)\b"
_TOO_BIG = rf"{_SIZE}.{{0,80}}{_EXCESS}|{_EXCESS}.{{0,80}}{_SIZE}|context[ _](window|length|size|limit)|token limit"
_OTHER_LIMIT = r"time[ d]*out|deadline|quota|concurren|queue|retries|\brequests\b|try again later|input should be"
_BROKEN_OFF = re.compile(r"error|abort|cancel|interrupt|time_?out|fail|insufficient_system_resource", re.IGNORECASE)


class Fault(NamedTuple):
    cause: Cause
    status: int  # Of an error inside a 200, its own code if it has one.
    message: str  # The provider's words.
    details: str = ""  # Those, and its codes.


def read_answer(status: int, body: bytes | str) -> Message | Fault:
    """The assistant's message, with the call's `usage` and `finish_reason`, or why there is none.

    A call that the server could not parse is the model's reply all the same: an empty one, with `malformed_call`.
    """
    text = body.decode(errors="replace") if isinstance(body, bytes) else body
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        answer = None
    answer = answer[0] if isinstance(answer, list) and answer else answer
    answer = answer if isinstance(answer, dict) else {}
    choices = answer.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    about_call = {"usage": answer.get("usage"), "finish_reason": choice.get("finish_reason")}
    if status != 200 or not choice or answer.get("error") or choice.get("error"):
        fault = _fault_in(status, answer.get("error") or choice.get("error") or answer, text)
    elif (broken := _fault_of_choice(choice)) is None:
        return {**choice["message"], **about_call}
    else:
        fault = broken
    if fault.cause is Cause.MALFORMED_CALL:
        return {"role": "assistant", "content": "", "malformed_call": fault.details, **about_call}
    return fault


def remedy_for(
    fault: Fault, after_success: bool, model: str, key_var: str | None, settings: Iterable[str] = ()
) -> str | None:
    """What the user must change, if every call will fail in this way. `settings` name the sampling settings."""
    check_key = f"Check the key in {key_var}." if key_var else "No key was sent. Name its variable."
    if fault.cause is Cause.NO_CREDIT:
        return f"Add credit to the account of the key in {key_var}." if key_var else check_key
    if fault.status == 401:
        return check_key
    # Once a call has worked, the model's name and the settings are right, whatever a refusal mentions.
    if after_success or fault.cause in (Cause.PASSING, Cause.CACHE_FULL, Cause.FILTERED, Cause.OVERFLOW):
        return None
    check_model = f"Check the model's name, {model}, and the base URL, which usually ends in /v1."
    remedies = {
        Cause.BAD_KEY: check_key,
        Cause.NO_TOOLS: "Turn on tool calls at the server, or use the text protocol.",
        Cause.REPLY_LIMIT: "Lower --max-tokens, or leave it out with --max-tokens none.",
        Cause.OVER_TIER: "Lower --max-tokens, or raise the account's limit on tokens a minute.",
    }
    if fault.cause in remedies:
        return remedies[fault.cause]
    if refused := [name for name in settings if re.search(rf"\b{re.escape(name)}\b", fault.details)]:
        if refused[0] in ("temperature", "max_tokens"):
            return f"Change {refused[0]}, or leave it out with --{refused[0].replace('_', '-')} none."
        return f"Change the sampling setting {refused[0]}, or leave it out."
    if fault.status in (404, 405) or fault.cause is Cause.BAD_MODEL:
        return check_model
    return check_key if fault.status == 403 else None


def _fault_of_choice(choice: dict[str, Any]) -> Fault | None:
    """A gateway's failure must not pass for an empty reply."""
    reasons = [str(choice[name]) for name in ("finish_reason", "native_finish_reason") if choice.get(name)]
    said = f"the reply ended with {' '.join(reasons)[:200]}" if reasons else "the reply is empty"
    causes = {_cause_in(reason) for reason in reasons}
    for cause in (Cause.MALFORMED_CALL, Cause.FILTERED, Cause.OVERFLOW):
        if cause in causes:
            return Fault(cause, 200, said, said)
    message = choice["message"] if isinstance(choice.get("message"), dict) else {}
    is_whole = message and isinstance(message.get("tool_calls") or [], list)
    has_ended = reasons or message.get("content") or message.get("tool_calls")
    if is_whole and has_ended and not any(map(_BROKEN_OFF.search, reasons)):
        return None
    return Fault(Cause.PASSING, 200, said, said)


def _fault_in(status: int, error: object, body: str) -> Fault:
    if isinstance(error, dict) and error.get("message"):
        names = ("message", "code", "type", "status", "param", "metadata", "failed_generation")
        parts = [str(error[name]) for name in names if error.get(name)]
    else:
        parts = [error if isinstance(error, str) else body]
    if status == 200 and isinstance(error, dict) and re.fullmatch(r"[45]\d\d", str(error.get("code"))):
        status = int(error["code"])
    details = encodable(" ".join(part[:_SEARCHED_CHARS] for part in parts))
    return Fault(_cause_of(status, details), status, encodable(parts[0]), details)


def _cause_of(status: int, text: str) -> Cause:
    cause = _cause_in(text)
    if status in (401, 402):
        return Cause.NO_CREDIT if status == 402 or cause is Cause.NO_CREDIT else Cause.BAD_KEY
    if status == 429:  # A rate limit may also speak of too many tokens, but a retry can cure it.
        return cause if cause in (Cause.NO_CREDIT, Cause.OVER_TIER) else Cause.PASSING
    if status >= 500 and cause in (Cause.BAD_KEY, Cause.BAD_MODEL, Cause.FIELD_REFUSED):
        return Cause.PASSING  # A gateway's trouble with what lies behind it.
    if cause:
        return cause
    if status == 413 or (status in (400, 422, 500) and _says(_TOO_BIG, text) and not _says(_OTHER_LIMIT, text)):
        return Cause.OVERFLOW
    return Cause.PASSING if status in (200, 408, 409, 498) or status >= 500 else Cause.UNKNOWN


def _cause_in(text: str) -> Cause | None:
    return next((cause for cause, _, wording in _WORDINGS if _says(wording, text)), None)


def _says(wording: str, text: str) -> bool:
    """The wording is compiled on first use, as most runs meet no fault and compiling all would slow every start."""
    return bool(re.search(wording, text, re.IGNORECASE))
