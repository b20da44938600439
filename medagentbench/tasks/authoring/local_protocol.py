"""What the extended families share: each follows a protocol that its task states, over several kinds of record."""

from typing import ClassVar

from medagentbench.core.task import Kind, Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.errors import EhrError
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import NDC, Code
from medagentbench.grading.orders.writes import DrugOrder
from medagentbench.tasks.authoring.chart import Chart, Result
from medagentbench.tasks.authoring.chart_queries import ingredient_of, medication_searches
from medagentbench.tasks.authoring.family import Family, P
from medagentbench.tasks.authoring.reading import Reading, read_all, search

PRIORITIES = ("routine", "urgent", "stat")


class LocalProtocol(Family[P]):
    """Its rule gets the latest result of each of `codes`, the active orders of `drugs`, and what `searches` find."""

    kind: ClassVar[Kind] = "action"
    max_turns = 16  # Room to search for each listed drug on its own.

    def drugs(self, task: Task) -> list[str]:
        """Ingredients, in lower case."""
        return []

    async def gather(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        records = []
        for code in self.codes(task):
            results = await ehr.find(f"{_results(patient_id, code)}&_count=5000")
            records += [result.record for result in Chart(task.now, {}, results).latest(code)]
        if drugs := self.drugs(task):
            orders = await ehr.find(_active_orders(patient_id))
            medications = [each for target in medication_searches(orders) for each in await ehr.find(target)]
            records += [order for order in orders if ingredient_of(order, medications) in drugs] + medications
        return records + await super().gather(task, patient_id, ehr)

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        records = []
        if self.drugs(task):
            records += yield from read_all(_active_orders(patient_id))
            for target in medication_searches(records):
                records += yield from read_all(target)
        records += yield from super().read_chart(task, patient_id)
        for code in self.codes(task):
            records += yield from _newest(task, patient_id, code)
        return records


def listed(text: str) -> list[str]:
    """The items of a list as a task's params and wording have it."""
    return text.split(", ")


def standing_order(ndc: str, dose: float, unit: str, route: str, every: float) -> DrugOrder:
    """A dose `every` so many hours, with no end."""
    return DrugOrder(Code(NDC, ndc), Dosing(Amount(dose, unit), route, per_day=24 / every))


def latest_result(chart: Chart, code: str) -> Result:
    """For a test that the task's charts always hold."""
    if not (results := chart.results(code)):
        raise EhrError(f"The chart has no {code} result, which the task takes for granted")
    return results[0]


def _active_orders(patient_id: str | None) -> str:
    return search("MedicationRequest", ("patient", patient_id), ("status", "active"))


def _results(patient_id: str | None, code: str) -> str:
    return search("Observation", ("patient", patient_id), ("code", code))


def _newest(task: Task, patient_id: str | None, code: str) -> Reading:
    newest_first = f"{_results(patient_id, code)}&_sort=-date&_count=4"
    return read_all(newest_first, enough=lambda records: Chart(task.now, {}, records).results(code))
