"""The payer's routes, what each takes, and the records that they leave."""

from typing import Literal

from pydantic import AliasChoices, Field

from medagentbench.simulators.exchange import Fields
from medagentbench.simulators.operations import Operation
from medagentbench.simulators.payer.codes import CPT_FIELD, DIAGNOSIS_FIELD, Cpt, Diagnoses
from medagentbench.simulators.payer.config import Day, Decision, Text

_MAX_DIAGNOSES = 12  # As on an X12 278.


class MemberSearch(Fields):
    name: str | None = Field(default=None, description="Any words of the name.")
    birth_date: Day | None = None
    member_id: str | None = None
    patient_id: str | None = Field(default=None, description="The id of the Patient in the EHR.")


class ProviderSearch(Fields):
    name: str | None = Field(default=None, description="Any words of the name.")
    npi: str | None = None


class Inquiry(Fields):
    member_id: Text
    cpt_code: Cpt | None = Field(
        default=None, validation_alias=CPT_FIELD, description="A service, to learn whether it needs authorisation."
    )
    service_date: Day | None = Field(default=None, description="Today, if left out.")
    provider_npi: Text | None = None


class Submission(Fields):
    member_id: Text
    cpt_code: Cpt = Field(validation_alias=CPT_FIELD, description="One CPT code. Send a request for each service.")
    diagnosis_codes: Diagnoses = Field(
        min_length=1, max_length=_MAX_DIAGNOSES, validation_alias=DIAGNOSIS_FIELD, description="ICD-10 codes."
    )
    provider_npi: Text | None = None
    service_date: Day | None = Field(default=None, description="Today, if left out.")
    urgent: bool = False
    notes: str | None = Field(default=None, description="The clinical justification.")


class PriorAuthSearch(Fields):
    member_id: str | None = None
    status: Decision | None = None


class PriorAuthId(Fields):
    id: Text


class Addition(PriorAuthId):
    information: Text | None = Field(
        default=None, validation_alias=AliasChoices("information", "notes"), description="What the payer asked for."
    )
    diagnosis_codes: Diagnoses = Field(
        default=[], max_length=_MAX_DIAGNOSES, validation_alias=DIAGNOSIS_FIELD, description="ICD-10 codes to add."
    )


class Eligibility(Inquiry):
    id: str
    transaction: Literal["271"] = "271"
    payer: str
    member_name: str
    patient_id: str | None
    active: bool
    status: Literal["active", "inactive"]
    plan_id: str
    plan_name: str | None
    plan_type: str
    coverage_start: Day | None
    coverage_end: Day | None
    copay: float | None
    deductible: float | None
    in_network: bool | None
    authorization_required: bool | None


class PriorAuth(Submission):
    id: str
    patient_id: str | None
    status: Decision = "pending"
    reason: str | None = None
    authorization_number: str | None = None
    information: list[str] = Field(default=[])


RECORD_TYPES: dict[str, type[Fields]] = {"prior_auth": PriorAuth, "eligibility": Eligibility}

OPERATIONS = (
    Operation("payer_find_members", "Find the payer's members and their member ids.", "GET", "patients", MemberSearch),
    Operation("payer_find_providers", "Find the providers that the payer knows.", "GET", "providers", ProviderSearch),
    Operation(
        "payer_check_eligibility",
        "Ask whether a member is covered, under which plan, and whether a service needs prior authorisation.",
        "POST",
        "eligibility",
        Inquiry,
    ),
    Operation(
        "payer_submit_prior_auth",
        "Request prior authorisation for a service. Its status is approved, denied, pending or need_more_info.",
        "POST",
        "prior-auths",
        Submission,
    ),
    Operation("payer_list_prior_auths", "List prior authorisation requests.", "GET", "prior-auths", PriorAuthSearch),
    Operation("payer_get_prior_auth", "Read one prior authorisation request.", "GET", "prior-auths/{id}", PriorAuthId),
    Operation(
        "payer_add_information",
        "Add information or diagnoses to a request that is pending or need_more_info. It is then decided again.",
        "PATCH",
        "prior-auths/{id}",
        Addition,
    ),
)
