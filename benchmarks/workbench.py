"""How long a playground takes to start on 100,000 records, against 1,000.

    python -m benchmarks.workbench [--small N] [--large N] [--rounds N]

A start is the whole `playgrounds create` action, with its write to disk, and one search in the new sandbox. The two
sizes take turns, so that a busy machine slows both.
"""

import asyncio
import json
import time
from argparse import SUPPRESS
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.targets import Row, at_most, parser, report
from medagentbench.ehr.importer.build import import_files
from medagentbench.workbench.actions import action_named
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.workbench import Workbench

Json = dict[str, Any]

RECORDS_A_PATIENT = 100
MAX_RATIO = 2


def records(count: int) -> Iterator[Json]:
    for number in range(count):
        patient, position = divmod(number, RECORDS_A_PATIENT)
        if position == 0:
            yield {"resourceType": "Patient", "id": f"p{patient}"}
        else:
            yield {
                "resourceType": "Observation",
                "id": str(number),
                "status": "final",
                "code": {"coding": [{"code": ("K", "NA", "MG")[position % 3]}]},
                "subject": {"reference": f"Patient/p{patient}"},
                "valueQuantity": {"value": position},
            }


async def ask(bench: Workbench, tool: str, action: str, **fields: Any) -> Json:
    return await action_named(tool, action).perform(bench, fields)


async def environment_of(bench: Workbench, folder: Path, kind: str, count: int) -> str:
    data: Json = {"resources": list(records(count))}
    if kind == "store":
        (lines := folder / "records.ndjson").write_text("\n".join(map(json.dumps, data["resources"])))
        import_files([lines], folder / f"{count}.db")
        data = {"store": f"{count}.db"}
    environment: str = (await ask(bench, "environments", "create", name=kind))["id"]
    simulator = await ask(bench, "simulators", "create", name="EHR", type="FHIR")
    dataset = await ask(bench, "datasets", "create", name="Records", **data)
    await ask(bench, "environments", "addSimulator", id=environment, simulatorId=simulator["id"])
    await ask(bench, "environments", "addDataset", id=environment, datasetId=dataset["id"])
    return environment


async def milliseconds_to_start(bench: Workbench, environment: str) -> float:
    began = time.perf_counter()
    playground = await ask(bench, "playgrounds", "create", environmentId=environment)
    sandbox = playground["sandboxes"][0]["id"]
    page = await ask(bench, "sandboxes", "request", id=sandbox, path="Observation?patient=p0&code=K")
    elapsed = time.perf_counter() - began
    assert len(page["body"]["entry"]) == 20
    await ask(bench, "playgrounds", "teardown", id=playground["id"])
    return elapsed * 1000


async def measure(folder: Path, kind: str, sizes: list[int], rounds: int) -> list[Row]:
    database, settings = folder / f"{kind}-workbench.db", Settings(data_folders=[folder])
    async with Workbench(database, settings) as bench:
        environments = [await environment_of(bench, folder, kind, size) for size in sizes]
    async with Workbench(database, settings) as bench:
        first, *later = [[await milliseconds_to_start(bench, each) for each in environments] for _ in range(rounds + 1)]
    small, large = map(median, zip(*later, strict=True))
    title = f"Start of a playground, {kind} dataset, {sizes[1]:,} records / {sizes[0]:,}"
    return [
        at_most(title, large / small, MAX_RATIO),
        Row(f"… ms at {sizes[1]:,}", large),
        Row("… ms for the first start after a restart", first[1]),
    ]


def rows(small: int = 1_000, large: int = 100_000, rounds: int = 200) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for kind in ("store", "inline"):
            yield from asyncio.run(measure(Path(folder), kind, [small, large], rounds))


if __name__ == "__main__":
    arguments = parser(__doc__)
    for flag in ("--small", "--large", "--rounds"):
        arguments.add_argument(flag, type=int, default=SUPPRESS)
    report(rows(**vars(arguments.parse_args())))
