"""FHIR search written the slow and obvious way, sharing no code with the engine, and random searches to try both on.

A search here is a type and a list of (name, value) pairs. Values hold no escapes.
"""

import unicodedata
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import urlencode

DATES = {
    "Observation": {"date": ["effectiveDateTime", "effectivePeriod"]},
    "Procedure": {"date": ["performedDateTime", "performedPeriod"]},
    "Condition": {"recorded-date": ["recordedDate"], "onset-date": ["onsetDateTime"]},
    "MedicationRequest": {"authoredon": ["authoredOn"]},
    "Encounter": {"date": ["period"]},
    "Patient": {"birthdate": ["birthDate"]},
}
EARLIEST, LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


def target(resource_type, pairs):
    return f"{resource_type}?{urlencode(pairs)}"


def plain_search(resources, resource_type, pairs):
    """The ids of all matches, in order."""
    found = [each for each in resources if each["resourceType"] == resource_type]
    for key, text in pairs:
        if key != "_sort":
            found = [each for each in found if _matches(each, key, text.split(","))]
    found.sort(key=lambda each: (0, int(each["id"]), "") if each["id"].isdigit() else (1, 0, each["id"]))
    for key in reversed([key for name, text in pairs if name == "_sort" for key in text.split(",")]):
        name = key.lstrip("-")
        valued = [each for each in found if _sort_value(each, name) is not None]
        valued.sort(key=lambda each: _sort_value(each, name), reverse=key != name)
        found = valued + [each for each in found if _sort_value(each, name) is None]
    return [each["id"] for each in found]


def _sort_value(resource, name):
    if name == "value-quantity":
        return resource.get("valueQuantity", {}).get("value")
    period = _period(resource, name)
    return period and period[0]


def _matches(resource, key, values):
    name, _, modifier = key.partition(":")
    if name in DATES[resource["resourceType"]]:
        period = _period(resource, name)
        if modifier == "missing":
            return (period is None) == (values == ["true"])
        return period is not None and _in_range(period, values[0])
    if name in ("code", "category"):
        concepts = _concepts(resource, name)
        if modifier == "text":
            labels = [concept.get("text", "") for concept in concepts]
            labels += [coding.get("display", "") for coding in _codings(concepts)]
            return _starts(labels, values)
        spellings = [spelling for coding in _codings(concepts) for spelling in _spellings(coding)]
        return any(value in spellings for value in values) != (modifier == "not")
    if name in ("patient", "subject", "patient._id", "encounter"):
        reference = resource.get("encounter" if name == "encounter" else "subject", {}).get("reference", "/")
        is_allowed = not name.startswith("patient") or reference.startswith("Patient/")
        return is_allowed and (reference in values or reference.split("/")[1] in values)
    if name in ("name", "family"):
        parts = [part.get("family", "") for part in resource["name"]]
        if name == "name":
            parts += [word for part in resource["name"] for word in part.get("given", []) + part.get("prefix", [])]
        return _starts(parts, values)
    if name == "identifier":
        return any(identifier["value"] in values for identifier in resource.get("identifier", []))
    if name == "value-quantity":
        found, asked = resource.get("valueQuantity", {}).get("value"), float(values[0][2:])
        return found is not None and {"gt": found > asked, "le": found <= asked}[values[0][:2]]
    return (resource.get(name.lstrip("_")) in values) != (modifier == "not")


def _concepts(resource, name):
    is_drug = (resource["resourceType"], name) == ("MedicationRequest", "code")
    found = resource.get("medicationCodeableConcept" if is_drug else name, [])
    return found if isinstance(found, list) else [found]


def _codings(concepts):
    return [coding for concept in concepts for coding in concept.get("coding", [])]


def _spellings(coding):
    system = coding.get("system", "")
    return [coding["code"], f"{system}|{coding['code']}", f"{system}|"]


def _starts(texts, prefixes):
    def plain(text):
        return unicodedata.normalize("NFD", text).encode("ascii", "ignore").lower()

    return any(plain(text).startswith(plain(prefix)) for text in texts for prefix in prefixes)


def _written(resource, name):
    return next((resource[field] for field in DATES[resource["resourceType"]][name] if field in resource), None)


def _period(resource, name):
    written = _written(resource, name)
    if isinstance(written, dict):
        start = _range(written["start"])[0] if "start" in written else EARLIEST
        return start, _range(written["end"])[1] if "end" in written else LATEST
    return written and _range(written)


@cache
def _range(text):
    if "T" in text:
        start = datetime.fromisoformat(text)
        return start, start + (timedelta(milliseconds=1) if "." in text else timedelta(seconds=1))
    parts = [int(part) for part in text.split("-")]
    start = datetime(*[*parts, 1, 1][:3], tzinfo=UTC)
    if len(parts) == 3:
        return start, start + timedelta(days=1)
    return start, (start + timedelta(days=31 if len(parts) == 2 else 366)).replace(day=1)


def _in_range(period, value):
    prefix, text = (value[:2], value[2:]) if value[0].isalpha() else ("eq", value)
    start, end = period if "T" in text else (edge.replace(tzinfo=UTC) for edge in period)
    low, high = _range(text)
    inside = low <= start and end <= high
    overlaps = max(start, low) < min(end, high)
    return {
        "eq": inside,
        "ne": not inside,
        "gt": end > high,
        "lt": start < low,
        "ge": end > high or overlaps,
        "le": start < low or overlaps,
        "sa": start >= high,
        "eb": end <= low,
    }[prefix]


def random_search(random, resources):
    """A search that is built from the values of two records, so that it often has matches."""
    resource_type = random.choice(["Observation"] * 5 + list(DATES))
    of_type = [each for each in resources if each["resourceType"] == resource_type]
    one, other = random.choice(of_type), random.choice(of_type)
    pairs = []

    def maybe(chance, key, *values):
        if random.random() < chance and (values := [value for value in values if value]):
            pairs.append((key, random.choice(values)))

    if resource_type == "Patient":
        family = one["name"][0]["family"]
        maybe(0.5, random.choice(["name", "family"]), family, family[:2].upper(), one["name"][0]["given"][0])
        maybe(0.3, "identifier", one["identifier"][0]["value"])
        maybe(0.3, "gender", "female", "male,other")
    else:
        subject, second = (each.get("subject", {}).get("reference", "Patient/none") for each in (one, other))
        key = random.choice(["patient", "patient", "subject", "patient._id"])
        ids = [subject.split("/")[1], f"{subject.split('/')[1]},{second.split('/')[1]}"]
        maybe(0.8, key, *ids, subject if key != "patient._id" else None)
        maybe(0.1, random.choice(["status", "status:not"]) if resource_type != "Condition" else "_id", "final,active")
    if resource_type not in ("Patient", "Encounter"):
        maybe(0.1, "encounter", one.get("encounter", {}).get("reference"))
        for name, chance in (("code", 0.6), ("category", 0.3)):
            mine, theirs = (
                [s for c in _codings(_concepts(each, name)) for s in _spellings(c)] for each in (one, other)
            )
            maybe(chance, random.choice([name] * 6 + [f"{name}:not"]), *mine, ",".join(mine[:1] + theirs[:1]))
        maybe(0.1, "code:text", *(concept.get("text", "")[:2].lower() for concept in _concepts(one, "code")))
    if resource_type == "Observation":
        maybe(0.1, "value-quantity", "gt4.5", "le100")
    maybe(0.05, "_id", f"{one['id']},{other['id']},none")
    date = random.choice(list(DATES[resource_type]))
    for each, prefixes in ((one, ["", "eq", "ge", "ge", "gt", "sa", "ne"]), (other, ["le", "lt", "eb"])):
        written = _written(each, date)
        if text := (written.get("start") or written["end"] if isinstance(written, dict) else written):
            maybe(0.4, date, *(random.choice(prefixes) + part for part in (text, text[:10], text[:7], text[:4])))
    maybe(0.05, f"{date}:missing", "true", "false")
    extra = [f"-{date},-value-quantity", f"value-quantity,{date}"] if resource_type == "Observation" else []
    maybe(0.6, "_sort", date, f"-{date}", f"-{date}", *extra)
    return resource_type, pairs
