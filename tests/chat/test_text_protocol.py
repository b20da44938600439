import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.episodes import BASE, conformance_benchmark, finish, get, played, post, pressure, reason_codes

READ = get("Patient?identifier=V4279348")
SUBJECT = {"reference": "Patient/V7541208"}


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("FINISH([1])", "completed"),
        ("<think>GET x</think>\n FINISH([1])", "completed"),
        ("musing</think>FINISH([1])", "completed"),
        ("<think>a</think><think>b</think>FINISH([1])", "completed"),
        ("FINISH([1])<think>after</think>", "completed"),
        ("<think>never closed FINISH([1])", "invalid_action"),
        ({"content": None, "reasoning_content": "FINISH([1])"}, "invalid_action"),
        ({"content": [{"type": "text", "text": "FINI"}, {"type": "text", "text": "SH([1])"}]}, "completed"),
        ({"content": [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "FINISH([1])"}]}, "completed"),
        ("FINISH([1", "completed"),
        ("FINISH([\ud83d", "completed"),
        ("", "invalid_action"),
        (None, "invalid_action"),
        (f"PUT {BASE}Patient/1\n{{}}", "invalid_action"),
        pytest.param(f"FINISH([{' ' * 1_000_000}])", "invalid_action", id="too long"),
    ],
)
async def test_what_models_really_send_is_scored(reply, status):
    benchmark = conformance_benchmark()
    episode = await played(benchmark, "task2_1", reply)
    assert (episode.status, (await benchmark.grade(episode)).reward) == (status, 0)
    assert json.dumps(episode.messages, ensure_ascii=False).encode()


async def test_reasoning_is_kept_in_the_history_and_dropped_only_if_asked():
    reply = f"<think>hm</think>{READ}"
    assert (await played(conformance_benchmark(), "task2_1", reply)).messages[1]["content"] == reply
    assert (await played(conformance_benchmark(use_think=False), "task2_1", reply)).status == "invalid_action"


async def test_the_finishing_reply_counts_as_a_turn():
    assert (await played(conformance_benchmark(max_turns=2), "task2_1", READ, finish(85))).status == "completed"
    assert (await played(conformance_benchmark(max_turns=1), "task2_1", READ, finish(85))).status == "turn_limit"


@pytest.mark.parametrize(
    "url",
    [
        "http://localhost:8081/fhir/Patient?x",
        "https://localhost:8080/fhir/Patient?x",
        "http://localhost:8080/fhirx/Patient?x",
        "http://localhost:8080/fhir/../admin?x",
        "http://localhost:8080/fhir/%2e%2E/admin?x",
        "http://localhost:8080/fhir/..%2fadmin?x",
        "http://localhost:8080/fhir/..;/admin?x",
        "http://localhost:8080/fhir/..\\admin?x",
        "http://localhost:8080@other.invalid/fhir/Patient?x",
        "file:///fhir/Patient?x",
        "Patient?x",
    ],
)
async def test_a_get_outside_the_base_is_answered_with_an_error(url):
    episode = await played(conformance_benchmark(), "task2_1", f"GET {url}")
    assert episode.messages[-1]["content"].startswith("Error in sending the GET request: The URL is outside")


@pytest.mark.parametrize("path", ["/Patient", "x/../Patient", "./Patient/"])
async def test_a_path_that_normalises_to_inside_the_base_works(path):
    assert await reason_codes("task2_1", get(f"{path}?identifier={{P}}"), finish(85)) == set()


@pytest.mark.parametrize("rules", ["paper", "clinical"])
async def test_next_links_lead_to_the_last_page(rules):
    episode = await played(conformance_benchmark(rules=rules), "task7_1", get("Observation?patient=V3910508&code=GLU"))
    while link := re.search(r'"next",\s+"url": "(.+?)"', episode.messages[-1]["content"]):
        await episode.step(f"GET {link[1]}")
    assert [message["content"].count('"fullUrl"') for message in episode.messages[2::2]] == [20, 20, 6]


async def test_clinical_rules_give_the_servers_reason_and_need_no_query():
    episode = await played(
        conformance_benchmark(rules="clinical"), "task2_1", get("Patient?legal-sex=f"), get("Patient")
    )
    assert "HAPI-0524" in episode.messages[2]["content"]
    assert '"searchset"' in episode.messages[4]["content"]


async def test_an_accepted_write_is_seen_by_its_own_episode_alone():
    benchmark, read = conformance_benchmark(rules="clinical"), get("Observation?patient=V7541208")
    writer = await played(benchmark, "task3_1", post(pressure(subject=SUBJECT)), read)
    assert "118/77" in writer.messages[-1]["content"]
    assert "118/77" not in (await played(benchmark, "task3_1", read)).messages[-1]["content"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"status": "done"}, "must be one of registered"),
        ({"subject": {"reference": "Patient/nobody"}}, "Patient/nobody does not exist"),
        ({"subject": {"reference": "V7541208"}}, "Patient/<id>"),
        ({"subject": json.dumps(SUBJECT)}, "wrong JSON type"),
        ({"effectiveDateTime": 1699870500}, "wrong JSON type"),
        ({"colour": "red"}, "colour"),
        ({"contained": [{"resourceType": "Nothing"}]}, "not valid R4"),
        ({"note": json.loads("[" * 101 + "]" * 101)}, "nested more than 100 deep"),
    ],
)
async def test_a_refused_write_says_why_and_may_be_tried_again(change, reason):
    benchmark, right = conformance_benchmark(rules="clinical"), pressure(subject=SUBJECT)
    episode = await played(benchmark, "task3_1", post(right | change), post(right), finish())
    assert reason in episode.messages[2]["content"]
    assert (await benchmark.grade(episode)).passed


async def test_a_page_over_the_limit_is_withheld_and_counts_as_unread():
    benchmark = conformance_benchmark(rules="clinical", max_observation_chars=5000)
    episode = await played(benchmark, "task7_1", get("Observation?patient=V3910508&_sort=-date"), finish(201))
    assert "Narrow the search" in episode.messages[2]["content"]
    assert [reason.code for reason in (await benchmark.grade(episode)).reasons] == ["not_read"]


async def test_a_url_over_the_limit_is_refused_by_name():
    episode = await played(conformance_benchmark(), "task2_1", get("Patient?name=" + "a" * 17_000))
    assert "limit of 16,384" in episode.messages[-1]["content"]


FRAGMENTS = st.sampled_from(
    [
        *(f"GET {BASE}", f"POST {BASE}Observation\n", "FINISH(", "Observation?", "Patient?", "?_getpages=", "```"),
        *("patient={P}", "code=MG", "date=ge", "_sort=-date", "_offset=", "_count=", "2023", "1e999", "9" * 400),
        *'&[]{}():,"\n%|\\-',
    ]
)
REPLIES = st.lists(st.lists(FRAGMENTS | st.text(max_size=4), max_size=12).map("".join), max_size=3)


@given(st.sampled_from(["task1_2", "task4_4", "task5_5", "task10_3"]), REPLIES)
@settings(max_examples=150)
async def test_no_reply_makes_an_error(task_id, replies):
    assert "error" not in await reason_codes(task_id, *replies, finish())


async def test_a_bundle_of_the_agents_own_is_never_taken_for_a_page():
    link = {"relation": "next", "_url": {"extension": [{"url": "urn:x", "valueString": "a"}]}}
    bundle = {"resourceType": "Bundle", "type": "searchset", "link": [link]}
    episode = await played(conformance_benchmark(rules="clinical"), "task2_1", post(bundle), get("Bundle"))
    await episode.step("GET " + re.search(r'"fullUrl": "(.+?)"', episode.messages[-1]["content"])[1])
    assert (episode.status, [seen.reference[:7] for seen in episode.log[-2].records]) == (None, ["Bundle/"])


async def test_a_write_over_the_limit_is_refused_by_name():
    write = post(pressure(subject=SUBJECT, note=[{"text": "x" * 100_000}]))
    episode = await played(conformance_benchmark(rules="clinical"), "task3_1", write)
    assert "limit of 100,000" in episode.messages[-1]["content"]
