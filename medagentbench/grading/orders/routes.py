"""Which routes of administration a text or a coded concept names."""

import re

from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.fields import SNOMED

ROUTE_WORDS = {
    "IV": r"i\.?v|ivpb|ivinj|ivdrip|intravenous(?:ly)?",
    "oral": r"p\.?o|oral(?:ly)?|by mouth|per os|per mouth|per oral",
    "subcutaneous": r"s\.?c|sq|sub[ -]?q|subcut|subcutaneous(?:ly)?|under the skin",
    "IM": r"i\.?m|intramuscular(?:ly)?|into the muscle",
    "nasal": r"(?:intra)?nasal(?:ly)?(?: inhalation)?|nasinhl|inhalation, nasal",
    "other": (
        r"intra(?!ven|musc|nasal)[a-z-]+|(?:rectal|topical|sublingual|buccal|transdermal|enteral|epidural|vaginal)(?:ly)?"
        r"|rectum|pr|sl|ng|io|nasogastric|tube|nebuli[a-z]+|ophthalmic|otic"
        r"|(?<!nasal )inhal[a-z]+\b(?!, nasal)"
    ),
}
_PATTERNS = {route: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for route, words in ROUTE_WORDS.items()}
SNOMED_ROUTES = {
    "47625008": "IV",
    "255560000": "IV",
    "26643006": "oral",
    "34206005": "subcutaneous",
    "78421000": "IM",
    "46713006": "nasal",
}


def routes_in_text(text: str) -> set[str]:
    return {route for route, pattern in _PATTERNS.items() if pattern.search(text)}


def words_of(concept: Resource) -> str:
    codings = concept.get("coding", ())
    texts = [concept.get("text"), *(each.get(key) for each in codings for key in ("code", "display"))]
    return " ; ".join(filter(None, texts))


def routes_in_concept(concept: Resource) -> set[str]:
    routes = routes_in_text(words_of(concept))
    for coding in concept.get("coding", ()):
        code = coding.get("code", "")
        if code in SNOMED_ROUTES or (coding.get("system") == SNOMED and code.isdigit()):
            routes.add(SNOMED_ROUTES.get(code, "other"))
        elif coding.get("system", "").endswith("RouteOfAdministration") and not code.startswith(("IV", "PO")):
            routes |= routes_in_text(code) or {"other"}
    return routes
