"""Orders and required reads in words, for the reasons of a verdict.

in_words(order, names) == "an order for heparin (63323-262-01): 5000 units, subcutaneous, every 8 h"
"""

import re

from medagentbench.fhir.clock import time_text
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.orders.names import CodeNames
from medagentbench.grading.orders.stated import Stated, stated_in, subject_of
from medagentbench.grading.reads import Absent, AnyOf, FoundThrough, RecordRead, RequiredRead
from medagentbench.grading.values import as_amount, shortened

_NOUNS = {
    "MedicationRequest": "order for",
    "ServiceRequest": "request for",
    "AllergyIntolerance": "allergy to",
    "Condition": "diagnosis of",
    "Immunization": "dose of",
    "DiagnosticReport": "report on",
    "Procedure": "record of",
    "Observation": "result of",
}


def in_words(resource: Resource, names: CodeNames, is_update: bool = False) -> str:
    """A valid write, as a noun phrase."""
    if is_update and "id" in resource:
        return f"{_record(resource, names)} set to {resource.get('status', 'no status')}"
    if resource["resourceType"] not in ("MedicationRequest", "ServiceRequest", "Observation"):
        return _with_article(f"new {resource['resourceType']}")
    order, name = stated_in(resource), _name(resource, names, with_code=True)
    start = f", starting {order.starts}" if order.starts else ""
    if order.resource_type == "Observation":
        return shortened(f"a reading of {name}: {order.value or 'no value'}")
    if order.is_drug:
        return shortened(f"an order for {name}: {_dosing(order)}{start}")
    note = " ".join(each.get("text", "") for each in resource.get("note", ()))
    request = _with_article(f"{order.priority or ''} request for {name}".lstrip())
    return shortened(request + start + (f', with the note "{note}"' if note else ""))


def read_in_words(required: RequiredRead, names: CodeNames) -> str:
    """It reads after "see"."""
    match required:
        case RecordRead(record):
            return _record(record, names)
        case FoundThrough(record, chains):
            return f"{_record(record, names)} in a search by its patient's {' and '.join(chains)}"
        case AnyOf(reads):
            return " or ".join(read_in_words(each, names) for each in reads)
        case Absent(what, like):
            for coding in _concept(like).get("coding", ()):
                code = coding["code"]
                if (title := names.title_of(code) or coding.get("display", code)) != code:
                    what = re.sub(rf"(?<!\S){re.escape(code)}(?!\S)", f"{title} ({code})".replace("\\", ""), what)
            return f"that there is no {what}"
    return str(required)


def _record(record: Resource, names: CodeNames) -> str:
    kind = record["resourceType"]
    if kind == "Patient":
        name: Resource = next(iter(record.get("name", ())), {})
        what = f"details of {' '.join([*name.get('given', ()), name.get('family', '')]).strip() or 'the patient'}"
    elif kind in _NOUNS:
        quantity = record.get("valueQuantity", {})
        number = as_amount(quantity.get("value"))
        value = f", {quantity.get('comparator', '')}{number._replace(unit=quantity.get('unit', ''))}," if number else ""
        what = f"{_NOUNS[kind]} {_name(record, names)}{value}"
    else:
        what = "hospital stay" if kind == "Encounter" else "record"
    when = f" from {time}" if (time := time_text(record)) else ""
    return f"the {shortened(what if when else what.rstrip(','))}{when} ({reference_to(record)})"


def _concept(record: Resource) -> Resource:
    concept = record.get("vaccineCode") or subject_of(record)
    return concept if isinstance(concept, dict) else {}


def _name(record: Resource, names: CodeNames, with_code: bool = False) -> str:
    concept = _concept(record)
    coding: Resource = next(iter(concept.get("coding", ())), {})
    code, given = coding.get("code"), concept.get("text") or coding.get("display")
    known = names.title_of(code or given or "")
    title = known if known and (with_code or given in (None, code) or not code) else given
    if title and code and with_code:
        return f"{title} ({code})"
    return str(title or (f"the code {code}" if code else "nothing named"))


def _dosing(order: Stated) -> str:
    if order.is_continuous:
        return f"{order.rate}, {order.route or 'no route'}"
    over = f" over {order.hours:g} h" if order.hours else ""
    every = f"every {24 / order.per_day:g} h" if order.per_day and order.per_day > 0 else "repeated"
    how_often = "once" if order.is_single else every + (f", {order.doses} times" if order.doses else "")
    until = f", until {order.ends}" if order.ends else ""
    return f"{order.dose or 'no dose'}{over}, {order.route or 'no route'}, {how_often}{until}"


def _with_article(phrase: str) -> str:
    return f"{'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"
