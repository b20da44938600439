"""One attempt at a workflow: the simulators, and the hospital that responds to the agent as time passes."""

from collections.abc import Coroutine, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import count
from typing import Any, TypeVar

from msgspec.structs import replace

from medagentbench.core.events import ClockMoved, Event, Exchange, Write
from medagentbench.core.session import FinishTool, Session
from medagentbench.core.simulator import Simulator, ToolSpec
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.codec import loads
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.simulators.ehr.simulator import EhrSettings, EhrSimulator
from medagentbench.simulators.policies.simulator import PolicySimulator
from medagentbench.simulators.staff.simulator import StaffSimulator
from medagentbench.simulators.waiting import WaitSimulator
from medagentbench.tasks.authoring.workflow.built import BuiltTask
from medagentbench.tasks.authoring.workflow.catalogue import Analyte
from medagentbench.tasks.authoring.workflow.facts import Dose, DrugOrder, Fact, Lapsed, Paged, ServiceOrder, Wrote
from medagentbench.tasks.authoring.workflow.hospital import Entry
from medagentbench.tasks.authoring.workflow.orders import patient_of
from medagentbench.tasks.authoring.workflow.pending import PendingWrites
from medagentbench.tasks.authoring.workflow.view import View

T = TypeVar("T")
MAX_WRITES = 600  # Several times what any task needs. Each makes the grading of the next slower.
FINISH = FinishTool(
    ToolSpec("finish", "End the task, once nothing more will fall due.", {"type": "object", "properties": {}}),
    lambda arguments: "[]",
)


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never suspends, as none of a workflow's does."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    raise RuntimeError("A workflow's simulator waited on something outside the process")


class WorkflowSession(Session):
    def __init__(self, built: BuiltTask, settings: EhrSettings) -> None:
        self.built, self.workflow = built, built.workflow
        self.case = case = built.case.continued(self._file)
        self.facts: list[Fact] = []  # In the order in which they came about.
        self._views = {patient: View(built.task, patient) for patient in case.charts}
        self._pending = PendingWrites(built.reader)
        self._steps = count(1)
        self._writes = 0
        level = self.workflow.levels[case.level]
        self.overlay = built.charts.overlay(case.now)
        self.ehr = EhrSimulator(self.overlay, settings._replace(rules=[self._check_write]))
        self.ehr.on_write.append(lambda stored, before: self._pending.note(before, stored, len(self.log)))
        self._time = WaitSimulator(case.end, self._commit, offered=level.waits)
        more = self.workflow.simulators(case, self.ehr, self._view)
        simulators: list[Simulator] = [self.ehr]
        if case.policies:
            simulators.append(PolicySimulator(built.library))
        if level.pages:
            topics = self.workflow.topics
            simulators.append(StaffSimulator(case.staff, topics, case.answers, case.silences, self.overlay, self._time))
        super().__init__(built.task, [*simulators, self._time, *more], FINISH)
        self.listeners.append(self._hear)
        self._add(built.first_facts)
        for entry in built.later:
            self._file(entry)

    async def settle(self) -> None:
        """The clock runs on to the task's end, so leaving early dodges nothing."""
        await self._time.pass_time(self.case.end)
        await super().settle()

    def _check_write(self, resource: Resource, before: Resource | None) -> None:
        self._writes += 1
        if self._writes > MAX_WRITES:
            raise FhirError(429, f"A task takes at most {MAX_WRITES} writes", "too-costly")
        self.built.reader.check(resource, before, self.clock.now)
        if patient_of(resource) not in self.case.charts:
            raise FhirError(400, f"Patient/{patient_of(resource)[:64]} does not exist")
        if before and resource.get("status") == "active":
            # Acts know both records by one reference, so this would silently take the place of the other.
            reference = reference_to(before)
            if (successor := self._pending.current_reference(reference)) != reference:
                raise FhirError(422, f"{successor} has taken this order's place. Write a new one", "business-rule")

    def _hear(self, event: Event) -> None:
        if self._time.is_moving and not isinstance(event, ClockMoved):
            self._time.announce()
        if isinstance(event, Write) and event.method == "DELETE" and not event.refusal:
            self._note_deletion(loads(event.body))
        elif isinstance(event, Exchange) and event.simulator == StaffSimulator.name and event.details:
            self._note_page(**event.details)

    def _note_deletion(self, resource: Resource) -> None:
        if self.built.reader.can_read(resource) and patient_of(resource):
            self._pending.note(resource, None, len(self.log))
        else:
            patient = patient_of(resource) or self.case.listed[0].id
            self._act([Wrote(resource, resource, deleted=True, patient=patient, position=len(self.log))])

    def _note_page(self, to: str, role: str, patient: str, topic: str, cited: list[str], answered: bool = True) -> None:
        self._commit()
        is_escalation = any(each.name == topic and each.is_escalation for each in self.workflow.topics)
        self._act([Paged(to, role, topic, tuple(cited), is_escalation, answered, patient=patient)])

    def _commit(self) -> None:
        self._act(self._pending.take(self.clock.now))

    def _act(self, acts: Sequence[Fact]) -> None:
        step, now = next(self._steps), self.clock.now
        acts = [replace(act, origin="act", time=now, step=step, position=act.position or len(self.log)) for act in acts]
        self._add(acts)
        for act in acts:
            if isinstance(act, DrugOrder) and act.is_single:
                self.clock.at(act.start, partial(self._carry_out, act))
            elif isinstance(act, ServiceOrder) and self.workflow.levels[self.case.level].waits:
                self.clock.at(act.at, partial(self._carry_out, act))
            self.workflow.react(self.case.charts[act.patient], self._view(act.patient), act)

    def _file(self, entry: Entry) -> None:
        if entry.facts and entry.facts[0].origin == "act":
            self._act(entry.facts)
        elif entry.time > self.clock.now:
            self.clock.at(entry.time, partial(self._post, entry))
        else:
            run_now(self._post(entry))

    async def _post(self, entry: Entry) -> None:
        facts = entry.facts
        if entry.resource:
            if self.overlay.resource(reference_to(entry.resource)):
                facts = [replace(fact, position=len(self.log)) for fact in facts]
            await self.ehr.add(entry.resource)
        self._add(facts)
        if entry.announced:
            self._time.announce()

    def _add(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            if fact.origin != "hidden":
                self.facts.append(fact)
            is_private = fact.patient and type(fact) not in self.workflow.shared_kinds
            for view in [self._views[fact.patient]] if is_private else self._views.values():
                view.add(fact)

    def _view(self, patient: str) -> View:
        view = self._views[patient]
        view.now = self.clock.now
        return view

    async def _carry_out(self, order: DrugOrder | ServiceOrder) -> None:
        """Unless it has been stopped or changed since."""
        stored = self.overlay.resource(self._pending.current_reference(order.reference))
        view, now = self._view(order.patient), self.clock.now
        latest = [each for each in view.acts(type(order)) if each.reference == order.reference][-1]
        if stored is None or stored["status"] != "active" or latest is not order:
            return
        outcome = self.workflow.carry_out(self.case.charts[order.patient], view, order)
        if outcome == "never" or isinstance(outcome, datetime):
            self._lapse(order, outcome if isinstance(outcome, datetime) else None)
            return
        await self.ehr.add(stored | {"status": "completed"})
        if outcome == "as ordered" and isinstance(order, DrugOrder):
            await self._give(order, now)
        elif outcome == "as ordered" and isinstance(order, ServiceOrder):
            self._perform(order, now)

    def _lapse(self, order: DrugOrder | ServiceOrder, until: datetime | None) -> None:
        code = order.drug if isinstance(order, DrugOrder) else order.service
        self._pending.lapsed.add(order.reference)
        self._add([Lapsed(order.reference, code, until, patient=order.patient, time=self.clock.now)])
        if until and until <= self.clock.now:
            raise ValueError(f"The carry_out of {self.workflow.name} must put an order off to a later time")
        if until:
            self.clock.at(until, partial(self._carry_out, order))

    async def _give(self, order: DrugOrder, now: datetime) -> None:
        chart = self.case.charts[order.patient]
        drug, amount = self.workflow.drug_catalogue.by_code[order.drug], order.dose or 0
        head = {"resourceType": "MedicationAdministration", "id": str(self.case.new_number())}
        dose = Dose(drug.code, amount, order.route, patient=chart.id, time=now)
        await self._post(Entry(now, head | chart.dose_fields(drug, amount, order.route, now), [dose], False))

    def _perform(self, order: ServiceOrder, now: datetime) -> None:
        service = self.workflow.service_catalogue.by_code[order.service]
        reported = now + timedelta(minutes=service.minutes)
        for analyte in service.measures:
            value = self._measure(order.patient, analyte, now)
            self.case.charts[order.patient].result(analyte, value, now, reported=reported)

    def _measure(self, patient: str, analyte: Analyte, now: datetime) -> float:
        rng = Rng("measure", self.task.id, patient, analyte.name, now.isoformat())
        value = self.workflow.measure(self._view(patient), analyte, rng)
        return self.case.charts[patient].last_values.get(analyte, sum(analyte.normal) / 2) if value is None else value
