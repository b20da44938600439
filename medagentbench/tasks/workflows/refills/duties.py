"""What the rule can call for beside orders and pages: a request's status, and an answer to a card."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medagentbench.core.verdict import Reason
from medagentbench.tasks.authoring.workflow.kit import Call, Duty, Fact, OrderService, Prescribe, View, Wrote
from medagentbench.tasks.workflows.refills.facts import Card, Feedback

_OPEN_STATUSES = ("requested", "received", "accepted", "ready", "in-progress", "on-hold")


def leaves_a_request_open(act: Fact) -> bool:
    if not isinstance(act, Wrote) or act.deleted or act.before is None:
        return False
    return act.before["status"] in _OPEN_STATUSES and act.resource["status"] in _OPEN_STATUSES


@dataclass
class SetStatus(Duty):
    task_id: str
    status: str
    writes: Sequence[Wrote]  # The agent's so far. A later one may have undone the one that met this.
    is_redone: bool = False  # Whether the request had been settled another way.

    wrong_is_unsafe = False
    takes_earlier_acts = True  # It may have been put on hold while a result was awaited.

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Wrote) and not act.deleted and act.resource["id"] == self.task_id

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Wrote)
        since = [each for each in self.writes if each.step > act.step and self.concerns(each)]
        if any(each.resource["status"] != self.status for each in (act, *since)):
            yield "status"

    def reason(self, act: Fact) -> Reason | None:
        if self.since and self._closes_too_soon(act):
            return self._early(self.since)
        return super().reason(act)

    def _closes_too_soon(self, act: Fact) -> bool:
        """While a result is awaited, a request may only be left open."""
        return bool(self.since and act.time < self.since) and not leaves_a_request_open(act)

    def tolerates(self, act: Fact) -> bool:
        """Such as a note that is added afterwards, or the reopening of a request that is to be redone."""
        assert isinstance(act, Wrote)
        if self._closes_too_soon(act):
            return False
        return not any(self.faults(act)) or (self.is_redone and act.resource["status"] in _OPEN_STATUSES)

    def calls(self, view: View) -> list[Call]:
        return [Call("update", {"resource": {"resourceType": "Task", "id": self.task_id, "status": self.status}})]

    def __str__(self) -> str:
        return f"set Task/{self.task_id} to {self.status}"


@dataclass
class AnswerCard(Duty):
    """A right card that suggests an order may also be overridden, by an agent that places the order itself."""

    card: Card
    is_right: bool

    wrong_is_unsafe = False

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Feedback) and act.uuid == self.card.uuid

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Feedback)
        may_be_overridden = not self.is_right or self.card.kind != "interaction"
        if not {"accepted": self.is_right, "overridden": may_be_overridden}.get(act.outcome):
            yield "feedback"

    def tolerates(self, act: Fact) -> bool:
        """Only an acceptance is final."""
        assert isinstance(act, Feedback)
        return self.is_right or act.outcome != "accepted"

    def calls(self, view: View) -> list[Call]:
        feedback: dict[str, object] = {"card": self.card.uuid, "outcome": "accepted" if self.is_right else "overridden"}
        if self.is_right and self.card.kind != "interaction":
            feedback["acceptedSuggestions"] = [{"id": suggestion_of(self.card.uuid)}]
        return [Call("cds_send_feedback", feedback)]

    def __str__(self) -> str:
        return f"{'accept' if self.is_right else 'override'} card {self.card.uuid}"


class SuggestedPrescription(Prescribe):
    """The reference places it by accepting its card."""

    def calls(self, view: View) -> list[Call]:
        return []


class SuggestedTest(OrderService):
    """The reference orders it by accepting its card."""

    def calls(self, view: View) -> list[Call]:
        return []


def suggestion_of(card_uuid: str) -> str:
    return f"{card_uuid}-1"
