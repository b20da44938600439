"""What `--price` says that tokens cost, for providers that report no cost."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from medagentbench.errors import UsageError
from medagentbench.runs.saved_run import SavedRun

_AMOUNT = re.compile(r"\s*\$?(\d{1,9}\.?\d*|\.\d+)\s*")


class Price(NamedTuple):
    """Of a million tokens. Reasoning is part of the output."""

    input: float
    output: float
    cached: float

    def of(self, tokens: Counter[str]) -> float:
        cached = min(tokens["cached"], tokens["input"])
        return ((tokens["input"] - cached) * self.input + cached * self.cached + tokens["output"] * self.output) / 1e6


def prices_for(runs: Sequence[SavedRun], flags: Sequence[str]) -> list[Price | None]:
    """Each run's price: the one for its folder, or else for its model, or else the one that names no run."""
    given: dict[str, Price] = {}
    for flag in flags:
        name, _, amounts = flag.rpartition("=")
        if name.strip() in given:
            raise UsageError(f"--price is given twice for {name or 'all runs'}. Leave one out.")
        given[name.strip()] = _price(amounts, flag)
    names = [_names_for(run, list(given)) for run in runs]
    for name in given:
        if not any(name in each for each in names):
            models = ", ".join(dict.fromkeys(run.info.player.name for run in runs))
            raise UsageError(f"--price names {name}, which is no run's model or folder. The models are {models}.")
    return [given[each[0]] if each else None for each in names]


def _names_for(run: SavedRun, names: Sequence[str]) -> list[str]:
    """Those that mean this run, the most specific first."""
    folder = run.folder.resolve()
    by_path = [name for name in names if name and Path(name).resolve() == folder]
    return by_path + [name for name in (folder.name, run.info.player.name, "") if name in names]


def _price(text: str, flag: str) -> Price:
    parts = text.split(",")
    amounts = [float(match[1]) for part in parts if (match := _AMOUNT.fullmatch(part))]
    if len(amounts) != len(parts) or len(parts) not in (2, 3):
        raise UsageError(
            f"Bad value for --price: {flag!r}. Give the prices of a million input and output tokens, and of cached "
            "ones if they cost less, as in gpt-4o=2.5,10 or gpt-4o=2.5,10,1.25."
        )
    return Price(amounts[0], amounts[1], cached=amounts[2] if len(amounts) == 3 else amounts[0])
