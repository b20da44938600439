"""How fast `medagentbench serve` answers beside sekmet-fhir, an independent FHIR server, and how soon it starts.

    python -m benchmarks.serve                    # 785,000 records in each; the peer is slow to load them
    python -m benchmarks.serve --records 40000    # a quick look

Both servers hold the same records and get the same searches, in turn, over a kept-alive connection. The peer
is installed into a venv of its own.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from benchmarks.stores import PAPER_RECORDS, SEARCHES, run_import, write_charts
from benchmarks.targets import Row, at_least, at_most, parser, report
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


def start_ratio(library: str, target: str, *flags: str) -> float:
    """From launch to the answer of a search, over the time that a new Python takes to import a library."""
    ratios = []
    for _ in range(STARTS):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import {library}"], check=True)
        imported = time.perf_counter()
        with serving(*flags) as base:
            if not search(base, [target])[1][0]:
                sys.exit(f"{target} found nothing")
            ratios.append((time.perf_counter() - imported) / (imported - started))
    return median(ratios)


def rows(records: int = PAPER_RECORDS) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        charts, store = Path(folder, "charts.ndjson"), Path(folder, "charts.db")
        plans, records = write_charts(charts, records)
        mrns = [plan.person.mrn for plan in plans]
        run_import(charts, store, records)
        for source, start in (
            ("a store", [SEARCHES[0].format(mrns[0]), "--ehr", str(store)]),
            ("the default suite", ["Observation?code=GLU"]),
        ):
            title = f"First answer of `serve` from {source} / importing `fastapi`"
            yield at_most(title, start_ratio("fastapi", *start), MAX_START)
            yield Row("… / importing `uvicorn`, its only web library", start_ratio("uvicorn", *start))
        with sekmet_serving(charts) as peer, serving("--ehr", str(store)) as ours:
            ratios = speedups(ours, peer, mrns[:: max(1, len(mrns) // PATIENTS)][:PATIENTS])
    yield at_least(f"sekmet-fhir / `serve` on {records:,} records, the median search", median(ratios), MIN_SPEEDUP)
    yield at_least("… the search with the least lead", min(ratios), MIN_SPEEDUP)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--records", type=int, default=PAPER_RECORDS, help="how many both servers hold")
    report(rows(**vars(arguments.parse_args())))
