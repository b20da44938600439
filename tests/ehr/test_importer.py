import gzip
import json
from random import Random

import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.importer.build import import_files
from medagentbench.errors import UsageError
from tests.support.pages import ids_found, page_of
from tests.support.plain_filter import plain_search, random_search, target
from tests.support.sweeps import sweep

PATIENT = (
    '{"resourceType": "Patient", "id": "p", "identifier": [{"system": "urn:mrn", "value": "7"}], "text": "Zoë\u2028"}'
)
RESULT = '{"resourceType": "Observation", "id": "o", "valueQuantity": {"value": 1.50}}'
LINES = f"{PATIENT}\n{RESULT}\n"
BUNDLE = f'{{"resourceType": "Bundle",\n"entry": [\n{{"resource": {PATIENT}}},\n{{"resource": {RESULT}}}]}}'


def written(folder, name, content):
    if isinstance(content, list):
        content = "\n".join(map(json.dumps, content))
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def imported(folder, *paths):
    report = import_files(paths, folder / "charts.db")
    return LocalEhr(open_source([folder / "charts.db"])), report


def result(resource_id, subject, **fields):
    return {"resourceType": "Observation", "id": resource_id, "subject": {"reference": subject}, **fields}


FORMS = {
    "plain.ndjson": LINES,
    "WINDOWS.NDJSON": "\ufeff\r\n" + LINES.replace("\n", "\r\n \r\n"),
    "joined.jsonl": f"\ufeff{PATIENT}\r\ufeff{RESULT}",
    "packed.ndjson.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES,
    "bundle.json": "\ufeff" + BUNDLE.replace("\n", "\r\n"),
    "bundle.json.gz": gzip.compress(BUNDLE.encode()),
    "bundles.ndjson": BUNDLE.replace("\n", ""),
    "array.json": f"[\n{PATIENT},\n{RESULT}]",
    "log.ndjson": LINES,
}


@pytest.mark.parametrize("name", FORMS)
async def test_every_form_of_a_file_gives_the_same_records(tmp_path, name):
    written(tmp_path, name, FORMS[name])
    written(tmp_path, f"._{name}", b"\0\5")
    ehr, report = imported(tmp_path, tmp_path)
    assert report.counts == {"Observation": 1, "Patient": 1}
    assert await page_of(ehr, "Patient/p") == json.loads(PATIENT)
    assert '"value": 1.50\n' in (await ehr.get("Observation/o")).text


BAD = {
    "cut.ndjson": (f"{PATIENT}\n\n{RESULT[:30]}", "line 3: this is not valid JSON"),
    "cut.json": (f"\n{BUNDLE[:-30]}", "line 5: this is not valid JSON"),
    "cut.ndjson.gz": (gzip.compress(LINES.encode())[:-9], r"line \d: the gzip data is cut short"),
    "other.ndjson": (f'{PATIENT}\n{{"name": "x"}}', "line 2: this is not a FHIR resource"),
    "entry.json": (BUNDLE.replace("Observation", "MedicationOrder"), 'line 1, entry 2: "MedicationOrder"'),
    "entries.json": ('{"resourceType": "Bundle", "entry": {}}', "line 1: a Bundle"),
    "id.ndjson": (LINES.replace('"o"', '"a/b"'), 'line 2: "a/b" is not a FHIR id'),
    "latin.ndjson": (f"{RESULT}\n".encode() + b'{"text": "Zo\xeb"}', "line 2: this is not UTF-8"),
    "wide.json": (BUNDLE.encode("utf-16"), "line 1: this is not UTF-8"),
    "deep.ndjson": (LINES + "[" * 101 + "]" * 101, "line 3: JSON is nested more than 100 deep"),
    "table.csv": ("id,name\n1,Ada\n", "line 1: this is not valid JSON"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_line_and_the_target_is_left_as_it_was(tmp_path, name):
    content, words = BAD[name]
    good, bad = written(tmp_path, "good.ndjson", LINES), written(tmp_path, name, content)
    imported(tmp_path, good)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(UsageError, match=f"{name}, {words}"):
        imported(tmp_path, good, bad)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("stage", ["Reading", "Indexing"])
def test_an_interrupted_import_leaves_nothing_behind(tmp_path, stage):
    def interrupt(now, done, total):
        if now == stage:
            raise KeyboardInterrupt

    source = written(tmp_path, "good.ndjson", LINES)
    with pytest.raises(KeyboardInterrupt):
        import_files([source], tmp_path / "charts.db", interrupt)
    assert list(tmp_path.iterdir()) == [source]


def test_mistaken_paths_are_explained(tmp_path):
    source, empty = written(tmp_path, "good.ndjson", LINES), written(tmp_path, "empty.ndjson", "\n")
    for path, out, words in [
        (tmp_path / "absent", tmp_path / "a.db", "does not exist"),
        (empty, tmp_path / "a.db", "no FHIR resource"),
        (tmp_path, source, "would overwrite"),
        (source, tmp_path, "is a folder"),
        (source, source / "a.db", "can't be made"),
    ]:
        with pytest.raises(UsageError, match=words):
            import_files([path], out)
    assert source.read_text(encoding="utf-8") == LINES


async def test_a_repeated_id_keeps_its_last_version_even_from_an_earlier_store(tmp_path):
    old = [result("1", "Patient/a", identifier=[{"value": "old"}]), result("01", "Patient/a")]
    imported(tmp_path, written(tmp_path, "old.ndjson", old))
    new = written(tmp_path, "new.ndjson", [result("1", "urn:uuid:lost"), result("1", "Patient/b")])
    ehr, report = imported(tmp_path, tmp_path / "charts.db", new)
    assert (report.counts, report.replaced, report.unresolved.count) == ({"Observation": 2}, 2, 0)
    found = [await ids_found(ehr, f"Observation?{query}") for query in ("patient=a", "patient=b", "identifier=old")]
    assert found == [["01"], ["1"], []]


async def test_references_are_resolved_across_files(tmp_path):
    contained = [{"resourceType": "Specimen", "id": "s", "subject": {"reference": "urn:uuid:new"}}]
    entries = [
        {"resource": result("1", "urn:uuid:new", contained=contained, specimen={"reference": "#s"})},
        {"fullUrl": "urn:uuid:new", "resource": {"resourceType": "Patient", "gender": "male"}},
        {"fullUrl": "urn:uuid:other", "resource": {"resourceType": "Patient", "id": "q", "gender": "male"}},
        {"request": {"method": "DELETE", "url": "Patient/gone"}},
    ]
    subjects = ["Patient?identifier=urn:mrn|7", "urn:uuid:other", "urn:uuid:p", "Patient?gender=male", "Patient?x=1"]
    written(tmp_path, "a.ndjson", [result(str(number), subject) for number, subject in enumerate(subjects, 2)])
    written(tmp_path, "b.json", [{"resourceType": "Bundle", "type": "transaction", "entry": entries}])
    written(tmp_path, "c.json", PATIENT)
    ehr, report = imported(tmp_path, tmp_path)
    found = await ehr.find("Observation")
    expected = ["Patient/new", "Patient/p", "Patient/q", "Patient/p", *subjects[3:]]
    assert [each["subject"]["reference"] for each in found] == expected
    assert (found[0]["contained"][0]["subject"], found[0]["specimen"]) == (found[0]["subject"], {"reference": "#s"})
    assert await ids_found(ehr, "Observation?patient=p") == ["2", "4"]
    assert (report.unresolved.count, report.empty_entries, report.ids_made) == (2, 0, 0)


async def test_resources_without_ids_are_all_kept_under_the_same_ids_each_time(tmp_path):
    source = written(tmp_path, "a.ndjson", [{"resourceType": "Patient"}] * 2)
    first, again = [await ids_found(imported(tmp_path, source)[0], "Patient") for _ in range(2)]
    assert len(first) == 2
    assert first == again


async def test_a_history_bundle_lists_the_newest_first(tmp_path):
    entries = [
        {"request": {"method": "DELETE", "url": "Observation/2/_history/2"}},
        *({"resource": result(*fields)} for fields in [("1", "Patient/new"), ("2", "Patient/a"), ("1", "Patient/old")]),
    ]
    source = written(tmp_path, "a.json", [{"resourceType": "Bundle", "type": "history", "entry": entries}])
    assert await imported(tmp_path, source)[0].find("Observation") == [result("1", "Patient/new")]


async def test_a_date_is_read_if_it_can_mean_only_one_thing_and_is_otherwise_pointed_out(tmp_path, caplog):
    times = ["2023-11-13 11:15:00+0100", "2023-11-13t10:15z", "2023-11-13 05:15:00.0-05", "11/12/2023"]
    results = [result(str(at), "Patient/p", effectiveDateTime=time) for at, time in enumerate(times)]
    source = written(tmp_path, "a.ndjson", [*results, result("4", "Patient/p", valueQuantity={"value": "3.5"})])
    assert await ids_found(LocalEhr(open_source([source])), "Observation?date=2023-11-13T10:15Z") == ["0", "1", "2"]
    assert "2 dates or quantities" in caplog.text
    assert f'"11/12/2023" in {source}, line 4' in caplog.text


BORN = {"resourceType": "Patient", "id": "p", "birthDate": "1961-03-14"}


@pytest.mark.parametrize(
    "time", ["2023-11-13 10:15:00 UTC", "2023-11-13 11:15:00 +0100", "20231113T101500Z", "2023-11-13 "]
)
async def test_a_search_and_the_grader_both_read_a_loosely_spelled_time(tmp_path, caplog, time):
    glucose = {"code": {"coding": [{"code": "GLU"}]}, "valueQuantity": {"value": 99, "unit": "mg/dL"}}
    charts = written(tmp_path, "a.ndjson", [BORN, result("1", "Patient/p", effectiveDateTime=time, **glucose)])
    assert await ids_found(LocalEhr(open_source([charts])), "Observation?date=2023-11-13") == ["1"]
    assert await expected_answer(charts, {"id": "task7_1", "eval_MRN": "p"}) == "Answer [99.0]"
    assert not caplog.text


async def expected_answer(charts, row):
    tasks = written(charts.parent, "tasks.json", json.dumps([{"instruction": "?", "now": "2023-11-13T12:00Z", **row}]))
    benchmark = Benchmark(Options(ehr=[str(charts)], test_data_path=str(tasks), protocol="tools"))
    episode = benchmark.start(benchmark.tasks[0])
    await episode.step({"tool_calls": [{"name": "finish", "arguments": {"answer": []}}]})
    return (await benchmark.grade(episode)).expected[-1]


async def test_a_data_frames_nulls_and_midnight_birth_dates_are_normalised(tmp_path):
    patient = BORN | {"name": [{"given": ["Ada", None], "family": "Roe"}]}
    clean = [patient, result("1", "Patient/p", code={"coding": [{"code": "GLU"}]})]
    exported = [patient | {"birthDate": "1961-03-14 00:00:00"}, clean[1] | {"valueQuantity": None, "status": None}]
    charts = written(tmp_path, "a.ndjson", exported)
    ehr, report = imported(tmp_path, charts)
    assert await ehr.find("Patient") + await ehr.find("Observation") == clean
    assert (report.normalised, report.warnings()) == (2, [])
    assert await expected_answer(charts, {"id": "task7_1", "eval_MRN": "p"}) == "Answer [-1]"
    assert await expected_answer(charts, {"id": "task2_1", "eval_MRN": "p"}) == "Answer [62]"


@pytest.mark.parametrize(
    ("resource", "words", "example"),
    [
        (result("1", "Patient/p", status="Entered-In-Error"), "not R4's", '"Entered-In-Error" in'),
        (result("1", "Patient/p", status="canceled"), "not R4's", '"canceled" in'),
        (BORN | {"gender": "F"}, "not R4's", '"F" in'),
        (BORN | {"birthDate": "1961-03-13T23:00:00Z"}, "birth dates without a time", "1961-03-13T23"),
        (result("1", "Patient/p", effectiveDateTime="2023-11-13T10:15:00"), "no offset", '"2023-11-13T10:15:00" in'),
        (result("1", "Patient/p", ValueQuantity={"value": 1}), "wrong case", '"ValueQuantity" in'),
        (result("1", "patient/p"), "in no chart", "patient/p"),
        (result("1", "p"), "in no chart", '"p"'),
        (result("1", "p") | {"subject": {"identifier": {"value": "7"}}}, "in no chart", "identifier"),
        (result("1", "Patient/P"), "no Patient has", "Patient/P"),
    ],
)
def test_what_would_change_a_verdict_unseen_is_pointed_out(tmp_path, resource, words, example):
    sound = [BORN, result("2", "Group/g", status="final"), BORN | {"id": "q", "birthDate": "1961"}]
    [warning] = imported(tmp_path, written(tmp_path, "a.ndjson", [*sound, resource]))[1].warnings()
    assert warning.startswith("1 ")
    assert words in warning
    assert example in warning.partition("The first is ")[2]


def test_a_fault_with_no_known_line_is_not_put_on_the_first(tmp_path):
    with pytest.raises(UsageError, match=r"a\.json: NaN is not a JSON number"):
        imported(tmp_path, written(tmp_path, "a.json", BUNDLE.replace("1.50", "NaN")))


def resources_in(file):
    text = (gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()).decode()
    if file.suffix == ".json":
        return [entry["resource"] for entry in json.loads(text)["entry"]]
    return [json.loads(line) for line in text.splitlines()]


def resolved(value, names):
    if isinstance(value, dict):
        return {
            key: names.get(item, item) if key == "reference" else resolved(item, names) for key, item in value.items()
        }
    return [resolved(item, names) for item in value] if isinstance(value, list) else value


@pytest.fixture(scope="module")
def sample_files(samples):
    return [file for file in sorted((samples / "fhir").rglob("*.*json*")) if file.name != "log.ndjson"]


@pytest.mark.slow
async def test_real_exports_read_back_equal_and_search_as_a_plain_filter_does(samples, sample_files, tmp_path):
    ehr, report = imported(tmp_path, samples / "fhir")
    sources = [resource for file in sample_files for resource in resources_in(file)]
    names = {}
    for each in sources:
        aliases = [
            f"{each['resourceType']}?identifier={i.get('system')}|{i['value']}" for i in each.get("identifier", [])
        ]
        names |= dict.fromkeys([f"urn:uuid:{each['id']}", *aliases], f"{each['resourceType']}/{each['id']}")
    expected = resolved(sources, names)
    assert (sum(report.counts.values()), report.warnings(), report.normalised) == (len(expected), [], 0)
    assert any("log.ndjson" in line for line in report.skipped_files)
    for resource in expected:
        assert json.dumps(await page_of(ehr, f"{resource['resourceType']}/{resource['id']}")) == json.dumps(resource)
    random = Random(3)
    for search in (random_search(random, expected) for _ in range(sweep(sample=80, whole=400))):
        assert await ids_found(ehr, target(*search)) == plain_search(expected, *search), search


@pytest.mark.slow
def test_real_exports_import_file_by_file(sample_files, tmp_path):
    for file in sample_files:
        assert sum(imported(tmp_path, file)[1].counts.values()) == len(resources_in(file))
