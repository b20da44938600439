"""Apply a benchmark file's evals, as they are now, to sessions that were played earlier.

The file gives the starting state and a session's evidence gives what it changed, so any criterion can be checked. That
holds only while the agent would have met the same clinic and the same words, so any other edit is refused.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from medagentbench.errors import UsageError
from medagentbench.grading.criteria.facts import Judgement
from medagentbench.grading.criteria.judge import Judge, ask_judge
from medagentbench.simulators.fields import SimulatorError
from medagentbench.tasks.files.environment import load_file, tasks_by_id
from medagentbench.tasks.files.evidence import RULES, FileEvidence
from medagentbench.tasks.files.snapshot import TaskSnapshot


class LacksFacts(UsageError):
    """The session was saved by a release that kept the results of its evals alone."""


class Regrader:
    def __init__(self, path: Path, judge: Judge | None = None) -> None:
        """`judge` is asked only about an assert that has no saved answer."""
        snapshot, self._clinic = load_file(path)
        try:
            snapshot.check_runnable(has_judge=True)
        except SimulatorError as refusal:
            raise UsageError(f"{path}: {refusal}.") from None
        self._path = path
        self._judge = judge
        self._checksum = snapshot.environment.checksum
        self._tasks = tasks_by_id(snapshot.tasks)

    async def evidence(self, saved: Mapping[str, Any]) -> FileEvidence | None:
        """None for an episode that could not be played, which no eval can score."""
        if saved and saved.get("rules") != RULES:
            raise UsageError("This is a run of a suite, which no benchmark file can grade. Leave out --benchmark.")
        played = FileEvidence.from_json(saved) if saved else None
        if played is None or played.status == "error":
            return None
        if played.saved_facts is None:
            raise LacksFacts(
                "This run was saved by an earlier release, without the facts that other evals would need. "
                f"Its own scores are shown. To apply {self._path}, run it again."
            )
        before, facts = played.saved_facts
        task = self._same_task(played, before)
        answers = {each.assertion: had.judgement for each, had in zip(before.evals, facts.evals, strict=True)}
        unanswered = [each for each in task.evals if each.assertion and each.assertion not in answers]
        if unanswered and not self._judge:
            raise UsageError(
                f"The judge was never asked the assert of the eval {unanswered[0].label} of the task {task.name}. "
                "Give --judge-model and --judge-base-url to ask it now, or use a criterion."
            )

        async def ask(assertion: str) -> Judgement:
            if judgement := answers.get(assertion):
                return judgement
            if self._judge is None:
                raise UsageError("The judge failed when this was run. Give --judge-model to ask again")
            return await ask_judge(self._judge, task.instruction, assertion, played.events, played.answer)

        return await played.with_facts(task, facts, self._clinic, ask)

    def _same_task(self, played: FileEvidence, before: TaskSnapshot) -> TaskSnapshot:
        task = self._tasks.get(played.task["id"])
        if task is None:
            difference = f"has no task named {before.name}"
        elif played.environment != self._checksum:
            difference = "has another time, simulator or dataset than the run had"
        elif (task.instruction, task.triggers) != (before.instruction, before.triggers):
            difference = f"gives the task {task.name} another instruction or other triggers than the run had"
        else:
            return task
        raise UsageError(f"{self._path} {difference}. Only edits to evals can be applied: undo that, or run it again.")
