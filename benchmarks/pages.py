"""The size of compact pages against full ones, in characters and in a real model's tokens.

    python -m benchmarks.pages    # downloads the tokenizer

For one task of each family, it takes the first page of each type in the patient's chart, with no `_count`.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.targets import Row, at_most, parser, report
from medagentbench import Benchmark, Options
from medagentbench.fhir.compact import shown_in

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
TYPES = (
    "Observation MedicationRequest Condition Procedure ServiceRequest Encounter Immunization DiagnosticReport "
    "AllergyIntolerance"
).split()
MAX_SHARE = 0.25


async def default_pages() -> dict[str, list[tuple[str, str]]]:
    """By type, each page that has a record: compact, and full."""
    pages = defaultdict(list)
    for suite in ("builtin", "extended"):
        compact, full = (Benchmark(Options(suite=suite, protocol="tools", pages=each)) for each in ("compact", "full"))
        for task in {task.family: task for task in full.tasks if task.patient}.values():
            sessions = compact.open(task), full.open(task)
            for resource_type in TYPES:
                query = {"query": f"{resource_type}?patient={task.patient}"}
                table, bundle = [(await session.call("search", query)).text for session in sessions]
                if shown_in(table).references:
                    pages[resource_type].append((table, bundle))
    return pages


def rows() -> Iterator[Row]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    by_type = asyncio.run(default_pages())
    for unit, size in (("characters", len), ("tokens", lambda text: len(tokenizer.encode(text).ids))):
        sizes = {name: [sum(map(size, texts)) for texts in zip(*pages, strict=True)] for name, pages in by_type.items()}
        compact, full = map(sum, zip(*sizes.values(), strict=True))
        count = sum(map(len, by_type.values()))
        yield at_most(f"Compact / full, {count} default pages, in {unit}", compact / full, MAX_SHARE)
        share, name = max((compact / full, name) for name, (compact, full) in sizes.items())
        yield Row(f"… the type that shrinks least, {name}", share)


if __name__ == "__main__":
    parser(__doc__).parse_args()
    report(rows())
