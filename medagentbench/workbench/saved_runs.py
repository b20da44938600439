"""A workbench's run in the form that `report` and `compare` read."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from medagentbench.core.environment import Setup
from medagentbench.core.verdict import Verdict
from medagentbench.fhir.codec import dumps
from medagentbench.grading.criteria.evals import EvalResult
from medagentbench.options import Options
from medagentbench.runs.folder import replacing
from medagentbench.runs.reader import EPISODES_FILE, RUN_FILE
from medagentbench.runs.records import AgentInfo, RunInfo, SavedEpisode, replies_in
from medagentbench.runs.saved_run import SavedRun
from medagentbench.simulators.fields import Json
from medagentbench.tasks.files.environment import file_setup, task_ids
from medagentbench.tasks.files.evidence import FileEvidence
from medagentbench.workbench.entities import EVAL_RUNS, RUNS, TASK_RUNS
from medagentbench.workbench.store import EntityStore

OWN_PROGRAM = "a program of your own"
_INFO, _EPISODE = "info", "episode"  # Kinds of document that the API does not show.


def keep_info(store: EntityStore, run_id: str, info: RunInfo, tasks: Json) -> None:
    """`tasks` has, for each task run, what a `SavedEpisode` says of its task."""
    body = {"id": f"{_INFO}_{run_id}", "info": info.model_dump(mode="json"), "tasks": tasks}
    store.database.put(_INFO, run_id, body)


def keep_episode(store: EntityStore, task_run_id: str, saved: SavedEpisode) -> None:
    body = {"id": f"{_EPISODE}_{task_run_id}", "episode": saved.model_dump(exclude={"transcript"})}
    store.database.put(_EPISODE, task_run_id, body)


def saved_run(store: EntityStore, run_id: str) -> SavedRun:
    """A task run that is unfinished is left out, and one that was cut short is an `error`."""
    run, task_runs = store.get(RUNS, run_id, whole=True), store.all(TASK_RUNS, run_id)
    kept = store.database.get(_INFO, f"{_INFO}_{run_id}") or _info_of_an_earlier_run(run, task_runs)
    info = RunInfo.model_validate(kept["info"])

    def episodes() -> Iterator[SavedEpisode]:
        for each in task_runs:
            if each["status"] in ("Completed", "Failed"):
                task_run = store.get(TASK_RUNS, each["id"], whole=True)
                yield _episode(store, task_run, kept["tasks"][each["id"]], info.setup)

    return SavedRun(Path(run_id), info, episodes)


def write_folder(run: SavedRun, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / EPISODES_FILE) as file:
        file.writelines(f"{json.dumps(saved.model_dump())}\n".encode() for saved in run.episodes())
    with replacing(folder / RUN_FILE) as file:
        file.write(f"{run.info.model_dump_json(indent=2)}\n".encode())


def _episode(store: EntityStore, task_run: Json, task: Json, setup: Setup) -> SavedEpisode:
    transcript = task_run.get("transcript") or []
    if kept := store.database.get(_EPISODE, f"{_EPISODE}_{task_run['id']}"):
        return SavedEpisode(**kept["episode"], transcript=transcript)
    verdict, evidence = Verdict.error(setup.rules, task_run["reason"]), {}
    if task_run["status"] == "Completed":
        earlier = _evidence_of_an_earlier_run(store, task_run, task["task_id"])
        verdict, evidence = earlier.verdict(), earlier.to_json()
    shown = {"replies": replies_in(transcript), "transcript": transcript, "evidence": evidence}
    return SavedEpisode(**task, status=verdict.status, verdict=verdict, **shown)


def _info_of_an_earlier_run(run: Json, task_runs: list[Json]) -> Json:
    """The first release kept a run's results, and of its datasets only the names."""
    version = hashlib.sha256(dumps(run["snapshot"]).encode()).hexdigest()
    info = RunInfo(
        options=Options(protocol="tools", judge_model=run["judgeModel"]),
        setup=file_setup(run["snapshot"]["name"], version),
        player=AgentInfo(model=run["model"], command=None if run["model"] else OWN_PROGRAM),
        num_tasks=len(task_runs),
        rollouts=1,
        started=run["createdAt"],
    )
    names = zip(task_runs, task_ids([each["name"] for each in task_runs]), strict=True)
    return {"info": info, "tasks": {each["id"]: {"task_id": name, "family": name} for each, name in names}}


def _evidence_of_an_earlier_run(store: EntityStore, task_run: Json, task_id: str) -> FileEvidence:
    shown = {field.alias for field in EvalResult.model_fields.values()}
    results = [{name: each[name] for name in each if name in shown} for each in store.all(EVAL_RUNS, task_run["id"])]
    stopped_early = task_run["reason"]
    return FileEvidence(
        format=1,
        task={"id": task_id, "instruction": task_run["instruction"]},
        status="turn_limit" if stopped_early else "completed",
        detail=stopped_early and stopped_early.removesuffix("."),
        answer=task_run["answer"],
        events=store.database.events_of_playground(task_run["playgroundId"]),
        evals=list(map(EvalResult.model_validate, results)),
    )
