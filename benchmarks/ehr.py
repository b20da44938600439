"""How fast the embedded EHR searches and imports, at the size of the paper's charts and at ten times that.

    python benchmarks/ehr.py                    # 785,000 and 7,850,000 records; needs about 15 GB of disk
    python benchmarks/ehr.py --records 40000    # a quick look

Times are CPU times, which other programs disturb less, and are compared within this run.
It exits with 1 if a target is missed.
"""

import argparse
import asyncio
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from medagentbench.ehr.files import open_source
from medagentbench.ehr.generated.checksum import chart_records
from medagentbench.ehr.generated.draws import Draws
from medagentbench.ehr.generated.people import draw_person
from medagentbench.ehr.generated.plan import ChartPlan
from medagentbench.ehr.generated.source import GeneratedSource
from medagentbench.ehr.local import LocalEhr
from medagentbench.fhir.codec import dumps

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
FIRST_MRN = 1_000_000
GROWTH = 10
ROUNDS = 7
WARM_CHARTS = 12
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
    ehr: LocalEhr
    records: int
    seconds: float
    peak_megabytes: float
    file_megabytes: float


def plans() -> Iterator[ChartPlan]:
    for number in range(FIRST_MRN, 2 * FIRST_MRN):
        yield ChartPlan(draw_person(Draws("benchmark", number), f"S{number}", NOW, "train"), NOW, seed=number)


def write_charts(folder: Path, wanted: int) -> tuple[list[ChartPlan], int]:
    """One file of whole charts with at least that many records, and copies of it under other MRNs."""
    used, records = [], 0
    for plan in plans():
        lines = [dumps(record.resource) + "\n" for record in chart_records(plan)]
        text, digits = "".join(lines), plan.person.mrn[1:]
        for copy in range(GROWTH):
            with (folder / f"{copy}.ndjson").open("a", encoding="utf-8") as file:
                # A record's id starts with its patient's digits, so this renames both.
                file.write(text.replace(digits, mrn_in_copy(plan, copy)[1:]))
        used.append(plan)
        records += len(lines)
        if records >= wanted:
            break
    return used, records


def mrn_in_copy(plan: ChartPlan, copy: int) -> str:
    return f"S{int(plan.person.mrn[1:]) + copy * FIRST_MRN // 2}"


def run_import(source: Path, out: Path, records: int) -> Imported:
    command = [sys.executable, "-c", "from medagentbench.cli.main import main; main()", "import", source, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        summary = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    if status or f"Imported {records:,} " not in summary:
        sys.exit(f"Expected {records:,} records, but import said: {summary}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Imported(LocalEhr(open_source([out])), records, seconds, peak / 1e6, out.stat().st_size / 1e6)


async def full_pages(ehr: LocalEhr, search: str, mrns: list[str]) -> dict[str, dict]:
    """By MRN, the bundle of each patient for whom the search fills a page."""
    pages = {mrn: json.loads((await ehr.get(search.format(mrn))).text) for mrn in mrns}
    return {mrn: page for mrn, page in pages.items() if len(page.get("entry", ())) == 20}


async def search_seconds(ehr: LocalEhr, search: str, mrns: list[str]) -> float:
    """From URL to text, through an episode's overlay. The engine keeps no parsed URLs and no results."""
    targets = [search.format(mrn) + "&_format=json" for mrn in mrns]
    overlay = ehr.overlay(NOW)
    started = time.process_time()
    for target in targets:
        await overlay.get(target)
    return (time.process_time() - started) / len(targets)


def dump_seconds(bundles: list[dict]) -> float:
    started = time.process_time()
    for bundle in bundles:
        json.dumps(bundle, indent=2)
    return (time.process_time() - started) / len(bundles)


async def compare_searches(used: list[ChartPlan], small: LocalEhr, large: LocalEhr) -> dict[str, float]:
    """Print a row for each search, and return the worst ratio in each column."""
    generated = LocalEhr(GeneratedSource(used))
    copies = {plan.person.mrn: mrn_in_copy(plan, at % GROWTH) for at, plan in enumerate(used)}
    worst = {"store": 0.0, "generated": 0.0, "growth": 0.0}
    print(f"\n{'store ms':>9}{'/ dumps':>9}{'chart ms':>10}{'/ dumps':>9}{f'{GROWTH}x / 1x':>10}  search")
    for search in SEARCHES:
        if not (pages := await full_pages(small, search, list(copies))):
            sys.exit(f"No chart fills a page for {search}. Ask for more records.")
        mrns, bundles = list(pages), list(pages.values())
        timings = []
        for _ in range(ROUNDS + 1):
            # Each search follows a dump, so that none finds the processor's caches warmer than another does.
            dump, store = dump_seconds(bundles), await search_seconds(small, search, mrns)
            chart_dump = dump_seconds(bundles[:WARM_CHARTS])
            chart = await search_seconds(generated, search, mrns[:WARM_CHARTS])
            dump_seconds(bundles)
            grown = await search_seconds(large, search, [copies[mrn] for mrn in mrns])
            timings.append((store * 1e3, store / dump, chart * 1e3, chart / chart_dump, grown / store))
        # The first round only warms the caches.
        row = [statistics.median(column) for column in zip(*timings[1:], strict=True)]
        print("{:9.3f}{:9.2f}{:10.3f}{:9.2f}{:10.2f}".format(*row), "", search.format("P"))
        for name, ratio in zip(worst, (row[1], row[3], row[4]), strict=True):
            worst[name] = max(worst[name], ratio)
    return worst


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=785_000, help="the size of the smaller store")
    parser.add_argument("--folder", type=Path, help="where to put the temporary files")
    arguments = parser.parse_args()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)
        (charts := folder / "charts").mkdir()
        used, records = write_charts(charts, arguments.records)
        small = run_import(charts / "0.ndjson", folder / "small.db", records)
        large = run_import(charts, folder / "large.db", records * GROWTH)
        for each in (small, large):
            print(
                f"Imported {each.records:,} records in {each.seconds:.1f} s of CPU, "
                f"with {each.peak_megabytes:.0f} MB of memory, into {each.file_megabytes:.0f} MB"
            )
        worst = asyncio.run(compare_searches(used, small.ehr, large.ehr))
    targets = [
        ("slowest search of a store / json.dumps(indent=2)", worst["store"], 0.25),
        ("slowest search of a warm generated chart / json.dumps(indent=2)", worst["generated"], 0.25),
        (f"search at {GROWTH} times the records / at the first size", worst["growth"], 1.5),
        (f"import time per record at {GROWTH} times / at the first size", large.seconds / GROWTH / small.seconds, 1.25),
        ("import memory in MB", max(small.peak_megabytes, large.peak_megabytes), 300),
    ]
    print()
    for what, figure, limit in targets:
        print(f"{'met   ' if figure <= limit else 'MISSED'} {figure:7.2f} (at most {limit})  {what}")
    return int(any(figure > limit for _, figure, limit in targets))


if __name__ == "__main__":
    sys.exit(main())
