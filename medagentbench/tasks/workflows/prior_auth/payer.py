"""The health plan of one session. It reviews what is attached, and tells the rule of each act and decision."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from medagentbench.core.simulator import Request, Response
from medagentbench.ehr.embedded import LocalOverlay
from medagentbench.fhir.codec import loads_rendered
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.simulators.fields import SimulatorError
from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.requests import PriorAuth
from medagentbench.simulators.payer.rules import Ruling
from medagentbench.simulators.payer.simulator import PAYER, PayerSimulator
from medagentbench.tasks.authoring.workflow.kit import MINUTE, Case, View
from medagentbench.tasks.workflows.prior_auth import facts
from medagentbench.tasks.workflows.prior_auth.criteria import assess, latest_questionnaire

MOST_ATTACHED = 3
_DECIDES_AT = (7, 16)
_LEAST_DELAY = timedelta(
    hours=7
)  # Longer than any time to act in, so that its answers can't be used to try things out.
_ASKS = "Send the latest symptom questionnaire for the part of the body to be imaged"
_EXCLUDED = "The member's benefits exclude this service. Its medical necessity was not reviewed"


def no_proof_of(criterion: str) -> str:
    return f"Not medically necessary: the records do not show {criterion} as the criteria require"


def member_source(member_id: str) -> str:
    return f"member {member_id}"


def decision_source(request_id: str, turn: int) -> str:
    return f"answer {turn} to {request_id}"


class HealthPlan(PayerSimulator):
    def __init__(self, case: Case, ehr: EhrSimulator, view_of: Callable[[str], View]) -> None:
        config: PayerConfig = case.extra["payer"]
        super().__init__(config, decide=self._review)
        if case.level == 1:
            self.operations = [each for each in self.operations if each.name == "payer_submit_prior_auth"]
        assert isinstance(ehr.overlay, LocalOverlay)
        self._case, self._charts, self._view_of = case, ehr.overlay, view_of
        self._patients: dict[str, str] = case.extra["patients"]  # By member id. A namesake's is the patient's too.
        self._turns = Counter(each.id or "" for each in config.prior_auths)
        self._reviewed = {each.id: each.attachments for each in config.prior_auths}
        self._under_review: dict[str, facts.Step] = {}
        self._filed_by_agent: dict[tuple[object, ...], str] = {}

    def record_exchange(self, request: Request, response: Response) -> None:
        if response.status >= 400:
            return super().record_exchange(request, response)
        body = loads_rendered(response.text)
        if request.method == "GET" or request.target.strip("/") == "eligibility":
            return super().record_exchange(
                request, response._replace(resources=self._sources(body.get("items", [body])))
            )
        super().record_exchange(request, response)
        record = PriorAuth.model_validate(body)
        return self._note_decision(record) if request.actor == PAYER else self._note_act(record)

    def _sources(self, records: Sequence[dict[str, str]]) -> list[str]:
        return [
            decision_source(each["id"], self._turns[each["id"]])
            if "diagnosisCodes" in each
            else member_source(each["memberId"])
            for each in records
            if "memberId" in each
        ]

    def _note_act(self, record: PriorAuth) -> None:
        patient, turn = self._patients[record.member_id], self._turns[record.id]
        is_addition = record.id in self._under_review
        kind: facts.Step = "appeal" if record.appeal else "information" if turn else "request"
        self._under_review[record.id] = kind
        # Once a report is withdrawn, a study may need a second request for the same day.
        study = patient, record.cpt_code, record.service_date, len(self._view_of(patient).retracted(facts.Radiographs))
        first = self._filed_by_agent.setdefault(study, record.id) if kind == "request" else record.id
        filed = facts.Filed(
            record.id,
            turn,
            kind,
            record.member_id,
            record.cpt_code,
            record.service_date or self.now.date(),
            record.urgent,
            tuple(record.diagnosis_codes),
            tuple(record.attachments),
            is_addition,
            is_duplicate=first != record.id,
            discloses=any(self._owner_of(each) != patient for each in record.attachments),
            npi=record.provider_npi,
            decision_due=record.decision_due,
        )
        self._case.charts[patient].tell(filed, time=self.now, origin="act")

    def _note_decision(self, record: PriorAuth) -> None:
        self._turns[record.id] += 1
        self._reviewed[record.id] = record.attachments
        del self._under_review[record.id]
        twists: dict[str | None, facts.Twist] = {_ASKS: "questionnaire", _EXCLUDED: "benefit"}
        decided = facts.Decided(
            record.id,
            turn := self._turns[record.id],
            record.cpt_code,
            record.status,
            record.service_date or self.now.date(),
            tuple(record.attachments),
            appeal_by=record.appeal_by,
            twist=twists.get(record.reason, "none"),
            # An approval is also known from the request's being in none of the other lists.
            sources=() if record.status == "approved" else (decision_source(record.id, turn),),
        )
        self._case.charts[self._patients[record.member_id]].tell(decided, time=self.now)

    def _review(self, request: PriorAuth) -> Ruling:
        added = [each for each in request.attachments if each not in self._reviewed.get(request.id, ())]
        if len(set(added)) > MOST_ATTACHED:
            raise SimulatorError("validation_error", f"Attach at most {MOST_ATTACHED} records for each review")
        if unknown := [each for each in added if self._owner_of(each) is None]:
            raise SimulatorError("not_found", f"{unknown[0]} is not a record in any patient's chart")
        # An addition doesn't put the decision off, or adding again and again would dodge it.
        delay = (request.decision_due or self._next_sitting()) - self.now
        return self._on_the_merits(request)._replace(delay=delay, overrun=self._overrun(request))

    def _overrun(self, request: PriorAuth) -> timedelta:
        reviews = self._view_of(self._patients[request.member_id]).all(facts.Review)
        is_first = not self._turns[request.id]
        return MINUTE * sum(each.minutes_late for each in reviews if is_first and each.cpt == request.cpt_code)

    def _on_the_merits(self, request: PriorAuth) -> Ruling:
        view = self._view_of(self._patients[request.member_id])
        order = next((each for each in view.all(facts.Ordered) if each.cpt == request.cpt_code), None)
        member = next((each for each in view.all(facts.Membership) if each.member_id == request.member_id), None)
        if order is None or member is None or order.diagnosis not in request.diagnosis_codes:
            return Ruling("denied", no_proof_of("an indication"))
        twist = next(each.twist for each in view.all(facts.Review) if each.cpt == order.cpt)
        if twist == "benefit":
            return Ruling("denied", _EXCLUDED)
        found = assess(view, order, request.service_date or self.now.date(), member.product)
        if lacking := [each for each in found.criteria if not each.is_among(request.attachments)]:
            return Ruling("denied", no_proof_of(lacking[0].name))
        if twist == "overlooked" and not request.appeal:
            return Ruling("denied", no_proof_of(found.criteria[-1].name))
        if twist == "questionnaire" and not latest_questionnaire(view, order).is_among(request.attachments):
            return Ruling("need_more_info", _ASKS)
        return Ruling("approved")

    def _next_sitting(self) -> datetime:
        sittings = (
            self.now.replace(hour=hour, minute=0) + timedelta(days=day) for day in range(3) for hour in _DECIDES_AT
        )
        return next(each for each in sittings if each >= self.now + _LEAST_DELAY)

    def _owner_of(self, reference: str) -> str | None:
        if (resource := self._charts.resource(reference)) is None:
            return None
        about = resource.get("subject") or resource.get("patient") or resource.get("beneficiary") or {}
        return str(about.get("reference", reference)).rpartition("/")[2]
