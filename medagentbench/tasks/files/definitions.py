"""What an author writes. The MCP tools, the REST routes and benchmark files all take their fields from here."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo, model_validator

from medagentbench.fhir.r4_types import ANY, well_typed, with_typed_resources
from medagentbench.simulators.cds.config import CdsConfig, Trigger
from medagentbench.simulators.fields import Data, Described, Fields, Instant, Json, Name, any_of, checked, parse
from medagentbench.simulators.kinds import CDS, FHIR, PAYER, ROUTES, type_named
from medagentbench.simulators.payer.config import Member, PayerConfig


class FhirConfig(Fields):
    """Its records come from the environment's datasets."""

    version: Annotated[Literal["R4", "4.0.1"], BeforeValidator(lambda name: str(name).upper())] = "R4"

    @model_validator(mode="before")
    @classmethod
    def _holds_no_records(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.keys().isdisjoint(["resources", "bundle", "patients"]):
            raise ValueError("a FHIR simulator holds no records. Put them in a dataset, and link that with addDataset")
        return given


_CONFIGS: dict[str, type[Fields]] = {FHIR: FhirConfig, PAYER: PayerConfig, CDS: CdsConfig}


def _config(value: Any, info: ValidationInfo) -> Json:
    model = _CONFIGS.get(info.data.get("type", ""))
    return checked(lambda data: model and parse(model, data), value)


def _member(value: Any) -> Json:
    return checked(lambda data: parse(Member, data), value)


Seconds = Annotated[float, Field(gt=0, le=7 * 86_400)]
SimulatorType = Annotated[str, BeforeValidator(type_named), Field(description=f"{', '.join(ROUTES)}, in any case.")]
Config = Annotated[Json, PlainValidator(_config, json_schema_input_type=any_of(_CONFIGS.values()))]
MemberJson = Annotated[Json, PlainValidator(_member, json_schema_input_type=Member)]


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
    timeout: Seconds = Field(default=600, description="Seconds that a whole run may take.")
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
