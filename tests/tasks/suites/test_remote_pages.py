"""Pages as other servers write them: with a remark among the entries, or with a record twice."""

import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.scripted import scripted_agent
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.fhir.compact import shown_in, table_text
from medagentbench.tasks.suites.charts import served_charts
from tests.support.faulty_server import FaultyServer

REMARK = {"resourceType": "OperationOutcome", "issue": [{"severity": "warning", "diagnostics": "Some may be hidden"}]}
ODDITIES = {
    "remark": lambda entries: [{"resource": REMARK, "search": {"mode": "outcome"}}, *entries],
    "unmarked remark with an id": lambda entries: [{"resource": REMARK | {"id": "1"}}, *entries],
    "repeat": lambda entries: entries + entries[::2],
}


def rewriting(oddity):
    def rewrite(text):
        page = json.loads(text)
        return json.dumps(page | {"entry": oddity(page.get("entry", []))}) if page.get("type") == "searchset" else text

    return rewrite


@pytest.mark.parametrize("oddity", ODDITIES.values(), ids=ODDITIES)
async def test_the_reference_agent_passes(oddity):
    source, tag = served_charts(Options())
    with FaultyServer(LocalEhr(source), tag) as server:
        server.rewrite = rewriting(oddity)
        benchmark = Benchmark(Options(fhir_api_base=server.base, tasks=["task1_1", "task6_1", "task6_2", "task9_1"]))
        agent = scripted_agent("reference", benchmark)
        for task in benchmark.tasks:
            episode = benchmark.start(task)
            while not episode.done:
                await episode.step(await agent(episode))
            assert (await benchmark.grade(episode)).reasons == ()
        await benchmark.close()


def test_a_compact_page_shows_a_remark_but_not_as_a_match():
    text = table_text({"entry": [{"resource": REMARK | {"id": "1"}}]})
    assert text.startswith("0 matches")
    assert "Some may be hidden" in text
    assert shown_in(text).references == []
