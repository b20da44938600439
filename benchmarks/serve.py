"""How fast `medagentbench serve` answers beside sekmet-fhir, an independent FHIR server, and how soon it starts.

    python -m benchmarks.serve                    # 785,000 records in each; the peer is slow to load them
    python -m benchmarks.serve --records 40000    # a quick look

Both servers hold the same records and get the same searches, in turn, over a kept-alive connection. The peer
is installed into a venv of its own.
"""

import asyncio
import json
import multiprocessing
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
from urllib.request import urlopen

import fastapi

from benchmarks.stores import PAPER_RECORDS, SEARCHES, run_import, write_charts
from benchmarks.targets import Row, at_least, at_most, parser, report
from medagentbench.core.simulator import Request
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.loopback import address_of, listen, run_server
from medagentbench.serve.fhir import App, Message, Receive, Send, create_app
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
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


def canned(page: bytes) -> App:
    """An application that does no work, to show what HTTP alone costs."""

    async def app(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await send(
                {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(page))]}
            )
            await send({"type": "http.response.body", "body": page})

    return app


def ceiling(ours: str, peer: str, targets: list[str]) -> float:
    """The peer's time over that of sending a finished page, which no engine behind the same web server could beat."""
    with urlopen(ours + targets[0]) as response, listen("127.0.0.1", 0) as listener:
        server = multiprocessing.get_context("fork").Process(
            target=run_server, args=(canned(response.read()), listener)
        )
        server.start()
        try:
            search(address_of(listener), targets)
            return search(peer, targets)[0] / search(address_of(listener), targets)[0]
        finally:
            server.terminate()


async def framework_ratio(store: Path, target: str) -> float:
    """The CPU of a search behind a FastAPI route, over that behind `serve`'s own. Neither crosses a socket."""
    ehr = LocalEhr(open_source([store]))
    api, routed = FhirApi(ehr.overlay()), fastapi.FastAPI()

    @routed.get("/fhir/{path:path}")
    async def get(path: str, request: fastapi.Request) -> fastapi.Response:
        asked = Request("GET", f"{path}?{request.url.query}", headers=request.headers, base=f"{request.base_url}fhir/")
        return fastapi.Response((await api.respond(asked)).text, media_type=FHIR_JSON)

    async def require_success(message: Message) -> None:
        assert message.get("status", 200) == 200

    path, _, query = f"/fhir/{target}".partition("?")
    scope = {"type": "http", "method": "GET", "scheme": "http", "headers": [(b"host", b"127.0.0.1")]}
    scope |= {"path": path, "raw_path": path.encode(), "query_string": query.encode()}

    async def seconds(app: App) -> float:
        started = time.process_time()
        for _ in range(200):
            await app(dict(scope), asyncio.Future, require_success)
        return time.process_time() - started

    plain = create_app(ehr)
    return median([await seconds(routed) / await seconds(plain) for _ in range(7)])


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
            asked = mrns[:: max(1, len(mrns) // PATIENTS)][:PATIENTS]
            ratios = speedups(ours, peer, asked)
            most = ceiling(ours, peer, [SEARCHES[ratios.index(min(ratios))].format(mrn) for mrn in asked])
        routing = asyncio.run(framework_ratio(store, SEARCHES[0].format(mrns[0])))
    yield at_least(f"sekmet-fhir / `serve` on {records:,} records, the median search", median(ratios), MIN_SPEEDUP)
    yield at_least("… the search with the least lead", min(ratios), MIN_SPEEDUP)
    yield Row("… the same, against a page that is already made", most)
    yield Row("CPU of a search behind FastAPI / behind the plain route", routing)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--records", type=int, default=PAPER_RECORDS, help="how many both servers hold")
    report(rows(**vars(arguments.parse_args())))
