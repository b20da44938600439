"""How fast `medagentbench serve` answers beside sekmet-fhir, an independent FHIR server, and how soon it starts.

    python -m benchmarks.serve                    # 785,000 records in each; the peer is slow to load them
    python -m benchmarks.serve --records 40000    # a quick look

Both servers hold the same records and get the same searches, in turn, over a kept-alive connection. The peer
is installed into a venv of its own. It exits with 1 if a target is missed.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.ehr import SEARCHES, plans, run_import
from medagentbench.ehr.generated.checksum import chart_records
from medagentbench.fhir.codec import dumps
from tests.support.lab_records import ids_in
from tests.support.server_process import sekmet_serving, serving

PATIENTS = 5
STARTS = 9
MIN_SPEEDUP = 20
MAX_START = 2


def search(base: str, targets: list[str]) -> tuple[float, list[list[str]]]:
    """The median of the seconds until the last byte, and the ids on each page."""
    seconds, pages = [], []
    with closing(HTTPConnection(urlsplit(base).netloc, timeout=600)) as connection:
        connection.connect()
        for target in targets:
            started = time.perf_counter()
            connection.request("GET", f"/fhir/{target}")
            response = connection.getresponse()
            body = response.read()
            seconds.append(time.perf_counter() - started)
            if response.status != 200:
                sys.exit(f"{target} got HTTP {response.status}: {body[:300]!r}")
            pages.append(ids_in(json.loads(body)))
    return median(seconds), pages


def write_charts(path: Path, wanted: int) -> tuple[list[str], int]:
    mrns, records = [], 0
    with path.open("w", encoding="utf-8") as file:
        for plan in plans():
            # The peer lists records in the order in which they were loaded.
            chart = sorted(chart_records(plan), key=lambda record: record.order)
            file.writelines(f"{dumps(record.resource)}\n" for record in chart)
            mrns.append(plan.person.mrn)
            if (records := records + len(chart)) >= wanted:
                break
    return mrns, records


def speedups(ours: str, peer: str, mrns: list[str]) -> list[float]:
    """Print a row for each search, and return the peer's time over ours for each."""
    print(f"\n{'serve ms':>9}{'peer ms':>10}{'ratio':>8}  search")
    ratios = []
    for template in SEARCHES:
        targets = [template.format(mrn) for mrn in mrns]
        # The first pass warms both, and shows that they do the same work.
        if search(ours, targets)[1] != search(peer, targets)[1]:
            sys.exit(f"The servers disagree on {template}")
        our_time, peer_time = search(ours, targets)[0], search(peer, targets)[0]
        ratios.append(peer_time / our_time)
        print(f"{our_time * 1e3:9.2f}{peer_time * 1e3:10.1f}{ratios[-1]:8.1f}  {template.format('P')}", flush=True)
    return ratios


def start_ratio(target: str, *flags: str) -> float:
    """From launch to the answer of a search, over the time that a new Python takes to import FastAPI."""
    ratios = []
    for _ in range(STARTS):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import fastapi"], check=True)
        imported = time.perf_counter()
        with serving(*flags) as base:
            if not search(base, [target])[1][0]:
                sys.exit(f"{target} found nothing")
            ratios.append((time.perf_counter() - imported) / (imported - started))
    return median(ratios)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=785_000, help="how many both servers hold")
    arguments = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with TemporaryDirectory() as folder:
        charts, store = Path(folder, "charts.ndjson"), Path(folder, "charts.db")
        mrns, records = write_charts(charts, arguments.records)
        run_import(charts, store, records)
        starts = {
            "a store": start_ratio(SEARCHES[0].format(mrns[0]), "--ehr", str(store)),
            "the default suite": start_ratio("Observation?code=GLU"),
        }
        with sekmet_serving(charts) as peer, serving("--ehr", str(store)) as ours:
            ratios = speedups(ours, peer, mrns[:: max(1, len(mrns) // PATIENTS)][:PATIENTS])
    ratio = median(ratios)
    what = f"peer / serve for the median search (least {min(ratios):.1f}), on {records:,} records each"
    results = [(ratio >= MIN_SPEEDUP, ratio, f"(at least {MIN_SPEEDUP})  {what}")]
    results += [
        (figure <= MAX_START, figure, f"(at most {MAX_START})  first answer from {charts} / import of FastAPI")
        for charts, figure in starts.items()
    ]
    print()
    for met, figure, what in results:
        print(f"{'met   ' if met else 'MISSED'} {figure:7.2f} {what}")
    return int(not all(met for met, _, _ in results))


if __name__ == "__main__":
    sys.exit(main())
