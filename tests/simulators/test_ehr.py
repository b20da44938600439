import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.core.events import Read, Write
from medagentbench.core.simulator import Request


@pytest.mark.parametrize("kind", [None, "batch", "transaction"])
@pytest.mark.parametrize(("method", "reads"), [("GET", 1), ("HEAD", 0)])
async def test_a_head_request_shows_nothing_so_it_is_no_read(kind, method, reads):
    benchmark = Benchmark(Options(tasks=["task2_1"]))
    session = benchmark.open(task := benchmark.tasks[0])
    target = f"Patient/{task.patient}"
    bundle = {"resourceType": "Bundle", "type": kind, "entry": [{"request": {"method": method, "url": target}}]}
    request = Request("POST", "", json.dumps(bundle).encode()) if kind else Request(method, target)
    assert (await session.send(session.simulators[0], request)).status == 200
    assert sum(isinstance(event, Read) for event in session.log) == reads


@pytest.mark.parametrize("kind", ["batch", "transaction"])
async def test_a_read_in_a_bundle_is_seen_only_after_that_bundles_writes(kind):
    benchmark = Benchmark(Options(tasks=["task2_1"]))
    session = benchmark.open(task := benchmark.tasks[0])
    patient = f"Patient/{task.patient}"
    code = {"coding": [{"system": "http://loinc.org", "code": "2823-3"}]}
    order = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "code": code}
    entries = [
        {"request": {"method": "GET", "url": patient}},
        {
            "request": {"method": "POST", "url": "ServiceRequest"},
            "resource": order | {"subject": {"reference": patient}},
        },
    ]
    bundle = {"resourceType": "Bundle", "type": kind, "entry": entries}
    await session.send(session.simulators[0], Request("POST", "", json.dumps(bundle).encode()))
    assert [type(event) for event in session.log[:2]] == [Write, Read]
