"""The CDS simulator's routes, and what each takes."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from medagentbench.simulators.cds.config import Hook
from medagentbench.simulators.cds.hooks import REQUIRED_CONTEXT
from medagentbench.simulators.fields import Fields, Json
from medagentbench.simulators.operations import Operation


def in_lower_case(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


Outcome = Annotated[Literal["accepted", "overridden", "ignored"], BeforeValidator(in_lower_case)]


def _lone_text_as(name: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {name: value} if isinstance(value, str) else value)


def _in_utc(instant: datetime) -> datetime:
    try:
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("the year is out of range") from None


class Registration(Fields):
    discovery_url: str = Field(max_length=2000, description="The address of the /cds-services document.")


class Firing(Fields):
    # A whole CDS Hooks request may be pasted in. The simulator fills its other fields itself.
    model_config = ConfigDict(extra="ignore")

    hook: Hook
    context: Json


class AcceptedSuggestion(Fields):
    id: str = Field(validation_alias=AliasChoices("id", "uuid"), description="The suggestion's uuid.")


class OverrideReason(Fields):
    reason: Json | None = Field(default=None, description="A Coding: one of the card's overrideReasons.")
    user_comment: str | None = None


class Feedback(Fields):
    card: str = Field(description="The card's uuid.")
    outcome: Outcome
    accepted_suggestions: list[Annotated[AcceptedSuggestion, _lone_text_as("id")]] | None = None
    override_reason: Annotated[OverrideReason, _lone_text_as("userComment")] | None = None
    outcome_timestamp: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        default=None, description="Now, if left out."
    )

    @model_validator(mode="after")
    def _fits_its_outcome(self) -> Self:
        if self.accepted_suggestions and self.outcome != "accepted":
            raise ValueError("acceptedSuggestions goes only with the outcome accepted")
        if self.override_reason and self.override_reason.as_json() and self.outcome == "accepted":
            raise ValueError("overrideReason does not go with the outcome accepted")
        return self


class FeedbackList(Fields):
    feedback: list[Feedback] = Field(min_length=1, max_length=100)


KEY_SET = Operation("cds_key_set", "The public keys that check a hook's JWT.", "GET", "jwks", is_tool=False)


def operations_for(hooks: Sequence[str]) -> tuple[Operation, ...]:
    contexts = "; ".join(f"{hook} ({', '.join(REQUIRED_CONTEXT.get(hook, ['any']))})" for hook in hooks)
    return (
        Operation(
            "cds_register_services", "Register the services at a discovery URL.", "POST", "services", Registration
        ),
        Operation("cds_list_services", "List the decision-support services that are registered.", "GET", "services"),
        Operation(
            "cds_fire_hook",
            f"Ask decision support for advice, which comes as cards. The hooks, with their context: {contexts}. "
            "userId is a reference such as Practitioner/123, patientId is a bare id, and orders are FHIR Bundles.",
            "POST",
            "hooks/{hook}",
            Firing,
        ),
        Operation(
            "cds_send_feedback",
            "Accept, override or ignore a card. Accepting a suggestion carries out its actions in the chart, and is "
            "final: do not also place its orders yourself.",
            "POST",
            "feedback",
            Feedback,
        ),
        KEY_SET,
    )
