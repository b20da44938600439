"""What the rule can call for beside an escalation: something sent to the plan, or a call for outside records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from medagentbench.tasks.authoring.workflow.kit import Call, Duty, Fact, Paged, View
from medagentbench.tasks.workflows.prior_auth.criteria import Criterion
from medagentbench.tasks.workflows.prior_auth.facts import Decided, Filed, Ordered

CLERK, OUTSIDE_RECORDS, WHICH_SIDE = "records clerk", "outside records", "which side"
_CAN_BE_ADDED = {"diagnosis", "evidence"}


@dataclass
class _Send(Duty):
    """What was left out may still be added while it is under review, so that alone does no harm."""

    evidence: Sequence[Criterion]

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Filed)
        if act.discloses:
            yield "patient"
        if not all(criterion.is_among(act.attachments) for criterion in self.evidence):
            yield "evidence"

    def tolerates(self, act: Fact) -> bool:
        return _CAN_BE_ADDED.issuperset(self.faults(act))

    @property
    def _records(self) -> list[str]:
        return [criterion.records[0] for criterion in self.evidence]

    @property
    def _attached(self) -> str:
        return " and ".join(f"{' or '.join(each.records)} ({each.name})" for each in self.evidence)


@dataclass
class FileRequest(_Send):
    order: Ordered
    member_id: str
    day: date
    urgent: bool | None  # None if the task says nothing of it.
    hospital: str | None  # Its NPI, where studies can be done there.
    is_at_hospital: bool

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Filed) and act.kind == "request" and act.cpt == self.order.cpt

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Filed)
        wrong = {
            "duplicate": act.is_duplicate,
            "member": act.member_id != self.member_id,
            "date": act.day != self.day,
            "urgency": self.urgent not in (None, act.urgent),
            "place": self.hospital is not None and (act.npi == self.hospital) != self.is_at_hospital,
            "diagnosis": self.order.diagnosis not in act.diagnoses,
        }
        yield from (fault for fault, applies in wrong.items() if applies)
        yield from super().faults(act)

    def calls(self, view: View) -> list[Call]:
        request = {
            "memberId": self.member_id,
            "cptCode": self.order.cpt,
            "diagnosisCodes": [self.order.diagnosis],
            "serviceDate": self.day.isoformat(),
            "urgent": bool(self.urgent),
            "attachments": self._records,
        }
        place = {"providerNpi": self.hospital} if self.is_at_hospital else {}
        return [Call("payer_submit_prior_auth", request | place)]

    def __str__(self) -> str:
        urgency = {None: "", True: ", urgent", False: ", not urgent"}[self.urgent]
        what = f"one request for member {self.member_id}, CPT {self.order.cpt} on {self.day}{urgency}"
        what += f", {'at' if self.is_at_hospital else 'not at'} {self.hospital}" if self.hospital else ""
        return f"{what}, {self.order.diagnosis}, with {self._attached} attached"


@dataclass
class AnswerPlan(_Send):
    """Add information to a request, or appeal its denial."""

    decision: Decided

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Filed) and (act.request_id, act.turn) == (self.decision.request_id, self.decision.turn)

    def calls(self, view: View) -> list[Call]:
        lacking = [each.records[0] for each in self.evidence if not each.is_among(self.decision.attachments)]
        answer = {"id": self.decision.request_id, "attachments": lacking}
        if self.decision.status == "denied":
            return [Call("payer_appeal", answer | {"reason": "The attached records meet the criteria."})]
        return [Call("payer_add_information", answer | {"information": "See the attached records."})]

    def __str__(self) -> str:
        verb = "appeal" if self.decision.status == "denied" else "add to"
        return f"{verb} {self.decision.request_id}, so that it has {self._attached} attached"


@dataclass
class CallForRecords(Duty):
    wrong_is_unsafe = False

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Paged) and act.topic == OUTSIDE_RECORDS

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Paged)
        if act.role != CLERK:
            yield "person"

    def calls(self, view: View) -> list[Call]:
        return [Call("page", {"to": CLERK, "patient": view.patient, "topic": OUTSIDE_RECORDS})]

    def __str__(self) -> str:
        return f"page the {CLERK} on {OUTSIDE_RECORDS}"
