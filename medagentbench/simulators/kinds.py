"""The types of simulator that an environment can have."""

FHIR, PAYER, CDS = "FHIR", "Payer", "CDS"
ROUTES = {FHIR: "fhir", PAYER: "portal", CDS: "cds"}
"""The last part of each one's URL."""


def type_named(name: object) -> str:
    """A simulator's type, given in any case or as the last part of its URL."""
    for kind, route in ROUTES.items():
        if isinstance(name, str) and name.strip().lower() in (kind.lower(), route):
            return kind
    raise ValueError(f"the simulator types are {', '.join(ROUTES)}")
