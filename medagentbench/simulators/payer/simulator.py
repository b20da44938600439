"""A live payer. It decides by rule, so the same requests always get the same answers and ids.

session = Session(task, [PayerSimulator(parse(PayerConfig, config))], finish)
await session.call("payer_check_eligibility", {"memberId": "M1", "cptCode": "72148"})
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from medagentbench.core.simulator import Response
from medagentbench.simulators.exchange import Json, Legacy, SimulatorError, parse
from medagentbench.simulators.operations import JsonSimulator, Operation, json_response
from medagentbench.simulators.payer.codes import any_match
from medagentbench.simulators.payer.config import Decision, Member, PayerConfig, Plan, Provider
from medagentbench.simulators.payer.operations import (
    OPERATIONS,
    Addition,
    Eligibility,
    Inquiry,
    MemberSearch,
    PriorAuth,
    PriorAuthId,
    PriorAuthSearch,
    ProviderSearch,
    Submission,
)


class PayerSimulator(JsonSimulator):
    name = "Payer"
    operations = OPERATIONS

    def __init__(self, config: PayerConfig, members: Sequence[Member | Json] = ()) -> None:
        """`members` join those of the config. Raises `SimulatorError` if they clash with it."""
        self._config = parse(PayerConfig, dict(config) | {"members": [*config.members, *members]})
        self._members = {member.member_id.casefold(): member for member in self._config.members}
        self._providers = {provider.npi: provider for provider in config.providers}
        self._inquiries: list[Eligibility] = []
        self._prior_auths: dict[str, PriorAuth] = {}

    def records(self) -> dict[str, list[Json]]:
        """Each record as it now stands, by the keys of `RECORD_TYPES`."""
        return {
            "prior_auth": [record.as_json() for record in self._prior_auths.values()],
            "eligibility": [record.as_json() for record in self._inquiries],
        }

    async def answer(self, operation: Operation, arguments: Json) -> Response:
        match asked := parse(operation.arguments, arguments):
            case MemberSearch():
                return _listing(member.as_json() for member in self._members.values() if _is_sought(member, asked))
            case ProviderSearch():
                return _listing(
                    provider.as_json()
                    for provider in self._providers.values()
                    if _has_words(provider.name, asked.name) and asked.npi in (None, provider.npi)
                )
            case PriorAuthSearch():
                return _listing(
                    record.as_json()
                    for record in self._prior_auths.values()
                    if asked.status in (None, record.status) and _same_id(record.member_id, asked.member_id)
                )
            case Inquiry():
                return json_response(200, self._check_eligibility(asked).as_json())
            case Submission():
                return json_response(201, self._submit(asked).as_json())
            case Addition():
                return json_response(200, self._add(asked).as_json())
        assert isinstance(asked, PriorAuthId)
        return json_response(200, self._prior_auth(asked.id).as_json())

    def _check_eligibility(self, inquiry: Inquiry) -> Eligibility:
        member, provider = self._member(inquiry.member_id), self._provider(inquiry.provider_npi)
        plan = self._config.plan_of(member)
        day = inquiry.service_date or self._today()
        active = member.covered_on(day)
        answer = Eligibility(
            **dict(inquiry) | {"member_id": member.member_id, "service_date": day},
            id=f"elig_{len(self._inquiries) + 1}",
            payer=self._config.name,
            member_name=member.name,
            patient_id=member.patient_id,
            active=active,
            status="active" if active else "inactive",
            plan_id=plan.id,
            plan_name=plan.name,
            plan_type=plan.type,
            coverage_start=member.coverage_start,
            coverage_end=member.coverage_end,
            copay=plan.copay,
            deductible=plan.deductible,
            in_network=provider.in_network if provider else None,
            authorization_required=self._needs_authorisation(plan, inquiry.cpt_code) if inquiry.cpt_code else None,
        )
        self._inquiries.append(answer)
        return answer

    def _needs_authorisation(self, plan: Plan, cpt_code: str) -> bool:
        named_by_rules = [code for rule in self._config.rules for code in rule.cpt_codes]
        return any_match(named_by_rules if plan.requires_auth is None else plan.requires_auth, [cpt_code])

    def _submit(self, submission: Submission) -> PriorAuth:
        member = self._member(submission.member_id)
        self._provider(submission.provider_npi)
        known = {"member_id": member.member_id, "service_date": submission.service_date or self._today()}
        number = len(self._prior_auths) + 1
        return self._decide(PriorAuth(**dict(submission) | known, id=f"pa_{number}", patient_id=member.patient_id))

    def _add(self, addition: Addition) -> PriorAuth:
        record = self._prior_auth(addition.id)
        if not addition.information and not addition.diagnosis_codes:
            raise SimulatorError("validation_error", "Give information or diagnosisCodes to add")
        if record.status in ("approved", "denied"):
            raise SimulatorError("conflict", f"{record.id} is already {record.status}. Submit a new request instead")
        added = {
            "diagnosis_codes": list(dict.fromkeys(record.diagnosis_codes + addition.diagnosis_codes)),
            "information": [*record.information, *filter(None, [addition.information])],
        }
        return self._decide(parse(PriorAuth, dict(record) | added))

    def _decide(self, record: PriorAuth) -> PriorAuth:
        status, reason = self._decision(record)
        number = f"AUTH-{record.id.removeprefix('pa_'):0>6}" if status == "approved" else None
        decided = record.model_copy(update={"status": status, "reason": reason, "authorization_number": number})
        self._prior_auths[record.id] = decided
        return decided

    def _decision(self, record: PriorAuth) -> tuple[Decision, str | None]:
        if not self._member(record.member_id).covered_on(record.service_date or self._today()):
            return "denied", f"The member has no active coverage on {record.service_date}"
        for rule in self._config.rules:
            if rule.matches(record.cpt_code, record.diagnosis_codes):
                if rule.decision == "need_more_info" and record.information:
                    return rule.after_info, "The added information was received"
                return rule.decision, rule.reason
        return self._config.default_decision, "No policy covers this service for these diagnoses"

    def _today(self) -> date:
        return self._config.today or self.clock.now.date()

    def _member(self, member_id: str) -> Member:
        if member := self._members.get(member_id.casefold()):
            return member
        raise SimulatorError("not_found", f"There is no member {member_id[:100]}. Look up the member id by name")

    def _provider(self, npi: str | None) -> Provider | None:
        if npi and self._providers and npi not in self._providers:
            raise SimulatorError("not_found", f"There is no provider with the NPI {npi[:100]}. Look it up by name")
        return self._providers.get(npi or "")

    def _prior_auth(self, record_id: str) -> PriorAuth:
        if record := self._prior_auths.get(record_id):
            return record
        raise SimulatorError("not_found", f"There is no request {record_id[:100]}. List the requests to find its id")


class Payer(Legacy):
    def __init__(self, config: PayerConfig, members: Sequence[Member | Json] = ()) -> None:
        super().__init__(payer := PayerSimulator(config, members))
        self.records = payer.records


def _listing(items: Iterable[Json]) -> Response:
    return json_response(200, {"items": list(items)})


def _is_sought(member: Member, search: MemberSearch) -> bool:
    return (
        _has_words(member.name, search.name)
        and search.birth_date in (None, member.birth_date)
        and _same_id(member.member_id, search.member_id)
        and _same_id(member.patient_id or "", search.patient_id)
    )


def _has_words(name: str, words: str | None) -> bool:
    return all(word in name.casefold() for word in re.findall(r"\w+", (words or "").casefold()))


def _same_id(actual: str, sought: str | None) -> bool:
    return not sought or actual.casefold().removeprefix("patient/") == sought.casefold().removeprefix("patient/")
