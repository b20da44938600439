"""Fill a service's prefetch templates from the chart. A value from the context can only ever be a value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from medagentbench.fhir.resource import reference_to
from medagentbench.simulators.cds.chart import Chart, diagnostics
from medagentbench.simulators.fields import Json

_TOKEN = re.compile(r"\{\{([^{}]*)\}\}")
_USER_TOKEN = re.compile(r"user(Practitioner|PractitionerRole|Patient|RelatedPerson)Id")
_REFERENCE = re.compile(r"[A-Z][A-Za-z]+/[A-Za-z0-9][A-Za-z0-9.-]*")


class _Unresolved(Exception):
    pass


@dataclass
class Prefetch:
    data: dict[str, Json | None] = field(default_factory=dict)
    unresolved: dict[str, str] = field(default_factory=dict)  # Why each key was left out.

    @property
    def references(self) -> list[str]:
        found = []
        for answer in filter(None, self.data.values()):
            is_page = answer["resourceType"] == "Bundle" and answer.get("type") == "searchset"
            found += [entry["resource"] for entry in answer.get("entry", ())] if is_page else [answer]
        return list(dict.fromkeys(reference_to(resource) for resource in found if "id" in resource))


async def fill(templates: Mapping[str, object], context: Json, chart: Chart | None) -> Prefetch:
    prefetch = Prefetch()
    for key, template in templates.items():
        try:
            prefetch.data[key] = await _read(_target(template, context), chart)
        except _Unresolved as why:
            prefetch.unresolved[key] = str(why)
    return prefetch


async def _read(target: str, chart: Chart | None) -> Json | None:
    if chart is None:
        raise _Unresolved("the environment has no FHIR simulator")
    status, answer = await chart.ask("GET", target)
    if status in (404, 410) and _is_read(target):
        return None
    if status != 200:
        raise _Unresolved(diagnostics(answer))
    return answer


def _is_read(target: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]+/[^/]+", target.partition("?")[0]))


def _target(template: object, context: Json) -> str:
    if not isinstance(template, str) or not template.strip():
        raise _Unresolved("the template is not a FHIR query")

    def in_path(token: re.Match[str]) -> str:
        value = _value(token[1], context)
        # `{{context.userId}}` alone stands for a whole reference.
        return value if token.start() == 0 and _REFERENCE.fullmatch(value) else quote(value, safe="")

    def in_query(token: re.Match[str]) -> str:
        # Percent-encoding is not enough: a server splits a value at commas after it has decoded it.
        return quote(re.sub(r"[\\,|$]", r"\\\g<0>", _value(token[1], context)), safe="")

    path, mark, query = template.strip().lstrip("/").partition("?")
    # Older services sort in a spelling that R4 has dropped.
    query = re.sub(r"(^|&)_?sort:desc=", r"\1_sort=-", query)
    target = _TOKEN.sub(in_path, path) + mark + _TOKEN.sub(in_query, query)
    if "{{" in target:
        raise _Unresolved("the template has a token that is not closed, or not of CDS Hooks 2.0")
    return target


def _value(token: str, context: Json) -> str:
    token, value = token.strip(), None
    if token.startswith("context."):
        value = context.get(token.removeprefix("context."))
    elif user := _USER_TOKEN.fullmatch(token):
        kind, _, user_id = str(context.get("userId")).partition("/")
        value = user_id if kind == user[1] else None
    if not isinstance(value, str | int | float) or not str(value).strip():
        raise _Unresolved(f"the context has no value for {token}")
    return str(value).lower() if isinstance(value, bool) else str(value)
