"""An environment's datasets as one set of charts, whether they are inline, generated or in a store."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from medagentbench.ehr.importer.bundles import Unpacker, rewrite_references
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.query import Query
from medagentbench.ehr.source import Scope, Source, merged, skipping
from medagentbench.ehr.store.source import Store
from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.errors import UsageError
from medagentbench.fhir.r4_types import ANY, well_typed
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.search import parse_search
from medagentbench.simulators.fields import SimulatorError, parse
from medagentbench.simulators.payer.config import Member
from medagentbench.tasks.files.definitions import DatasetFields, Generated


class Charts(NamedTuple):
    source: Source
    members: Sequence[Member]


class _Together:
    """Sources that share no record."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        return next(filter(None, (source.read(resource_type, resource_id) for source in self._sources)), None)

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        return skipping(merged([source.scan(scope) for source in self._sources], scope.order), skip, scope)

    def count(self, scope: Scope) -> int:
        return sum(source.count(scope) for source in self._sources)


def charts_of(datasets: Sequence[DatasetFields], folders: Sequence[Path]) -> Charts:
    """Raises `SimulatorError` for data that is malformed, out of bounds, or in two places."""
    try:
        inline = _inline(datasets)
        sources: list[Source] = list(_store(datasets, folders))
    except ValueError as error:
        raise SimulatorError("validation_error", str(error).removesuffix(".")) from None
    if plans := _plans([each.generated for each in datasets if each.generated]):
        from medagentbench.ehr.synthetic.source import GeneratedSource  # Slow to import.

        _refuse_overlap(sources, [("Patient", plan.person.mrn) for plan in plans])
        sources.append(GeneratedSource(plans))
    if inline or not sources:
        _refuse_overlap(sources, [(each["resourceType"], each["id"]) for each in inline])
        _resolve_searches(inline, sources)
        sources.append(MemorySource(inline))
    members = [parse(Member, member) for each in datasets for member in each.members or ()]
    return Charts(sources[0] if len(sources) == 1 else _Together(sources), members)


def _inline(datasets: Sequence[DatasetFields]) -> list[Resource]:
    unpacker, resources = Unpacker(), dict[str, Resource]()

    def unpack(value: Resource, where: str) -> dict[str, Resource]:
        found = unpacker.unpack(well_typed(value, ANY, where), where)
        return {reference_to(each.resource): each.resource for each in found}

    for dataset in datasets:
        parts = {f"resources[{position}]": each for position, each in enumerate(dataset.resources or ())}
        for place, value in (parts if dataset.bundle is None else parts | {"bundle": dataset.bundle}).items():
            for reference, resource in unpack(value, f"Dataset {dataset.name}, {place}").items():
                if resources.setdefault(reference, resource) != resource:
                    raise _twice(reference)
    return list(resources.values())


def _resolve_searches(inline: list[Resource], others: Sequence[Source]) -> None:
    """Turn a reference such as `Patient?identifier=1` into the one resource that it finds."""
    everything = cache(lambda: _Together([*others, MemorySource(inline)]))

    @cache
    def resolve(reference: str) -> str | None:
        try:
            search = parse_search(reference) if "?" in reference else None
            matches = list(islice(Query(everything(), search).records(), 2)) if search and search.criteria else []
        except FhirError:
            return None
        return reference_to(matches[0].resource) if len(matches) == 1 else None

    rewrite_references(inline, resolve)


def _store(datasets: Sequence[DatasetFields], folders: Sequence[Path]) -> Iterator[Store]:
    paths = {_allowed_file(each.store, folders) for each in datasets if each.store is not None}
    if len(paths) > 1:
        raise SimulatorError("conflict", "An environment takes one store. Join them with `medagentbench import`")
    return map(Store, paths)


def _allowed_file(name: str, folders: Sequence[Path]) -> Path:
    """One message for a file that is missing and one that is out of bounds, so as to tell nothing of the disk."""
    for folder in folders:
        with suppress(OSError, RuntimeError, ValueError):
            path = (folder / name.replace("\\", "/")).resolve()
            if path.is_relative_to(folder.resolve()) and path.is_file():
                return path
    raise UsageError(
        f"The store {name[:200]} is not a file in an allowed folder. Those are the ones given with --allow-folder, "
        "or, when a benchmark file is run directly, that file's own"
    )


def _plans(wanted: Sequence[Generated]) -> list[ChartPlan]:
    plans: dict[str, ChartPlan] = {}
    for generated in wanted:
        now = datetime.fromisoformat(generated.now)
        for number in range(generated.patients):
            mrn = f"S{generated.seed + 100}{number:04}"
            plan = ChartPlan(draw_person(Rng("workbench", mrn), mrn, now, "train"), now, generated.seed)
            if plans.setdefault(mrn, plan) != plan:
                raise _twice(f"Patient/{mrn}")
    return list(plans.values())


def _refuse_overlap(sources: Sequence[Source], keys: Sequence[tuple[str, str]]) -> None:
    for source in sources:
        if shared := next((key for key in keys if source.read(*key)), None):
            raise _twice("/".join(shared))


def _twice(reference: str) -> SimulatorError:
    return SimulatorError("conflict", f"{reference} is given twice in these datasets. Remove one, or change its id")
