"""A live payer. It decides by rule, so the same requests always get the same answers and ids.

session = Session(task, [PayerSimulator(parse(PayerConfig, config))], finish)
await session.call("payer_check_eligibility", {"memberId": "M1", "cptCode": "72148"})
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import count

from medagentbench.core.clock import Clock
from medagentbench.core.events import Event
from medagentbench.core.simulator import Request, Response
from medagentbench.simulators.fields import Json, SimulatorError, parse
from medagentbench.simulators.operations import JsonSimulator, Operation, json_response
from medagentbench.simulators.payer.codes import any_match
from medagentbench.simulators.payer.config import EarlierRequest, Member, PayerConfig, Plan, Provider
from medagentbench.simulators.payer.operations import ALWAYS_OFFERED, APPEAL, WAIT
from medagentbench.simulators.payer.requests import (
    Addition,
    Appeal,
    Eligibility,
    Inquiry,
    MemberSearch,
    PriorAuth,
    PriorAuthId,
    PriorAuthSearch,
    ProviderSearch,
    Submission,
    Supplement,
    Wait,
)
from medagentbench.simulators.payer.rules import Decide, Ruling, by_rules

PAYER = "payer"
"""The actor of a decision that arrives later."""
_LONGEST_SESSION = timedelta(days=3660)


class PayerSimulator(JsonSimulator):
    name = "Payer"

    def __init__(
        self, config: PayerConfig, members: Sequence[Member | Json] = (), decide: Decide | None = None
    ) -> None:
        """`members` join those of the config, and `decide` stands in for its rules.

        Raises `SimulatorError` if the members or earlier requests clash with the config.
        """
        if members:
            config = parse(PayerConfig, dict(config) | {"members": [*config.members, *members]})
        self.title = config.name
        self.portal_login = config.portal_login
        self.operations = [*ALWAYS_OFFERED, *[APPEAL] * config.hears_appeals, *[WAIT] * config.takes_time]
        self._config = config
        self._rule = decide or partial(by_rules, config)
        self._members = {member.member_id.casefold(): member for member in config.members}
        self._providers = {provider.npi: provider for provider in config.providers}
        self._inquiries: list[Eligibility] = []
        self._prior_auths: dict[str, PriorAuth] = {}
        self._rulings_due: dict[str, tuple[datetime, Ruling]] = {}
        for number, earlier in enumerate(config.prior_auths):
            try:
                self._member(earlier.member_id)
                self._provider(earlier.provider_npi)
            except SimulatorError as error:
                raise SimulatorError("validation_error", f"priorAuths.{number}: {error}") from None

    def start(self, clock: Clock, record: Callable[[Event], None]) -> None:
        super().start(clock, record)
        self._started = clock.now
        for earlier in self._config.prior_auths:
            self._seed(earlier)

    @property
    def now(self) -> datetime:
        """The session's time, moved to the config's `today` if it has one."""
        return self.clock.now + ((self._config.today or self._started.date()) - self._started.date())

    def records(self) -> dict[str, list[Json]]:
        """Each record as it now stands, by the keys of `RECORD_TYPES`."""
        seeded = len(self._config.prior_auths)
        return {
            "prior_auth": [
                request.as_json() | {"seeded": number < seeded, "appealed": bool(request.appeal)}
                for number, request in enumerate(self._prior_auths.values())
            ],
            "eligibility": [record.as_json() for record in self._inquiries],
        }

    def takes_information(self, request_id: str) -> bool:
        request = self._prior_auth(request_id)
        if request.status == "denied":
            return not request.appeal and self._ruling_on(request).takes_information
        return request.status != "approved"

    def takes_appeal(self, request_id: str) -> bool:
        return APPEAL in self.operations and not self._obstacle_to_appeal(self._prior_auth(request_id))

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
                return json_response(201, self._decide(self._new_request(asked, dict(asked))).as_json())
            case Addition():
                return json_response(200, self._add(asked).as_json())
            case Appeal():
                return json_response(200, self._appeal(asked).as_json())
            case Wait():
                return json_response(200, await self._wait(asked.hours))
        assert isinstance(asked, PriorAuthId)
        return json_response(200, self._prior_auth(asked.id).as_json())

    def _check_eligibility(self, inquiry: Inquiry) -> Eligibility:
        member, provider = self._member(inquiry.member_id), self._provider(inquiry.provider_npi)
        plan = self._config.plan_of(member)
        day = inquiry.service_date or self.now.date()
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

    def _seed(self, earlier: EarlierRequest) -> None:
        given = {name: value for name, value in earlier if value is not None}
        request = self._new_request(earlier, given)
        if earlier.status is None:
            self._decide(request)
        else:
            self._store(request, Ruling(earlier.status, earlier.reason))

    def _new_request(self, submission: Submission, fields: Json) -> PriorAuth:
        member = self._member(submission.member_id)
        self._provider(submission.provider_npi)
        taken = {*self._prior_auths, *(each.id for each in self._config.prior_auths)}
        free = next(name for number in count(len(self._prior_auths) + 1) if (name := f"pa_{number}") not in taken)
        known = {"member_id": member.member_id, "service_date": submission.service_date or self.now.date()}
        return PriorAuth(**{"id": free} | fields | known, patient_id=member.patient_id)

    def _add(self, addition: Addition) -> PriorAuth:
        request = self._prior_auth(addition.id)
        if not (addition.information or addition.diagnosis_codes or addition.attachments):
            raise SimulatorError("validation_error", "Give information or diagnosisCodes to add")
        if not self.takes_information(request.id):
            instead = "Appeal it, or submit" if self.takes_appeal(request.id) else "Submit"
            raise SimulatorError(
                "conflict", f"{request.id} is already {request.status}. {instead} a new request instead"
            )
        text = addition.information or (addition.attachments and f"Attached {', '.join(addition.attachments)}")
        information = [*request.information, text] if text else request.information
        return self._decide(_supplemented(request, addition, information=information))

    def _appeal(self, appeal: Appeal) -> PriorAuth:
        request = self._prior_auth(appeal.id)
        if obstacle := self._obstacle_to_appeal(request):
            raise SimulatorError("conflict", obstacle)
        return self._decide(_supplemented(request, appeal, appeal=appeal.reason))

    def _obstacle_to_appeal(self, request: PriorAuth) -> str | None:
        if request.appeal:
            return f"{request.id} has already been appealed, and a request can be appealed once"
        if request.status != "denied":
            return f"{request.id} is {request.status}. Only a denial can be appealed"
        if request.appeal_by and request.appeal_by < self.now.date():
            return f"The last day to appeal {request.id} was {request.appeal_by}. Submit a new request instead"
        return None

    async def _wait(self, hours: float | None) -> Json:
        waiting = dict(self._rulings_due)
        if hours is None and not waiting:
            raise SimulatorError("conflict", "No decision is due. Give hours, to wait all the same")
        until = self.clock.now + timedelta(hours=hours) if hours else min(due for due, _ in waiting.values())
        if until - self._started > _LONGEST_SESSION:
            raise SimulatorError("validation_error", f"A task can't last more than {_LONGEST_SESSION.days} days")
        await self.clock.advance(until)
        decided = [self._prior_auths[name].as_json() for name in waiting if name not in self._rulings_due]
        return {"now": self.now.isoformat(timespec="seconds"), "decided": decided}

    def _decide(self, request: PriorAuth) -> PriorAuth:
        """Any decision that was on its way is dropped, since it was of the request as it used to be."""
        ruling = self._ruling_on(request)
        self._rulings_due.pop(request.id, None)
        request = request.model_copy(update={"appeal_by": None, "authorization_number": None})
        if not ruling.delay + ruling.overrun:
            return self._store(request, ruling)
        self._rulings_due[request.id] = scheduled = self.clock.now + ruling.delay + ruling.overrun, ruling
        self.clock.at(scheduled[0], partial(self._deliver, request.id, scheduled))
        return self._store(request, Ruling("pending", "Under review"), (self.now + ruling.delay).replace(microsecond=0))

    def _ruling_on(self, request: PriorAuth) -> Ruling:
        if not self._member(request.member_id).covered_on(request.service_date or self.now.date()):
            return Ruling("denied", f"The member has no active coverage on {request.service_date}")
        return self._rule(request)

    async def _deliver(self, request_id: str, scheduled: tuple[datetime, Ruling]) -> None:
        if self._rulings_due.get(request_id) is scheduled:
            _, ruling = self._rulings_due.pop(request_id)
            decided = self._store(self._prior_auths[request_id], ruling)
            request = Request("PUT", f"prior-auths/{request_id}", actor=PAYER)
            self.record_exchange(request, json_response(200, decided.as_json()))

    def _store(self, request: PriorAuth, ruling: Ruling, due: datetime | None = None) -> PriorAuth:
        update: Json = {"status": ruling.status, "reason": ruling.reason, "decision_due": due}
        if ruling.status == "approved" and not request.authorization_number:
            update["authorization_number"] = f"AUTH-{request.id.removeprefix('pa_'):0>6}"
        if ruling.status == "denied" and not (request.appeal or request.appeal_by or self._config.appeal_days is None):
            update["appeal_by"] = self.now.date() + timedelta(days=self._config.appeal_days or 0)
        self._prior_auths[request.id] = stored = request.model_copy(update=update)
        return stored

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


def _supplemented(request: PriorAuth, supplement: Supplement, **fields: object) -> PriorAuth:
    added = {
        "diagnosis_codes": list(dict.fromkeys(request.diagnosis_codes + supplement.diagnosis_codes)),
        "attachments": list(dict.fromkeys(request.attachments + supplement.attachments)),
    }
    return parse(PriorAuth, dict(request) | added | fields)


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
