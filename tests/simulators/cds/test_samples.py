"""The examples of CDS Hooks 2.0.1, and exchanges captured from its reference services."""

import pytest
from starlette.responses import Response

from tests.support.cds_service import card, suggestion


async def test_the_discovery_example_registers(clinic, service, sample):
    service.answers["/cds-services"] = sample("01")
    reply = await clinic().register(service.discovery_url)
    assert (reply.body, reply.details["deviations"]) == (sample("01"), [])


@pytest.mark.parametrize(("name", "hook"), [("02", "patient-view"), ("order-select",) * 2, ("order-sign",) * 2])
async def test_the_example_contexts_reach_a_service_unchanged(clinic, service, sample, name, hook):
    cds = clinic()
    service.offer("listener", hook, {"cards": []})
    await cds.register(service.discovery_url)
    await cds.send("POST", f"hooks/{hook}", sample(name))
    assert service.bodies("listener")[0]["context"] == sample(name)["context"]


@pytest.mark.parametrize(("name", "deviations"), [("12", []), ("19", []), ("20", ["cards[0]: indicator is missing"])])
async def test_the_example_responses_are_read(clinic, service, sample, name, deviations):
    cds = clinic()
    service.offer("example", "patient-view", sample(name))
    await cds.register(service.discovery_url)
    reply = await cds.fire()
    assert reply.body["errors"] == []
    for given, shown in zip(sample(name)["cards"], reply.body["cards"], strict=True):
        assert shown == {"uuid": shown["uuid"], "service": "example"} | given
    assert [each.rpartition(":")[0] for each in reply.details["calls"][0]["deviations"]] == deviations


@pytest.mark.parametrize("name", ["21", "22", "23"])
async def test_the_example_feedback_is_forwarded_as_it_was_given(clinic, service, sample, name):
    cds, (feedback,) = clinic(), sample(name)["feedback"]
    suggestions = [suggestion(each["id"]) for each in feedback.get("acceptedSuggestions", [])]
    service.offer("example", "patient-view", {"cards": [card("Advice", *suggestions, uuid=feedback["card"])]})
    await cds.register(service.discovery_url)
    await cds.fire()
    await cds.send("POST", "feedback", sample(name))
    assert service.bodies("example/feedback") == [sample(name)]


@pytest.fixture
def replay(clinic, service, sample):
    """Fires a captured request's hook, with the named services giving their captured answers."""
    captured = sample("captured")

    async def fire(request, answers):
        for path, name in {"": "ref-discovery", **answers}.items():
            status, body = captured[name]["status"], captured[name]["response"]
            service.answers[f"/cds-services{path}"] = Response(body, status) if isinstance(body, str) else body
        cds, sent = clinic(), captured[request]["request"]
        await cds.register(service.discovery_url)
        return cds, await cds.fire(sent["hook"], sent["context"])

    return fire


@pytest.mark.parametrize("name", ["ref-greeting-prefetch", "ref-greeting-callback"])
async def test_the_captured_greetings(replay, service, name):
    _, reply = await replay(name, {"/patient-greeting": name})
    assert [each["summary"] for each in reply.body["cards"]] == ["Now seeing: Ada"]
    assert service.bodies("patient-greeting")[0]["prefetch"]["patient"]["id"] == "p1"


async def test_the_captured_412(replay):
    _, reply = await replay("ref-greeting-412", {"/patient-greeting": "ref-greeting-412"})
    assert "412" in reply.body["errors"][0]["message"]


@pytest.mark.parametrize(("answer", "forwarded"), [("ref-feedback", True), ("ref-feedback-unsupported", False)])
async def test_the_captured_price_check_and_its_feedback(replay, service, sample, answer, forwarded):
    answers = {"/cms-price-check": "ref-price-check", "/cms-price-check/feedback": answer}
    cds, reply = await replay("ref-price-check", answers)
    assert "selectionBehavior" in reply.details["calls"][0]["deviations"][0]
    feedback = sample("captured")[answer]["request"]
    (receipt,) = (await cds.send("POST", "feedback", feedback)).body["feedback"]
    assert (receipt["forwarded"], "note" in receipt) == (forwarded, not forwarded)
    assert service.bodies("cms-price-check/feedback") == [feedback]
    assert await cds.drugs() == ["Naproxen 500 MG Delayed Release Oral Tablet", "Warfarin"]


async def test_the_captured_imaging_advice_updates_its_draft_order(replay):
    cds, reply = await replay("ref-pama", {"/pama-imaging": "ref-pama"})
    (shown,) = reply.body["cards"]
    assert [action["type"] for action in reply.body["systemActions"]] == ["update"]
    assert list(cds.overlay.written) == []
    await cds.feedback(shown["uuid"], "accepted", shown["suggestions"][0]["uuid"])
    assert [each["id"] for each in await cds.overlay.find("ServiceRequest?code=75561")] == ["s1"]
