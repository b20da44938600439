import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medagentbench.ehr.embedded import REMEMBERED_SEARCHES, LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.source import MAX_EXAMINED
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import loads
from medagentbench.fhir.parameters import parameters_of
from tests.support.pages import ehr_of, follow, ids_found, ids_in, link_in, page_of

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
PATIENT = {"resourceType": "Patient", "id": "p", "identifier": [{"value": "MRN1"}]}


def results(count, **fields):
    subject = {"reference": "Patient/p"}
    return [{"resourceType": "Observation", "id": str(n), "subject": subject, **fields} for n in range(1, count + 1)]


async def test_a_page_is_laid_out_as_hapi_does_byte_for_byte(conformance):
    shapes = [loads(line) for line in (conformance / "record-shapes.ndjson").read_text().splitlines()]
    older = [{**shapes[1], "id": str(number), "effectiveDateTime": "2020"} for number in range(20)]
    search = "Observation?patient=V0000001&code=GLU&_sort=-date&_count=1&_format=json"
    first, again = [(await ehr_of(*shapes, *older).overlay(NOW).get(search)).text for _ in range(2)]
    assert first == again
    layout = (conformance / "page-layout.txt").read_text()
    assert first.replace(json.loads(first)["id"], json.loads(layout)["id"]) == layout


@pytest.mark.parametrize(
    ("matches", "query", "total", "shown"),
    [
        (0, "", 0, 0),
        (20, "", 20, 20),
        (21, "", None, 20),
        (13, "_count=1", 13, 1),
        (14, "_count=1", None, 1),
        (14, "_count=5&_offset=12", None, 2),
        (5, "_offset=9", 5, 0),
        (30, "_offset=40", None, 0),
        (30, "_total=accurate", 30, 20),
        (30, "_summary=count", 30, 0),
        (30, "_count=0", 30, 0),
        (5001, "_count=9000", None, 5000),
    ],
)
async def test_when_the_total_is_stated(matches, query, total, shown):
    page = await page_of(ehr_of(*results(matches)), f"Observation?{query}")
    assert (page.get("total"), len(ids_in(page)), "entry" in page) == (total, shown, shown > 0)
    assert (list(page)[4] == "total") == (total is not None)


async def test_the_self_link_is_sorted_and_escaped():
    page = await page_of(ehr_of(), 'Patient?name=Zoë+"A"&birthdate=lt2000&identifier=a|b,c&birthdate=gt1900')
    assert link_in(page, "self").partition("?")[2] == (
        "birthdate=lt2000&birthdate=gt1900&identifier=a%7Cb%2Cc&name=Zo%C3%AB%20%22A%22"
    )


async def test_links_lead_both_ways_and_work_at_another_address():
    ehr = ehr_of(*results(7))
    first = await page_of(ehr, "Observation?_count=3&_offset=1")
    moved = ehr.at("http://127.0.0.1:9/r4")
    second = await page_of(moved, target_of(link_in(first, "next"), ehr.base))
    assert (ids_in(first), ids_in(second), link_in(second, "next")) == (["2", "3", "4"], ["5", "6", "7"], None)
    assert second["entry"][0]["fullUrl"] == "http://127.0.0.1:9/r4/Observation/5"
    assert ids_in(await follow(moved, second, "previous")) == ids_in(first)


async def test_paging_links_are_private_and_only_recent_ones_are_kept():
    ehr = ehr_of(*results(2))
    links = []
    for number in range(REMEMBERED_SEARCHES + 1):
        links.append(target_of(link_in(await page_of(ehr, f"Observation?_count=1&_n={number}"), "next"), ehr.base))
    assert [(await ehr.get(link)).status for link in links[:2]] == [410, 200]
    assert (await ehr.overlay().get(links[-1])).status == 410


async def test_chains_follow_references_to_records_that_were_just_written():
    visit = {"resourceType": "Encounter", "id": "e", "subject": {"reference": "Patient/p"}}
    overlay = ehr_of(visit, *results(2, encounter={"reference": "Encounter/e"})).overlay()
    assert await ids_found(overlay, "Observation?patient.identifier=MRN1") == []
    await overlay.update(PATIENT)
    for chain in ("patient", "subject", "subject:Patient", "encounter.patient"):
        assert await ids_found(overlay, f"Observation?{chain}.identifier=MRN1") == ["1", "2"]
        assert await ids_found(overlay, f"Observation?{chain}.identifier=p") == []


async def test_included_records_come_once_after_the_matches_and_are_not_counted():
    ehr = ehr_of(PATIENT, *results(2, encounter={"reference": "Encounter/absent"}))
    for search, expected in [
        ("Observation?_include=Observation:patient&_include=*", [("1", "match"), ("2", "match"), ("p", "include")]),
        ("Observation?_include=Observation:subject:Group", [("1", "match"), ("2", "match")]),
        ("Patient?_revinclude=Observation:subject", [("p", "match"), ("1", "include"), ("2", "include")]),
    ]:
        page = await page_of(ehr, search)
        assert [(entry["resource"]["id"], entry["search"]["mode"]) for entry in page["entry"]] == expected
        assert page["total"] == len(await ehr.find(search)) == sum(mode == "match" for _, mode in expected)


async def test_elements_keeps_what_is_named_on_every_page():
    ehr = ehr_of(*results(2, status="final", valueString="x"))
    second = await follow(ehr, await page_of(ehr, "Observation?_elements=value&_count=1"))
    resource = second["entry"][0]["resource"]
    assert list(resource) == ["resourceType", "id", "meta", "valueString"]
    assert resource["meta"]["tag"][0]["code"] == "SUBSETTED"
    assert resource == await page_of(ehr, "Observation/2?_elements=valueString")
    assert "status" in await page_of(ehr, "Observation/2")


async def test_a_sort_by_several_keys_puts_missing_values_last():
    names = {"1": ["b", "Z"], "2": ["B"], "3": [], "10": ["á"]}
    ehr = ehr_of(*({"resourceType": "Patient", "id": id_, "name": [{"given": given}]} for id_, given in names.items()))
    assert await ids_found(ehr, "Patient?_sort=given,-_id") == ["10", "2", "1", "3"]
    assert await ids_found(ehr, "Patient?_sort=-given") == ["1", "2", "10", "3"]


@pytest.mark.parametrize(
    ("target", "status"),
    [
        ("Goal/g", 200),
        ("Goal/g/_history/1?_format=json", 200),
        ("Goal/_search?_id=g", 200),
        ("Goal/g/_history/2", 404),
        ("Goal/g&_format=json", 404),
        ("Goal?patient=p", 200),
        ("Goal?colour=p", 400),
        ("Patient/p/$everything", 400),
        ("Observation/$lastn?patient=p", 400),
        ("", 400),
    ],
)
async def test_paths(target, status):
    assert (await ehr_of({"resourceType": "Goal", "id": "g"}).get(target)).status == status


async def test_only_a_search_across_patients_can_be_too_costly():
    ehr = ehr_of(PATIENT, *results(MAX_EXAMINED + 1))
    for search in ("Observation?status=final", "Patient?_revinclude=Observation:patient&_id=p"):
        status, text = await ehr.get(search)
        assert (status, json.loads(text)["issue"][0]["code"]) == (400, "too-costly")
    assert (await page_of(ehr, "Observation?status=final&patient=p"))["total"] == 0
    assert (await page_of(ehr, "Observation?_total=accurate"))["total"] == MAX_EXAMINED + 1


async def test_an_overlay_numbers_versions_and_never_reuses_an_id():
    overlay = ehr_of({**PATIENT, "id": "900000001"}).overlay(NOW)
    draft = {"resourceType": "Patient", "id": "mine", "meta": {"versionId": "7", "tag": []}, "name": []}
    created = await overlay.create(draft)
    draft["name"].append("changed later")
    meta = {"versionId": "1", "lastUpdated": "2023-11-13T10:15:00.000+00:00", "tag": []}
    assert await page_of(overlay, "Patient/900000002") == {**draft, "id": "900000002", "meta": meta, "name": []}
    assert (await overlay.update(created))["meta"]["versionId"] == "2"
    await overlay.delete("Patient", created["id"])
    assert (overlay.written, await ids_found(overlay, "Patient")) == ([], ["900000001"])
    assert (await overlay.overlay().get("Patient/900000002")).status == 410
    assert (await overlay.overlay().create(draft))["id"] == "900000003"
    assert (await overlay.update(created))["meta"]["versionId"] == "4"


async def test_atomic_writes_are_all_undone_by_a_failure():
    overlay = ehr_of(*results(3)).overlay(NOW)
    await overlay.delete("Observation", "3")
    await overlay.update(PATIENT)

    async def state():
        targets = ["Observation?patient=p", "Observation?_summary=count", "Observation/3", "Patient"]
        return [await overlay.get(target) for target in targets], overlay.written

    before = await state()
    with pytest.raises(KeyError), overlay.atomic():
        new = await overlay.create(results(1)[0])
        await overlay.update({"resourceType": "Observation", "id": "1"})
        await overlay.update({"resourceType": "Observation", "id": "3"})
        await overlay.delete("Observation", "2")
        await overlay.at("http://127.0.0.1/").delete("Patient", "p")
        raise KeyError
    assert await state() == before
    with overlay.atomic():
        assert await overlay.create(results(1)[0]) == new
    assert await ids_found(overlay, "Observation") == ["1", "2", new["id"]]


NAMES = [*parameters_of("Observation"), "_count", "_offset", "_sort", "_include", "_revinclude", "_elements", "_total"]
WORDS = ["1", "p", "ge2023", "0000", "9999-12-31T23:59:60+14:00", "1e99", "9" * 18, "true", "*", "Observation:*", "-"]
TEXT = st.lists(st.sampled_from([*WORDS, *NAMES, *",|\\/:.%+ \0\ud800²"]), max_size=3).map("".join)
KEYS = st.tuples(st.sampled_from(NAMES), st.sampled_from(["", "", "", ":not", ":text", ":missing", ".name", "._id"]))
QUERIES = st.lists(st.tuples(KEYS.map("".join), TEXT).map("=".join), max_size=3).map("&".join)
MISSHAPEN = [
    None,
    1,
    True,
    "x",
    [[]],
    [None, {}],
    {"coding": [1, {"code": []}], "reference": 1, "start": {}, "value": "1"},
]


@pytest.fixture(scope="module")
def misshapen(tmp_path_factory):
    fields = {path[0] for parameter in parameters_of("Observation").values() for path in parameter.paths} - {"id"}
    records = [
        {"resourceType": "Observation", "id": f"x{number}", **dict.fromkeys(fields, value)}
        for number, value in enumerate(MISSHAPEN)
    ] + [PATIENT, *results(2, effectiveDateTime="2023", valueQuantity={"value": 10**400})]
    file = tmp_path_factory.mktemp("misshapen") / "records.json"
    file.write_text(json.dumps(records))
    as_imported = [{name: value for name, value in record.items() if value is not None} for record in records]
    return [ehr.overlay(NOW) for ehr in (ehr_of(*records), ehr_of(*as_imported), LocalEhr(open_source([file])))]


@settings(max_examples=400)
@given(st.sampled_from(["Observation?"] * 8 + ["Observation/", "?_getpages=", ""]), QUERIES)
async def test_no_url_and_no_misshapen_record_makes_it_raise(misshapen, path, query):
    with_nulls, in_memory, stored = [await ehr.get(path + query) for ehr in misshapen]
    assert in_memory == stored
    assert with_nulls.status == stored.status
    assert json.loads(stored.text.encode())["resourceType"] == (
        "Bundle" if stored.status == 200 else "OperationOutcome"
    )
