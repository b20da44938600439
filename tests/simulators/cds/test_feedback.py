import asyncio

import pytest
from starlette.responses import Response

from medagentbench.core.events import Write
from tests.support.cds_service import VIEW, card, create, drafting, order, suggestion

STOP_WARFARIN = {"type": "delete", "description": "Stop it", "resourceId": "MedicationRequest/m1"}
CHOICES = [suggestion("a", create(order("Apixaban"))), suggestion("b", create(order("Bisoprolol")))]


@pytest.fixture
def showing(clinic, service):
    """A simulator that has shown these cards from a service."""

    async def show(*cards, context=VIEW, **options):
        cds = clinic(**options)
        service.offer("advisor", "patient-view", {"cards": list(cards)})
        service.answers["/cds-services/advisor/feedback"] = Response("OK")
        await cds.register(service.discovery_url)
        await cds.fire(context=context)
        return cds

    return show


async def test_accepting_applies_every_action(showing):
    renamed = {"type": "update", "resource": {"resourceType": "Patient", "id": "p1", "active": False}}
    cds = await showing(card("Switch", suggestion("s", create(order("Apixaban")), STOP_WARFARIN, renamed), uuid="c"))
    reply = await cds.feedback("c", "accepted", "s")
    (new,) = await cds.overlay.find("MedicationRequest")
    assert new["medicationCodeableConcept"]["text"] == "Apixaban"
    assert (await cds.overlay.find("Patient"))[0]["active"] is False
    assert reply.resources == [f"MedicationRequest/{new['id']}", "MedicationRequest/m1", "Patient/p1"]


async def test_accepting_again_makes_one_order_even_at_once_or_after_firing_again(showing, service):
    cds = await showing(card("Add", *CHOICES, uuid="c"))
    replies = await asyncio.gather(*(cds.feedback("c", "accepted", "a", "a") for _ in range(3)))
    (again,) = (await cds.fire()).body["cards"]
    replies.append(await cds.feedback(again["uuid"], "accepted", "a"))
    assert [reply.status for reply in replies] == [200] * 4
    assert await cds.drugs() == ["Apixaban", "Warfarin"]
    assert len(service.bodies("advisor/feedback")) == 1


@pytest.mark.parametrize(
    "bad",
    [
        create(order(status="whenever")),
        create({"resourceType": "Nonsense"}),
        create("an order"),
        {"type": "update", "resource": order()},
        {"type": "update", "resource": order(id="unknown")},
        {"type": "delete", "resourceId": "MedicationRequest/unknown"},
        {"type": "delete", "resourceId": "AllergyIntolerance?patient=p1"},
        {"type": "merge"},
        "stop",
    ],
)
async def test_one_invalid_action_changes_nothing(showing, service, bad):
    cds = await showing(card("Switch", suggestion("s", create(order()), STOP_WARFARIN, bad), *CHOICES, uuid="c"))
    reply = await cds.feedback("c", "accepted", "s")
    assert (reply.body["error"], reply.details) == ("validation_error", None)
    assert await cds.drugs() == ["Warfarin"]
    assert service.bodies("advisor/feedback") == []
    assert (await cds.feedback("c", "accepted", "a")).status == 200


@pytest.mark.parametrize("behavior", ["at-most-one", None])
async def test_at_most_one_holds_within_a_request_and_across_them(showing, behavior):
    cds = await showing(card("Add", *CHOICES, uuid="c", selectionBehavior=behavior))
    assert (await cds.feedback("c", "accepted", "a", "b")).body["error"] == "validation_error"
    both = [{"card": "c", "outcome": "accepted", "acceptedSuggestions": [{"id": uuid}]} for uuid in "ab"]
    assert (await cds.send("POST", "feedback", {"feedback": both})).body["error"] == "conflict"
    await cds.feedback("c", "accepted", "b")
    assert (await cds.feedback("c", "accepted", "a")).body["error"] == "conflict"
    assert await cds.drugs() == ["Bisoprolol", "Warfarin"]


async def test_any_lets_more_be_accepted_later(showing, service):
    cds = await showing(card("Add", *CHOICES, uuid="c", selectionBehavior="any"))
    await cds.feedback("c", "accepted", "a")
    await cds.feedback("c", "accepted", "a", "b")
    assert await cds.drugs() == ["Apixaban", "Bisoprolol", "Warfarin"]
    assert service.bodies("advisor/feedback")[1]["feedback"][0]["acceptedSuggestions"] == [{"id": "b"}]


async def test_an_override_can_be_revised_and_an_acceptance_cannot(showing):
    cds = await showing(card("Add", *CHOICES, uuid="c"))
    await cds.feedback("c", "overridden")
    assert await cds.drugs() == ["Warfarin"]
    assert (await cds.feedback("c", "accepted", "a")).status == 200
    assert (await cds.feedback("c", "overridden")).body["error"] == "conflict"


async def test_overridden_is_forwarded_and_ignored_is_not(showing, service):
    cds = await showing(card("One", uuid="c"), card("Two", uuid="d"))
    await cds.feedback("c", "Overridden", overrideReason="Not now")
    ignored = await cds.feedback("d", "ignored")
    ((sent,),) = [body["feedback"] for body in service.bodies("advisor/feedback")]
    assert sent.pop("outcomeTimestamp").endswith("Z")
    assert sent == {"card": "c", "outcome": "overridden", "overrideReason": {"userComment": "Not now"}}
    assert ignored.details["feedback"][0]["outcome"] == "ignored"


async def test_a_card_whose_uuid_was_taken_is_forwarded_under_its_own(showing, service):
    cds = await showing(card("One", uuid="c"))
    (other,) = (await cds.fire(context=VIEW | {"patientId": "p2"})).body["cards"]
    await cds.feedback(other["uuid"], "overridden")
    assert other["uuid"] != "c" == service.bodies("advisor/feedback")[0]["feedback"][0]["card"]


@pytest.mark.parametrize(
    ("feedback", "error"),
    [
        ({"card": "unknown", "outcome": "ignored"}, "not_found"),
        ({"card": "c", "outcome": "liked"}, "validation_error"),
        ({"card": "c", "outcome": "accepted"}, "validation_error"),
        ({"card": "c", "outcome": "accepted", "acceptedSuggestions": ["z"]}, "validation_error"),
        ({"card": "c", "outcome": "ignored", "acceptedSuggestions": ["a"]}, "validation_error"),
    ],
)
async def test_one_bad_item_refuses_a_whole_list(showing, feedback, error):
    cds = await showing(card("Add", *CHOICES, uuid="c"), card("Also", *CHOICES, uuid="d"))
    good = {"card": "d", "outcome": "accepted", "acceptedSuggestions": ["a"]}
    assert (await cds.send("POST", "feedback", {"feedback": [good, feedback]})).body["error"] == error
    assert await cds.drugs() == ["Warfarin"]


async def test_actions_may_name_draft_orders(showing):
    actions = {"type": "delete", "resourceId": "d1"}, {"type": "update", "resource": order("Lower dose", id="d2")}
    cds = await showing(
        card("Fix", suggestion("s", *actions), uuid="c"), context=drafting(order(id="d1"), order(id="d2"))
    )
    assert (await cds.feedback("c", "accepted", "s")).body["changed"] == ["MedicationRequest/d2"]
    assert await cds.drugs() == ["Lower dose", "Warfarin"]


async def test_new_resources_may_refer_to_each_other(showing):
    problem = {"resourceType": "Condition", "id": "new", "subject": {"reference": "Patient/p1"}}
    treatment = order("Statin", reasonReference=[{"reference": "Condition/new"}])
    cds = await showing(card("Treat", suggestion("s", create(problem), create(treatment)), uuid="c"))
    condition, _ = (await cds.feedback("c", "accepted", "s")).body["changed"]
    assert cds.overlay.written[1]["reasonReference"] == [{"reference": condition}]


@pytest.mark.parametrize(
    ("shown", "outcome"),
    [
        (card("No uuid", *CHOICES), "accepted"),
        (card("No uuid", *CHOICES), "overridden"),
        (card("No uuid for its suggestion", {"label": "Do it"}, uuid="c"), "accepted"),
        (card("No suggestion", uuid="c"), "accepted"),
    ],
)
async def test_a_service_is_not_told_what_it_could_not_recognise(showing, service, shown, outcome):
    cds = await showing(shown)
    (given,) = (await cds.fire()).body["cards"]
    chosen = [each["uuid"] for each in given.get("suggestions", [])[:1] if outcome == "accepted"]
    reply = await cds.feedback(given["uuid"], outcome, *chosen)
    assert reply.details["feedback"][0]["outcome"] == outcome
    assert "not told" in reply.body["feedback"][0]["note"]
    assert service.bodies("advisor/feedback") == []


async def test_nothing_empty_is_forwarded(showing, service):
    cds = await showing(card(uuid="c"))
    await cds.feedback("c", "overridden", overrideReason={"reason": {}, "userComment": ""})
    assert service.bodies("advisor/feedback")[0]["feedback"][0].keys() == {"card", "outcome", "outcomeTimestamp"}


async def test_a_suggestion_meets_the_checks_of_the_ehr_and_is_in_its_log(showing):
    nobody = suggestion("x", create(order(subject={"reference": "Patient/nobody"})))
    cds = await showing(card("Add", nobody, *CHOICES, uuid="c"))
    assert "Patient/nobody does not exist" in (await cds.feedback("c", "accepted", "x")).body["message"]
    await cds.feedback("c", "accepted", "a")
    (write,) = [each for each in cds.session.log if isinstance(each, Write) and not each.refusal]
    assert "Apixaban" in write.body


async def test_a_suggestion_needs_a_chart_to_change(showing):
    cds = await showing(card("Add", *CHOICES, uuid="c"), with_chart=False)
    assert "Add a FHIR simulator" in (await cds.feedback("c", "accepted", "a")).body["message"]
