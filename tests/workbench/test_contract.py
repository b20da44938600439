"""A suite and a benchmark file are two sources of tasks over one engine."""

import json

from medagentbench import Benchmark, Options
from medagentbench.core.events import Write
from medagentbench.core.simulator import Request
from medagentbench.simulators.ehr.simulator import EhrSimulator


def order_for(patient, **more):
    subject = {"reference": f"Patient/{patient}"}
    code = {"coding": [{"system": "http://loinc.org", "code": "2823-3"}]}
    order = {"status": "active", "intent": "order", "subject": subject, "code": code}
    return {"resourceType": "ServiceRequest", **order, **more}


async def acts(session, patient):
    ehr = session.simulator(EhrSimulator)
    calls = [
        ("read", {"reference": f"Patient/{patient}"}),
        ("read", {"reference": "Patient/nobody"}),
        ("search", {"query": f"Condition?patient={patient}&_count=2"}),
        ("search", {"query": "Condition?colour=red"}),
        ("create", {"resource": order_for(patient)}),
        ("create", {"resource": order_for("nobody")}),
        ("create", {"resource": order_for(patient, status="banana")}),
        ("update", {"resource": order_for(patient, id="900000001", status="revoked")}),
        ("read", {"reference": "ServiceRequest/900000001"}),
        ("create", {}),
    ]
    requests = [
        Request("POST", "ServiceRequest", json.dumps(order_for("nobody")).encode()),
        Request("POST", "ServiceRequest", json.dumps(order_for(patient)).encode()),
        Request("DELETE", "ServiceRequest/900000002"),
        Request("GET", "ServiceRequest/900000002"),
    ]
    replies = [await session.call(name, arguments) for name, arguments in calls]
    replies += [await session.send(ehr, request) for request in requests]
    return [*replies, await session.call("finish", {"answer": [1]})]


async def test_the_same_acts_get_the_same_replies_and_leave_the_same_log(tmp_path):
    suite = Benchmark(Options(suite="builtin", protocol="tools", tasks=["task9"]))
    task = suite.tasks[0]
    charts = suite.open(task).simulator(EhrSimulator).overlay
    (patient,) = await charts.find(f"Patient?identifier={task.patient}")
    records = [patient, *await charts.find(f"Condition?patient={patient['id']}")]
    environment = {
        "name": "The same chart",
        "now": task.now.isoformat(),
        "simulators": [{"name": "EHR", "type": "FHIR"}],
        "datasets": [{"name": "Chart", "resources": records}],
    }
    tasks = [{"name": "T", "instruction": "Do", "evals": [{"criterion": {"type": "answer", "expected": 1}}]}]
    (path := tmp_path / "file.yaml").write_text(
        json.dumps({"format": 1, "name": "B", "environment": environment, "tasks": tasks})
    )
    file = Benchmark(Options(benchmark=path))

    in_suite, in_file = suite.open(task), file.open(file.tasks[0])
    assert await acts(in_suite, patient["id"]) == await acts(in_file, patient["id"])
    assert in_suite.log == in_file.log
    refusals = [event.refusal for event in in_file.log if isinstance(event, Write) and "nobody" in event.body]
    assert refusals == ["Patient/nobody does not exist"] * 2

    refused = await file.open(file.tasks[0]).call("fhir_create", {"resource": order_for("nobody")})
    assert refused.text.startswith("Error 400") and "Patient/nobody does not exist" in refused.text
