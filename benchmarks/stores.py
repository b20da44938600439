"""Generated charts at the size of the paper's, stores of them, and the searches that are timed on them."""

import os
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from medagentbench.ehr.synthetic.checksum import chart_records
from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.codec import dumps

PAPER_RECORDS = 785_000
NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
FIRST_MRN = 1_000_000
SEARCHES = [
    "Observation?patient={}&code=GLU",
    "Observation?patient={}&code=K&_sort=-date",
    "Observation?patient={}&code=GLU&date=ge2021-01-01",
    "Observation?patient={}&code=GLU&date=ge2019-01-01T00:00:00Z&date=lt2023-11-13T10:15:00Z&_sort=-date",
    "Observation?patient={}&code=K,MG&_sort=-date",
    "Observation?patient={}&category=vital-signs&_sort=-date",
    "Observation?patient={}&category=vital-signs&date=ge2022-01-01",
    "Observation?patient={}",
    "Observation?patient={}&_sort=-date",
    "Condition?patient={}",
    "MedicationRequest?patient={}",
    "Procedure?patient={}&date=ge2020-01-01",
]


class Imported(NamedTuple):
    store: Path
    records: int
    seconds: float
    peak_megabytes: float


def write_charts(path: Path, wanted: int) -> tuple[list[ChartPlan], int]:
    """Whole charts with at least that many records, as NDJSON. Returns their plans and the number of records."""
    used, records = [], 0
    with path.open("w", encoding="utf-8") as file:
        for plan in _plans():
            # In order of id, for a server that lists records as they were loaded.
            chart = sorted(chart_records(plan), key=lambda record: record.order)
            file.writelines(f"{dumps(record.resource)}\n" for record in chart)
            used.append(plan)
            if (records := records + len(chart)) >= wanted:
                break
    return used, records


def run_import(source: Path, out: Path, records: int, checkout: Path | None = None) -> Imported:
    """`checkout` holds another version of the package to run."""
    environment = os.environ | ({"PYTHONPATH": str(checkout.resolve())} if checkout else {})
    command = [sys.executable, "-m", "medagentbench", "import", source, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=checkout, env=environment) as process:
        summary = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    if status or f"Imported {records:,} " not in summary:
        sys.exit(f"Expected {records:,} records, but import said: {summary}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Imported(out, records, seconds, peak / 1e6)


def _plans() -> Iterator[ChartPlan]:
    for number in range(FIRST_MRN, 2 * FIRST_MRN):
        yield ChartPlan(draw_person(Rng("benchmark", number), f"S{number}", NOW, "train"), NOW, seed=number)
