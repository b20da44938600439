"""Write a frozen suite's file from its families. A change to what its scores mean needs a new version.

python -m medagentbench.tasks.suites.freeze extended 2
"""

import json
import sys
from typing import Any

from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.tasks.suites.frozen import frozen_file, generate
from medagentbench.tasks.suites.scenario import Scenario


def freeze(name: str, version: int) -> None:
    lines = [{"suite": name, "version": version}, *map(frozen_line, generate(name, version))]
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    frozen_file(name, version).write_bytes(text.encode())


def frozen_line(scenario: Scenario) -> dict[str, Any]:
    return {
        "task": scenario.task.to_json(),
        "branch": scenario.branch,
        **({"variant": scenario.variant} if scenario.variant else {}),
        "charts": [plan.to_json() for plan in scenario.plans],
        "checksums": [chart_checksum(plan) for plan in scenario.plans],
    }


if __name__ == "__main__":
    freeze(sys.argv[1], int(sys.argv[2]))
