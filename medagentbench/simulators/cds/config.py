"""What an author says of a CDS simulator, and of the hooks that a task fires at a service under test."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from medagentbench.fhir.r4_types import ANY, well_typed, with_typed_resources
from medagentbench.simulators.cds.cards import read_card
from medagentbench.simulators.cds.hooks import REQUIRED_CONTEXT, context_problem
from medagentbench.simulators.fields import Fields, Json


def _strict(given: Json) -> Json:
    card, deviations = read_card(given)
    if deviations:
        raise ValueError("; ".join(deviations))
    return card


def _typed_if_sound(resource: Json) -> Any:
    try:
        return well_typed(resource, ANY, "resource")
    except ValueError:
        return resource  # A card may suggest something invalid on purpose.


Hook = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100, to_lower=True)]


class CdsConfig(Fields):
    hooks: list[Hook] = Field(default=list(REQUIRED_CONTEXT), description="The hooks that may be fired.")
    cards: dict[Hook, list[Annotated[Json, AfterValidator(_strict)]]] = Field(
        default={}, description="For a hook, the canned CDS Hooks cards that it always returns."
    )
    default_prefetch: dict[str, str] = Field(
        default={}, description="Prefetch templates for a service whose discovery document lists none."
    )
    issuer: str = Field(
        default="urn:medagentbench:ehr", min_length=1, max_length=500, description="The `iss` of the JWT that is sent."
    )
    timeout: float = Field(default=5, gt=0, le=60, description="Seconds that a service has to answer.")

    @field_validator("cards")
    @classmethod
    def _bare_codes_are_text(cls, cards: Json) -> Any:
        """Or else no agent could accept a suggestion with `code: 8591`."""
        return with_typed_resources(cards, _typed_if_sound)

    @model_validator(mode="after")
    def _cards_can_be_shown(self) -> Self:
        if hidden := [hook for hook in self.cards if hook not in self.hooks]:
            raise ValueError(f"there are cards for {hidden[0]}, which could never be shown: add it to hooks")
        return self

    def problem_with(self, hook: str, context: Json) -> str | None:
        """Why that hook can't be fired with that context."""
        if hook not in self.hooks:
            return f"The hook {hook} is not advertised. The hooks are {', '.join(self.hooks) or 'none'}"
        return context_problem(hook, context)


class Trigger(Fields):
    """A hook that is fired once a service has been registered."""

    name: str | None = Field(default=None, min_length=1, description="Lets a cds-card criterion pick this one.")
    hook: Hook
    context: Json

    @model_validator(mode="after")
    def _context_is_whole(self) -> Self:
        if problem := context_problem(self.hook, self.context):
            raise ValueError(problem)
        return self
