"""How long a playground takes to start on 100,000 records, against 1,000. It exits 1 if the ratio is over 2.

    python benchmarks/workbench.py [--small N] [--large N] [--rounds N]

A start is the whole `playgrounds create` action, with its write to disk, and one search in the new sandbox. The two
sizes take turns, so that a busy machine slows both.
"""

import argparse
import asyncio
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from medagentbench.ehr.importer.build import import_files
from medagentbench.workbench.service.actions import action_named
from medagentbench.workbench.service.workbench import Workbench
from medagentbench.workbench.settings import Settings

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


async def measure(folder: Path, kind: str, sizes: list[int], rounds: int) -> float:
    database, settings = folder / f"{kind}-workbench.db", Settings(data_folders=[folder])
    async with Workbench(database, settings) as bench:
        environments = [await environment_of(bench, folder, kind, size) for size in sizes]
    async with Workbench(database, settings) as bench:
        first, *later = [[await milliseconds_to_start(bench, each) for each in environments] for _ in range(rounds + 1)]
    small, large = map(median, zip(*later, strict=True))
    print(f"| {kind} | {small:.2f} ms | {large:.2f} ms | {large / small:.2f} | {first[0]:.0f} ms, {first[1]:.0f} ms |")
    return float(large / small)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--small", type=int, default=1_000)
    parser.add_argument("--large", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    given = parser.parse_args()
    print(f"| Dataset | {given.small:,} records | {given.large:,} records | Ratio | First starts after a restart |")
    print("| --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        sizes = [given.small, given.large]
        ratios = [asyncio.run(measure(Path(folder), kind, sizes, given.rounds)) for kind in ("store", "inline")]
    sys.exit(max(ratios) > MAX_RATIO)


if __name__ == "__main__":
    main()
