"""A run that is under way: its task runs go from Pending, through Running and Grading, to Completed or Failed.

Every change of status is made and stored with no `await` in between, so a cancel or a timeout can't split one.
"""

import asyncio
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING, Any

from medagentbench.agents.agent import play
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.chat.episode import Episode
from medagentbench.core.events import Finish
from medagentbench.core.verdict import Verdict, unfinished
from medagentbench.grading.criteria.evals import explain, mark
from medagentbench.runs.jobs import graded
from medagentbench.runs.records import SavedEpisode
from medagentbench.runs.usage import Meter
from medagentbench.simulators.fields import Json, SimulatorError, new_id, timestamp
from medagentbench.tasks.files.events import readable
from medagentbench.workbench import records
from medagentbench.workbench.entities import EVAL_RUNS, RUNS, TASK_RUNS
from medagentbench.workbench.plans import Plan, PlannedTask
from medagentbench.workbench.playgrounds import Playground, Playgrounds
from medagentbench.workbench.saved_runs import keep_episode
from medagentbench.workbench.store import EntityStore

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

UNFINISHED = ("Pending", "Running", "Grading")


@dataclass
class TaskRun:
    id: str
    planned: PlannedTask
    status: str = "Pending"
    episode: Episode | OutsideEpisode | None = None
    playground: Playground | None = None
    job: asyncio.Task[None] | None = None
    verdict: Verdict | None = None


class LiveRun:
    def __init__(
        self, run_id: str, plan: Plan, model: "ModelAgent | None", store: EntityStore, playgrounds: Playgrounds
    ) -> None:
        self.id = run_id
        self.task_runs = {each.id: each for each in (TaskRun(new_id(TASK_RUNS.prefix), task) for task in plan.tasks)}
        self.active: dict[str, Playground] = {}  # By task run.
        self._plan = plan
        self._model = model
        self._store = store
        self._playgrounds = playgrounds
        self._statuses = Counter(Pending=len(plan.tasks))

    def begin(self, on_end: Callable[[], object]) -> None:
        """Once the run and its task runs are stored."""
        self._on_end = on_end
        self._deadline = asyncio.get_running_loop().call_later(self._plan.limits.timeout, self._time_out)
        if self._model:
            turns = asyncio.Semaphore(self._plan.limits.concurrency)
            for task_run in self.task_runs.values():
                self._spawn(task_run, self._play(task_run, self._model, turns))

    def start(self, task_run_id: str) -> None:
        task_run = self._for_a_program(task_run_id, "Pending", "Start one that is Pending")
        benchmark, task = self._plan.benchmark, task_run.planned.task
        episode = OutsideEpisode(benchmark.open(task), benchmark.prompt(task))
        with self._failing_if_unsaved():
            self._open(task_run, episode, prompt=episode.prompt)
        self._spawn(task_run, self._await_the_end(task_run, episode))

    async def complete(self, task_run_id: str, answer: Any) -> None:
        """Grading goes on even if the caller leaves."""
        task_run = self._for_a_program(task_run_id, "Running", "Only one that has been started can be completed, once")
        episode, job = task_run.episode, task_run.job
        assert isinstance(episode, OutsideEpisode) and job
        if answer is None and episode.session.tools[-1].parameters.get("required"):
            answer = []
        text, is_error = await episode.call("finish", {"answer": answer})
        if is_error and episode.session.status != "error":
            raise SimulatorError(
                "conflict" if episode.session.done else "validation_error", text.removeprefix("Error: ")
            )
        await asyncio.wait([job])
        if not job.cancelled() and isinstance(fault := job.exception(), sqlite3.Error):
            raise fault

    def fail(self, reason: str, **more: Any) -> None:
        transcripts = {each.id: each.episode.messages for each in self.task_runs.values() if each.episode}
        self._release()
        fail_run(self._store, self._playgrounds, self.id, reason, transcripts, **more)

    async def close(self) -> None:
        """Once it has ended, wait for its work to stop and let go of its connections."""
        await asyncio.gather(*(each.job for each in self.task_runs.values() if each.job), return_exceptions=True)
        await self._plan.benchmark.close()
        if self._model:
            await self._model.close()

    def _time_out(self) -> None:
        reason = f"The run was unfinished after its timeout of {self._plan.limits.timeout:g} s"
        self.fail(reason, error="timeout", message=f"{reason}. Raise the benchmark's timeout and run it again")

    def _for_a_program(self, task_run_id: str, status: str, remedy: str) -> TaskRun:
        if self._model:
            raise SimulatorError("conflict", f"A model plays the tasks of {self.id}. Poll the run until it ends")
        if (task_run := self.task_runs[task_run_id]).status != status:
            raise SimulatorError("conflict", f"{task_run_id} is {task_run.status}. {remedy}")
        return task_run

    def _spawn(self, task_run: TaskRun, work: Coroutine[Any, Any, None]) -> None:
        def done(job: asyncio.Task[None]) -> None:
            fault = None if job.cancelled() else job.exception()
            if isinstance(fault, Exception) and not self._deadline.cancelled():
                with suppress(sqlite3.Error), self._failing_if_unsaved():
                    self._settle(task_run, Verdict.error(self._plan.benchmark.setup.rules, explain(fault)))

        task_run.job = asyncio.create_task(work)
        task_run.job.add_done_callback(done)

    async def _play(self, task_run: TaskRun, model: "ModelAgent", turns: asyncio.Semaphore) -> None:
        async with turns:
            started, meter = time.perf_counter(), Meter(model)
            episode = self._plan.benchmark.start(task_run.planned.task)
            with self._failing_if_unsaved():
                self._open(task_run, episode)
            await play(episode, meter)
            await self._grade(task_run, episode, started, **meter.measures)

    async def _await_the_end(self, task_run: TaskRun, episode: OutsideEpisode) -> None:
        """It comes with `complete`, with `finish` over MCP, or with a fault."""
        started = time.perf_counter()
        await episode.ended.wait()
        await self._grade(task_run, episode, started)

    def _open(self, task_run: TaskRun, episode: Episode | OutsideEpisode, **changes: Any) -> None:
        played = episode.session if isinstance(episode, Episode) else episode
        with self._store.transaction():
            playground = self._playgrounds.open(played, self._plan.environment_id, task_run.id)
            task_run.episode, task_run.playground, self.active[task_run.id] = episode, playground, playground
            self._move(task_run, "Running", playground_id=playground.id, sandboxes=playground.links, **changes)

    async def _grade(self, task_run: TaskRun, episode: Episode | OutsideEpisode, started: float, **fields: Any) -> None:
        session = episode.session
        assert session.status
        self._playgrounds.shut(self.active.pop(task_run.id))
        answer = next((readable(event.answer) for event in session.log if isinstance(event, Finish)), None)
        reason = next((reason.message for reason in unfinished(session.status, session.detail)), None)
        with self._failing_if_unsaved():
            self._move(task_run, "Grading", answer=answer, reason=reason, sandboxes=[])
            saved = await graded(self._plan.benchmark, episode, started, **fields)
            self._settle(task_run, saved.verdict, saved)

    def _settle(self, task_run: TaskRun, verdict: Verdict, saved: SavedEpisode | None = None) -> None:
        changes: Json = {"score": verdict.reward, "ended_at": timestamp(), "sandboxes": []}
        if verdict.reward is None:
            changes["reason"] = verdict.reasons[0].message
        else:
            changes["verdict"] = mark(bool(verdict.passed), verdict.reward)
        if task_run.episode:
            changes["transcript"] = task_run.episode.messages
        with self._store.transaction():
            if saved:
                keep_episode(self._store, task_run.id, saved)
                owner = {"taskRunId": task_run.id, "taskName": task_run.planned.about["name"]}
                for result in task_run.planned.results_in(saved):
                    self._store.save(records.EvalRun.model_validate(result | owner | {"id": new_id(EVAL_RUNS.prefix)}))
            if task_run.playground:
                self._playgrounds.end(task_run.playground.id)
            self.active.pop(task_run.id, None)
            self._move(task_run, "Failed" if verdict.reward is None else "Completed", **changes)
        task_run.verdict, task_run.playground, task_run.episode = verdict, None, None
        if not any(self._statuses[status] for status in UNFINISHED):
            self._conclude()

    def _move(self, task_run: TaskRun, status: str, **changes: Any) -> None:
        self._statuses.update({task_run.status: -1})
        self._statuses[status] += 1
        task_run.status = status
        live = [link for playground in self.active.values() for link in playground.links]
        with self._store.transaction():
            self._store.amend(TASK_RUNS, task_run.id, status=status, **changes)
            self._store.amend(RUNS, self.id, task_runs=dict(+self._statuses), sandboxes=live)

    def _conclude(self) -> None:
        verdicts = [(each.planned.about["name"], each.verdict) for each in self.task_runs.values() if each.verdict]
        if failed := [f"{name}: {verdict.reasons[0].message}" for name, verdict in verdicts if verdict.reward is None]:
            self.fail(f"{len(failed)} of {len(verdicts)} tasks could not be scored. {failed[0]}")
            return
        score = fmean(verdict.reward or 0 for _, verdict in verdicts)
        outcome = {"score": score, "verdict": mark(all(verdict.passed for _, verdict in verdicts), score)}
        self._store.amend(RUNS, self.id, status="Completed", **outcome, **_ending())
        self._release()

    @contextmanager
    def _failing_if_unsaved(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as fault:
            if not self._deadline.cancelled():
                self.fail(f"The database could not be written: {fault}. Make room, and run it again")
            raise

    def _release(self) -> None:
        self._deadline.cancel()
        for playground in self.active.values():
            self._playgrounds.shut(playground)
        self.active.clear()
        self._on_end()
        for task_run in self.task_runs.values():
            if task_run.job and task_run.job is not asyncio.current_task():
                task_run.job.cancel()


def fail_run(
    store: EntityStore, playgrounds: Playgrounds, run_id: str, reason: str, transcripts: Json, **more: Any
) -> None:
    """Record a run as Failed. Its finished tasks keep their results. On a full disk, it is tried until it works."""
    ending = {"status": "Failed", "reason": reason, **_ending(), **more}
    statuses: Counter[str] = Counter()
    try:
        with store.transaction():
            for task_run in store.all(TASK_RUNS, run_id):
                if task_run["status"] in UNFINISHED:
                    changes: Json = {
                        "sandboxes": [],
                        "ended_at": timestamp(),
                        "transcript": transcripts.get(task_run["id"]),
                    }
                    task_run = store.amend(TASK_RUNS, task_run["id"], status="Failed", reason=reason, **changes)
                    if task_run["playgroundId"]:
                        playgrounds.end(task_run["playgroundId"])
                statuses[task_run["status"]] += 1
            store.amend(RUNS, run_id, task_runs=dict(statuses), **ending)
        store.saved(run_id)
    except sqlite3.OperationalError:
        store.retry(run_id, ending, lambda: fail_run(store, playgrounds, run_id, reason, {}, **more))


def _ending() -> Json:
    return {"sandboxes": [], "urls": None, "message": None, "ended_at": timestamp()}
