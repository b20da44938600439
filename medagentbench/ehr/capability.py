"""What a FHIR server says of itself, and how `medagentbench serve` names its suite in a CapabilityStatement."""

from typing import NamedTuple

from medagentbench.fhir.resource import Resource

OWN_SOFTWARE = "medagentbench"
SUITE_EXTENSION = "urn:medagentbench:suite"


class SuiteTag(NamedTuple):
    """All that a client needs to make the tasks that belong to a server's charts."""

    name: str
    version: int
    seed: int = 0
    train_size: int = 10_000

    def as_extension(self) -> Resource:
        # Strings throughout, as a FHIR integer has 32 bits and a seed may have more.
        parts = [{"url": field, "valueString": str(value)} for field, value in self._asdict().items()]
        return {"url": SUITE_EXTENSION, "extension": parts}


class ServerInfo(NamedTuple):
    software: str | None
    version: str | None
    suite: SuiteTag | None


def read_capability(statement: Resource) -> ServerInfo:
    """Raises `ValueError` if the statement is malformed, since guessing a suite would give wrong scores."""
    try:
        software = statement.get("software", {})
        tags = [_tag(each) for each in statement.get("extension", []) if each.get("url") == SUITE_EXTENSION]
        return ServerInfo(software.get("name"), software.get("version"), next(iter(tags), None))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise ValueError("its CapabilityStatement names its software or suite in a form that is not known") from None


def _tag(extension: Resource) -> SuiteTag:
    parts = {part["url"]: part["valueString"] for part in extension["extension"]}
    return SuiteTag(parts["name"], int(parts["version"]), int(parts["seed"]), int(parts["train_size"]))
