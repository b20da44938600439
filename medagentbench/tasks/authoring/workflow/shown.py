"""When each record, policy and answer was first shown to the agent."""

from collections.abc import Sequence

from medagentbench.core.events import AGENT, Event, Exchange, Read, Said, ShownRecord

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


def first_shown(log: Sequence[Event]) -> dict[str, int]:
    """The place in the log from which the agent knew it. In a chat, that is the reply after the one that asked."""
    known: dict[str, int] = {}
    asked: list[str] = []
    in_chat = False
    for position, event in enumerate(log):
        if isinstance(event, Read):
            asked += [record.reference for record in event.records if _has_content(record)]
        elif isinstance(event, Exchange) and event.simulator != "FHIR" and event.actor == AGENT:
            asked += event.resources
        in_chat = in_chat or isinstance(event, Said)
        if isinstance(event, Said) or not in_chat:
            for source in asked:
                known.setdefault(source, position)
            asked.clear()
    return known


def _has_content(record: ShownRecord) -> bool:
    if record.fields is None:
        return True
    if wanted := _CONTENT.get(record.reference.partition("/")[0]):
        return any(name.startswith(wanted) for name in record.fields)
    return not set(record.fields) <= {"resourceType", "id", "meta", "subject", "patient"}
