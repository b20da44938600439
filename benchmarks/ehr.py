"""How fast the embedded EHR searches and imports, at the size of the paper's charts and at ten times that.

    python -m benchmarks.ehr                    # 785,000 and 7,850,000 records; needs about 15 GB of disk
    python -m benchmarks.ehr --records 40000    # a quick look

Times are CPU times, which other programs disturb less, and are compared within this run.
"""

import asyncio
import json
import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.stores import FIRST_MRN, NOW, PAPER_RECORDS, SEARCHES, run_import, write_charts
from benchmarks.targets import Row, at_most, parser, report
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.source import GeneratedSource

GROWTH = 10
ROUNDS = 7
WARM_CHARTS = 12
_MRN = re.compile(r'(?<=")S\d{7}(?=")')


def write_copies(original: Path, used: list[ChartPlan]) -> None:
    """Beside the file, the same charts under other MRNs."""
    plans = {plan.person.mrn: plan for plan in used}
    for copy in range(1, GROWTH):
        digits = {mrn: mrn_in_copy(plan, copy)[1:] for mrn, plan in plans.items()}
        with original.open(encoding="utf-8") as lines, original.with_stem(str(copy)).open("w", encoding="utf-8") as out:
            for line in lines:
                mrn = _MRN.search(line)[0]
                # A record's id starts with its patient's digits, so this renames both.
                out.write(line.replace(mrn[1:], digits[mrn]))


def mrn_in_copy(plan: ChartPlan, copy: int) -> str:
    return f"S{int(plan.person.mrn[1:]) + copy * FIRST_MRN // 2}"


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


def rows(records: int = PAPER_RECORDS, folder: Path | None = None) -> Iterator[Row]:
    with TemporaryDirectory(dir=folder) as name:
        (charts := Path(name, "charts")).mkdir()
        used, records = write_charts(original := charts / "0.ndjson", records)
        write_copies(original, used)
        small = run_import(original, Path(name, "small.db"), records)
        large = run_import(charts, Path(name, "large.db"), records * GROWTH)
        for each in (small, large):
            yield Row(f"Import of {each.records:,} records, seconds of CPU", each.seconds)
            yield Row("… MB on disk", each.store.stat().st_size / 1e6)
            yield at_most("… MB of memory", each.peak_megabytes, 300)
        worst = asyncio.run(compare_searches(used, *(LocalEhr(open_source([each.store])) for each in (small, large))))
    yield at_most(f"Import time a record, {GROWTH} times the records / 1", large.seconds / GROWTH / small.seconds, 1.25)
    yield at_most("Slowest search of a store / `json.dumps(indent=2)`", worst["store"], 0.25)
    yield at_most("Slowest search of a warm generated chart / `json.dumps(indent=2)`", worst["generated"], 0.25)
    yield at_most(f"The search that grows most, {GROWTH} times the records / 1", worst["growth"], 1.5)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--records", type=int, default=PAPER_RECORDS, help="the size of the smaller store")
    arguments.add_argument("--folder", type=Path, help="where to put the temporary files")
    report(rows(**vars(arguments.parse_args())))
