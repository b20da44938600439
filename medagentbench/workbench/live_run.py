"""A run that is under way: its task runs go from Pending, through Running and Grading, to Completed or Failed.

Every change of status is made and stored with no `await` in between, so a cancel or a timeout can't split one.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from medagentbench.agents.agent import play
from medagentbench.core.verdict import unfinished
from medagentbench.grading.criteria.criterion import Work
from medagentbench.grading.criteria.evals import Grade, explain, grade, mark
from medagentbench.simulators.exchange import Json, SimulatorError
from medagentbench.simulators.fields import new_id, timestamp
from medagentbench.tasks.files.conversation import Conversation, task_for
from medagentbench.tasks.files.evidence import Event
from medagentbench.tasks.files.playground import Playground
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot, TaskSnapshot
from medagentbench.tasks.files.world import World
from medagentbench.workbench import records
from medagentbench.workbench.entities import EVAL_RUNS, RUNS, TASK_RUNS
from medagentbench.workbench.playgrounds import Playgrounds, links_of
from medagentbench.workbench.store import EntityStore

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

UNFINISHED = ("Pending", "Running", "Grading")


@dataclass
class Attempt:
    id: str
    task: TaskSnapshot
    eval_ids: list[str]
    status: str = "Pending"
    playground: Playground | None = None
    conversation: Conversation | None = None
    grade: Grade = field(default_factory=Grade)


class Plan(NamedTuple):
    """All that a run needs, fixed when it is created."""

    blueprint: BenchmarkSnapshot
    environment_id: str
    world: World
    attempts: list[Attempt]
    player: "ModelAgent | None"
    judge: "ModelAgent | None"


class LiveRun:
    def __init__(
        self, run_id: str, plan: Plan, store: EntityStore, playgrounds: Playgrounds, on_end: Callable[[], object]
    ):
        self.id = run_id
        self.attempts = {attempt.id: attempt for attempt in plan.attempts}
        self.active: dict[str, Playground] = {}  # By task run.
        self._plan = plan
        self._store = store
        self._playgrounds = playgrounds
        self._on_end = on_end
        self._statuses = Counter(attempt.status for attempt in plan.attempts)
        self._jobs: set[asyncio.Task[None]] = set()
        self._deadline = asyncio.get_running_loop().call_later(plan.blueprint.timeout, self._time_out)
        if plan.player:
            seats = asyncio.Semaphore(plan.blueprint.concurrency)
            for attempt in plan.attempts:
                self._spawn(attempt, self._play(attempt, plan.player, seats))

    def start(self, task_run_id: str) -> None:
        self._open(self._for_a_program(task_run_id, "Pending", "Start one that is Pending"))

    async def complete(self, task_run_id: str, answer: Any) -> None:
        """Grading goes on even if the caller leaves."""
        attempt = self._for_a_program(task_run_id, "Running", "Only one that has been started can be completed, once")
        self._stop_work(attempt, answer)
        await asyncio.wait([self._spawn(attempt, self._grade(attempt, answer))])

    def fail(self, reason: str, **more: Any) -> None:
        with self._store.transaction():
            for attempt in self.attempts.values():
                if attempt.status in UNFINISHED and attempt.conversation:
                    self._store.amend(TASK_RUNS, attempt.id, transcript=attempt.conversation.messages)
            fail_run(self._store, self._playgrounds, self.id, reason, **more)
        self._release()

    def _time_out(self) -> None:
        reason = f"The run was unfinished after its timeout of {self._plan.blueprint.timeout:g} s"
        self.fail(reason, error="timeout", message=f"{reason}. Raise the benchmark's timeout and run it again")

    def _for_a_program(self, task_run_id: str, status: str, remedy: str) -> Attempt:
        if self._plan.player:
            raise SimulatorError("conflict", f"A model plays the tasks of {self.id}. Poll the run until it ends")
        if (attempt := self.attempts[task_run_id]).status != status:
            raise SimulatorError("conflict", f"{task_run_id} is {attempt.status}. {remedy}")
        return attempt

    def _spawn(self, attempt: Attempt, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def done(job: asyncio.Task[None]) -> None:
            self._jobs.discard(job)
            if not job.cancelled() and isinstance(fault := job.exception(), Exception):
                self._settle(attempt, Grade(fault=explain(fault)))

        self._jobs.add(job := asyncio.create_task(work))
        job.add_done_callback(done)
        return job

    async def _play(self, attempt: Attempt, player: "ModelAgent", seats: asyncio.Semaphore) -> None:
        async with seats:
            playground = self._open(attempt)
            task = task_for(attempt.id, attempt.task.instruction, self._plan.world.now)
            attempt.conversation = episode = Conversation(task, playground, self._plan.blueprint.max_turns)
            await play(episode, player)
            assert episode.status
            if episode.status == "error":
                self._settle(attempt, Grade(fault=episode.detail))
                return
            reasons = unfinished(episode.status, episode.detail)
            self._stop_work(attempt, episode.answer, reasons[0].message if reasons else None)
            await self._grade(attempt, episode.answer)

    def _open(self, attempt: Attempt) -> Playground:
        with self._store.transaction():
            playground = self._playgrounds.open(self._plan.world, self._plan.environment_id, attempt.task, attempt.id)
            attempt.playground = self.active[attempt.id] = playground
            self._move(attempt, "Running", playground_id=playground.id, sandboxes=links_of(playground))
        return playground

    def _stop_work(self, attempt: Attempt, answer: Any, reason: str | None = None) -> None:
        self.active.pop(attempt.id).is_open = False
        self._move(attempt, "Grading", answer=answer, reason=reason, sandboxes=[])

    async def _grade(self, attempt: Attempt, answer: Any) -> None:
        playground = attempt.playground
        assert playground
        await playground.finish()
        events = list(map(Event.model_validate, self._store.database.events_of_playground(playground.id)))
        self._settle(attempt, await grade(attempt.task, Work(playground, events, answer), self._plan.judge))

    def _settle(self, attempt: Attempt, result: Grade) -> None:
        if self._deadline.cancelled() or attempt.status not in UNFINISHED:
            return
        changes: Json = {"score": result.score, "verdict": result.verdict, "ended_at": timestamp(), "sandboxes": []}
        if result.fault:
            changes["reason"] = result.fault
        if attempt.conversation:
            changes["transcript"] = attempt.conversation.messages
        with self._store.transaction():
            for outcome, check, eval_id in zip(result.results, attempt.task.evals, attempt.eval_ids, strict=False):
                about = {"assertion": check.assertion, "criterion": check.criterion, "eval_id": eval_id}
                self._store.save(
                    records.EvalRun(id=new_id(EVAL_RUNS.prefix), task_run_id=attempt.id, **dict(outcome) | about)
                )
            if attempt.playground:
                self._playgrounds.end(attempt.playground.id)
            self.active.pop(attempt.id, None)
            attempt.grade, attempt.playground, attempt.conversation = result._replace(results=()), None, None
            self._move(attempt, "Failed" if result.score is None else "Completed", **changes)
            if not any(self._statuses[status] for status in UNFINISHED):
                self._conclude()

    def _move(self, attempt: Attempt, status: str, **changes: Any) -> None:
        self._statuses.update({attempt.status: -1})
        self._statuses[status] += 1
        attempt.status = status
        live = [link for playground in self.active.values() for link in links_of(playground)]
        with self._store.transaction():
            self._store.amend(TASK_RUNS, attempt.id, status=status, **changes)
            self._store.amend(RUNS, self.id, task_runs=dict(+self._statuses), sandboxes=live)

    def _conclude(self) -> None:
        attempts = self.attempts.values()
        scores = [attempt.grade.score for attempt in attempts if attempt.grade.score is not None]
        if failed := [attempt for attempt in attempts if attempt.grade.score is None]:
            first = f"{failed[0].task.name}: {failed[0].grade.fault}"
            self.fail(f"{len(failed)} of {len(attempts)} tasks could not be scored. {first}")
            return
        score = fmean(scores)
        verdict = mark(all(attempt.grade.verdict == "Pass" for attempt in attempts), score)
        self._store.amend(RUNS, self.id, status="Completed", score=score, verdict=verdict, **_ending())
        self._release()

    def _release(self) -> None:
        self._deadline.cancel()
        self.active.clear()
        self._on_end()
        for job in self._jobs - {asyncio.current_task()}:
            job.cancel()

    async def close(self) -> None:
        """Once it has ended, wait for its work to stop and let go of its connections."""
        await asyncio.gather(*self._jobs, return_exceptions=True)
        for client in filter(None, [self._plan.player, self._plan.judge]):
            await client.close()


def fail_run(store: EntityStore, playgrounds: Playgrounds, run_id: str, reason: str, **more: Any) -> None:
    """Record a run as Failed. Its finished tasks keep their results."""
    statuses: Counter[str] = Counter()
    with store.transaction():
        for task_run in store.all(TASK_RUNS, run_id):
            if task_run["status"] in UNFINISHED:
                ending = {"status": "Failed", "reason": reason, "sandboxes": [], "ended_at": timestamp()}
                task_run = store.amend(TASK_RUNS, task_run["id"], **ending)
                if task_run["playgroundId"]:
                    playgrounds.end(task_run["playgroundId"])
            statuses[task_run["status"]] += 1
        store.amend(RUNS, run_id, status="Failed", reason=reason, task_runs=dict(statuses), **_ending() | more)


def _ending() -> Json:
    return {"sandboxes": [], "urls": None, "message": None, "ended_at": timestamp()}
