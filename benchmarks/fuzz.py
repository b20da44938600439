"""Fuzz a parser with atheris (`pip install atheris`). Any fault, `error` verdict or input that takes 5 s is a finding.

python -m benchmarks.fuzz replies|answers|orders|urls [SECONDS]
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["medagentbench"]):
    from medagentbench import Benchmark, Options

CONFORMANCE = Path(__file__).parents[1] / "tests" / "data" / "conformance"
BASE = "http://localhost:8080/fhir/"
EPISODES = [json.loads(line) for line in (CONFORMANCE / "episodes.jsonl").read_text().splitlines()]
FILES = {"test_data_path": CONFORMANCE / "tasks.json", "ehr": CONFORMANCE / "charts.ndjson"}
BENCHMARKS = [Benchmark(Options(**FILES, rules=rules), _prompted=False) for rules in ("paper", "clinical")]
LOOP = asyncio.new_event_loop()
WORDS = (
    "<think> </think> ``` PUT _sort=- _count= _offset= _elements= _include= _revinclude= _summary=count _getpages= "
    "_getpagesoffset= _total=accurate date=gt date=ne :not= :text= :missing=true .identifier= value-quantity= %2e "
    "mg/dL mmol/L 08:00 8am Nov DECLINE timing repeat period duration rateRatio numerator component contained q6h daily"
)

# For each parser: how the replies that exercise it begin.
OPENINGS = {"replies": "", "answers": "FINISH(", "orders": f"POST {BASE}", "urls": f"GET {BASE}"}


def seeds(opening: str) -> list[bytes]:
    """Each is an episode's number, the place of one reply in it, and that reply less its opening."""
    return [
        bytes([number, place]) + reply.removeprefix(opening).encode()
        for number, episode in enumerate(EPISODES)
        for place, reply in enumerate(episode["replies"])
        if reply.startswith(opening)
    ]


async def play(opening: str, data: bytes) -> None:
    number, place = data[:2].ljust(2)
    recorded = EPISODES[number % len(EPISODES)]
    replies = list(recorded["replies"])
    replies[place % len(replies)] = opening + data[2:].decode(errors="surrogateescape")
    benchmark = BENCHMARKS[len(data) % 2]
    episode = benchmark.start(benchmark.task(recorded["task_id"]))
    for reply in (*replies, "FINISH([])"):
        if not episode.done:
            await episode.step(reply)
    for rules in benchmark.rule_sets:
        verdict = await benchmark.grade(episode, rules)
        assert verdict.status != "error", verdict.reasons
        json.dumps([verdict.to_json(), episode.messages], ensure_ascii=False).encode()


def main() -> None:
    opening, seconds = OPENINGS[sys.argv[1]], sys.argv[2] if len(sys.argv) > 2 else "600"
    work = Path(tempfile.mkdtemp(prefix="medagentbench-fuzz-"))
    (corpus := work / "corpus").mkdir()
    for number, seed in enumerate(seeds(opening)):
        (corpus / str(number)).write_bytes(seed)
    (work / "words").write_text("".join(f'"{word}"\n' for word in WORDS.split()))
    flags = [f"-max_total_time={seconds}", "-timeout=5", f"-dict={work / 'words'}", f"-artifact_prefix={work}/"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], lambda data: LOOP.run_until_complete(play(opening, data)))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
