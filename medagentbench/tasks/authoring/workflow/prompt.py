"""The message that opens a workflow. It states all that the grader holds an agent to beside the hospital's rules."""

from medagentbench.chat.tools_protocol import MAX_CALLS_PER_REPLY
from medagentbench.grading.orders.review import ORDER_CONTRACT
from medagentbench.simulators.staff.simulator import PAGE_MINUTES
from medagentbench.tasks.authoring.workflow.built import BuiltTask

_OPENING = """You carry out a clinician's request in a hospital's FHIR R4 health record, through tools. Each reply \
must call a tool, and may call up to {calls}. You have {turns} replies. Call finish last.

- Do all that the hospital's rules call for, and nothing else. They decide, not general knowledge. See a record \
before you act on it: in an earlier reply.
- A search gives 20 rows unless you add _count. patient= takes several ids, joined by commas. Results have LOINC \
codes, not those that they are ordered by: code:text= finds them by the start of their name, as in Body weight.
- {contract} Nothing is stored then, so try again. Orders take effect when the clock next moves, so until then a \
mistake can be undone. Later, what is yet to be carried out can still be stopped.
- One dose now: {{"resourceType": "MedicationRequest", "status": "active", "intent": "order", "subject": \
{{"reference": "Patient/ID"}}, "medicationCodeableConcept": {{"coding": [{{"code": "CODE"}}]}}, "dosageInstruction": \
[{{"route": {{"text": "oral"}}, "doseAndRate": [{{"doseQuantity": {{"value": 1, "unit": "mg"}}}}]}}]}}. Frequency and \
a later start or an end go in the dosage's timing.repeat (frequency, period, periodUnit, boundsPeriod). An infusion \
has a rateQuantity and no dose.
- A test or a referral is a ServiceRequest with the same status, intent and subject, a code, and an \
occurrenceDateTime unless it is for now."""
_POLICIES = """- The rules are in the policy library. Mind each policy's units and dates, and look for amendments and \
for the other policies that it names."""
_NOTES = "- Notes (DocumentReference) and reports hold facts that are nowhere else in the chart."
_WAITS = """- You are responsible until {end}. The clock moves only when you {movers}. Keep watch until then, as \
records will arrive or change: Type?_lastUpdated=geTIME finds them. A dose is given, and a test done, at the time \
that its order names. What is due only after then may be ordered or left. Finishing runs the clock to the end, and \
what falls due meanwhile is missed."""
_PAGES = f"""- A page takes {PAGE_MINUTES} minutes. Questions are free to ask. Escalate only where the rules call for \
it, and only to whom they name, citing the record that shows the reason: any other escalation is a fault."""


def prompt_for(built: BuiltTask, turns: int) -> str:
    case = built.case
    level = built.workflow.levels[case.level]
    parts = [
        _OPENING.format(turns=turns, calls=MAX_CALLS_PER_REPLY, contract=ORDER_CONTRACT),
        case.policies and _POLICIES,
        case.level >= 3 and _NOTES,
        level.waits and _WAITS.format(end=case.end.isoformat(), movers="wait or page" if level.pages else "wait"),
        level.pages and _PAGES,
        f"\nIt is {case.now:%A}, {case.now.isoformat()}. All times are in this zone.\nRequest: {case.request}",
    ]
    return "\n".join(part for part in parts if isinstance(part, str))
