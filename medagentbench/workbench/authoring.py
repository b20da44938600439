"""Create, change, link and delete definitions, so that none ever points at something missing or unusable."""

from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from pydantic.alias_generators import to_camel

from medagentbench.grading.criteria.evals import EvalFields
from medagentbench.grading.criteria.interaction import is_simulator_id
from medagentbench.simulators.fields import Data, Json, SimulatorError, new_id, parse, timestamp
from medagentbench.tasks.files.check import check_benchmark
from medagentbench.tasks.files.clinic import Clinic
from medagentbench.tasks.files.datasets import Charts, charts_of
from medagentbench.tasks.files.definitions import DatasetFields, SimulatorFields
from medagentbench.tasks.files.lint import problems_with, warnings_about
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot, EnvironmentSnapshot, TaskSnapshot
from medagentbench.workbench import records
from medagentbench.workbench.entities import (
    BENCHMARKS,
    DATASETS,
    ENVIRONMENTS,
    EVALS,
    PLAYGROUNDS,
    RUNS,
    SIMULATORS,
    TASKS,
    Entity,
)
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore

_CACHED_CHARTS = 16
_PARTS = {BENCHMARKS: TASKS, TASKS: EVALS}

Shape = TypeVar("Shape", bound=Data)


class Authoring:
    def __init__(self, store: EntityStore, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._charts = lru_cache(_CACHED_CHARTS)(self._load_charts)

    def create(self, entity: Entity, fields: Json) -> Json:
        with self._store.transaction():
            return self._linted(entity, self._keep(entity, fields | {"id": new_id(entity.prefix)}))

    def update(self, entity: Entity, entity_id: str, changes: Json) -> Json:
        """A field that is given is replaced whole, and null takes it back to its default."""
        old = self._store.get(entity, entity_id, whole=True)
        if entity is SIMULATORS and changes.get("type", old["type"]) != old["type"]:
            raise SimulatorError("conflict", "A simulator's type can't change. Create another simulator")
        merged = old | changes | {"updatedAt": timestamp()}
        with self._store.transaction():
            kept = self._keep(entity, {name: value for name, value in merged.items() if value is not None})
            return kept if kept.get("criterion") == old.get("criterion") else self._linted(entity, kept)

    def delete(self, entity: Entity, entity_id: str) -> Json:
        self._store.get(entity, entity_id)
        if remedy := self._what_uses(entity, entity_id):
            raise SimulatorError("conflict", f"The {entity.noun} {entity_id} is in use by {remedy} first")
        with self._store.transaction():
            if part := _PARTS.get(entity):
                for each in self._store.all(part, entity_id):
                    self.delete(part, each["id"])
            self._store.database.delete(entity_id)
        return {"id": entity_id, "deleted": True}

    def link(self, environment_id: str, entity: Entity, entity_id: str) -> Json:
        linked = self._store.get(ENVIRONMENTS, environment_id)[_links(entity)]
        added = self._store.get(entity, entity_id)
        if entity_id in linked:
            raise SimulatorError(
                "conflict", f"{entity_id} is already linked to {environment_id}. Nothing more is needed"
            )
        for other in linked if entity is SIMULATORS else ():
            if self._store.get(entity, other)["type"] == added["type"]:
                raise SimulatorError(
                    "conflict", f"{environment_id} already has the {added['type']} simulator {other}. Remove it first"
                )
        return self.update(ENVIRONMENTS, environment_id, {_links(entity): [*linked, entity_id]})

    def unlink(self, environment_id: str, entity: Entity, entity_id: str) -> Json:
        environment = self._store.get(ENVIRONMENTS, environment_id)
        if entity_id not in (linked := environment[_links(entity)]):
            raise SimulatorError("not_found", f"{entity_id} is not linked to {environment_id}. Get it to see what is")
        # Unchecked, so that a dataset whose store has gone can always be removed.
        rest = [other for other in linked if other != entity_id]
        return self._store.amend(ENVIRONMENTS, environment_id, **{f"{entity.id_field}s": rest}, updated_at=timestamp())

    def clinic(self, environment_id: str) -> Clinic:
        """Its charts are loaded once, and shared by every playground until a dataset changes."""
        charts = self._charts_in(self._store.get(ENVIRONMENTS, environment_id))
        return Clinic(self._environment(environment_id), charts, self._settings.allowed_hosts)

    def snapshot(self, benchmark_id: str) -> BenchmarkSnapshot:
        benchmark = self._store.get(BENCHMARKS, benchmark_id)
        tasks = list(map(self._task, self._store.all(TASKS, benchmark_id)))
        environment = self._environment(benchmark["environmentId"], with_records=True)
        return _as(BenchmarkSnapshot, benchmark, environment=environment, tasks=tasks)

    def adopt(self, snapshot: BenchmarkSnapshot) -> Json:
        """Create every entity of a benchmark, or none. A file that once ran still opens, so its mistakes only warn."""
        parts = {"simulators", "datasets", "environment", "tasks", "evals"}

        def create(entity: Entity, definition: Data, **links: object) -> Json:
            fields = definition.model_dump(exclude=parts, exclude_none=True)
            return self._keep(entity, fields | links | {"id": new_id(entity.prefix)})

        with self._store.transaction():
            given = snapshot.environment
            simulators = [create(SIMULATORS, each)["id"] for each in given.simulators]
            datasets = [create(DATASETS, each)["id"] for each in given.datasets]
            environment = create(ENVIRONMENTS, given, simulatorIds=simulators, datasetIds=datasets)
            benchmark = create(BENCHMARKS, snapshot, environmentId=environment["id"])
            for task in snapshot.tasks:
                task_id = create(TASKS, task, benchmarkId=benchmark["id"])["id"]
                for each in task.evals:
                    create(EVALS, each, taskId=task_id)
        with suppress(SimulatorError):  # An environment that can't start is refused when it is run.
            if warnings := list(warnings_about(snapshot.tasks, self.clinic(environment["id"]))):
                return benchmark | {"warnings": warnings}
        return benchmark

    async def check(self, benchmark_id: str) -> Json:
        clinic = self.clinic(self._store.get(BENCHMARKS, benchmark_id)["environmentId"])
        return {"problems": await check_benchmark(self.snapshot(benchmark_id), clinic)}

    def _linted(self, entity: Entity, kept: Json) -> Json:
        """An eval with its warnings. One that is certainly wrong is refused."""
        if entity is not EVALS:
            return kept
        task = self._store.get(TASKS, kept["taskId"])
        problems = []
        with suppress(SimulatorError):
            clinic = self.clinic(self._store.get(BENCHMARKS, task["benchmarkId"])["environmentId"])
            problems = problems_with(_as(EvalFields, kept), self._task(task), clinic)
        if certain := [each.message for each in problems if each.is_certain]:
            raise SimulatorError("validation_error", f"criterion: {'; '.join(certain)}")
        return kept | {"warnings": [each.message for each in problems]} if problems else kept

    def _task(self, task: Json) -> TaskSnapshot:
        return _as(TaskSnapshot, task, evals=[_as(EvalFields, each) for each in self._store.all(EVALS, task["id"])])

    def _keep(self, entity: Entity, data: Json) -> Json:
        if entity is EVALS and is_simulator_id(named := data.get("criterion", {}).get("simulator")):
            # An environment has one simulator of a type, and the type still holds in an exported file.
            simulator = self._store.get(SIMULATORS, named)
            data = data | {"criterion": data["criterion"] | {"simulator": simulator["type"]}}
        record = parse(entity.record, data)
        if entity.parent:
            self._store.get(entity.parent, getattr(record, entity.parent.id_field))
        if isinstance(record, records.Benchmark):
            self._settings.check_allowed(record.agent)
        with self._store.transaction():
            stored = self._store.save(record)
            # Loading the charts is their check, and leaves them ready for the first playground.
            if entity is ENVIRONMENTS:
                self._charts_in(stored)
            if entity is DATASETS:
                self._charts_in({"datasetIds": [record.id]})
                for environment in self._linked_to(entity, record.id):
                    self._charts_in(environment)
        return record.as_json()

    def _environment(self, environment_id: str, with_records: bool = False) -> EnvironmentSnapshot:
        get = self._store.get
        environment = get(ENVIRONMENTS, environment_id)
        return _as(
            EnvironmentSnapshot,
            environment,
            simulators=[_as(SimulatorFields, get(SIMULATORS, each)) for each in environment["simulatorIds"]],
            datasets=[_as(DatasetFields, get(DATASETS, each, with_records)) for each in environment["datasetIds"]],
        )

    def _charts_in(self, environment: Json) -> Charts:
        return self._charts(
            tuple((each, self._store.get(DATASETS, each)["updatedAt"]) for each in environment["datasetIds"])
        )

    def _load_charts(self, versions: tuple[tuple[str, str], ...]) -> Charts:
        datasets = [_as(DatasetFields, self._store.get(DATASETS, each, whole=True)) for each, _ in versions]
        return charts_of(datasets, self._settings.data_folders)

    def _linked_to(self, entity: Entity, entity_id: str) -> list[Json]:
        return [each for each in self._store.all(ENVIRONMENTS) if entity_id in each[_links(entity)]]

    def _what_uses(self, entity: Entity, entity_id: str) -> str | None:
        if entity in (SIMULATORS, DATASETS) and (users := self._linked_to(entity, entity_id)):
            return f"{users[0]['id']}. Unlink it with remove{entity.noun.title()}"
        if entity is ENVIRONMENTS and (users := self._store.all(BENCHMARKS, entity_id)):
            return f"{users[0]['id']}. Delete that benchmark, or move it to another environment,"
        for user, remedy in ((PLAYGROUNDS, "Tear it down"), (RUNS, "Cancel it or let it end")):
            for each in self._store.all(user, entity_id) if user.parent is entity else ():
                if each["status"] == "Running":
                    return f"{each['id']}. {remedy}"
        return None


def _links(entity: Entity) -> str:
    return to_camel(f"{entity.id_field}s")


def _as(shape: type[Shape], stored: Json, **parts: object) -> Shape:
    """A stored entity without its ids and times."""
    names = {field.alias for field in shape.model_fields.values()}
    return parse(shape, {name: value for name, value in stored.items() if name in names} | parts)
