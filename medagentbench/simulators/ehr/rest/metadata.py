"""The CapabilityStatement, made from the table that searches use, so that it can't claim what they lack."""

from datetime import UTC, datetime
from importlib.metadata import version

from medagentbench.ehr.capability import OWN_SOFTWARE, SuiteTag
from medagentbench.fhir.parameters import TYPES_WITH_PARAMETERS, parameters_of
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON

_INTERACTIONS = ("read", "vread", "search-type", "create", "update", "delete")
_STARTED = datetime.now(UTC).isoformat(timespec="seconds")


def capability_statement(base: str, suite: SuiteTag | None) -> Resource:
    charts = f"the {suite.name} suite, version {suite.version}" if suite else "no named suite"
    return {
        "resourceType": "CapabilityStatement",
        **({"extension": [suite.as_extension()]} if suite else {}),
        "name": "MedAgentBench",
        "status": "active",
        "date": _STARTED,
        "kind": "instance",
        "software": {"name": OWN_SOFTWARE, "version": version("medagentbench")},
        "implementation": {"description": f"The charts of {charts}. Writes are kept in memory.", "url": base[:-1]},
        "fhirVersion": "4.0.1",
        "format": [FHIR_JSON, "json"],
        "rest": [
            {
                "mode": "server",
                "resource": [_resource(resource_type) for resource_type in sorted(RESOURCE_TYPES)],
                "interaction": [{"code": "transaction"}, {"code": "batch"}],
            }
        ],
    }


def _resource(resource_type: str) -> Resource:
    parameters = sorted(parameters_of(resource_type).items())
    links = {
        "searchInclude": [f"{resource_type}:{name}" for name, each in parameters if each.kind == "reference"],
        "searchRevInclude": [
            f"{other}:{name}"
            for other in TYPES_WITH_PARAMETERS
            for name, each in parameters_of(other).items()
            if resource_type in each.targets
        ],
    }
    return {
        "type": resource_type,
        "interaction": [{"code": code} for code in _INTERACTIONS],
        "versioning": "versioned-update",
        "readHistory": False,
        "updateCreate": True,
        "conditionalCreate": True,
        "conditionalUpdate": True,
        "conditionalDelete": "single",
        **{field: names for field, names in links.items() if names},
        "searchParam": [{"name": name, "type": each.kind} for name, each in parameters],
    }
