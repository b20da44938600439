"""FHIR's REST API over an overlay, free of any web framework.

api = FhirApi(ehr.overlay())
response = await api.respond(Request("POST", "Observation", body))
"""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.simulator import Request, Response
from medagentbench.ehr.capability import SuiteTag
from medagentbench.ehr.protocol import Overlay
from medagentbench.fhir.codec import loads, loads_rendered
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.search import is_search
from medagentbench.fhir.target import split_target
from medagentbench.simulators.ehr.rest import bundles
from medagentbench.simulators.ehr.rest.limits import check_body_size
from medagentbench.simulators.ehr.rest.metadata import capability_statement
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON, refusal
from medagentbench.simulators.ehr.rest.writes import Monitor, Write, carry_out, checked, etag_of, location_of

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")
_DELETED = render(
    {
        "resourceType": "OperationOutcome",
        "issue": [{"severity": "information", "code": "informational", "diagnostics": "The resource is gone."}],
    }
)


class FhirApi:
    def __init__(self, overlay: Overlay, suite: SuiteTag | None = None, monitor: Monitor | None = None) -> None:
        self._monitor = monitor or Monitor()
        self._overlay = overlay
        self._suite = suite

    async def respond(self, request: Request) -> Response:
        """Answer a request, good or bad. Header names are in lower case. Only an outage raises, as `EhrError`."""
        method, target, body, headers, base, _ = request
        overlay = self._overlay.at(base) if base else self._overlay
        try:
            check_body_size(len(body))
            if method in ("GET", "HEAD"):
                return await self._get(target, overlay, shows=method == "GET")
            if method in _METHODS:
                return await self._send(method, target, body, headers, overlay)
            error = FhirError(405, f"{method} is not supported. Use {', '.join(_METHODS)}.", "not-supported")
            return refusal(error)._replace(headers={"Allow": ", ".join(_METHODS)})
        except FhirError as error:
            return refusal(error)

    async def _get(self, target: str, overlay: Overlay, shows: bool = True) -> Response:
        path, _ = split_target(target.partition("?")[0])
        if path == ["metadata"]:
            return Response(200, render(capability_statement(overlay.base, self._suite)))
        status, text = await overlay.get(target)
        if shows:
            self._monitor.read(target, status, text)
        if status == 200 and path and not is_search(path):
            return Response(status, text, {"ETag": etag_of(loads_rendered(text))})
        return Response(status, text)

    async def _send(
        self, method: str, target: str, body: bytes, headers: Mapping[str, str], overlay: Overlay
    ) -> Response:
        path, _ = split_target(target)
        if method == "POST" and path[-1:] == ["_search"]:
            return await self._get(f"{target}{'&' if '?' in target else '?'}{_form(body, headers)}", overlay)
        try:
            content = None if method == "DELETE" else _json(body, headers)
            if method == "POST" and not path:
                return Response(200, render(await bundles.process(content, overlay, self._monitor)))
            write = Write(method, target, content, headers.get("if-match"), headers.get("if-none-exist"))
            change, stored = await carry_out(checked(write, self._monitor.zone), overlay, self._monitor)
        except FhirError as error:
            self._monitor.refused(error)
            raise
        if stored is None:
            return Response(200, _DELETED)
        text = "" if "return=minimal" in headers.get("prefer", "") else render(stored)
        return Response(change.status, text, {"Location": overlay.base + location_of(stored), "ETag": etag_of(stored)})


def _json(body: bytes, headers: Mapping[str, str]) -> Any:
    if "xml" in headers.get("content-type", ""):
        raise FhirError(415, f"XML is not supported. Send {FHIR_JSON}.", "not-supported")
    try:
        return loads(body.decode("utf-8-sig"))
    except ValueError as error:
        raise FhirError(400, f"The body can't be read as JSON in UTF-8: {error}", "structure") from None


def _form(body: bytes, headers: Mapping[str, str]) -> str:
    form = body.decode("utf-8-sig", errors="replace").strip()
    if form and ("form-data" in headers.get("content-type", "") or form.startswith(("{", "[", "<"))):
        raise FhirError(415, "The body of _search must be application/x-www-form-urlencoded.", "not-supported")
    return form
