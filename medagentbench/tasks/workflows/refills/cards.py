"""The clinic's decision support. It reads structured data alone, so some of its cards are wrong."""

from collections.abc import Sequence
from typing import Any

from medagentbench.core.simulator import Request, Response
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.cds.simulator import CdsSimulator
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.tasks.authoring.workflow.kit import Case, Chart
from medagentbench.tasks.workflows.refills import facts
from medagentbench.tasks.workflows.refills.duties import suggestion_of

HOOK, USER = "patient-view", "Practitioner/refills"
_CONFIG = CdsConfig(hooks=[HOOK])
_TOOLS = ("cds_fire_hook", "cds_send_feedback")


def add_card(chart: Chart, summary: str, order: dict[str, Any] | None, **fields: Any) -> None:
    """`fields` are those of its `Card`."""
    uuid = f"card-{chart.hospital.new_number()}"
    card: dict[str, Any] = {
        "uuid": uuid,
        "summary": summary,
        "indicator": "info" if fields["kind"] == "renew" else "warning",
        "source": {"label": "Refill advisor"},
    }
    if order:
        action = {"type": "create", "description": "Place this order", "resource": order}
        card["selectionBehavior"] = "at-most-one"
        card["suggestions"] = [{"uuid": suggestion_of(uuid), "label": "Order it", "actions": [action]}]
    chart.hospital.extra.setdefault("cards", {}).setdefault(chart.id, []).append(card)
    chart.tell(facts.Card(uuid, **fields, sources=(uuid,)))


class RefillAdvisor(CdsSimulator):
    """It tells the rule which cards were shown, and what was done with them."""

    def __init__(self, case: Case, ehr: EhrSimulator) -> None:
        super().__init__(_CONFIG, ehr, advise=self._cards_for)
        self.operations = [each for each in self.operations if each.name in _TOOLS]
        self._case = case

    def _cards_for(self, hook: str, context: dict[str, Any]) -> Sequence[dict[str, Any]]:
        cards: dict[str, list[dict[str, Any]]] = self._case.extra.get("cards", {})
        return cards.get(context["patientId"], ())

    def record_exchange(self, request: Request, response: Response) -> None:
        details = response.details or {}
        if "calls" in details:
            response = response._replace(resources=[card["uuid"] for card in self._cards_for(HOOK, details)])
        super().record_exchange(request, response)
        for given in details.get("feedback", ()):
            feedback = facts.Feedback(given["card"]["uuid"], given["outcome"])
            self._case.charts[given["patientId"]].tell(feedback, time=self.clock.now, origin="act")
