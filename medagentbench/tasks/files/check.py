"""All that looks wrong with a benchmark, found with no model."""

from pathlib import Path

from medagentbench.grading.criteria.facts import Judgement
from medagentbench.simulators.fields import SimulatorError
from medagentbench.tasks.files.clinic import Clinic
from medagentbench.tasks.files.environment import load_file
from medagentbench.tasks.files.evidence import FileEvidence
from medagentbench.tasks.files.lint import warnings_about
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot, TaskSnapshot


async def check_file(path: Path) -> list[str]:
    """A line for each problem. Raises `UsageError` if it is no benchmark file."""
    return await check_benchmark(*load_file(path.expanduser()))


async def check_benchmark(snapshot: BenchmarkSnapshot, clinic: Clinic) -> list[str]:
    problems: list[str] = []
    for tasks in [[task] for task in snapshot.tasks] or [[]]:
        problems += warnings_about(tasks, clinic)
        try:
            snapshot.model_copy(update={"tasks": tasks}).check_runnable(has_judge=True)
        except SimulatorError as refusal:
            problems.append(f"{refusal}.")
            continue
        idle = await _of_an_idle_agent(tasks[0], clinic)
        if idle.fault:
            problems.append(f"Task {tasks[0].name}: {idle.fault.removesuffix('.')}.")
        elif idle.verdict().passed:
            problems.append(f"Task {tasks[0].name}: an agent that does nothing passes. Add an eval that it must earn.")
    return problems


async def _of_an_idle_agent(definition: TaskSnapshot, clinic: Clinic) -> FileEvidence:
    async def unproven(assertion: str) -> Judgement:
        return Judgement(passed=False, reasoning="No judge was asked.", evidence=[])

    session = clinic.open(clinic.task("idle", definition.instruction))
    played = FileEvidence(task=session.task.to_json(), status="completed", events=[])
    return await played.with_facts(definition, clinic.facts_of(session), clinic, unproven)
