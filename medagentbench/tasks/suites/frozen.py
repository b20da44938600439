"""The `builtin` and `extended` suites: generated once, and read from `data/` ever after.

Each version has a file, which is JSON Lines: a header, then one scenario a line with the checksums of its charts.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.packaged import DATA
from medagentbench.tasks.authoring.family import NEWEST, Case, Family
from medagentbench.tasks.catalogue import CORE, EXTENDED, FAMILIES, Families
from medagentbench.tasks.suites.scenario import Scenario, make_scenario
from medagentbench.tasks.suites.suite import ListedSuite

FROZEN = {"builtin": CORE, "extended": EXTENDED}


def frozen_file(name: str, version: int) -> Path:
    return DATA / f"{name}-{version}.jsonl"


def read_frozen(name: str, version: int = NEWEST) -> list[Scenario]:
    _header, _, lines = frozen_file(name, version).read_bytes().partition(b"\n")
    return msgspec.json.Decoder(Scenario).decode_lines(lines)


def frozen_suite(name: str, selection: Collection[str] | None, version: int = NEWEST) -> ListedSuite:
    return listed_suite(name, str(version), read_frozen(name, version), selection)


def listed_suite(
    name: str, version: str, scenarios: list[Scenario], selection: Collection[str] | None, families: Families = FAMILIES
) -> ListedSuite:
    tasks = [scenario.task for scenario in scenarios]
    plans = [plan for scenario in scenarios for plan in scenario.plans]
    branches = {scenario.task.id: scenario.branch for scenario in scenarios}
    return ListedSuite(name, version, tasks, lambda: plans, selection, families, branches)


def generate(name: str, version: int = NEWEST) -> list[Scenario]:
    """What the suite's file must hold."""
    return [scenario for family in FROZEN[name] for scenario in scenarios_of(family, name, version)]


def scenarios_of(family: Family[Any], suite: str, version: int = NEWEST) -> Iterator[Scenario]:
    """Each case gets its stated share, in an order that tells nothing."""
    rng = Rng(suite, family.name)
    cases = rng.shuffled(_cases(family.branches))
    if version > 1:
        cases += rng.shuffled(case for each, counts in family.variants.items() for case in _cases(counts, each))
    for number, case in enumerate(cases, 1):
        yield make_scenario(f"{family.name}_{number}", family, case, "frozen", rng.child(number), version)


def _cases(counts: Mapping[str, int], variant: str = "") -> list[Case]:
    return [Case(branch, variant) for branch, count in counts.items() for _ in range(count)]
