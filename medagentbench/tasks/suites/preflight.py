"""Before the first rollout: are these the charts that the tasks are about?"""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from medagentbench.core.task import Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.tasks.authoring.reading import literal, search
from medagentbench.tasks.catalogue import FAMILIES, Families

_BATCH = 50
_AT_ONCE = 8


class Preflight(NamedTuple):
    patient_ids: dict[str, str]
    """By MRN."""
    warnings: list[str]


async def find_patient(ehr: Ehr, mrn: str) -> Resource | None:
    """The first patient with that identifier, or else the one with that id."""
    if patient := _by_mrn(await ehr.find(search("Patient", ("identifier", literal(mrn))))).get(mrn):
        return patient
    try:
        return _by_mrn(await ehr.find(search("Patient", ("_id", literal(mrn))))).get(mrn)
    except FhirError:  # Not every MRN is a valid id, and not every server searches by id.
        return None


async def check_charts(ehr: Ehr, tasks: Iterable[Task], where: str, families: Families = FAMILIES) -> Preflight:
    """Raises `UsageError` if a task's patient is missing, since every score on it would be wrong."""
    tasks = list(tasks)
    mrns = list(dict.fromkeys(task.patient for task in tasks if task.patient))
    codes = list(dict.fromkeys(code for task in tasks for code in families[task.family].codes(task)))
    samples = (ehr.get(search("Observation", ("code", code), ("_count", 1))) for code in codes)
    try:
        ids, pages = await asyncio.gather(_patient_ids(ehr, mrns), asyncio.gather(*samples))
    except (EhrError, FhirError) as error:
        raise UsageError(
            f"The patients in {where} could not be looked up: {str(error).rstrip('.')}. Check the server and retry"
        ) from None
    if missing := [mrn for mrn in mrns if mrn not in ids]:
        raise UsageError(
            f"The charts in {where} lack {len(missing)} of the tasks' {len(mrns)} patients, such as "
            f"{', '.join(missing[:3])}. Use the charts that these tasks were written for, or leave out "
            "fhir_api_base and ehr to run on generated ones"
        )
    warnings = [
        f"No chart in {where} has an Observation with the code {code}, so tasks that rest on it will find no result. "
        "If the charts use another code, state it in each task's params."
        for code, page in zip(codes, pages, strict=True)
        if page.status == 200 and '"resource"' not in page.text
    ]
    return Preflight(ids, warnings)


async def _patient_ids(ehr: Ehr, mrns: Sequence[str]) -> dict[str, str]:
    """What `find_patient` would find for each, in a few requests where the server takes lists of values."""
    found: dict[str, Resource] = {}
    with suppress(EhrError, FhirError):
        found = _by_mrn(await _patients_with(ehr, mrns))
    left = [mrn for mrn in mrns if mrn not in found]
    for start in range(0, len(left), _AT_ONCE):
        group = left[start : start + _AT_ONCE]
        patients = await asyncio.gather(*(find_patient(ehr, mrn) for mrn in group))
        found |= {mrn: patient for mrn, patient in zip(group, patients, strict=True) if patient}
    return {mrn: found[mrn]["id"] for mrn in mrns if mrn in found}


async def _patients_with(ehr: Ehr, identifiers: Sequence[str]) -> list[Resource]:
    slots = asyncio.Semaphore(_AT_ONCE)

    async def find(batch: Sequence[str]) -> list[Resource]:
        async with slots:
            return await ehr.find(search("Patient", ("identifier", ",".join(map(literal, batch)))))

    batches = (identifiers[start : start + _BATCH] for start in range(0, len(identifiers), _BATCH))
    return [patient for found in await asyncio.gather(*map(find, batches)) for patient in found]


def _by_mrn(patients: Sequence[Resource]) -> dict[str, Resource]:
    """Matches are read from the records, as a lenient server answers a parameter that it lacks with every patient."""
    by_identifier = {
        identifier.get("value"): patient
        for patient in reversed(patients)
        for identifier in patient.get("identifier", ())
    }
    return {patient["id"]: patient for patient in patients} | by_identifier
