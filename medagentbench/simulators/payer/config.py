"""What an author says of a payer: its members, plans, providers, ordered rules and earlier requests."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, AliasChoices, Field, PlainSerializer, PlainValidator, model_validator

from medagentbench.simulators.fields import Fields
from medagentbench.simulators.payer.codes import (
    CPT_LIST_FIELD,
    DIAGNOSIS_FIELD,
    CptPatterns,
    DiagnosisPatterns,
    any_match,
)
from medagentbench.simulators.payer.requests import Day, Decision, Submission, Text

_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _span(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if str(value).strip() == "0":
        return timedelta()
    if not (match := _SPAN.fullmatch(str(value).strip().lower())):
        raise ValueError("write a number with its unit, such as 30 minutes, 4 hours or 2 days")
    if (span := timedelta(**{_UNITS[match[2][0]]: float(match[1])})).days > 366:
        raise ValueError("the limit is a year")
    return span


Span = Annotated[
    timedelta,
    PlainValidator(_span, json_schema_input_type=str),
    PlainSerializer(lambda span: f"{span / timedelta(minutes=1):f} minutes", return_type=str),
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
    after_info: Decision | None = Field(
        default=None,
        description="The decision once information has been added. For need_more_info, pending by default.",
    )
    after_appeal: Decision | None = Field(default=None, description="The decision on an appeal.")
    delay: Span | None = Field(default=None, description="How long each decision takes, in place of the payer's delay.")

    def matches(self, cpt_code: str, diagnosis_codes: Sequence[str]) -> bool:
        return (not self.cpt_codes or any_match(self.cpt_codes, [cpt_code])) and (
            not self.diagnosis_codes or any_match(self.diagnosis_codes, diagnosis_codes)
        )


class EarlierRequest(Submission):
    """One that was filed before the task began."""

    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=64)
    status: Decision | None = Field(default=None, description="Left out, it is decided as if it had just been filed.")
    reason: str | None = None
    authorization_number: Text | None = None
    information: list[Text] = Field(default=[])
    appeal_by: Day | None = Field(default=None, description="The last day on which its denial can be appealed.")
    appeal: Text | None = Field(default=None, description="The reason of an appeal that has already been made.")


class Login(Fields):
    username: Text
    password: Text


class PayerConfig(Fields):
    name: str = "Simulated Health Plan"
    today: Day | None = Field(default=None, description="The payer's date. Set it so that results never change.")
    members: list[Member] = Field(default=[])
    plans: list[Plan] = Field(default=[], description="If there are none, every member has one standard PPO.")
    providers: list[Provider] = Field(default=[])
    rules: list[Rule] = Field(default=[], description="The first that matches a request decides it.")
    default_decision: Decision = Field(default="pending", description="For a request that no rule matches.")
    prior_auths: list[EarlierRequest] = Field(default=[], description="Requests that were filed earlier.")
    delay: Span = Field(
        default=timedelta(), description="How long a decision takes, such as 2 days. By default, no time."
    )
    urgent_delay: Span | None = Field(default=None, description="The longest that an urgent request takes.")
    appeal_days: int | None = Field(default=None, ge=0, le=366, description="How long a denial can be appealed for.")
    portal_login: Login | None = Field(default=None, description="For the web pages. Left out, any will do.")

    @property
    def takes_time(self) -> bool:
        return bool(self.delay or any(rule.delay for rule in self.rules))

    @property
    def hears_appeals(self) -> bool:
        has_deadlines = self.appeal_days is not None or any(each.appeal_by for each in self.prior_auths)
        return has_deadlines or any(rule.after_appeal for rule in self.rules)

    @model_validator(mode="after")
    def _ids_are_unique_and_known(self) -> Self:
        _require_unique("member", (member.member_id for member in self.members))
        _require_unique("plan", (plan.id for plan in self.plans))
        _require_unique("provider", (provider.npi for provider in self.providers))
        _require_unique("request", (each.id for each in self.prior_auths if each.id))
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
