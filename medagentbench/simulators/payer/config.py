"""What an author says of a payer: its members, plans, providers and ordered rules."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from medagentbench.simulators.exchange import Fields
from medagentbench.simulators.payer.codes import (
    CPT_LIST_FIELD,
    DIAGNOSIS_FIELD,
    CptPatterns,
    DiagnosisPatterns,
    any_match,
)


def _day(value: object) -> object:
    # Left to pydantic, a bare number would be read as seconds since 1970.
    if isinstance(value, date):
        return value
    try:
        return date.fromisoformat(str(value).strip().partition("T")[0].replace("/", "-"))
    except ValueError:
        raise ValueError(f"write the date {str(value)[:40]} as YYYY-MM-DD") from None


Day = Annotated[date, BeforeValidator(_day)]
Text = Annotated[str, Field(min_length=1)]
Decision = Annotated[
    Literal["approved", "denied", "pending", "need_more_info"],
    BeforeValidator(lambda word: re.sub(r"[ -]", "_", word.strip().lower()) if isinstance(word, str) else word),
]


class Plan(Fields):
    id: Text
    name: str | None = None
    type: Annotated[Text, AfterValidator(str.upper)] = Field(default="PPO", description="PPO, HMO, EPO, POS…")
    requires_auth: CptPatterns | None = Field(
        default=None, description="CPT codes that need prior authorisation. By default, those that a rule names."
    )
    copay: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    deductible: float | None = Field(default=None, ge=0, allow_inf_nan=False)


class Member(Fields):
    member_id: Text = Field(validation_alias=AliasChoices("memberId", "id"))
    name: Text
    birth_date: Day | None = Field(default=None, validation_alias=AliasChoices("birthDate", "dateOfBirth"))
    patient_id: str | None = Field(default=None, description="This person's Patient in the FHIR sandbox.")
    plan_id: Text | None = Field(
        default=None, validation_alias=AliasChoices("planId", "plan"), description="Needed if there are several plans."
    )
    active: bool = True
    coverage_start: Day | None = None
    coverage_end: Day | None = Field(default=None, description="The last day that is covered.")

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        if (self.coverage_start or date.min) > (self.coverage_end or date.max):
            raise ValueError("coverageEnd is before coverageStart")
        return self

    def covered_on(self, day: date) -> bool:
        return self.active and (self.coverage_start or date.min) <= day <= (self.coverage_end or date.max)


class Provider(Fields):
    npi: Text
    name: Text
    specialty: str | None = None
    in_network: bool = True


class Rule(Fields):
    """A list that is left out matches every code. `M54.*` matches every code that starts so."""

    cpt_codes: CptPatterns = Field(default=[], validation_alias=CPT_LIST_FIELD)
    diagnosis_codes: DiagnosisPatterns = Field(default=[], validation_alias=DIAGNOSIS_FIELD)
    decision: Decision = Field(validation_alias=AliasChoices("decision", "status", "outcome"))
    reason: str | None = None
    after_info: Decision = Field(
        default="pending", description="What need_more_info becomes once information has been added."
    )

    def matches(self, cpt_code: str, diagnosis_codes: Sequence[str]) -> bool:
        return (not self.cpt_codes or any_match(self.cpt_codes, [cpt_code])) and (
            not self.diagnosis_codes or any_match(self.diagnosis_codes, diagnosis_codes)
        )


class PayerConfig(Fields):
    name: str = "Simulated Health Plan"
    today: Day | None = Field(default=None, description="The payer's date. Set it so that results never change.")
    members: list[Member] = Field(default=[])
    plans: list[Plan] = Field(default=[], description="If there are none, every member has one standard PPO.")
    providers: list[Provider] = Field(default=[])
    rules: list[Rule] = Field(default=[], description="The first that matches a request decides it.")
    default_decision: Decision = Field(default="pending", description="For a request that no rule matches.")

    @model_validator(mode="after")
    def _ids_are_unique_and_known(self) -> Self:
        _require_unique("member", (member.member_id for member in self.members))
        _require_unique("plan", (plan.id for plan in self.plans))
        _require_unique("provider", (provider.npi for provider in self.providers))
        plans = {plan.id.casefold() for plan in self.plans}
        for member in self.members:
            if member.plan_id is None and len(plans) > 1:
                raise ValueError(f"member {member.member_id} needs a planId, since there are several plans")
            if member.plan_id and member.plan_id.casefold() not in plans:
                raise ValueError(f"member {member.member_id} has the plan {member.plan_id}: add it to plans")
        return self

    def plan_of(self, member: Member) -> Plan:
        plans = (plan for plan in self.plans if plan.id.casefold() == (member.plan_id or plan.id).casefold())
        return next(plans, Plan(id="standard"))


def _require_unique(kind: str, ids: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(map(str.upper, ids)).items() if times > 1]:
        raise ValueError(f"the {kind} {repeated[0]} is listed twice: remove one")
