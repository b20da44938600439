"""JSON in the layout of HAPI FHIR, the paper's server. Models see this text, so every space counts."""

from json.encoder import encode_basestring
from typing import Any

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import Resource

_ENTRY_MARGIN = "\n    "


def render(resource: Resource) -> str:
    return _layout(resource, "\n")


def render_in_entry(resource: Resource) -> str:
    """The resource, indented as it stands in a Bundle's entry."""
    return _layout(resource, _ENTRY_MARGIN)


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
