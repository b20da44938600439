"""The `builtin` and `extended` suites: generated once, and read from `data/` ever after.

Each version has a file, which is JSON Lines: a header, then one scenario a line with the checksums of its charts.
"""

import json
from collections.abc import Collection, Iterator
from typing import Any

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.packaged import DATA
from medagentbench.tasks.authoring.family import NEWEST
from medagentbench.tasks.catalogue import CORE, EXTENDED
from medagentbench.tasks.suites.scenario import Scenario, make_scenario
from medagentbench.tasks.suites.suite import ListedSuite

FROZEN = {"builtin": CORE, "extended": EXTENDED}


def read_frozen(name: str, version: int = NEWEST) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The header and the rows."""
    header, *rows = map(json.loads, (DATA / f"{name}-{version}.jsonl").read_bytes().splitlines())
    return header, rows


def frozen_suite(name: str, selection: Collection[str] | None, version: int = NEWEST) -> ListedSuite:
    header, rows = read_frozen(name, version)
    return ListedSuite(
        name,
        str(header["version"]),
        [Task.from_json(row["task"]) for row in rows],
        lambda: [plan for row in rows for plan in Scenario.from_json(row).plans],
        selection,
    )


def generate(name: str, version: int = NEWEST) -> Iterator[Scenario]:
    """What the suite's file must hold. Each branch gets its stated share, in an order that tells nothing."""
    for family in FROZEN[name]:
        rng = Rng(name, family.name)
        branches = rng.shuffled(branch for branch, count in family.branches.items() for _ in range(count))
        for number, branch in enumerate(branches, 1):
            yield make_scenario(f"{family.name}_{number}", family, branch, "frozen", rng.child(number), version)
