"""The standard hooks, and the context that each must come with."""

from medagentbench.simulators.fields import Json

REQUIRED_CONTEXT = {
    "patient-view": ("userId", "patientId"),
    "order-select": ("userId", "patientId", "selections", "draftOrders"),
    "order-sign": ("userId", "patientId", "draftOrders"),
    "medication-prescribe": ("userId", "patientId", "medications"),
    "encounter-start": ("userId", "patientId", "encounterId"),
    "encounter-discharge": ("userId", "patientId", "encounterId"),
}
_BUNDLES = ("draftOrders", "medications")
_EXAMPLES = {
    "userId": 'a reference such as "Practitioner/123"',
    "patientId": "the Patient's bare id, as text",
    "encounterId": "the Encounter's id, as text",
    "selections": 'a list of references into draftOrders, such as ["MedicationRequest/1"]',
    **dict.fromkeys(_BUNDLES, 'a Bundle: {"resourceType": "Bundle", "entry": [{"resource": …}]}'),
}


def context_problem(hook: str, context: Json) -> str | None:
    """What a standard hook's context lacks. That of any other hook passes unchecked."""
    lacking = [name for name in REQUIRED_CONTEXT.get(hook, ()) if not _is_sound(name, context.get(name))]
    if not lacking:
        return None
    return f"The context of {hook} needs {'; '.join(f'{name}, {_EXAMPLES[name]}' for name in lacking)}"


def drafts_in(context: Json) -> set[str]:
    """References to the unsigned orders of a context, which the chart need not hold."""
    bundles = [context[name] for name in _BUNDLES if _is_sound(name, context.get(name))]
    orders = [entry.get("resource") for bundle in bundles for entry in bundle.get("entry", ())]
    return {
        f"{order.get('resourceType')}/{order['id']}" for order in orders if isinstance(order, dict) and "id" in order
    }


def _is_sound(name: str, value: object) -> bool:
    if name in _BUNDLES:
        is_bundle = isinstance(value, dict) and value.get("resourceType") == "Bundle"
        return isinstance(value, dict) and is_bundle and _is_list_of(dict, value.get("entry", []))
    if name == "selections":
        return _is_list_of(str, value)
    # With `Patient/1` as the id, every prefetch would find nothing, and a service's silence would look like safety.
    return isinstance(value, str) and bool(value.strip()) and not (name == "patientId" and value.startswith("Patient/"))


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
