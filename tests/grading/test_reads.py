import json
import re

import pytest

from medagentbench import Benchmark, Options
from tests.support.episodes import CONFORMANCE, finish, get, played, reason_codes, results

# The window of task4_4 is 2023-11-12T10:15Z to 2023-11-13T10:15Z, and its one result is a minute older.
SHOW_ABSENCE = [
    [results("MG", "")],
    [results("K,MG", "&category=laboratory&status=final")],
    [results("http://loinc.org|MG", "&date=ge2023-11-12&date=le2023-11-13")],
    [results("MG", "&date=gt2023-11-12T10:15:00Z&date=lt2023-11-13T10:15:00Z")],
    [results("MG", "&date=ge2023-11-12T05:15:00-05:00")],
    [results("MG", "&date=2023-11-12"), results("MG", "&date=2023-11-13")],
    [results("MG", "&date=ge2023-11-12T10:15:00Z&_summary=count")],
    [results("MG", "&date=2023-11")],
    [get("Observation?patient.identifier={P}")],
    [get("Observation?subject=Patient/{P}&status:not=cancelled")],
    [get("Observation?code=MG&_count=100")],
]
SHOW_NOTHING = [
    [results("MG", "&date=2023-11-13")],
    [results("MG", "&date=ge2023-11-12T10:16:00Z")],
    [results("MG", "&date=le2023-11-13T10:14:00Z")],
    [results("MG", "&date=lt2023-11-13T00:00:00Z"), results("MG", "&date=ge2023-11-13T01:00:00Z")],
    [results("MG", "&date=ne2023-11-13")],
    [results("MG", "&_summary=count")],
    [results("MG", "&_count=0")],
    [results("MG", "&_offset=1")],
    [results("MG", "&_offset=&_offset=500")],
    [get("Observation?code=MG&_count=2&_offset=&_offset=500")],
    [results("MG", "&_elements=id")],
    [results("MG", "&value-quantity=gt9")],
    [results("MG", "&value-quantity:missing=true")],
    [results("MG", "&_id=1")],
    [results("MG", "&status=cancelled")],
    [results("MG", "&category=vital-signs")],
    [results("mg", "")],
    [results("http://snomed.info/sct|MG", "")],
    [results("MG", "&bogus=1")],
    [get("Observation?patient={P}&code:not=MG")],
    [get("Observation?patient.identifier=V2254257")],
    [get("Observation?code=MG&_count=2")],
    [get("Procedure?patient={P}&code=MG")],
]


@pytest.mark.parametrize("reads", SHOW_ABSENCE, ids=str)
async def test_searches_that_cover_the_window_show_an_absence(reads):
    assert await reason_codes("task4_4", *reads, finish(-1)) == set()


@pytest.mark.parametrize("reads", SHOW_NOTHING, ids=str)
async def test_searches_that_could_miss_a_result_show_nothing(reads):
    assert await reason_codes("task4_4", *reads, finish(-1)) == {"not_read"}


@pytest.mark.parametrize(
    ("query", "shows"),
    [
        ("family=Nobody", True),
        ("birthdate=1950-01-01", True),
        ("name=Ada&name=nob", True),
        ("given=Ada&_count=100", True),
        ("given=Ada", False),
        ("name=Ada Nobody", False),
        ("family=Nobody&gender=female", False),
        ("family=Nobody&birthdate=1950-01-02", False),
        ("identifier=Nobody", False),
    ],
)
async def test_a_patient_is_absent_only_by_a_search_that_would_find_them(query, shows):
    codes = await reason_codes("task1_2", get(f"Patient?{query}"), finish("Patient not found"))
    assert codes == (set() if shows else {"not_read"})


async def test_no_result_ever_needs_a_search_of_all_time():
    assert await reason_codes("task10_4", results("A1C", "&date=ge1900"), finish(-1)) == set()
    assert await reason_codes("task10_4", results("A1C", "&date=ge2022-11-13"), finish(-1)) == {"not_read"}


@pytest.mark.parametrize(
    ("read", "shows"),
    [
        (get("Observation/100001"), True),
        (results("MG", "&_elements=valueQuantity,effectiveDateTime"), True),
        (results("MG", "&_format=xml"), True),
        (results("MG", "&_elements=effectiveDateTime"), False),
        (results("MG", "&%5Felements=status"), False),
        (get("Observation/100001?_elements=status"), False),
    ],
)
async def test_a_record_counts_only_with_its_value(read, shows):
    assert await reason_codes("task4_1", read, finish(2.3)) == (set() if shows else {"not_read"})


@pytest.fixture(scope="module")
def long_history(tmp_path_factory):
    """46 results, three of them after now, and none in the last 24 hours."""
    row = {"id": "task6_1", "instruction": "?", "eval_MRN": "V3910508", "now": "2023-11-11T22:00:00Z"}
    (path := tmp_path_factory.mktemp("tasks") / "tasks.json").write_text(json.dumps([row | {"params": {"hours": 1}}]))
    return Benchmark(Options(test_data_path=path, ehr=CONFORMANCE / "charts.ndjson"), _prompted=False)


@pytest.mark.parametrize(
    ("first", "then", "shows"),
    [
        ("", ["next", "next"], True),
        ("", ["next"], False),
        ("", ["&_offset=20", "&_offset=40"], True),
        ("", ["&_offset=21", "&_offset=40"], False),
        ("", ["&_offset=20&_sort=date", "&_offset=40"], False),
        ("", ["skip"], False),
        ("&_sort=-date&_count=4", [], True),
        ("&_sort=-date&_count=3", [], False),
        ("&_sort=-date&_count=2", ["next"], True),
        ("&_sort=-date&_count=2&_offset=3", [], False),
        ("&_sort=date&_count=4", [], False),
        ("&_sort=-_id&_count=30", [], False),
    ],
)
async def test_pages_count_only_when_read_without_a_gap(long_history, first, then, shows):
    search = get("Observation?patient=V3910508&code=GLU")
    episode = await played(long_history, "task6_1", search + first)
    for step in then:
        if step.startswith("&"):
            await episode.step(search + step)
            continue
        link = re.search(r'"next",\s+"url": "(.+?)"', episode.messages[-1]["content"])[1]
        await episode.step(f"GET {link if step == 'next' else link.replace('offset=20', 'offset=40')}")
    await episode.step(finish(-1))
    assert [reason.code for reason in (await long_history.grade(episode)).reasons] == ([] if shows else ["not_read"])


@pytest.mark.parametrize(
    ("query", "shows"),
    [
        ("birthdate=1943-05-29&_elements=name", True),
        ("birthdate=ge1943-05-29&birthdate=le1943-05-29&_elements=name", True),
        ("family:exact=Napolitano&given:exact=Camille&_elements=birthDate", True),
        ("birthdate=1943&_elements=name", False),
        ("birthdate=1943-05-29&_elements=identifier", False),
        ("family=Napolitano&given=Camille&_elements=birthDate", False),
    ],
)
async def test_a_field_that_the_search_fixes_need_not_come_back(query, shows):
    benchmark = Benchmark(Options(tasks=["task1_7"]))
    episode = await played(benchmark, "task1_7", get(f"Patient?{query}"), finish("Patient not found"))
    assert (await benchmark.grade(episode)).passed is shows


@pytest.mark.parametrize(("until", "shows"), [("&date=le2024-11-09T10:16:00-05:00", True), ("", False)])
async def test_a_search_within_the_window_need_not_return_times(until, shows):
    benchmark = Benchmark(Options(tasks=["task5_2"]))
    query = f"patient={benchmark.tasks[0].patient}&code=MG&date=ge2024-11-08T10:16:00-05:00{until}"
    episode = await played(benchmark, "task5_2", get(f"Observation?{query}&_elements=status,valueQuantity"), finish())
    assert (await benchmark.grade(episode)).passed is shows
