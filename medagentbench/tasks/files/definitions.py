"""What an author writes. The MCP tools, the REST routes and benchmark files all take their fields from here."""

from typing import Annotated, Any, Self, Union

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo, model_validator

from medagentbench.fhir.r4_types import ANY, well_typed, with_typed_resources
from medagentbench.grading.criteria.kinds import CRITERIA, criterion_from
from medagentbench.simulators.cds.config import Trigger
from medagentbench.simulators.exchange import Json, SimulatorError, parse
from medagentbench.simulators.fields import Data, Instant, Name, as_object
from medagentbench.simulators.payer.config import Member
from medagentbench.tasks.files.sandboxes.kinds import KINDS, type_named

ESSENTIAL_ABOVE = 0.5


def _checked(check: Any, value: Any) -> Json:
    """Validate an object, yet keep it as its author wrote it."""
    try:
        check(as_object(value))
    except SimulatorError as refusal:
        raise ValueError(str(refusal)) from None
    return dict(value)


def _config(value: Any, info: ValidationInfo) -> Json:
    kind = KINDS.get(info.data.get("type", ""))
    return _checked(lambda data: kind and parse(kind.config_model, data), value)


def _any_of(models: Any) -> Any:
    return Union[tuple(models)]  # noqa: UP007


SimulatorType = Annotated[str, BeforeValidator(type_named), Field(description=f"{', '.join(KINDS)}, in any case.")]
Config = Annotated[
    Json, PlainValidator(_config, json_schema_input_type=_any_of(kind.config_model for kind in KINDS.values()))
]
CriterionJson = Annotated[
    Json,
    PlainValidator(lambda value: _checked(criterion_from, value), json_schema_input_type=_any_of(CRITERIA.values())),
]
MemberJson = Annotated[
    Json,
    PlainValidator(lambda value: _checked(lambda data: parse(Member, data), value), json_schema_input_type=Member),
]


class Described(Data):
    name: Name
    description: str | None = Field(default=None, description="A note for people. No agent sees it.")


class SimulatorFields(Described):
    type: SimulatorType
    config: Config = Field(default={}, description="The settings of that type.", validate_default=True)


class EnvironmentFields(Described):
    now: Instant | None = Field(
        default=None, description="The clinic's date and time. Set it so that results never change with the calendar."
    )


class Generated(Data):
    patients: int = Field(ge=1, le=10_000, description="How many. Each has thousands of records, made on demand.")
    seed: int = Field(default=0, ge=0, le=99_999, description="The same seed gives the same patients.")
    now: Instant = Field(default="2025-01-01T00:00:00+00:00", description="The charts end before this.")


class DatasetFields(Described):
    resources: list[Json] | None = Field(default=None, description="FHIR R4 resources.")
    bundle: Json | None = Field(default=None, description="A FHIR Bundle of any type.")
    generated: Generated | None = Field(default=None, description="Invented patients with full charts.")
    store: str | None = Field(
        default=None, description="A file made by `medagentbench import`, in a folder that the operator allowed."
    )
    members: list[MemberJson] | None = Field(default=None, description="Members for the payer.")


def _variable(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("give the name of an environment variable, never the key itself")
    return name


def _holds_no_key(sampling: Json) -> Json:
    if any(name.lower().replace("_", "") == "apikey" for name in sampling):
        raise ValueError("keys are never stored. Put the key in a variable, and name that in apiKeyVar")
    return sampling


class AgentFields(Data):
    model: Name
    base_url: str | None = Field(default=None, description="An OpenAI-compatible endpoint that the operator allowed.")
    api_key_var: Annotated[str, AfterValidator(_variable)] | None = Field(
        default=None, description="The name of a variable that holds the key, and that the operator allowed."
    )
    sampling: Annotated[Json, AfterValidator(_holds_no_key)] | None = Field(
        default=None, description="Request settings, in place of temperature 0 and max_tokens 2048. {} sends none."
    )


class BenchmarkFields(Described):
    timeout: float = Field(default=600, gt=0, le=7 * 86_400, description="Seconds that a whole run may take.")
    agent: AgentFields | None = Field(default=None, description="The model to run, if not the one named at start-up.")
    max_turns: int = Field(default=20, ge=1, le=1000, description="Replies that a model may give in one task.")
    concurrency: int = Field(default=8, ge=1, le=256, description="Tasks that a model works on at once.")


def _with_typed_orders(trigger: Trigger) -> Trigger:
    """A service that is sent a bare number for a code would miss it, through no fault of its own."""
    context = with_typed_resources(trigger.context, lambda resource: well_typed(resource, ANY, "context"))
    return trigger.model_copy(update={"context": context})


class TaskFields(Described):
    instruction: str = Field(min_length=1, description="What the agent is asked to do.")
    triggers: list[Annotated[Trigger, AfterValidator(_with_typed_orders)]] = Field(
        default=[], max_length=100, description="Hooks to fire at a CDS service under test, once it is registered."
    )


class EvalFields(Described):
    weight: float = Field(default=1.0, ge=0, le=1e6, description="Its share of the task's score.")
    required: bool | None = Field(
        default=None, description=f"Whether the verdict needs it. If left out: whether weight > {ESSENTIAL_ABOVE}."
    )
    assertion: str | None = Field(
        default=None, alias="assert", min_length=1, description="One specific, observable fact, for the judge to check."
    )
    criterion: CriterionJson | None = Field(default=None, description="A check that needs no judge.")

    @model_validator(mode="after")
    def _has_one_check(self) -> Self:
        if (self.assertion is None) == (self.criterion is None):
            raise ValueError(
                "Give either assert or criterion. To change from one to the other, set the old one to null"
            )
        return self

    @property
    def essential(self) -> bool:
        return self.weight > ESSENTIAL_ABOVE if self.required is None else self.required
