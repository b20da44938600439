"""Carry out the actions of accepted suggestions as one FHIR transaction: all of them, or none."""

import re
from collections.abc import Sequence, Set
from typing import Any

from medagentbench.ehr.protocol import EMBEDDED_BASE
from medagentbench.fhir.codec import dumps
from medagentbench.simulators.cds.chart import Chart, diagnostics
from medagentbench.simulators.fields import Json, SimulatorError

_REFERENCE = re.compile(r"[A-Z][A-Za-z]+/[A-Za-z0-9.-]{1,64}")


async def carry_out(suggestions: Sequence[Json], drafts: Set[str], chart: Chart | None) -> list[str]:
    """References to what changed. `drafts` are unsigned orders, which actions may name though no chart has them."""
    actions = [action for suggestion in suggestions for action in _actions_of(suggestion)]
    if not actions:
        return []
    if chart is None:
        raise SimulatorError("conflict", "The suggestion changes the chart. Add a FHIR simulator to the environment")
    entries = []
    text = dumps(actions)
    for action in actions:
        if action["type"] == "create":
            entries.append(_creation(action, drafts, text))
        elif entry := await _change(action, drafts, chart):
            entries.append(entry)
    status, answer = await chart.ask("POST", "", {"resourceType": "Bundle", "type": "transaction", "entry": entries})
    if status != 200:
        raise _invalid(diagnostics(answer))
    return [
        done["response"].get("location", entry["request"]["url"]).partition("/_history")[0]
        for entry, done in zip(entries, answer.get("entry", ()), strict=True)
    ]


def _actions_of(suggestion: Json) -> list[Json]:
    actions = suggestion.get("actions") or []
    if not isinstance(actions, list) or not all(isinstance(action, dict) for action in actions):
        raise _invalid("Its actions are not a list of objects")
    if not all(action.get("type") in ("create", "update", "delete") for action in actions):
        raise _invalid("An action's type must be create, update or delete")
    return actions


def _creation(action: Json, drafts: Set[str], all_actions: str) -> Json:
    resource = action.get("resource")
    if not isinstance(resource, dict) or not str(resource.get("resourceType", "")).isalpha():
        raise _invalid("An action to create needs a resource with a resourceType")
    entry = {"resource": resource, "request": {"method": "POST", "url": resource["resourceType"]}}
    # It gets a new id, so other actions that refer to it by the service's id must follow.
    if (reference := _reference_of(resource)) not in drafts and dumps(reference) in all_actions:
        return entry | {"fullUrl": f"{EMBEDDED_BASE}{reference}"}
    return entry


async def _change(action: Json, drafts: Set[str], chart: Chart) -> Json | None:
    deletes = action["type"] == "delete"
    # Before CDS Hooks 2.0, `resource` named what to delete.
    named = (deletes and action.get("resourceId")) or action.get("resource")
    reference = _reference_of(named)
    if len(meant := [draft for draft in drafts if draft.partition("/")[2] == reference]) == 1:
        reference = meant[0]
    if not _REFERENCE.fullmatch(reference):
        raise _invalid(f"An action to {action['type']} must name one resource by its type and id")
    status, _ = await chart.ask("GET", reference)
    if status != 200 and reference not in drafts:
        raise _invalid(f"{reference} is neither in the chart nor a draft order")
    if deletes:
        return {"request": {"method": "DELETE", "url": reference}} if status == 200 else None
    return {"resource": named, "request": {"method": "PUT", "url": reference}}


def _reference_of(named: Any) -> str:
    return f"{named.get('resourceType')}/{named.get('id', '')}" if isinstance(named, dict) else str(named)


def _invalid(why: str) -> SimulatorError:
    message = f"The suggestion can't be carried out, so nothing was changed or recorded. {why.rstrip('.')}"
    return SimulatorError("validation_error", f"{message}. Accept another, or override the card")
