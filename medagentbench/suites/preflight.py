"""Before the first rollout: are these the charts that the tasks are about?"""

import asyncio
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from medagentbench.ehr.protocol import Ehr
from medagentbench.episode.task import Task
from medagentbench.errors import EhrError, UsageError
from medagentbench.families.catalogue import FAMILIES
from medagentbench.families.reading import literal, search
from medagentbench.fhir.resource import FhirError, Resource

_BATCH = 50
_AT_ONCE = 8


class Preflight(NamedTuple):
    patient_ids: dict[str, str]
    """By MRN."""
    warnings: list[str]


async def find_patient(ehr: Ehr, mrn: str) -> Resource | None:
    """The first patient with that identifier, or else the one with that id."""
    for parameter in ("identifier", "_id"):
        if found := await ehr.find(search("Patient", (parameter, literal(mrn)))):
            return found[0]
    return None


async def check_charts(ehr: Ehr, tasks: Iterable[Task], where: str) -> Preflight:
    """Raises `UsageError` if a task's patient is missing, since every score on it would be wrong."""
    tasks = list(tasks)
    mrns = list(dict.fromkeys(task.patient for task in tasks if task.patient))
    codes = list(dict.fromkeys(code for task in tasks for code in FAMILIES[task.family].codes(task)))
    try:
        ids = await _patient_ids(ehr, mrns)
        if missing := [mrn for mrn in mrns if mrn not in ids]:
            raise UsageError(
                f"The charts in {where} lack {len(missing)} of the tasks' {len(mrns)} patients, such as "
                f"{', '.join(missing[:3])}. Use the charts that these tasks were written for, or leave out "
                "fhir_api_base and ehr to run on generated ones"
            )
        pages = await asyncio.gather(*(ehr.get(search("Observation", ("code", code), ("_count", 1))) for code in codes))
    except (EhrError, FhirError) as error:
        raise UsageError(
            f"The patients in {where} could not be looked up: {error}. Check the server and retry"
        ) from None
    warnings = [
        f"No chart in {where} has an Observation with the code {code}, so tasks that rest on it will find no result. "
        "If the charts use another code, state it in each task's params."
        for code, page in zip(codes, pages, strict=True)
        if page.status == 200 and '"entry"' not in page.text
    ]
    return Preflight(ids, warnings)


async def _patient_ids(ehr: Ehr, mrns: Sequence[str]) -> dict[str, str]:
    """What `find_patient` would find for each, in a few requests."""
    ids: dict[str, str] = {}
    for patient in await _patients_with(ehr, "identifier", mrns):
        for identifier in patient.get("identifier", ()):
            ids.setdefault(identifier.get("value"), patient["id"])
    by_id = await _patients_with(ehr, "_id", [mrn for mrn in mrns if mrn not in ids])
    return {patient["id"]: patient["id"] for patient in by_id} | ids


async def _patients_with(ehr: Ehr, parameter: str, values: Sequence[str]) -> list[Resource]:
    slots = asyncio.Semaphore(_AT_ONCE)

    async def find(batch: Sequence[str]) -> list[Resource]:
        async with slots:
            return await ehr.find(search("Patient", (parameter, ",".join(map(literal, batch)))))

    batches = (values[start : start + _BATCH] for start in range(0, len(values), _BATCH))
    return [patient for found in await asyncio.gather(*map(find, batches)) for patient in found]
