"""What can be asked of a payer, and the records that it keeps."""

import re
from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from medagentbench.simulators.fields import Fields, Json
from medagentbench.simulators.payer.codes import CPT_FIELD, DIAGNOSIS_FIELD, Cpt, Diagnoses, as_list

MAX_DIAGNOSES = 12  # As on an X12 278.
MAX_ATTACHMENTS = 20


def _day(value: object) -> object:
    # Left to pydantic, a bare number would be read as seconds since 1970.
    if isinstance(value, date):
        return value
    try:
        return date.fromisoformat(str(value).strip().partition("T")[0].replace("/", "-"))
    except ValueError:
        raise ValueError(f"write the date {str(value)[:40]} as YYYY-MM-DD") from None


def _reference(text: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Za-z]+/[A-Za-z0-9.-]{1,64}", text):
        raise ValueError("name a record of the chart by its type and id, such as DocumentReference/123")
    return text


Day = Annotated[date, BeforeValidator(_day)]
Text = Annotated[str, Field(min_length=1)]
Decision = Annotated[
    Literal["approved", "denied", "pending", "need_more_info"],
    BeforeValidator(lambda word: re.sub(r"[ -]", "_", word.strip().lower()) if isinstance(word, str) else word),
]
References = Annotated[list[Annotated[str, AfterValidator(_reference)]], BeforeValidator(as_list)]
_ATTACHMENTS = "Records of the chart to send as evidence, such as DocumentReference/123."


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
        min_length=1, max_length=MAX_DIAGNOSES, validation_alias=DIAGNOSIS_FIELD, description="ICD-10 codes."
    )
    provider_npi: Text | None = None
    service_date: Day | None = Field(default=None, description="Today, if left out.")
    urgent: bool = False
    notes: str | None = Field(default=None, description="The clinical justification.")
    attachments: References = Field(default=[], max_length=MAX_ATTACHMENTS, description=_ATTACHMENTS)


class PriorAuthSearch(Fields):
    member_id: str | None = None
    status: Decision | None = None


class PriorAuthId(Fields):
    id: Text


class Supplement(PriorAuthId):
    diagnosis_codes: Diagnoses = Field(
        default=[], max_length=MAX_DIAGNOSES, validation_alias=DIAGNOSIS_FIELD, description="ICD-10 codes to add."
    )
    attachments: References = Field(default=[], max_length=MAX_ATTACHMENTS, description=_ATTACHMENTS)


class Addition(Supplement):
    information: Text | None = Field(
        default=None, validation_alias=AliasChoices("information", "notes"), description="What the payer asked for."
    )


class Appeal(Supplement):
    reason: Text = Field(description="Why the denial is wrong.")


class Wait(Fields):
    hours: float | None = Field(default=None, gt=0, le=24 * 366, description="Left out, until the next decision.")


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
    patient_id: str | None = None
    status: Decision = "pending"
    reason: str | None = None
    authorization_number: str | None = None
    information: list[str] = Field(default=[])
    decision_due: datetime | None = None
    appeal_by: Day | None = None
    appeal: str | None = None  # Its reason.

    def as_json(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True, exclude=None if self.attachments else {"attachments"})


class PriorAuthFacts(PriorAuth):
    """With what a grader may ask, and a caller is not shown."""

    seeded: bool  # Whether it was there from the start.
    appealed: bool
