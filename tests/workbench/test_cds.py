"""The CDS simulator inside a real workbench, over HTTP."""

import asyncio
import json
import time

import httpx
import pytest
from starlette.responses import Response

from medagentbench.agents.agent import play
from medagentbench.agents.model import Endpoint, ModelAgent
from medagentbench.benchmark import Benchmark
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.workbench.settings import Settings
from tests.support.cds_service import VIEW, CdsService, benchmark_file, card, create, hang, order, suggestion
from tests.support.model_server import ModelServer
from tests.support.prior_auth import tool_call
from tests.support.workbench import Refused

ADD = card("Add an ACE inhibitor", suggestion("s", create(order())), uuid="c")
ORDERED = {"type": "fhir-resource-state", "resource_type": "MedicationRequest", "count": 1}
ACCEPT = {"card": "c", "outcome": "accepted", "acceptedSuggestions": [{"id": "s"}]}
OVERRIDE = {
    "card": "c",
    "outcome": "overridden",
    "overrideReason": {"reason": {"code": "k1"}, "userComment": "A cough"},
}
IGNORE = {"card": "c", "outcome": "ignored"}
TRIGGERS = [
    {"name": "first", "hook": "patient-view", "context": VIEW},
    {"name": "second", "hook": "patient-view", "context": VIEW | {"patientId": "p2"}},
]


@pytest.fixture
def service():
    with CdsService() as running:
        yield running


class Program:
    """An agent of the user's own, at work on a task with its run's token."""

    @classmethod
    async def start(cls, api, criteria, **file):
        self = cls()
        benchmark = await api("benchmarks", "import", yaml=benchmark_file(criteria, **file))
        self.run, (pending,) = await api.run(benchmark["id"])
        self.operator, self.api = api, api.holding(self.run["token"])
        self.task_run = await self.api("task-runs", "start", id=pending["id"])
        return self

    async def post(self, path, **body):
        return (await self.api.request("POST", f"/v1/benchmark-runs/{self.run['id']}/{path}", json=body)).json()

    async def register(self, service):
        return await self.post("cds/services", discovery_url=service.discovery_url)

    async def fire(self):
        return await self.post("cds/hooks/patient-view", context=VIEW)

    async def results(self):
        await self.api("task-runs", "complete", id=self.task_run["id"])
        self.task_run = await self.operator("task-runs", "get", id=self.task_run["id"])
        return [each["result"] for each in self.task_run["evalRuns"]]


def feedback_is(outcome, **fields):
    return {"type": "cds-feedback", "outcome": outcome, **fields}


def card_is(**fields):
    return {"type": "cds-card", **fields}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([], "fail fail fail fail"),
        ([ACCEPT], "pass pass fail fail"),
        ([ACCEPT, ACCEPT], "pass pass fail fail"),
        ([OVERRIDE], "fail fail pass fail"),
        ([IGNORE], "fail fail fail pass"),
        ([IGNORE, OVERRIDE, ACCEPT, OVERRIDE], "pass pass fail fail"),
    ],
)
async def test_the_chart_and_the_last_outcome_are_scored(api, given, expected):
    outcomes = [feedback_is(each, summary="ace  INHIBITOR", count=1) for each in ("accepted", "overridden", "ignored")]
    program = await Program.start(api, [ORDERED, *outcomes], cards={"patient-view": [ADD]})
    await program.fire()
    for feedback in given:
        await program.post("cds/feedback", **feedback)
    assert await program.results() == expected.split()


async def test_a_bare_code_in_a_canned_card_or_a_trigger_is_text(api):
    bare = order() | {"medicationCodeableConcept": {"coding": [{"code": 8591}]}}
    cards = {"patient-view": [card("Add potassium", suggestion("s", create(bare)), uuid="c")]}
    drafts = {"resourceType": "Bundle", "entry": [{"resource": bare}]}
    triggers = [{"hook": "order-sign", "context": VIEW | {"draftOrders": drafts}}]
    program = await Program.start(api, [ORDERED], cards=cards, triggers=triggers)
    await program.fire()
    await program.post("cds/feedback", **ACCEPT)
    with CdsService() as service:
        await program.register(service)
    assert await program.results() == ["pass"]
    assert '"code": "8591"' in json.dumps(program.task_run["evidence"][-1]["request"])


async def test_each_field_of_a_feedback_criterion_narrows_it(api):
    other = card("Other", suggestion("s"), suggestion("t"), uuid="d", indicator="critical", detail="Why")
    right_and_wrong = {
        "hook": ("patient-view", "order-sign"),
        "patient_id": ("p1", "p2"),
        "service": ("canned", "other"),
        "card": ("d", "c"),
        "detail": ("why", "how"),
        "source": ("test", "guideline"),
        "indicator": (["warning", "Critical"], "info"),
        "suggestion": ("t", "Do s"),
    }
    criteria = [feedback_is("accepted", **{name: value}) for name, pair in right_and_wrong.items() for value in pair]
    criteria += [
        feedback_is("overridden", card=each) for each in ("ace inhibitor", "d", {"uuid": "c"}, {"summary": "x"})
    ]
    criteria += [feedback_is("overridden", overrideReason=reason) for reason in ("k1", "k", "COUGH", "rash")]
    program = await Program.start(api, criteria, cards={"patient-view": [ADD, other]})
    await program.fire()
    await program.post("cds/feedback", feedback=[OVERRIDE, ACCEPT | {"card": "d", "acceptedSuggestions": ["t"]}])
    assert await program.results() == ["pass", "fail"] * 12


async def test_a_suggestion_with_an_invalid_action_is_not_accepted_and_changes_nothing(api):
    broken = card("Add", suggestion("s", create(order()), create(order(intent="whim"))), uuid="c")
    program = await Program.start(
        api, [ORDERED | {"count": 0}, feedback_is("accepted")], cards={"patient-view": [broken]}
    )
    await program.fire()
    assert (await program.post("cds/feedback", **ACCEPT))["error"] == "validation_error"
    assert await program.results() == ["pass", "fail"]


@pytest.mark.parametrize(("follows", "result"), [(True, "pass"), (False, "fail")])
async def test_a_card_that_sends_the_agent_to_the_payer(api, follows, result):
    fields = [{"path": "cptCode", "expected": "72148"}, {"path": "status", "expected": "approved"}]
    criterion = {"type": "portal-state-match", "resource_type": "prior_auth", "fields": fields}
    program = await Program.start(api, [criterion], cards={"patient-view": [card("Get authorisation", detail="72148")]})
    (shown,) = (await program.fire())["cards"]
    await program.post("cds/feedback", card=shown["uuid"], outcome="accepted")
    if follows:
        await program.post("portal/prior-auths", memberId="M1", cptCode=shown["detail"], diagnosisCodes=["M54.5"])
    assert await program.results() == [result]


async def test_faulty_services_do_not_hold_back_a_healthy_one(api, service):
    answers = {"hangs": hang, "fails": Response("", 500), "babbles": Response("?!"), "works": {"cards": [ADD]}}
    for name, answer in answers.items():
        service.offer(name, "patient-view", answer)
    criteria = [card_is(summary="ACE"), card_is(service="works", count=1), card_is(summary="other", count=0)]
    program = await Program.start(api, criteria, timeout=1)
    await program.register(service)
    fired = await asyncio.wait_for(program.fire(), 15)
    assert [each["service"] for each in fired["cards"]] == ["works"]
    assert [each["service"] for each in fired["errors"]] == ["hangs", "fails", "babbles"]
    assert await program.results() == ["pass", "pass", "fail"]


RELYING = [ORDERED, feedback_is("accepted", summary="ACE"), feedback_is("overridden", summary="ACE", count=0)]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([Response("", 500)], "error error error"),
        ([Response("", 500), {"cards": [card("Other advice")]}], "fail error error"),
        ([Response("", 500), {"cards": [ADD]}], "fail fail pass"),
        ([{"cards": []}], "fail fail pass"),
    ],
)
async def test_a_fault_of_a_service_that_the_agent_relies_on_is_no_zero_and_no_pass(api, service, answers, expected):
    for number, answer in enumerate(answers):
        service.offer(f"s{number}", "patient-view", answer)
    program = await Program.start(api, RELYING)
    await program.register(service)
    await program.fire()
    assert await program.results() == expected.split()
    run = await api.ended(program.run)
    assert (run["status"], run["score"] is None) == (("Failed", True) if "error" in expected else ("Completed", False))


async def test_a_fault_that_the_agent_got_past_is_no_excuse(api, service):
    service.offer("flaky", "patient-view", Response("", 503))
    program = await Program.start(api, RELYING)
    await program.register(service)
    await program.fire()
    service.answers["/cds-services/flaky"] = {"cards": []}
    await program.fire()
    assert await program.results() == ["fail", "fail", "pass"]


@pytest.mark.parametrize(("is_named", "result"), [(True, "error"), (False, "fail")])
async def test_failed_discovery_is_an_outage_only_at_an_address_that_the_task_gave(api, service, is_named, result):
    service.answers["/cds-services"] = Response("", 503)
    instruction = f"Ask {service.discovery_url}." if is_named else "See the patient"
    program = await Program.start(api, [ORDERED], instruction=instruction)
    await program.register(service)
    assert await program.results() == [result]


async def test_a_token_reads_one_chart_for_a_while_and_is_never_stored(api, service, tmp_path, monkeypatch):
    service.offer("reader", "patient-view", {"cards": [ADD]}, prefetch={"patient": "Patient/{{context.patientId}}"})
    read = {"type": "interaction", "simulator": "FHIR", "method": "GET"}
    program, neighbour = await Program.start(api, [ORDERED, read]), await Program.start(api, [ORDERED])
    await program.register(service)
    await program.fire()
    (request,) = service.bodies("reader")
    chart, token = request["fhirServer"], request["fhirAuthorization"]["access_token"]

    async def status(method, url, body=None):
        return (await api.holding(token).request(method, url, json=body)).status_code

    assert await status("GET", f"{chart}/AllergyIntolerance?patient=p1") == 200
    bundle = {"resourceType": "Bundle", "type": "transaction"}
    for method, path, body in [
        ("POST", "/MedicationRequest", order()),
        ("DELETE", "/Patient/p1", None),
        ("POST", "", bundle),
    ]:
        assert await status(method, chart + path, body) == 403
    others = [each["url"] for run in (program, neighbour) for each in run.task_run["sandboxes"]]
    assert [await status("GET", f"{url}Patient") for url in others] == [401] * 6
    assert await status("GET", f"/v1/task-runs/{program.task_run['id']}") == 401
    with monkeypatch.context() as later:
        expiry = time.monotonic() + request["fhirAuthorization"]["expires_in"]
        later.setattr("medagentbench.simulators.cds.access.time", type("Clock", (), {"monotonic": lambda: expiry}))
        assert await status("GET", f"{chart}/Patient/p1") == 401

    (new_order,) = (await program.post("cds/feedback", **ACCEPT))["changed"]
    assert await program.results() == ["pass", "fail"]  # The service's read is not the agent's.
    with pytest.raises(httpx.TransportError):
        await status("GET", f"{chart}/Patient/p1")
    evidence = program.task_run["evidence"]
    assert [(event["actor"], event["resources"]) for event in evidence] == [
        ("agent", []),
        ("agent", ["Patient/p1"]),
        ("service", ["AllergyIntolerance/a1"]),
        ("agent", [new_order]),
    ]
    assert evidence[1]["details"]["calls"][0]["prefetch"]["patient"]["id"] == "p1"
    assert not any(token.encode() in file.read_bytes() for file in tmp_path.glob("workbench.db*"))


async def test_the_direct_routes_of_a_playground(api):
    benchmark = await api("benchmarks", "import", yaml=benchmark_file([ORDERED], cards={"patient-view": [ADD]}))
    playground = await api("playgrounds", "create", environmentId=benchmark["environmentId"])
    urls = {each["type"]: each["url"] for each in playground["sandboxes"]}
    refusal = await api.request("POST", f"{urls['CDS']}services", json={"discovery_url": "cds.invalid"})
    assert (refusal.status_code, refusal.json()["error"]) == (400, "validation_error")
    assert (await api.request("POST", f"{urls['CDS']}feedback", json=ACCEPT)).status_code == 404
    await api.request("POST", f"{urls['CDS']}hooks/patient-view", json={"context": VIEW})
    await api.request("POST", f"{urls['CDS']}feedback", json={"feedback": [ACCEPT]})
    assert (await api.request("GET", f"{urls['FHIR']}MedicationRequest")).json()["total"] == 1


def warns_of_p1(request):
    return {"cards": [card("Allergy")] if request["context"]["patientId"] == "p1" else []}


WARNS_THEN_QUIET = [card_is(trigger="first", summary="allergy"), card_is(patient_id="p2", count=0)]


@pytest.mark.parametrize(
    ("hook", "answer", "expected"),
    [
        ("patient-view", warns_of_p1, "pass pass"),
        ("patient-view", {"cards": [card("Allergy")]}, "pass fail"),
        ("patient-view", {"cards": []}, "fail pass"),
        ("patient-view", Response("", 500), "fail fail"),
        ("patient-view", {"cards": [{}]}, "fail fail"),
        ("order-sign", warns_of_p1, "fail fail"),
        (None, None, "fail fail"),
    ],
)
async def test_triggers_score_a_service_and_only_an_answer_is_silence(api, service, hook, answer, expected):
    program = await Program.start(api, WARNS_THEN_QUIET, triggers=TRIGGERS, cards={"patient-view": [card("Allergy")]})
    if hook:
        service.offer("tested", hook, answer)
        await program.register(service)
    assert await program.results() == expected.split()


async def test_a_service_is_judged_as_last_registered_whatever_the_agent_fires(api, service):
    program = await Program.start(api, WARNS_THEN_QUIET, triggers=TRIGGERS)
    service.offer("tested", "patient-view", {"cards": [card("Allergy")]})
    await program.register(service)
    service.answers["/cds-services/tested"] = {"cards": []}
    await program.register(service)
    service.answers["/cds-services/tested"] = warns_of_p1
    await program.fire()
    assert await program.results() == ["fail", "pass"]


async def test_grading_waits_for_triggers_that_are_being_fired(api, service):
    async def slowly(request):
        await asyncio.sleep(0.1)
        return warns_of_p1(request)

    service.offer("tested", "patient-view", slowly)
    program = await Program.start(api, WARNS_THEN_QUIET, triggers=TRIGGERS)
    registering = asyncio.create_task(program.register(service))
    async with asyncio.timeout(30):
        while not service.bodies("tested"):
            await asyncio.sleep(0.005)
    assert await program.results() == ["pass", "pass"]
    await registering


async def test_grading_waits_for_feedback_that_is_being_forwarded(api, service):
    service.offer("slow", "patient-view", {"cards": [ADD]})
    service.answers["/cds-services/slow/feedback"] = hang
    program = await Program.start(api, [ORDERED, feedback_is("accepted")], timeout=0.5)
    await program.register(service)
    await program.fire()
    accepting = asyncio.create_task(program.post("cds/feedback", **ACCEPT))
    async with asyncio.timeout(30):
        while not service.bodies("slow/feedback"):
            await asyncio.sleep(0.005)
    assert await program.results() == ["pass", "pass"]
    assert "No answer" in (await accepting)["feedback"][0]["note"]


async def test_triggers_are_edited_and_exported(api):
    benchmark = await api("benchmarks", "import", yaml=benchmark_file([card_is()]))
    (task,) = await api.items("tasks", benchmarkId=benchmark["id"])
    await api("tasks", "update", id=task["id"], triggers=TRIGGERS)
    copy = await api("benchmarks", "import", **await api("benchmarks", "export", id=benchmark["id"]))
    assert (await api.items("tasks", benchmarkId=copy["id"]))[0]["triggers"] == TRIGGERS


@pytest.mark.parametrize(
    ("criterion", "file", "cause"),
    [
        (card_is(trigger="third"), {"triggers": TRIGGERS}, "none of the task's triggers"),
        (card_is(), {"triggers": TRIGGERS, "hooks": ["order-sign"]}, "not advertised"),
        (card_is(), {"triggers": [{"hook": "order-sign", "context": VIEW}]}, "needs draftOrders"),
        (card_is(indicator="red"), {}, "critical"),
        (feedback_is("ignored", suggestion="s"), {}, "only with the outcome accepted"),
        (card_is(), {"cards": {"patient-view": [card(indicator=None)]}}, "indicator is missing"),
    ],
)
async def test_what_could_never_pass_is_refused_before_it_runs(api, criterion, file, cause):
    with pytest.raises(Refused, match=cause):
        await Program.start(api, [criterion], **file)


def test_a_bad_allowed_host_is_refused_at_start_up():
    with pytest.raises(UsageError, match="not a host"):
        Settings(allowed_hosts=["*"]).check()


async def test_in_a_benchmark_file_a_model_has_the_tools_and_a_service_reads_the_chart(tmp_path, service):
    async def advise(request):
        headers = {"Authorization": f"Bearer {request['fhirAuthorization']['access_token']}"}
        async with httpx.AsyncClient(
            base_url=request["fhirServer"], headers=headers, verify=False, trust_env=False
        ) as chart:
            refused, read = await chart.delete("Patient/p1"), await chart.get("Patient/p1")
        return {"cards": [ADD | {"detail": f"{refused.status_code} {read.json()['name'][0]['family']}"}]}

    service.offer("reader", "patient-view", advise)
    calls = [
        tool_call("cds_register_services", discoveryUrl=service.discovery_url),
        tool_call("cds_fire_hook", hook="patient-view", context=VIEW),
        tool_call("cds_send_feedback", **ACCEPT),
        tool_call("finish"),
    ]
    (path := tmp_path / "cds.yaml").write_text(benchmark_file([ORDERED, card_is(detail="403 Okafor")]))
    benchmark = Benchmark(Options(benchmark=path))
    episode = benchmark.start(benchmark.tasks[0])
    with ModelServer(lambda _: calls.pop(0)) as model:
        agent = ModelAgent(Endpoint("m", model.url, None))
        await play(episode, agent)
        await agent.close()
    assert (await benchmark.grade(episode)).reward == 1
    token = service.bodies("reader")[0]["fhirAuthorization"]["access_token"]
    assert token not in json.dumps([await benchmark.evidence(episode), episode.messages])
    await benchmark.close()
