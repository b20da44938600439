"""An authored environment, loaded once. Each session lays its writes over the charts, so opening one copies nothing.

clinic = Clinic(snapshot.environment, charts_of(snapshot.environment.datasets, folders))
session = clinic.open(clinic.task("age", "How old is patient p1?"))
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from medagentbench.core.events import Exchange, Finish, Write
from medagentbench.core.session import FinishTool, Session
from medagentbench.core.simulator import Simulator, ToolResult, ToolSpec
from medagentbench.core.task import Task
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.overlay_source import OverlaySource
from medagentbench.fhir.codec import dumps, loads_rendered
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import reference_to
from medagentbench.grading.criteria.facts import Change, EndState, Facts, records_of
from medagentbench.simulators.cds.config import CdsConfig, Trigger
from medagentbench.simulators.cds.simulator import CdsSimulator
from medagentbench.simulators.ehr.simulator import EhrSettings, EhrSimulator
from medagentbench.simulators.fields import Json, parse
from medagentbench.simulators.kinds import CDS, FHIR, PAYER
from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.simulator import PayerSimulator
from medagentbench.tasks.files.datasets import Charts
from medagentbench.tasks.files.ehr_tools import AuthoredEhr
from medagentbench.tasks.files.snapshot import EnvironmentSnapshot

MAX_OBSERVATION_CHARS = 100_000

_UNSET_CLOCK = datetime.fromtimestamp(0, UTC)
_ANSWER = {"type": "string", "description": "The value asked for and nothing else, if one was asked for."}
_FINISH = FinishTool(
    ToolSpec("finish", "End the task.", {"type": "object", "properties": {"answer": _ANSWER}}),
    lambda arguments: dumps(arguments.get("answer")),
)


class Clinic:
    def __init__(self, environment: EnvironmentSnapshot, charts: Charts, allowed_hosts: Sequence[str] = ()) -> None:
        """Raises `SimulatorError` if a simulator refuses its data."""
        configs = {each.type: each.config for each in environment.simulators}
        self.now = datetime.fromisoformat(environment.now) if environment.now else None
        self.charts, self.members = charts
        self.has_ehr = FHIR in configs
        self.payer = parse(PayerConfig, configs[PAYER]) if PAYER in configs else None
        self.cds = parse(CdsConfig, configs[CDS]) if CDS in configs else None
        self._allowed_hosts = allowed_hosts
        self.open(self.task("", ""))  # Each simulator checks its data as it starts.

    def task(self, task_id: str, instruction: str) -> Task:
        context = f"It is now {self.now.isoformat()}." if self.now else ""
        return Task(task_id, task_id, instruction, self.now or _UNSET_CLOCK, context)

    def open(self, task: Task, triggers: Sequence[Trigger] = (), max_chars: int | None = None) -> "ClinicSession":
        limit = MAX_OBSERVATION_CHARS if max_chars is None else max_chars
        simulators: list[Simulator] = []
        ehr = None
        if self.has_ehr:
            ehr = AuthoredEhr(LocalEhr(self.charts).overlay(self.now), EhrSettings(max_chars=limit))
            simulators.append(ehr)
        if self.payer:
            simulators.append(PayerSimulator(self.payer, self.members))
        if self.cds:
            about = {"triggers": triggers, "instruction": task.instruction, "allowed_hosts": self._allowed_hosts}
            simulators.append(CdsSimulator(self.cds, ehr, **about))  # type: ignore[arg-type]
        return ClinicSession(task, simulators, self.now or datetime.now(UTC), limit)

    def facts_of(self, session: "ClinicSession") -> Facts:
        """How the session differs from its start."""
        payer = _payer_records(session)
        return Facts(changes=self._chart_changes(session) | _payer_changes(session, payer), payer=payer)

    def end_state(self, facts: Facts) -> EndState:
        charts = OverlaySource(self.charts)
        for name, change in facts.changes.items():
            if change.type in facts.payer:
                continue
            if change.after:
                charts.put(Record.of(change.after))
            else:
                charts.delete(*name.split("/"))
        return EndState(self.charts, charts, facts.changes, facts.payer)

    def _chart_changes(self, session: Session) -> dict[str, Change]:
        if (ehr := session.simulator(EhrSimulator)) is None:
            return {}
        accepted = (each for each in session.log if isinstance(each, Write) and not each.refusal)
        deleted = [reference_to(loads_rendered(each.body)) for each in accepted if each.method == "DELETE"]
        standing = {reference_to(each): each for each in ehr.overlay.written}
        changes = {}
        for name, after in (dict.fromkeys(deleted) | standing).items():
            resource_type, resource_id = name.split("/")
            before = self.charts.read(resource_type, resource_id)
            changes[name] = Change(type=resource_type, before=before.resource if before else None, after=after)
        return changes


class ClinicSession(Session):
    def __init__(self, task: Task, simulators: Sequence[Simulator], now: datetime, max_chars: int) -> None:
        super().__init__(replace(task, now=now), simulators, _FINISH)
        self.task = task  # A task is frozen data, even where its session keeps the real time.
        self.payer_at_start = {each["id"]: each for records in _payer_records(self).values() for each in records}
        self._max_chars = max_chars

    @property
    def answer(self) -> Any:
        """JSON, and None if the agent gave none."""
        return next((loads_rendered(event.answer) for event in self.log if isinstance(event, Finish)), None)

    async def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        result = await super().call(name, arguments)
        is_listed = any(tool.name == name for tool in self.tools)  # The plain EHR tools keep to the limit themselves.
        if is_listed and self._max_chars and len(result.text) > self._max_chars:
            return ToolResult(
                f"The request was answered, but with {len(result.text):,} characters, over the limit of "
                f"{self._max_chars:,}. Narrow a search, or ask for fewer entries with _count."
            )
        return result


def _payer_records(session: Session) -> dict[str, list[Json]]:
    payer = session.simulator(PayerSimulator)
    return payer.records() if payer else {}


def _payer_changes(session: ClinicSession, records: dict[str, list[Json]]) -> dict[str, Change]:
    """An earlier request that the payer decided in its own time is no change of the agent's."""
    written = {name for each in session.log if isinstance(each, Exchange) for name in records_of(each)}
    return {
        each["id"]: Change(type=record_type, before=session.payer_at_start.get(each["id"]), after=each)
        for record_type in records
        for each in records[record_type]
        if each["id"] in written or each["id"] not in session.payer_at_start
    }
