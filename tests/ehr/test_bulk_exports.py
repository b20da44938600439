"""Exports as they really arrive."""

import gzip
import json
import os
import signal
import subprocess
import sys
import zipfile
from itertools import permutations
from pathlib import Path

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.files import open_source
from medagentbench.ehr.importer.build import import_files
from medagentbench.errors import UsageError
from tests.support.pages import ids_found

FAULTS = Path(__file__).parents[1] / "data" / "faults" / "imports"
EXPECTED = json.loads((FAULTS / "expected.json").read_text())
PATIENT = {"resourceType": "Patient", "id": "p"}


def write(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(value)}\n" for value in values))
    return path


def result(status="final", **meta):
    return {"resourceType": "Observation", "id": "o", "meta": meta, "status": status}


def deletion(url="Observation/o", **fields):
    entry = [{"request": {"method": "DELETE", "url": url}}]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entry, **fields}


def manifest(time="2024-03-05T12:00:00Z", **fields):
    return {"transactionTime": time, "output": [], **fields}


async def statuses(*paths):
    return [each["status"] for each in await LocalEhr(open_source(paths)).find("Observation")]


def zipped(folder, archive):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for file in filter(Path.is_file, folder.rglob("*")):
            packed.writestr(f"export/{file.relative_to(folder)}.gz", gzip.compress(file.read_bytes()))
            packed.writestr(f"__MACOSX/export/._{file.name}", b"\0\5")
    return archive


@pytest.mark.parametrize("name", EXPECTED)
async def test_a_known_fault_is_read_right_as_it_is_through_links_and_in_a_zip(name, tmp_path):
    (linked := tmp_path / "linked").mkdir()
    (linked / name).symlink_to(FAULTS / name)
    (linked / "loop").symlink_to(linked)
    forms = [FAULTS / name, linked]
    forms += [zipped(FAULTS / name, tmp_path / "EXPORT.ZIP")] if forms[0].is_dir() else []
    for form in forms:
        for target, ids in EXPECTED[name]["searches"].items():
            assert await ids_found(LocalEhr(open_source([form])), target) == ids


@pytest.mark.parametrize("query", ["medication.code=D2", "medication:missing=true", "medication.code:text=D1"])
async def test_a_contained_medication_is_not_found_by_what_it_lacks(query):
    assert (
        await LocalEhr(open_source([FAULTS / "contained-medication.ndjson"])).find(f"MedicationRequest?{query}") == []
    )


@pytest.mark.parametrize(
    "metas",
    [
        [{"versionId": number} for number in ("2", "9", "10")],
        [{"lastUpdated": f"2024-03-05T{time}"} for time in ("11:00:00+02:00", "09:30:00Z", "05:00:00-05:00")],
        [{"versionId": number, "lastUpdated": "2024-03-05T09:00:00Z"} for number in "123"],
    ],
)
async def test_the_newest_version_is_kept_in_any_order(tmp_path, metas):
    versions = [result(status, **meta) for status, meta in zip(("registered", "final", "amended"), metas, strict=True)]
    for order in permutations(versions):
        assert await statuses(write(tmp_path / "a.ndjson", *order)) == ["amended"]


async def test_a_deletion_holds_wherever_it_stands_unless_the_record_was_written_later(tmp_path):
    patient = write(tmp_path / "patient.ndjson", PATIENT)
    undated = write(tmp_path / "undated.ndjson", deletion())
    dated = write(tmp_path / "dated.ndjson", deletion(timestamp="2024-03-05T12:00:00Z"))
    write(tmp_path / "second" / "deleted" / "1.ndjson", deletion())
    in_an_export = write(tmp_path / "second" / "response.json", manifest()).parent
    for day, kept in (("04", []), ("06", ["final"])):
        record = write(tmp_path / "record.ndjson", result(lastUpdated=f"2024-03-{day}T00:00:00Z"))
        for source, expected in ((undated, []), (dated, kept), (in_an_export, kept)):
            assert await statuses(patient, source, record) == await statuses(patient, record, source) == expected


def test_all_that_is_left_out_is_named_under_ehr_too(tmp_path, caplog):
    failure = {"severity": "error", "diagnostics": "Patient q \x1b[2J timed out"}
    write(tmp_path / "error" / "1.ndjson", *[{"resourceType": "OperationOutcome", "issue": [failure]}] * 2)
    write(tmp_path / "manifest.json", manifest(output=[{"type": "Patient", "count": 5}, {"type": "Observation"}]))
    write(tmp_path / "1.ndjson", PATIENT, result(), deletion(), deletion("Observation?code=K"))
    for name in ("Patient.xml", "notes.txt", ".old/1.ndjson", ".2.ndjson"):
        write(tmp_path / name, PATIENT)
    (tmp_path / "gone.ndjson").symlink_to(tmp_path / "nowhere")
    assert open_source([tmp_path]).resource_types == ["Patient"]
    for words in (
        r'reports "error: Patient q \x1b[2J timed out" (2 in all',
        "manifest.json: a bulk export's manifest",
        "lists more Patient records than the 1 that were read",
        "1 left out, as a Bundle deletes them",
        "1 deletions name no Type/id",
        "Patient.xml: it is XML",
        "notes.txt: its name",
        ".old: it is hidden",
        ".2.ndjson: it is hidden",
        "gone.ndjson: it is a link to nothing",
    ):
        assert words in caplog.text
    assert "Observation records" not in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.xml", b'<?xml version="1.0"?>\n<Patient xmlns="http://hl7.org/fhir"/>', "it is XML"),
        ("a.ndjson", b"\xef\xbb\xbf <Bundle/>", "it is XML"),
        ("a.zip", b"PK\3\4", "cut short"),
        ("manifest.json", json.dumps(manifest(error=[{}])).encode(), "manifest.*lists error files"),
        ("line.ndjson", b"{" + b" " * 2**20 + b"}", "line 1: this is longer than the limit of 1 MB"),
        ("value.json.gz", gzip.compress(b"[\n" + b"0,\n" * 2**20), "line 1: this is longer than the limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, monkeypatch, name, content, words):
    monkeypatch.setattr("medagentbench.ehr.importer.values.MAX_VALUE_CHARS", 2**20)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=words):
        import_files([tmp_path / name], tmp_path / "charts.db")


def test_a_killed_process_leaves_no_copy_of_the_records(conformance, tmp_path):
    program = "import sys; from medagentbench.ehr.files import open_source as o; s = o(sys.argv[1:]); print(); input()"
    command = [sys.executable, "-uc", program, conformance / "charts.ndjson"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as process:
        assert process.stdout.readline()
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_import_that_is_terminated_leaves_nothing(tmp_path):
    os.mkfifo(pipe := tmp_path / "slow.ndjson")
    command = [sys.executable, "-m", "medagentbench", "import", pipe, "--out", tmp_path / "charts.db"]
    with subprocess.Popen(command) as process, pipe.open("w"):
        assert len(list(tmp_path.iterdir())) == 2
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == [pipe]
