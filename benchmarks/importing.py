"""The CPU of `medagentbench import`, against that of an earlier version on the same file.

git worktree add ../released 65b6237
python -m benchmarks.importing ../released
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.stores import run_import, write_charts
from benchmarks.targets import Row, at_most, parser, report

ROUNDS = 3


def rows(checkout: Path, records: int) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        charts, store = Path(folder, "charts.ndjson"), Path(folder, "charts.db")
        _, records = write_charts(charts, records)
        pairs = [[run_import(charts, store, records, each).seconds for each in (None, checkout)] for _ in range(ROUNDS)]
    yield Row(f"Import of {records:,} records, seconds of CPU", median(ours for ours, _ in pairs))
    yield at_most("… against the earlier version", median(ours / earlier for ours, earlier in pairs), 0.33)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("checkout", type=Path, help="a checkout of the earlier version")
    arguments.add_argument("--records", type=int, default=100_000, help="how many to import")
    report(rows(**vars(arguments.parse_args())))
