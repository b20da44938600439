"""How long a person waits for the HTML report of a large run, in Chromium.

    python -m benchmarks.report_page    # needs chromium on PATH

The run is copies of four level-5 workflow episodes, each filled up with its patients' records to 400,000 characters,
or about 100,000 tokens. Copies lie too far apart for gzip to gain by their being alike.
"""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.targets import Row, at_most, parser, report
from medagentbench import Benchmark, Options
from medagentbench.agents.scripted import scripted_agent
from medagentbench.reports.html_report import write_html_report
from medagentbench.runs.jobs import Job, run_episodes
from medagentbench.runs.plan import plan_run
from medagentbench.runs.records import AgentInfo, SavedEpisode
from medagentbench.runs.saved_run import SavedRun

TASKS, CHARS = 4, 400_000
TYPES = "Observation", "DocumentReference", "MedicationRequest", "Condition"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Each sets one filter, and waits until its first episode has been painted with its transcript.
FILTER = """async ([name, value]) => {
  const start = performance.now(), field = document.querySelector(`[name=${name}]`);
  document.getElementById("episode").replaceChildren();
  field.form.reset();
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(".transcript .message") && performance.now() - start < 10000);
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""
FIRST_EPISODE = """window.firstEpisode = (async () => {
  do await new Promise(requestAnimationFrame); while (!document.querySelector("#episode h3"));
  console.timeStamp("shown");
  return performance.now();
})()"""


async def large_run(episodes: int) -> SavedRun:
    benchmark, full = (Benchmark(Options(suite="workflows", level=[5], pages=each)) for each in ("compact", "full"))
    played: list[SavedEpisode] = []
    jobs = (Job(task, 0) for task in benchmark.tasks[:TASKS])
    await run_episodes(benchmark, scripted_agent("skips-notes", benchmark), jobs, played.append)
    for saved in played:
        session = full.open(full.task(saved.task_id))
        patients = dict.fromkeys(str(check.subject).split()[0] for check in saved.verdict.checks)
        for query in cycle(f"{kind}?patient={patient}" for patient in patients for kind in TYPES):
            if sum(len(message["content"] or "") for message in saved.transcript) >= CHARS:
                break
            saved.transcript.append({"role": "tool", "content": (await session.call("search", {"query": query})).text})
    info = plan_run(benchmark, AgentInfo(agent="skips-notes"), len(played), rollouts=episodes // len(played))

    def copies() -> Iterator[SavedEpisode]:
        for number, saved in enumerate(islice(cycle(played), info.planned)):
            yield saved.model_copy(update={"rollout": number // len(played)})

    return SavedRun(Path(), info, copies)


def rows(episodes: int) -> Iterator[Row]:
    run = asyncio.run(large_run(episodes))
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "report.html"), time.process_time()
        write_html_report(run, path)
        yield Row(f"Writing the page of {episodes:,} episodes, s of CPU", time.process_time() - start)
        yield Row("… its size, MB", path.stat().st_size / 1e6)
        yield from waits_for(path)


def waits_for(path: Path) -> Iterator[Row]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page(offline=True)
        page.add_init_script(FIRST_EPISODE)
        devtools, when_shown = page.context.new_cdp_session(page), []
        devtools.send("Performance.enable")
        devtools.on("Performance.metrics", lambda event: when_shown.append(cpu_ms(event)))
        page.goto(path.as_uri(), timeout=0)
        yield at_most("Until the scores, the list and an episode show, s", page.evaluate("firstEpisode") / 1000, 1)
        yield Row("… the page's CPU, s", when_shown[0] / 1000)
        loading = "performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd"
        yield Row("Until the last transcript has loaded, s", page.evaluate(loading) / 1000)
        start = cpu_ms(devtools.send("Performance.getMetrics"))
        yield Row("… the page's CPU, s", start / 1000)
        changes = [("verdict", "failed"), ("family", "refills"), ("family", "prior_auth"), ("reason", "unsafe")]
        changes += [("search", text) for text in ("h", "heparin", "heparin aptt", "")]
        waits = sorted(page.evaluate(FILTER, change) for change in changes)
        yield at_most("A filter or a search, the median, ms", waits[len(waits) // 2], 200)
        yield Row("… the slowest, ms", waits[-1])
        spent = cpu_ms(devtools.send("Performance.getMetrics")) - start
        yield Row("… the page's CPU, the mean, ms", spent / len(changes))


def cpu_ms(reading: dict[str, Any]) -> float:
    """What the page's own thread has used. Unlike a wait, it hardly grows on a busy machine."""
    return 1000 * next(each["value"] for each in reading["metrics"] if each["name"] == "ThreadTime")


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--episodes", type=int, default=3000)
    report(rows(arguments.parse_args().episodes))
