"""What the environment costs beside the model, as one table. It exits with 1 if a target is missed.

    python -m benchmarks                               # harness, run, episode and outside
    python -m benchmarks --tasks 64 --rounds 1         # a quick look
    python -m benchmarks --with ehr serve workbench    # the long ones too, at full size

`python -m benchmarks.NAME` runs one alone, and its `--help` gives the method.
"""

from itertools import chain

from benchmarks import ehr, episode, harness, outside, run, serve, workbench
from benchmarks.targets import report, sized_parser

EXTRAS = {"ehr": ehr.rows, "serve": serve.rows, "workbench": workbench.rows}


def main() -> None:
    arguments = sized_parser(__doc__)
    arguments.add_argument("--with", dest="extras", nargs="+", choices=EXTRAS, default=[])
    given = arguments.parse_args()
    parts = [part.rows(given.tasks, given.rounds) for part in (harness, run, episode, outside)]
    report(chain(*parts, *(EXTRAS[name]() for name in given.extras)))


if __name__ == "__main__":
    main()
