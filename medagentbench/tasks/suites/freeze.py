"""Write a frozen suite's file from its families. A change to what its scores mean needs a new version.

python -m medagentbench.tasks.suites.freeze extended 2
"""

import json
import sys

from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.packaged import DATA
from medagentbench.tasks.suites.frozen import generate


def freeze(name: str, version: int) -> None:
    rows = [
        scenario.to_json() | {"checksums": [chart_checksum(plan) for plan in scenario.plans]}
        for scenario in generate(name, version)
    ]
    lines = (json.dumps(line, separators=(",", ":")) for line in ({"suite": name, "version": version}, *rows))
    (DATA / f"{name}-{version}.jsonl").write_bytes("".join(f"{line}\n" for line in lines).encode())


if __name__ == "__main__":
    freeze(sys.argv[1], int(sys.argv[2]))
