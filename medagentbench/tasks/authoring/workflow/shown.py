"""When each policy, answer and version of a record was shown to the agent."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from medagentbench.core.events import AGENT, Event, Exchange, Read, Said, ShownRecord
from medagentbench.tasks.authoring.workflow.facts import Fact, Retracted, Stopped

# A record that came back in part counts only with the field that holds its facts.
_CONTENT = {
    "Observation": ("value", "component"),
    "DocumentReference": ("content",),
    "DiagnosticReport": ("conclusion",),
    "MedicationRequest": ("medication", "dosageInstruction"),
    "MedicationAdministration": ("medication", "dosage"),
    "ServiceRequest": ("code", "occurrence"),
    "Condition": ("code",),
    "AllergyIntolerance": ("code",),
}


class _Sight(NamedTuple):
    asked: int  # The place in the log at which it came back, and so which version it was.
    known: int  # The place from which the agent knew it. In a chat, that is the reply after the one that asked.
    only_status: bool


class Shown:
    def __init__(self) -> None:
        self._sights: dict[str, list[_Sight]] = {}
        self._waiting: list[tuple[str, int, bool]] = []
        self._in_chat = False
        self._followed = 0

    def follow(self, log: Sequence[Event]) -> Self:
        """Take in what the log has gained since the last time."""
        for position, event in enumerate(log[self._followed :], self._followed):
            if isinstance(event, Read):
                for record in event.records:
                    if (has_content := _has_content(record)) or "status" in (record.fields or ()):
                        self._waiting.append((record.reference, position, not has_content))
            elif isinstance(event, Exchange) and event.simulator != "FHIR" and event.actor == AGENT:
                self._waiting += [(source, position, False) for source in event.resources]
            self._in_chat = self._in_chat or isinstance(event, Said)
            if isinstance(event, Said) or not self._in_chat:
                for source, asked, only_status in self._waiting:
                    self._sights.setdefault(source, []).append(_Sight(asked, position, only_status))
                self._waiting.clear()
        self._followed = len(log)
        return self

    def knew(self, fact: Fact, before: int | None = None) -> bool:
        """Whether the agent knew the fact by that place in the log. An older version of its record doesn't count."""
        for source in fact.sources:
            filed = fact.position if source == fact.sources[0] and fact.origin != "act" else 0
            for asked, known, only_status in self._sights.get(source, ()):
                in_time = asked >= filed and (before is None or known <= before)
                if in_time and (not only_status or isinstance(fact, Retracted | Stopped)):
                    return True
        return not fact.sources


def _has_content(record: ShownRecord) -> bool:
    if record.fields is None:
        return True
    if wanted := _CONTENT.get(record.reference.partition("/")[0]):
        return any(name.startswith(wanted) for name in record.fields)
    return not set(record.fields) <= {"resourceType", "id", "meta", "subject", "patient"}
