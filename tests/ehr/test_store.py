import gzip
import multiprocessing
import sqlite3
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.importer.build import import_files
from medagentbench.ehr.source import MAX_EXAMINED, Scope
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.parameters import TYPES_WITH_PARAMETERS, parameters_of
from tests.support.pages import ids_in, page_of


@pytest.fixture
def store(conformance, tmp_path):
    import_files([conformance / "charts.ndjson"], path := tmp_path / "a store?#.db")
    return path


async def test_raw_files_and_their_store_give_the_same_bytes(conformance, store):
    before, now = store.read_bytes(), datetime.now(UTC)
    raw, stored = (LocalEhr(open_source([path])).overlay(now) for path in (conformance / "charts.ndjson", store))
    for ehr in (raw, stored):
        await ehr.create({"resourceType": "Observation"})
    for target in ("Observation?_sort=-date&_count=500", "Patient?given=ada"):
        assert await raw.get(target) == await stored.get(target)
        assert ids_in(await page_of(raw, target))
    assert store.read_bytes() == before


@pytest.mark.parametrize("is_raw", [False, True])
def test_threads_and_processes_share_a_store(conformance, store, is_raw):
    source, scope = open_source([conformance / "charts.ndjson" if is_raw else store]), Scope("Observation")
    expected = [record.text for record in source.scan(scope)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda _: [record.text for record in source.scan(scope)], range(8))) == [expected] * 8
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        assert processes.submit(source.count, scope).result() == len(expected)


@pytest.mark.parametrize(
    ("change", "words"),
    [("PRAGMA user_version = 99", r"format version 99.*Upgrade"), ("PRAGMA application_id = 0", "not a store")],
)
def test_another_format_is_refused_by_name(store, change, words):
    with closing(sqlite3.connect(store)) as connection:
        connection.execute(change)
    with pytest.raises(UsageError, match=words):
        open_source([store])


def test_a_truncated_store_is_refused(store):
    store.write_bytes(store.read_bytes()[:20_000])
    with pytest.raises(UsageError, match="Import it again"):
        open_source([store])


async def test_damage_that_shows_later_is_an_outage(store):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE records SET body = x'FFFF'")
    with pytest.raises(EhrError):
        await LocalEhr(open_source([store])).get("Observation")


@pytest.mark.slow
async def test_common_searches_across_patients_come_from_indexes(tmp_path):
    size = MAX_EXAMINED + 100
    with (tmp_path / "many.ndjson").open("w") as file:
        for number in range(size):
            year = str(1000 + number // 10)
            person = {"identifier": [{"value": f"M{number}"}], "name": [{"family": f"F{number}"}], "birthDate": year}
            result = {"code": {"coding": [{"code": "K"}]}, "subject": {"reference": f"Patient/{number}"}}
            print(dumps({"resourceType": "Patient", "id": str(number), **person}), file=file)
            print(
                dumps({"resourceType": "Observation", "id": str(number), **result, "effectiveDateTime": year}),
                file=file,
            )
    ehr, last = LocalEhr(open_source([tmp_path])), size - 1
    for search, first in {
        f"Patient?identifier=M{last}": last,
        f"Patient?family=f{last}": last,
        f"Patient?birthdate={year}": size - 10,
        f"Observation?patient.identifier=M{last}": last,
        f"Observation?date=ge{year}": size - 10,
        "Observation?code=K&_sort=-date": size - 10,
        f"Observation?code=K&_total=accurate&_offset={last}": last,
    }.items():
        assert ids_in(await page_of(ehr, search))[0] == str(first)


async def test_a_store_of_the_first_release_answers_as_a_new_one_does(tmp_path):
    packed = Path(__file__).parents[1] / "data" / "released" / "store.db.gz"
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(packed.read_bytes()))
    report = import_files([old], new := tmp_path / "new.db")
    assert sum(report.counts.values()) == 58
    now = datetime.now(UTC)
    released, current = (LocalEhr(open_source([path])).overlay(now) for path in (old, new))
    values = {"reference": "p1", "token": "C1", "date": "2024-02", "string": "name1"}
    found = set()
    for resource_type in TYPES_WITH_PARAMETERS:
        for name, parameter in parameters_of(resource_type).items():
            for query in (f"{name}={values.get(parameter.kind, 1)}", f"_sort={name}"):
                target = f"{resource_type}?{query}"
                assert await released.get(target) == await current.get(target)
                found |= {target} if await released.find(target) else set()
    assert {"MedicationAdministration?patient=p1", "DocumentReference?date=2024-02", "Observation?code=C1"} <= found
    assert ids_in(await page_of(released, "Location?name=ward")) == ["l1"]
