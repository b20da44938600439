"""The kinds of simulator, in the order in which a playground starts them."""

from medagentbench.tasks.files.sandboxes.cds import CdsSandbox
from medagentbench.tasks.files.sandboxes.fhir import FhirSandbox
from medagentbench.tasks.files.sandboxes.payer import PayerSandbox
from medagentbench.tasks.files.sandboxes.sandbox import Sandbox

_ALL: tuple[type[Sandbox], ...] = (FhirSandbox, PayerSandbox, CdsSandbox)
KINDS = {kind.type: kind for kind in _ALL}


def type_named(name: object) -> str:
    """A simulator's type, given in any case or as the last part of its URL."""
    for kind in _ALL:
        if isinstance(name, str) and name.strip().lower() in (kind.type.lower(), kind.route):
            return kind.type
    raise ValueError(f"the simulator types are {', '.join(KINDS)}")
