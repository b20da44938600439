"""Whose doing a failed model call is: the model's, the user's or the provider's.

Providers share no error codes, so their wording is all there is to go by. What is not recognised is the provider's,
which leaves the episode unscored.
"""

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from medagentbench.chat.reply import encodable
from medagentbench.errors import ContextLimitError, ProviderError, UsageError

_QUOTED_CHARS = 400
_SEARCHED_CHARS = 4000


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context_length_exceeded|maximum context length",  # OpenAI, Azure, vLLM, OpenRouter, Mistral, DeepSeek
    r"longer than the maximum model length|model's context length",  # vLLM, SGLang
    r"exceeds? (the )?(model's )?(available |maximum )?context[ _](window|size|length|limit)",  # llama.cpp, Ollama
    r"context[ _]?(window|size|length)[ _]?(has been |is )?exceeded",  # LiteLLM
    r"(prompt|input) is too long",  # Anthropic, Bedrock
    r"input token count .{0,40}exceeds the maximum",  # Gemini
    r"maximum prompt length",  # xAI
    r"`inputs` (tokens \+ `max_new_tokens` must be|must have less than)",  # TGI, Together
    r"reduce the length of the messages",  # Groq
    r"exceeds the maximum allowed length|exceeded model token limit|input tokens exceed the configured limit",
    r"loaded with context length of only",  # LM Studio
)
_BAD_KEY = _any_of(r"(invalid|incorrect|valid)[ _](x-)?api[ _-]?key", r"api[ _]key (is )?(not valid|invalid|expired)")
_BAD_MODEL = _any_of(
    r"model_not_found|(invalid|unknown|no such) model|not a valid model",
    r"model\b.{0,100}\b(not found|not exist)",
)
_NO_TOOLS = _any_of(
    r"tool[ _-]choice|tool-call-parser|not support (tools|tool use|function)|tools?\b.{0,30}not supported"
)


class Fault(NamedTuple):
    """An answer that was not a completion, and what was asked."""

    status: int
    body: str
    address: str
    model: str
    key_var: str | None
    settings: tuple[str, ...]
    after_success: bool


def diagnose(fault: Fault, redact: Callable[[str], str]) -> Exception:
    details = _details_in(fault.body)
    searched = " ".join(details)[:_SEARCHED_CHARS]
    quoted = encodable(" ".join(redact(details[0]).split())[:_QUOTED_CHARS]).rstrip(".")
    if is_overflow(fault.status, searched):
        return ContextLimitError(f"The conversation outgrew the model's context: {quoted}")
    what = "with no completion" if fault.status == 200 else fault.status
    said = f"{fault.address} answered {what}: {quoted or 'an empty body'}"
    if remedy := _remedy(fault, searched):
        return UsageError(f"{said}. {remedy}")
    return ProviderError(said)


def is_overflow(status: int, text: str) -> bool:
    """A rate limit may also speak of too many tokens, but a retry can cure it."""
    return status not in (401, 429) and bool(_OVERFLOW.search(text))


def _remedy(fault: Fault, text: str) -> str | None:
    """What the user must change, if every call will fail in this way."""
    check_key = f"Check the key in {fault.key_var}." if fault.key_var else "No key was sent. Name its variable."
    if fault.status == 401:
        return check_key
    if fault.status == 402 or "insufficient_quota" in text:
        return f"Add credit to the account of the key in {fault.key_var}." if fault.key_var else check_key
    # Once a call has worked, the model's name and the settings are right, whatever a refusal mentions.
    if fault.after_success or fault.status not in (400, 403, 404, 405, 422):
        return None
    if _BAD_KEY.search(text):
        return check_key
    if _NO_TOOLS.search(text):
        return "Turn on tool calls at the server, or use the text protocol."
    if refused := [name for name in fault.settings if re.search(rf"\b{re.escape(name)}\b", text)]:
        if refused[0] in ("temperature", "max_tokens"):
            return f"Change {refused[0]}, or leave it out with --{refused[0].replace('_', '-')} none."
        return f"Change the sampling setting {refused[0]}, or leave it out."
    if fault.status in (404, 405) or _BAD_MODEL.search(text):
        return f"Check the model's name, {fault.model}, and the base URL, which usually ends in /v1."
    return check_key if fault.status == 403 else None


def _details_in(body: str) -> list[str]:
    """The provider's message, then its codes."""
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        return [body]
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict) or not error.get("message"):
        return [error if isinstance(error, str) else body]
    return [str(error[name]) for name in ("message", "code", "type", "param", "metadata") if error.get(name)]
