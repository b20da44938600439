"""A benchmark file as an environment for the runner and the harnesses, with each task's score as its reward.

benchmark = Benchmark(Options(benchmark="examples/prior-auth.yaml"))
"""

import asyncio
import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medagentbench.core.environment import ChatRules, Environment, Message, Setup
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.core.verdict import Reason, Verdict, unfinished
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps
from medagentbench.grading.criteria.criterion import Work
from medagentbench.grading.criteria.evals import Grade, explain, grade
from medagentbench.options import Options
from medagentbench.simulators.exchange import SimulatorError
from medagentbench.tasks.files.conversation import MAX_OBSERVATION_CHARS, PlaygroundSession, opening, task_for
from medagentbench.tasks.files.datasets import charts_of
from medagentbench.tasks.files.evidence import Event
from medagentbench.tasks.files.playground import Playground, check_startable
from medagentbench.tasks.files.site import Site
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot, TaskSnapshot
from medagentbench.tasks.files.world import World
from medagentbench.tasks.files.yaml_file import MAX_FILE_CHARS, from_yaml
from medagentbench.workbench.settings import Settings

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

RULES = "workbench"
EVIDENCE_FORMAT = 1
_FOR_SUITES = ("suite", "rules", "ehr", "fhir_api_base", "funcs_path", "test_data_path")


class _FileSession(PlaygroundSession):
    events: list[Event]
    graded: Grade | None = None


class FileEnvironment(Environment):
    rule_sets = (RULES,)

    def __init__(self, options: Options) -> None:
        if not options.benchmark:
            raise UsageError("Name a benchmark file with the option benchmark.")
        if clashing := [name for name in _FOR_SUITES if getattr(options, name) is not None]:
            raise UsageError(f"A benchmark file has its own tasks, charts and checks. Leave out {', '.join(clashing)}.")
        if options.judge_base_url and not options.judge_model:
            raise UsageError("A judge needs a model as well as an endpoint. Give judge_model.")
        self.options = options.model_copy(update={"protocol": "tools"})
        path = Path(options.benchmark).expanduser()
        self._settings = Settings(
            judge_model=options.judge_model,
            judge_base_url=options.judge_base_url,
            data_folders=(path.parent,),
            allowed_hosts=os.environ.get("MEDAGENTBENCH_ALLOWED_HOSTS", "").replace(",", " ").split(),
        )
        self._site = Site(self._settings.allowed_hosts)
        self._judges: dict[asyncio.AbstractEventLoop, ModelAgent] = {}
        try:
            self._load(from_yaml(_read(path)))
        except SimulatorError as refusal:
            raise UsageError(f"{path}: {refusal}.") from None

    def _load(self, blueprint: BenchmarkSnapshot) -> None:
        self._max_turns = self.options.max_turns or blueprint.max_turns
        self._plans = _selected(_by_id(blueprint.tasks), self.options.tasks)
        selection = blueprint.model_copy(update={"tasks": list(self._plans.values())})
        selection.check_runnable(has_judge=bool(self.options.judge_model))
        self._needs_judge = any(task.needs_judge for task in selection.tasks)
        if self._needs_judge:
            self._settings.judge()  # Its key and settings are checked now, not at the first grade.
        environment = blueprint.environment
        self._world = World.of(environment, charts_of(environment.datasets, self._settings.data_folders))
        check_startable(self._world, self._site)
        self._tasks = {name: task_for(name, plan.instruction, self._world.now) for name, plan in self._plans.items()}
        scored = blueprint.model_dump(include={"environment", "tasks", "max_turns"}, exclude_defaults=True)
        self.setup = Setup(
            suite=f"file:{blueprint.name}",
            suite_version=hashlib.sha256(dumps(scored).encode()).hexdigest()[:12],
            rules=RULES,
            charts="the file's own data",
            not_comparable_because=("the tasks come from a benchmark file",),
        )

    @property
    def tasks(self) -> Sequence[Task]:
        return list(self._tasks.values())

    def task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            raise UsageError(f"There is no task {task_id}. The tasks are {', '.join(self._tasks)}.")
        return self._tasks[task_id]

    def prompt(self, task: Task) -> list[Message]:
        return opening(task)

    def chat_rules(self, task: Task) -> ChatRules:
        return ChatRules(self._max_turns, prose_finishes=True)

    def open(self, task: Task) -> Session:
        events: list[Event] = []
        playground = Playground(self._world, self._site, events.append, self._plans[task.id])
        limit = self.options.max_observation_chars
        session = _FileSession(task, playground, MAX_OBSERVATION_CHARS if limit is None else limit)
        session.events = events
        return session

    async def evidence(self, session: Session) -> "FileEvidence":
        assert isinstance(session, _FileSession)
        graded = await self._graded(session)
        if graded.fault:
            session.end("error", graded.fault)
        return FileEvidence(session, graded)

    async def close(self) -> None:
        await self._site.close()
        if judge := self._judges.pop(asyncio.get_running_loop(), None):
            await judge.close()

    async def _graded(self, episode: _FileSession) -> Grade:
        if episode.graded is None:
            try:
                episode.graded = await self._grade(episode)
            except Exception as fault:
                episode.graded = Grade(fault=explain(fault))
            finally:
                episode.playground.close()
        return episode.graded

    async def _grade(self, episode: _FileSession) -> Grade:
        if episode.status == "error":
            return Grade(fault=episode.detail or "The episode could not be played")
        await episode.playground.finish()
        work = Work(episode.playground, episode.events, episode.answer)
        return await grade(self._plans[episode.task.id], work, self._judge() if self._needs_judge else None)

    def _judge(self) -> "ModelAgent":
        # A client belongs to the loop that first used it, and some trainers start a loop for each batch.
        if (loop := asyncio.get_running_loop()) not in self._judges:
            self._judges = {each: judge for each, judge in self._judges.items() if not each.is_closed()}
            self._judges[loop] = self._settings.judge()
        return self._judges[loop]


@dataclass(frozen=True)
class FileEvidence:
    session: _FileSession
    graded: Grade

    def verdict(self, rules: str | None = None) -> Verdict:
        """An episode that ran out of turns still earns what its work so far has earned."""
        episode = self.session
        assert episode.status
        results, score, verdict, fault = self.graded
        if fault:
            return Verdict.error(RULES, fault)
        failed = [Reason("eval_failed", f"{each.name}: {each.reasoning}") for each in results if each.result == "fail"]
        return Verdict(
            episode.status,
            RULES,
            passed=verdict == "Pass",
            reward=score,
            reasons=(*unfinished(episode.status, episode.detail), *failed) if failed else (),
            expected=tuple(f"{each.name} (weight {each.weight:g})" for each in results),
            actual=tuple(f"{each.name}: {each.result}" for each in results),
        )

    def idle(self) -> None:
        return None

    def to_json(self) -> dict[str, Any]:
        episode, graded = self.session, self.graded
        return {
            "format": EVIDENCE_FORMAT,
            "rules": RULES,
            "task": episode.task.to_json(),
            "status": episode.status,
            "answer": episode.answer,
            "events": [event.as_json() for event in episode.events],
            "evals": [each.as_json() for each in graded.results],
        }


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MAX_FILE_CHARS + 1)
    except OSError as error:
        raise UsageError(f"Can't read the benchmark file {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.casefold()).strip("-") or "task"


def _by_id(tasks: list[TaskSnapshot]) -> dict[str, TaskSnapshot]:
    by_id: dict[str, TaskSnapshot] = {}
    for position, task in enumerate(tasks, 1):
        task_id = _slug(task.name)
        while task_id in by_id:
            task_id += f"-{position}"
        by_id[task_id] = task
    return by_id


def _selected(tasks: dict[str, TaskSnapshot], names: list[str] | None) -> dict[str, TaskSnapshot]:
    if unknown := [name for name in names or () if _slug(name) not in tasks]:
        raise UsageError(f"There is no task {unknown[0]}. The tasks are {', '.join(tasks)}.")
    wanted = set(map(_slug, names)) if names else tasks
    return {task_id: task for task_id, task in tasks.items() if task_id in wanted}
