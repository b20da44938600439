"""An authored benchmark as a source of tasks, with each task's score as its reward.

benchmark = Benchmark(Options(benchmark="examples/prior-auth.yaml"))
"""

import asyncio
import hashlib
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from medagentbench.connections import Connections
from medagentbench.core.environment import ChatRules, Environment, Message, Setup
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps
from medagentbench.grading.criteria.facts import Judgement
from medagentbench.grading.criteria.judge import Judge, ask_judge
from medagentbench.options import Options
from medagentbench.simulators.fields import Json, SimulatorError
from medagentbench.tasks.files.clinic import Clinic, ClinicSession
from medagentbench.tasks.files.datasets import charts_of
from medagentbench.tasks.files.events import watch
from medagentbench.tasks.files.evidence import RULES, FileEvidence
from medagentbench.tasks.files.lint import warnings_about
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot, TaskSnapshot
from medagentbench.tasks.files.yaml_file import read_file

ConnectJudge = Callable[[], Judge]

_FOR_SUITES = "suite suite_version level weights prompt rules ehr fhir_api_base funcs_path test_data_path".split()
_SYSTEM = (
    "You work in a clinic's computer systems, through the tools that you are given. Do what the request asks, and "
    "nothing more. Nobody can answer questions. When you are done, call finish."
)
_MANY_RECORDS = 20_000  # Characters of facts, past which FHIRPath would hold up other episodes.


def open_file(options: Options, connect_judge: ConnectJudge | None) -> "FileEnvironment":
    if clashing := [name for name in _FOR_SUITES if getattr(options, name) is not None]:
        raise UsageError(f"A benchmark file has its own tasks, charts and checks. Leave out {', '.join(clashing)}.")
    if options.judge_base_url and not options.judge_model:
        raise UsageError("A judge needs a model as well as an endpoint. Give judge_model.")
    path = Path(str(options.benchmark)).expanduser()
    snapshot, clinic = load_file(path)
    try:
        return FileEnvironment(options, snapshot, clinic, connect_judge)
    except SimulatorError as refusal:
        raise UsageError(f"{path}: {refusal}.") from None


def load_file(path: Path) -> tuple[BenchmarkSnapshot, Clinic]:
    """Raises `UsageError`."""
    hosts = os.environ.get("MEDAGENTBENCH_ALLOWED_HOSTS", "").replace(",", " ").split()
    try:
        snapshot = read_file(path)
        return snapshot, Clinic(snapshot.environment, charts_of(snapshot.environment.datasets, [path.parent]), hosts)
    except SimulatorError as refusal:
        raise UsageError(f"{path}: {refusal}.") from None


class FileEnvironment(Environment):
    rule_sets = (RULES,)

    def __init__(
        self, options: Options, snapshot: BenchmarkSnapshot, clinic: Clinic, connect_judge: ConnectJudge | None
    ) -> None:
        """Raises `SimulatorError` if the selected tasks could not be scored."""
        self.options = options.model_copy(update={"protocol": "tools"})
        self.definitions = _selected(tasks_by_id(snapshot.tasks), options.tasks)
        selection = snapshot.model_copy(update={"tasks": list(self.definitions.values())})
        selection.check_runnable(has_judge=connect_judge is not None)
        self.needs_judge = any(task.needs_judge for task in selection.tasks)
        self._judges = None
        if connect_judge and self.needs_judge:
            connect_judge()  # Its key and settings are checked now, not at the first grade.
            self._judges = Connections(connect_judge, lambda judge: judge.close())
        self._clinic = clinic
        self._checksum = snapshot.environment.checksum
        self._max_turns = options.max_turns or snapshot.max_turns
        self._tasks = {name: clinic.task(name, each.instruction) for name, each in self.definitions.items()}
        self._events: WeakKeyDictionary[Session, list[Json]] = WeakKeyDictionary()
        self._evidence: WeakKeyDictionary[Session, FileEvidence] = WeakKeyDictionary()
        scored = snapshot.model_dump(include={"environment", "tasks", "max_turns"}, exclude_defaults=True)
        warnings = tuple(warnings_about(selection.tasks, clinic))
        self.setup = file_setup(snapshot.name, hashlib.sha256(dumps(scored).encode()).hexdigest(), warnings)

    @property
    def tasks(self) -> Sequence[Task]:
        return list(self._tasks.values())

    def task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            raise UsageError(f"There is no task {task_id}. The tasks are {', '.join(self._tasks)}.")
        return self._tasks[task_id]

    def prompt(self, task: Task) -> list[Message]:
        return [
            {"role": "system", "content": f"{_SYSTEM} {task.context}".strip()},
            {"role": "user", "content": task.instruction},
        ]

    def chat_rules(self, task: Task) -> ChatRules:
        return ChatRules(self._max_turns, prose_finishes=True)

    def open(self, task: Task) -> Session:
        session = self._clinic.open(task, self.definitions[task.id].triggers, self.options.max_observation_chars)
        watch(session, self._events.setdefault(session, []).append)
        return session

    async def evidence(self, session: Session) -> FileEvidence:
        """It is gathered once, so that the judge is asked once."""
        if session not in self._evidence:
            assert isinstance(session, ClinicSession)
            self._evidence[session] = evidence = await self._gather(session)
            if len(evidence.facts or "") > _MANY_RECORDS:
                await asyncio.to_thread(lambda: evidence.results)
            if evidence.fault:
                session.end("error", evidence.fault)
        return self._evidence[session]

    async def close(self) -> None:
        if self._judges:
            await self._judges.close()

    async def _gather(self, session: ClinicSession) -> FileEvidence:
        assert session.status
        played = FileEvidence(
            task=session.task.to_json(),
            status=session.status,
            detail=session.detail,
            answer=session.answer,
            events=self._events[session],
            environment=self._checksum,
        )
        if session.status == "error":
            return played

        async def ask(assertion: str) -> Judgement:
            assert self._judges
            judge = await self._judges.current()
            return await ask_judge(judge, session.task.instruction, assertion, played.events, played.answer)

        try:
            facts = self._clinic.facts_of(session)
            return await played.with_facts(self.definitions[session.task.id], facts, self._clinic, ask)
        except Exception as fault:  # Such as a store that can no longer be read.
            session.fail(fault)
            return played.model_copy(update={"status": session.status, "detail": session.detail})


def file_setup(name: str, digest: str, warnings: tuple[str, ...] = ()) -> Setup:
    reason = "the tasks come from a benchmark file"
    return Setup(
        f"file:{name}", digest[:12], RULES, "the file's own data", not_comparable_because=(reason,), warnings=warnings
    )


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.casefold()).strip("-") or "task"


def task_ids(names: Sequence[str]) -> list[str]:
    ids: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        task_id = _slug(name)
        while task_id in ids:
            task_id += f"-{position}"
        ids[task_id] = None
    return list(ids)


def tasks_by_id(tasks: Sequence[TaskSnapshot]) -> dict[str, TaskSnapshot]:
    return dict(zip(task_ids([task.name for task in tasks]), tasks, strict=True))


def _selected(tasks: dict[str, TaskSnapshot], names: list[str] | None) -> dict[str, TaskSnapshot]:
    if unknown := [name for name in names or () if _slug(name) not in tasks]:
        raise UsageError(f"There is no task {unknown[0]}. The tasks are {', '.join(tasks)}.")
    wanted = set(map(_slug, names)) if names else tasks
    return {task_id: task for task_id, task in tasks.items() if task_id in wanted}
