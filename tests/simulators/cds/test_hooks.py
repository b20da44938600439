import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.responses import Response

from medagentbench.simulators.cds.cards import read_advice
from medagentbench.simulators.cds.hooks import REQUIRED_CONTEXT
from medagentbench.simulators.cds.outages import worst_outage
from medagentbench.simulators.fields import SimulatorError
from tests.support.cds_service import VIEW, CdsService, card, create, drafting, hang, order, suggestion

WHOLE = drafting(order(id="d1"), encounterId="e1", medications={"resourceType": "Bundle"})


async def test_registering_an_address_again_replaces_its_services_alone(clinic, service):
    cds = clinic()
    service.offer("old", "patient-view", {"cards": []})
    with CdsService() as other:
        other.offer("other", "patient-view", {"cards": []})
        await cds.register(service.discovery_url)
        await cds.register(other.discovery_url)
    service.services.clear()
    service.offer("new", "patient-view", {"cards": []})
    service.answers["/cds-services/"] = service.answers["/cds-services"]
    await cds.register(service.discovery_url + "/")
    assert [each["id"] for each in (await cds.send("GET", "services")).body["services"]] == ["new", "other"]


async def test_one_id_serves_several_hooks(clinic, service):
    cds = clinic()
    for hook in ("order-select", "order-sign"):
        service.offer("both", hook, lambda request: {"cards": [card(request["hook"])]})
    await cds.register(service.discovery_url)
    for hook in ("order-select", "order-sign"):
        assert [each["summary"] for each in (await cds.fire(hook, WHOLE)).body["cards"]] == [hook]
    assert (await cds.fire("patient-view")).body == {"cards": [], "systemActions": [], "errors": []}


@pytest.mark.parametrize(
    "document", [[], {"services": 1}, {"services": [{"id": "x"}]}, Response("<p>"), Response("", 500)]
)
async def test_a_bad_discovery_document_leaves_the_services_as_they_were(clinic, service, document):
    cds = clinic()
    service.offer("kept", "patient-view", {"cards": []})
    await cds.register(service.discovery_url)
    service.answers["/cds-services"] = document
    assert (await cds.register(service.discovery_url)).body["error"] == "validation_error"
    assert len((await cds.send("GET", "services")).body["services"]) == 1


async def test_slow_discovery_is_a_timeout(clinic, service):
    service.answers["/cds-services"] = hang
    assert (await clinic(timeout=0.05).register(service.discovery_url)).body["error"] == "timeout"


@pytest.mark.parametrize("hook", REQUIRED_CONTEXT)
async def test_each_hook_needs_its_context(clinic, hook):
    cds = clinic()
    needed = {name: WHOLE[name] for name in REQUIRED_CONTEXT[hook]}
    assert (await cds.fire(hook, needed)).status == 200
    for name in needed:
        for context in ({key: needed[key] for key in needed if key != name}, needed | {name: 7}):
            refusal = (await cds.fire(hook, context)).body
            assert refusal["error"] == "validation_error"
            assert name in refusal["message"]


async def test_a_reference_in_place_of_the_patient_id_is_refused(clinic):
    assert "bare id" in (await clinic().fire(context=VIEW | {"patientId": "Patient/p1"})).body["message"]


async def test_only_advertised_hooks_fire_and_a_declared_one_is_unchecked(clinic, service):
    cds = clinic(hooks=["appointment-book"])
    service.offer("booker", "appointment-book", {"cards": []})
    await cds.register(service.discovery_url)
    assert (await cds.fire("patient-view")).body["error"] == "validation_error"
    await cds.fire("appointment-book", {"anything": [" as it was "]})
    assert service.bodies("booker")[0]["context"] == {"anything": [" as it was "]}


async def test_the_request_is_that_of_the_specification(clinic, service):
    cds = clinic()
    service.offer("greeter", "patient-view", {"cards": []})
    await cds.register(service.discovery_url)
    await cds.fire()
    await cds.fire()
    first, second = service.bodies("greeter")
    assert first.keys() == {"hook", "hookInstance", "context", "fhirServer", "fhirAuthorization"}
    assert first["fhirAuthorization"].keys() == {"access_token", "token_type", "expires_in", "scope", "subject"}
    assert first["hookInstance"] != second["hookInstance"]


async def prefetched(cds, service, context=VIEW, **templates):
    service.offer("reader", "patient-view", {"cards": []}, prefetch=templates)
    await cds.register(service.discovery_url)
    reply = await cds.fire(context=context)
    return service.bodies("reader")[0].get("prefetch"), reply


async def test_prefetch_is_filled_null_or_left_out(clinic, service):
    prefetch, reply = await prefetched(
        clinic(),
        service,
        patient="Patient/{{context.patientId}}",
        allergies="AllergyIntolerance?patient={{ context.patientId }}",
        none="Condition?patient={{context.patientId}}",
        latest="Observation?patient={{context.patientId}}&sort:desc=date",
        statements="MedicationStatement?patient={{context.patientId}}&status=active",
        user="{{context.userId}}",
        practitioner="Practitioner/{{userPractitionerId}}",
        absent="Encounter/{{context.patientId}}",
        role="PractitionerRole/{{userPractitionerRoleId}}",
        encounter="Encounter/{{context.encounterId}}",
        refused="Nonsense?patient={{context.patientId}}",
    )
    assert prefetch["patient"]["id"] == "p1"
    assert prefetch["user"]["id"] == prefetch["practitioner"]["id"] == "dr1"
    assert (prefetch["allergies"]["total"], prefetch["none"]["total"], prefetch["absent"]) == (1, 0, None)
    assert reply.details["calls"][0]["unresolved"].keys() == {"role", "encounter", "refused"}
    assert not prefetch.keys() & {"role", "encounter", "refused"}
    assert reply.resources == ["Patient/p1", "AllergyIntolerance/a1", "Practitioner/dr1"]


@pytest.mark.parametrize("patient_id", ["nobody,p1", "p1&_count=1", "p1?_format=json", "../Patient/p1", "p1#"])
async def test_a_context_value_stays_a_value(clinic, service, patient_id):
    templates = {"read": "Patient/{{context.patientId}}", "search": "Patient?_id={{context.patientId}}"}
    prefetch, reply = await prefetched(clinic(), service, VIEW | {"patientId": patient_id}, **templates)
    assert reply.resources == []
    assert prefetch["search"]["total"] == 0


async def test_default_prefetch_is_for_a_service_that_lists_none(clinic, service):
    cds = clinic(defaultPrefetch={"patient": "Patient/{{context.patientId}}"})
    service.offer("plain", "patient-view", {"cards": []})
    prefetch, _ = await prefetched(cds, service, user="{{context.userId}}")
    assert prefetch.keys() == {"user"}
    assert service.bodies("plain")[0]["prefetch"]["patient"]["id"] == "p1"


async def test_with_no_chart_a_service_gets_no_server(clinic, service):
    prefetch, _ = await prefetched(clinic(with_chart=False), service, patient="Patient/{{context.patientId}}")
    assert prefetch is None
    assert "fhirServer" not in service.bodies("reader")[0]


async def test_faulty_services_are_listed_and_the_other_cards_arrive(clinic, service):
    cds = clinic(timeout=1, cards={"patient-view": [card("Canned")]})
    faulty = {
        "hangs": hang,
        "crashes": Response("Traceback", 500),
        "needs-more": Response("", 412),
        "not-json": Response("<html>"),
        "no-cards": {"hello": "world"},
        "bad-cards": {"cards": [7]},
        "huge": {"cards": [card(detail="x" * 1_100_000)]},
    }
    for name, answer in faulty.items():
        service.offer(name, "patient-view", answer)
    service.offer("healthy", "patient-view", {"cards": [card("Fine")], "systemActions": [{"type": "update"}]})
    await cds.register(service.discovery_url)
    with CdsService() as stopped:
        stopped.offer("down", "patient-view", {"cards": []})
        await cds.register(stopped.discovery_url)
    body = (await asyncio.wait_for(cds.fire(), 20)).body
    assert [(each["service"], each["summary"]) for each in body["cards"]] == [("healthy", "Fine"), ("canned", "Canned")]
    assert [each["service"] for each in body["errors"]] == [*faulty, "down"]
    assert body["systemActions"] == [{"type": "update", "service": "healthy"}]


async def test_services_are_called_at_once(clinic, service):
    everyone = asyncio.Barrier(3)

    async def meet(_):
        await everyone.wait()
        return {"cards": [card(uuid="same")]}

    cds = clinic()
    for name in "abc":
        service.offer(name, "patient-view", meet)
    await cds.register(service.discovery_url)
    assert len({each["uuid"] for each in (await cds.fire()).body["cards"]}) == 3


async def test_a_token_that_a_service_repeats_is_not_kept(clinic, service):
    cds = clinic()
    service.offer("echo", "patient-view", lambda request: {"cards": [card(detail=json.dumps(request))]})
    await cds.register(service.discovery_url)
    reply = await cds.fire()
    assert "REDACTED" in reply.body["cards"][0]["detail"]
    assert service.bodies("echo")[0]["fhirAuthorization"]["access_token"] not in json.dumps(reply)


BENT = {
    "summary has 140": card("x" * 140),
    "indicator is missing": card(indicator=None),
    "indicator is not valid": card(indicator="hard-stop"),
    "source.label": card(source="Test"),
    "selectionBehavior": card("Choose", suggestion("s"), selectionBehavior=None),
    "description is missing": card("Choose", suggestion("s", {"type": "create", "resource": order()})),
    "resourceId is missing": card("Choose", suggestion("s", {"type": "delete", "description": "Stop"})),
    "links[0]": card(links=[{"label": "More"}]),
}


@pytest.mark.parametrize("deviation", BENT)
async def test_a_bent_card_is_shown_from_a_service_and_refused_when_canned(clinic, service, deviation):
    cds = clinic()
    service.offer(
        "bent", "patient-view", {"cards": [BENT[deviation], card("x" * 139, suggestion("s", create(order())))]}
    )
    await cds.register(service.discovery_url)
    reply = await cds.fire()
    (recorded,) = reply.details["calls"][0]["deviations"]
    assert deviation in recorded
    assert (len(reply.body["cards"]), reply.body["errors"]) == (2, [])
    with pytest.raises(SimulatorError) as refusal:
        clinic(cards={"patient-view": [BENT[deviation]]})
    assert deviation in str(refusal.value)


def test_canned_cards_for_a_hook_that_cannot_fire_are_refused(clinic):
    with pytest.raises(SimulatorError, match="add it to hooks"):
        clinic(hooks=["order-sign"], cards={"patient-view": [card()]})


KEYS = st.sampled_from(["suggestions", "actions", "type", "label", "source", "indicator", "links", "selectionBehavior"])
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "create", "any"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, JUNK, max_size=4))
def test_any_card_with_a_summary_can_be_read(fields):
    advice = read_advice({"cards": [fields | {"summary": "Hello", "selectionBehavior": None}]})
    assert [each["summary"] for each in advice.cards] == ["Hello"]
    assert advice.deviations


def test_a_card_whose_selection_behavior_is_unknown_is_an_error():
    advice = read_advice({"cards": [card("Choose", suggestion("s"), selectionBehavior="all"), card("Fine")]})
    assert [each["summary"] for each in advice.cards] == ["Fine"]
    assert "selectionBehavior" in advice.error


@pytest.mark.parametrize("patient_id", ["p2", "P1", "_search", "p1/_history"])
async def test_canned_cards_are_not_for_a_patient_whom_the_chart_lacks(clinic, patient_id):
    config, context = {"cards": {"patient-view": [card()]}}, VIEW | {"patientId": patient_id}
    body = (await clinic(**config).fire(context=context)).body
    assert (body["cards"], body["errors"]) == (
        [],
        [{"service": "canned", "message": f"There is no patient {patient_id}"}],
    )
    assert (await clinic(records=[], **config).fire(context=context)).body["cards"]


def test_a_tasks_own_advice_is_given_and_taken_with_no_event_loop(clinic):
    def finished(coroutine):
        with pytest.raises(StopIteration) as end:
            coroutine.send(None)
        return end.value.value

    cds = clinic(
        options={"advise": lambda hook, context: [card(context["patientId"], suggestion("s", create(order())))]}
    )
    (shown,) = finished(cds.fire()).body["cards"]
    assert shown["summary"] == "p1"
    finished(cds.feedback(shown["uuid"], "accepted", "s"))
    finished(cds.session.settle())
    assert finished(cds.drugs()) == ["Lisinopril", "Warfarin"]


async def test_an_outage_is_in_the_log_until_another_attempt_gets_past_it(clinic, service):
    cds = clinic(options={"instruction": f"Use {service.discovery_url}."})
    await cds.register(f"{service.address}/made-up/cds-services")
    assert worst_outage(cds.session.log) is None
    discovery, service.answers["/cds-services"] = service.answers["/cds-services"], Response("", 503)
    await cds.register(service.discovery_url)
    assert worst_outage(cds.session.log).is_total
    service.answers["/cds-services"] = discovery
    service.offer("one", "patient-view", Response("", 500))
    service.offer("two", "patient-view", Response("", 500))
    await cds.register(service.discovery_url)
    outages = [worst_outage(cds.session.log)]
    for recovered in ("none", "one", "two"):
        service.answers[f"/cds-services/{recovered}"] = {"cards": []}
        await cds.fire()
        outages.append(worst_outage(cds.session.log))
    assert [each and each.is_total for each in outages] == [None, True, False, None]
