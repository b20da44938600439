"""JSON in the layout of HAPI FHIR, the paper's server. Models see this text, so every space counts."""

import json
import re
from functools import lru_cache
from itertools import count
from json.encoder import encode_basestring
from typing import Any

import msgspec

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import Resource

_ENTRY_MARGIN = "\n    "

# Encoded JSON holds no control character, so these can stand in for other things.
_BACKSLASH, _QUOTE, _DECIMAL = "\x00", "\x01", "\x02"
_encode = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(f'{_DECIMAL}"{dumps(number)}"{_DECIMAL}')).encode


def render(resource: Resource) -> str:
    return _layout(resource, "\n")


def render_in_entry(resource: Resource) -> str:
    """The resource, indented as it stands in a Bundle's entry.

    Records come in few shapes, so each shape is laid out once, and then filled with a record's names and values.
    """
    text = _encode(resource).decode()
    if has_escapes := "\\" in text:
        text = text.replace("\\\\", _BACKSLASH).replace('\\"', _QUOTE)
    parts = text.split('"')
    text = _template('"'.join(parts[::2])) % tuple(parts[1::2])
    return text.replace(_BACKSLASH, "\\\\").replace(_QUOTE, '\\"') if has_escapes else text


@lru_cache(maxsize=1024)
def _template(shape: str) -> str:
    """`shape` is compact JSON with a quotation mark in place of each string and each decimal."""
    numbers = count()
    sample = re.sub(f'{_DECIMAL}"{_DECIMAL}|"', lambda gap: f'"{next(numbers)}"' if gap[0] == '"' else '""', shape)
    return re.sub(r'"\d*"', lambda gap: "%s" if gap[0] == '""' else '"%s"', _layout(json.loads(sample), _ENTRY_MARGIN))


def out_of_entry(text: str) -> str:
    """Turn the text of `render_in_entry` into that of `render`. No string holds a raw line end."""
    return text.replace(_ENTRY_MARGIN, "\n")


def _layout(value: Any, margin: str) -> str:
    if isinstance(value, dict):
        inner = margin + "  "
        fields = [
            f"{inner}{encode_basestring(key)}: {encode_basestring(item) if type(item) is str else _layout(item, inner)}"
            for key, item in value.items()
        ]
        return f"{{{','.join(fields)}{margin}}}" if fields else "{ }"
    if isinstance(value, list | tuple):
        return f"[ {', '.join([_layout(item, margin) for item in value])} ]" if value else "[ ]"
    return dumps(value)
