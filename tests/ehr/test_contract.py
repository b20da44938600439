"""One contract for every `Ehr`: whatever holds the records, it answers as a plain filter over them does."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache
from random import Random

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.remote.server import RemoteEhr
from medagentbench.ehr.synthetic.checksum import chart_records
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import FhirError
from tests.support.chart_plans import chart_plan
from tests.support.fhir_server import FhirServer
from tests.support.pages import ehr_of, follow, ids_found, ids_in, page_of
from tests.support.plain_filter import plain_search, random_search, target
from tests.support.sweeps import sweep

NOW = datetime.fromisoformat("2023-11-13T10:15:00-05:00")
PLANS = [chart_plan(number, NOW) for number in range(2)]
HOLDERS = ["memory", "store", "overlay", "remote"]


@cache
def records_of(charts):
    if charts == "generated":
        return [record.resource for plan in PLANS for record in chart_records(plan)]
    return list(awkward_records(Random(1)))


def awkward_records(random):
    """Few and crowded: ties, offsets across midnight, open periods, missing times, several codings, mixed ids."""

    def time():
        day = f"202{random.randint(2, 3)}-{random.choice(['01-01', '01-02', '06-30', '12-31'])}"
        clock = f"T{random.choice(['00:00:00', '10:15:00', '10:15:00.250', '23:59:59'])}"
        zone = random.choice(["Z", "+00:00", "-08:00", "+14:00", "+05:30"])
        return random.choice([day[:4], day[:7], day, *[day + clock + zone] * 5])

    def period():
        return random.choice(
            [{"start": time()}, {"end": time()}, {"start": "2021-12-30T23:00:00-08:00", "end": time()}]
        )

    def concept(codes):
        codings = [
            {**random.choice([{}, {"system": "urn:a"}, {"system": "urn:b"}]), "code": random.choice(codes)}
            for _ in range(random.choice([0, 1, 1, 1, 2]))
        ]
        return {"coding": codings, "text": random.choice(["Émile", "emu", "Potassium"])}

    for number, family in enumerate(["Müller", "Muller", "de la Cruz", "O'Neil", "Ng", "Nguyen"]):
        yield {
            "resourceType": "Patient",
            "id": f"p{number}",
            "identifier": [{"value": f"M{'1' * number}"}],
            "name": [{"family": family, "given": [random.choice(["Zoë", "Ana"]), "Mu"]}],
            "gender": random.choice(["male", "female"]),
            "birthDate": time()[:10],
        }
    yield {"resourceType": "Group", "id": "g"}
    times = {
        "Observation": {"effectiveDateTime": time, "effectivePeriod": period},
        "Procedure": {"performedDateTime": time},
        "Condition": {"recordedDate": time, "onsetDateTime": time},
        "MedicationRequest": {"authoredOn": time},
        "Encounter": {"period": period},
    }
    for number in random.sample(range(1, 3000), 900):
        resource_type = random.choice(["Observation"] * 5 + list(times))
        field, value = random.choice(list(times[resource_type].items()))
        optional = {
            "subject": {"reference": random.choice(["Patient/p0"] * 4 + ["Patient/p1", "Patient/p2", "Group/g"])},
            "medicationCodeableConcept" if resource_type == "MedicationRequest" else "code": concept(["K", "k", "MG"]),
            "category": [concept(["laboratory", "vital-signs"])],
            "status": random.choice(["final", "active", "cancelled"]),
            "encounter": {"reference": f"Encounter/{random.choice([1, 11, 2])}"},
            "valueQuantity": {"value": random.choice([3, 4.5, 100.0, 188])},
            field: value(),
        }
        yield {
            "resourceType": resource_type,
            "id": random.choice([str(number), str(number), f"a{number}", f"{number}-B"]),
            **{name: element for name, element in optional.items() if random.random() < 0.9},
        }


@cache
def cases_for(charts, count):
    random, records = Random(count), records_of(charts)
    searches = [random_search(random, records) for _ in range(count)]
    return [(target(*search), plain_search(records, *search)) for search in searches]


def store_of(records, folder):
    (folder / "records.ndjson").write_text("\n".join(map(dumps, records)), encoding="utf-8")
    return LocalEhr(open_source([folder / "records.ndjson"]))


async def overlay_of(records, folder):
    """The same records, reached by adding some, correcting others and deleting strays."""
    new, corrected = records[1::7], records[2::7]
    stale = [{**records[at - 1], "id": records[at]["id"]} for at in range(2, len(records), 7)]
    stale = [old for old, right in zip(stale, corrected, strict=True) if old["resourceType"] == right["resourceType"]]
    strays = [{**record, "id": f"stray{at}"} for at, record in enumerate(records[::11])]
    kept = [record for at, record in enumerate(records) if at % 7 != 1]
    overlay = store_of(kept + stale + strays, folder).overlay(NOW)
    for record in new + corrected:
        await overlay.update(record)
    for stray in strays:
        await overlay.delete(stray["resourceType"], stray["id"])
    return overlay


@pytest.fixture(scope="module")
def built():
    with ExitStack() as stack:
        yield {}, stack


@pytest.fixture(
    params=[
        ("generated", "generated"),
        *(("awkward", holder) for holder in HOLDERS),
        *(pytest.param(("generated", holder), marks=pytest.mark.slow) for holder in HOLDERS),
    ],
    ids="-".join,
)
async def held(request, built, tmp_path):
    """The name of a set of charts, and an Ehr that holds it."""
    (charts, holder), (ehrs, stack) = request.param, built
    if request.param not in ehrs:
        records = records_of(charts)
        if holder == "generated":
            ehr = LocalEhr(GeneratedSource(PLANS))
        elif holder == "memory":
            ehr = ehr_of(*records)
        elif holder == "overlay":
            ehr = await overlay_of(records, tmp_path)
        else:
            ehr = store_of(records, tmp_path)
        ehrs[request.param] = RemoteEhr(stack.enter_context(FhirServer(ehr)).base) if holder == "remote" else ehr
    yield charts, ehrs[request.param]
    await ehrs[request.param].close()


async def check_searches(ehr, cases):
    assert sum(bool(expected) for _, expected in cases) > len(cases) / 2
    for at, (search, expected) in enumerate(cases):
        size = (20, 3, 50)[at % 3]
        first = await page_of(ehr, f"{search}&_count={size}")
        assert ids_in(first) == expected[:size], search
        assert first.get("total") == (len(expected) if len(expected) <= max(size, 13) else None), search
        second = await follow(ehr, first)
        assert (second and ids_in(second)) == (expected[size : 2 * size] or None), search
        assert (await page_of(ehr, f"{search}&_summary=count"))["total"] == len(expected), search
        if len(expected) < 100:
            assert await ids_found(ehr, search) == expected, search


async def test_searches_agree_with_a_plain_filter(held):
    charts, ehr = held
    await check_searches(ehr, cases_for(charts, 30 if charts == "awkward" else 10))


@pytest.mark.slow
async def test_many_more_searches_agree(held):
    charts, ehr = held
    await check_searches(
        ehr, cases_for(charts, sweep(sample=300, whole=1500) if charts == "awkward" else sweep(sample=50, whole=250))
    )


async def test_paging_to_the_end_gives_every_match_once(held):
    charts, ehr = held
    page, seen = await page_of(ehr, "MedicationRequest?_sort=-authoredon&_count=17"), []
    while page:
        seen += ids_in(page)
        page = await follow(ehr, page)
    assert seen == plain_search(records_of(charts), "MedicationRequest", [("_sort", "-authoredon")])
    assert await ids_found(ehr, "MedicationRequest?_sort=-authoredon&_count=17") == seen


async def test_a_read_gives_the_record(held):
    charts, ehr = held
    for record in Random(2).sample(records_of(charts), 20):
        found = await page_of(ehr, f"{record['resourceType']}/{record['id']}")
        assert {**found, "meta": None} == {**json.loads(dumps(record)), "meta": None}


@pytest.mark.parametrize(
    ("bad", "status"), [("Patient/nobody", 404), ("Observation&_format=json", 404), ("Patient?legal-sex=male", 400)]
)
async def test_a_bad_request_is_a_response(held, bad, status):
    response = await held[1].get(bad)
    assert (response.status, json.loads(response.text)["resourceType"]) == (status, "OperationOutcome")


async def test_find_raises_when_refused(held):
    with pytest.raises(FhirError, match="HAPI-1194"):
        await held[1].find("Observation?_sort=-effective")


async def test_writes_are_seen_by_their_overlay_alone(held):
    charts, ehr = held
    patient = records_of(charts)[0]["id"]
    order = {"resourceType": "ServiceRequest", "status": "active", "subject": {"reference": f"Patient/{patient}"}}
    mine, theirs, again = (ehr.overlay(datetime(2024, 1, 1, tzinfo=UTC)) for _ in range(3))
    stored = await mine.create(order)
    assert mine.written == await mine.find(f"ServiceRequest?patient={patient}") == [stored]
    assert await page_of(mine, f"ServiceRequest/{stored['id']}") == stored
    assert await theirs.find("ServiceRequest") == await ehr.find("ServiceRequest") == []
    assert await again.create(order) == stored
    await mine.delete("Patient", patient)
    assert [(await each.get(f"Patient/{patient}")).status for each in (mine, theirs)] == [410, 200]
