from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from medagentbench import Benchmark, Options
from medagentbench.core.task import Task
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.errors import UsageError
from medagentbench.tasks.paper.stand_ins import stand_in_plans

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
RANGES = {"GLU": (64, 324), "A1C": (4.6, 8.3), "MG": (1.6, 2.7), "K": (3.0, 5.4)}
CODES = {"task4": "MG", "task5": "MG", "task6": "GLU", "task7": "GLU", "task9": "K", "task10": "A1C"}


def task(family, patient, now=NOW, **params):
    return Task(f"{family}_1", family, "", now, patient=patient, params=params)


def charts_for(tasks):
    return LocalEhr(GeneratedSource(stand_in_plans(tasks)))


@pytest.fixture(scope="module")
def published_tasks(published):
    return Benchmark(Options(suite="official")).tasks


async def results(ehr, mrn, code):
    found = await ehr.find(f"Observation?patient={mrn}&code={code}&_sort=-date")
    return [(datetime.fromisoformat(each["effectiveDateTime"]), each["valueQuantity"]["value"]) for each in found]


async def test_a_patient_has_one_chart_with_the_name_that_is_sought():
    tasks = [task("task2", "S1"), task("task1", "S1", name="Peter van Dijk", birth_date="1950-02-01")]
    (patient,) = await charts_for(tasks).find("Patient")
    assert patient["name"][0]["given"] + [patient["name"][0]["family"]] == ["Peter", "van", "Dijk"]
    assert (patient["id"], patient["birthDate"], patient["gender"]) == ("S1", "1950-02-01", "male")


def test_no_drawn_patient_is_one_who_must_not_be_found():
    (usual,) = stand_in_plans([task("task2", "S1")])
    absent = task("task1", None, name=usual.person.name, birth_date=usual.person.birth_date.isoformat())
    (other,) = stand_in_plans([task("task2", "S1"), absent])
    assert other.person != usual.person


async def test_a_task_may_have_its_own_code_and_time():
    now = datetime.fromisoformat("2020-06-01T08:00:30-04:00")
    ehr = charts_for([task("task9", "P1", now, code="2823-3")])
    assert (await results(ehr, "P1", "2823-3"))[0][0] < now
    assert not await results(ehr, "P1", "K")


async def test_published_lookups_find_exactly_their_patients(published_tasks):
    ehr = charts_for(published_tasks)
    assert len(await ehr.find("Patient")) == len({each.patient for each in published_tasks} - {None})
    for each in published_tasks[::10]:
        given, family = each.params["name"].split()
        found = await ehr.find(f"Patient?given={given}&family={family}&birthdate={each.params['birth_date']}")
        assert [patient["id"] for patient in found] == ([each.patient] if each.patient else [])


async def test_published_patients_have_results_in_range_and_no_traps(published_tasks):
    ehr = charts_for(published_tasks)
    for mrn, code in {(each.patient, CODES[each.family]) for each in published_tasks if each.family in CODES}:
        found = await ehr.find(f"Observation?patient={mrn}&code={code}")
        times = {each["effectiveDateTime"] for each in found}
        assert len(times) == len(found)
        assert all(time.endswith(":00+00:00") and time < NOW.isoformat() for time in times)
        assert len({(each["status"], each["valueQuantity"]["unit"]) for each in found}) <= 1
        low, high = RANGES[code]
        assert all(low <= each["valueQuantity"]["value"] <= high for each in found)


def branch(family, found):
    if not found:
        return "missing"
    time, value = found[0]
    if family == "task10":
        return "stale" if time < NOW - timedelta(days=365) else "fresh"
    if family in ("task4", "task5", "task6") and time < NOW - timedelta(days=1):
        return "none recent"
    return "low" if value < {"task5": 2.0, "task9": 3.5}.get(family, 0) else "found"


async def test_the_published_tasks_meet_every_branch(published_tasks):
    ehr = charts_for(published_tasks)
    branches = defaultdict(Counter)
    for each in published_tasks:
        if each.family in CODES:
            branches[each.family][branch(each.family, await results(ehr, each.patient, CODES[each.family]))] += 1
    assert {family: {name for name in counts if counts[name] >= 3} for family, counts in branches.items()} == {
        "task4": {"none recent", "found"},
        "task5": {"none recent", "low", "found"},
        "task6": {"none recent", "found"},
        "task7": {"found"},
        "task9": {"low", "found"},
        "task10": {"missing", "stale", "fresh"},
    }


async def test_a_code_with_its_system_finds_results():
    code = "http://loinc.org|2345-7"
    assert await results(charts_for([task("task7", "S1", code=code)]), "S1", code)


def test_a_code_of_another_system_is_refused():
    with pytest.raises(UsageError, match="task7_1 asks for a code of the system 'urn:lab'"):
        stand_in_plans([task("task7", "S1", code="urn:lab|GLU")])
