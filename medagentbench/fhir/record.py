"""A resource together with the keys that searches find and sort it by, each worked out on first use.

A source that knows a key more cheaply than the resource can tell it subclasses `Record`, then assigns or overrides
that key. A search that needs only keys and text then never builds the resource.
"""

from medagentbench.fhir import elements
from medagentbench.fhir.clock import time_parameter
from medagentbench.fhir.elements import Token
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.parameters import parameters_of
from medagentbench.fhir.render import render_in_entry
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import Span, as_datetime

HINTED_PARAMETERS = ("identifier", "birthdate", "encounter", "family", "name", "given")
"""Those that `Record.terms` holds, the most selective first."""


def id_order(resource_id: str) -> str:
    """A key that sorts numeric ids by number, ahead of all others."""
    if resource_id.isdigit() and resource_id.isascii():
        digits = resource_id.lstrip("0")
        return f"0{len(digits):02}{digits}{' ' * (len(resource_id) - len(digits))}"
    return f"1{resource_id}"


class Record:
    def __init__(self, resource_type: str, resource_id: str) -> None:
        self.resource_type = resource_type
        self.id = resource_id

    @staticmethod
    def of(resource: Resource) -> "Record":
        record = Record(resource["resourceType"], resource["id"])
        record.resource = resource
        return record

    @lazy
    def resource(self) -> Resource:
        raise NotImplementedError("Use Record.of, or a subclass that builds the resource")

    @lazy
    def text(self) -> str:
        """As it stands in a page."""
        return render_in_entry(self.resource)

    @lazy
    def order(self) -> str:
        return id_order(self.id)

    @lazy
    def time(self) -> Span | None:
        name = time_parameter(self.resource_type)
        found = elements.spans(parameters_of(self.resource_type)[name], self.resource) if name else []
        return found[0] if found else None

    def limits(self) -> tuple[int, int] | None:
        """Where its time starts and ends."""
        return (time[0], time[1]) if (time := self.time) else None

    def lies_between(self, low: int, high: int) -> bool:
        time = self.time
        return time is not None and low <= time[0] and time[1] <= high

    @lazy
    def patient(self) -> str | None:
        """The id that the `patient` parameter finds it by. A Patient itself has none."""
        parameter = parameters_of(self.resource_type).get("patient")
        found = elements.references(parameter, self.resource) if parameter else []
        return found[0][1] if found else None

    @lazy
    def codes(self) -> frozenset[Token]:
        return self._tokens("code")

    @lazy
    def categories(self) -> frozenset[Token]:
        return self._tokens("category")

    def _tokens(self, name: str) -> frozenset[Token]:
        parameter = parameters_of(self.resource_type).get(name)
        return elements.tokens_for(*elements.codings(parameter, self.resource)) if parameter else frozenset()

    def terms(self, name: str) -> list[str]:
        """What an index of one of `HINTED_PARAMETERS` lists it under."""
        if (parameter := parameters_of(self.resource_type).get(name)) is None:
            return []
        if parameter.kind == "token":
            return [whole_term(code) for _, code in elements.codings(parameter, self.resource)]
        if parameter.kind == "reference":
            return [whole_term(resource_id) for _, resource_id in elements.references(parameter, self.resource)]
        if parameter.kind == "date":
            return [
                as_datetime(span.written_start).date().isoformat() for span in elements.spans(parameter, self.resource)
            ]
        return [elements.folded(text) for text in elements.texts(parameter, self.resource)]


def whole_term(text: str) -> str:
    """Terms are looked up by prefix. With this end mark, `S1` does not find `S10`."""
    return text + "\n"
