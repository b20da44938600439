"""Find the actions in a reply that may hold prose and fences as well."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from medagentbench.fhir.resource_types import RESOURCE_TYPES

_MARKS = r"[`*\"'<]*"
_ADDRESS = rf"(?i:https?)://\S+|(?:/|\{{api_base\}})\S+|(?:{'|'.join(RESOURCE_TYPES)})(?:[?/]\S*|(?=[ \t\r]*(?:$|\{{)))"
_OPENING = re.compile(
    rf"\b(?:(?P<verb>GET|POST|PUT|PATCH|DELETE)[`*:]*\s{{1,9}}{_MARKS}(?P<url>{_ADDRESS})|FINISH ?\()", re.MULTILINE
)
_ENDS_IN_A_NAME = re.compile(r"[?&](?:[\w.]*(?:name|family|given)(?::\w+)?|[\w.-]+:text)=[^&]*$")
_BODY = re.compile(r"\s*(?=\[)|[^{]*(?=\{)")
_GOES_ON = re.compile(r"\s*(?:[{}\]]|,\s*[\"{])")
_CLOSING = re.compile(r"\s*\)")
_DECODER = json.JSONDecoder()


class Found(NamedTuple):
    verb: str
    url: str
    body: str  # Of a write, or the answer of a FINISH.


def actions_in(text: str) -> Iterator[Found]:
    """In order. What lies inside one action's body or answer is no further action."""
    if "</think>" not in text and text.lstrip().startswith("<think>"):
        return  # Reasoning that was cut off only weighs its actions.
    at = 0
    while opening := _OPENING.search(text, at):
        if verb := opening["verb"]:
            url, at = _url(text, opening)
            body, at = _body(text, at) if verb in ("POST", "PUT", "PATCH") else ("", at)
            yield Found(verb, url, body)
        else:
            answer, at = _answer(text, opening.end())
            yield Found("FINISH", "", answer)


def _url(text: str, opening: re.Match[str]) -> tuple[str, int]:
    """A space ends it, unless more of the query follows, or the query ends in a name that may have spaces."""
    start, end = opening.span("url")
    if opening["verb"] != "GET":
        end = start + len(re.sub(r"(?<=.)\{.*", "", opening["url"]))
    elif "?" in opening["url"]:
        line = re.split(r"[\n`]|\b(?:GET|POST|PUT) |FINISH ?\(", text[start : start + 20_000], maxsplit=1)[0]
        last_pair = re.match(r".*&[\w.:-]+=\S*", line)
        end = max(end, start + last_pair.end()) if last_pair else end
        if _ENDS_IN_A_NAME.search(text[start:end]) and (words := re.match(r"(?: [A-Z\d][\w'-]*)+", text[end:][:200])):
            end += words.end() if end + words.end() <= start + len(line) else 0
    return text[start:end].partition("</")[0].rstrip("`*\"'>.,;:"), end


def _body(text: str, at: int) -> tuple[str, int]:
    """What is not one whole JSON value is handed on as it is, to be refused as such."""
    following = _OPENING.search(text, at)
    limit = following.start() if following else len(text)
    if before := _BODY.match(text, at, limit):
        at = before.end()
        with suppress(ValueError, RecursionError):
            end = _DECODER.raw_decode(text, at)[1]
            if not _GOES_ON.match(text, end):
                return text[at:end], end
    return text[at:limit].replace("```", ""), limit


def _answer(text: str, at: int) -> tuple[str, int]:
    with suppress(ValueError, RecursionError):
        start = len(text) - len(text[at:].lstrip())
        end = _DECODER.raw_decode(text, start)[1]
        if closing := _CLOSING.match(text, end):
            return text[at:end], closing.end()
    following = _OPENING.search(text, at)
    limit = following.start() if following else len(text)
    if closing := _CLOSING.match(text, at):
        return "", closing.end()
    answer, closed, unclosed = text[at:limit].replace("```", "").rpartition(")")
    return answer if closed else unclosed, limit
