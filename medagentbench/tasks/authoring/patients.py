"""Finding a patient by name and birth date, among namesakes."""

import re
from dataclasses import replace
from datetime import date, timedelta

from medagentbench.ehr.synthetic.names import GIVEN_NAMES
from medagentbench.ehr.synthetic.people import Person
from medagentbench.fhir.elements import folded
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.family import TaskContext


def is_named(patient: Resource, name: str) -> bool:
    """Whether it is one of the patient's names, given names first or after a comma. A middle name may be left out."""
    surname, comma, rest = name.partition(",")
    asked = _words(f"{rest} {surname}" if comma else name)
    for each in patient.get("name", ()):
        family, given = _words(each.get("family", "")), _words(" ".join(each.get("given", ())))
        asked_given = asked[: len(asked) - len(family)]
        is_match = [*asked_given, *family] == asked and asked_given[:1] == given[:1] and set(asked_given) <= set(given)
        if is_match or asked == _words(each.get("text", "")):
            return True
    return False


def mrns_of(patient: Resource) -> list[str]:
    """Its medical record numbers; or if none is marked as one, all that identifies it."""
    identifiers = [each for each in patient.get("identifier", ()) if "value" in each]
    marked = [
        each for each in identifiers if any(c.get("code") == "MR" for c in each.get("type", {}).get("coding", ()))
    ]
    return [each["value"] for each in marked] or [*(each["value"] for each in identifiers), patient["id"]]


def age_on(day: date, born: date) -> int:
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def near_misses(context: TaskContext) -> list[Person]:
    """One to three people who are easily taken for the task's patient, and are not."""
    person, rng = context.person, context.rng
    born = person.birth_date
    dates = [born + timedelta(days=days) for days in (-3, -1, 1, 2, 10, -365, 365)]
    if born.day <= 12 and born.day != born.month:
        dates += [date(born.year, born.day, born.month)] * 3
    sibling = rng.choice([given for given in GIVEN_NAMES[person.gender] if folded(given) != folded(person.given)])
    lookalikes = [
        replace(person, birth_date=rng.choice(dates)),
        replace(person, birth_date=born + timedelta(days=rng.integer(-2500, -400))),
        replace(person, given=sibling),
    ]
    return [replace(each, mrn=context.someone_else().mrn) for each in rng.sample(lookalikes, rng.integer(1, 3))]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['\N{RIGHT SINGLE QUOTATION MARK}]", "", folded(text)))
