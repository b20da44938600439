"""Figures beside their targets, as one table. Each script yields `Row`s and ends in `report`."""

import argparse
import os
import platform
import sys
from collections.abc import Iterable
from typing import NamedTuple, NoReturn


class Row(NamedTuple):
    measure: str
    figure: float
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        figure = f"{self.figure:,.0f}" if self.figure >= 100 else f"{self.figure:.{2 if self.figure >= 0.1 else 3}f}"
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return f"| {self.measure} | {figure} | {self.target} | {verdict} |"


def at_most(measure: str, figure: float, limit: float) -> Row:
    return Row(measure, figure, f"at most {limit:.3g}", figure <= limit)


def at_least(measure: str, figure: float, limit: float) -> Row:
    return Row(measure, figure, f"at least {limit:.3g}", figure >= limit)


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)


def sized_parser(description: str | None) -> argparse.ArgumentParser:
    """For the scripts that play tasks."""
    sized = parser(description)
    sized.add_argument("--tasks", type=int, default=300, help="episodes in one measurement, up to 300")
    sized.add_argument("--rounds", type=int, default=5, help="each ratio of times is the median of this many")
    return sized


def report(rows: Iterable[Row]) -> NoReturn:
    """Show each row as it is measured, then print them all. Exits with 1 if a target is missed."""
    table = []
    for row in rows:
        print(row, file=sys.stderr)
        table.append(row)
    print(f"\nPython {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| Measure | Figure | Target | |", "| --- | ---: | --- | --- |", *table, sep="\n")
    sys.exit(any(row.met is False for row in table))
