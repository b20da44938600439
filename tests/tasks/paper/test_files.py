import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.tasks.paper import files
from tests.support.episodes import CONFORMANCE

TEMPLATE = "At {api_base} with {functions}. {context} {question}"
STAND_INS = {
    files.TASKS: (CONFORMANCE / "tasks.json").read_bytes(),
    files.FUNCTIONS: b'[{"name": "GET"}]',
    files.PROMPT: f"raise SystemExit\nMedAgentBench_prompt = {TEMPLATE!r}\n".encode(),
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Stand-in files on loopback, in place of the public address, and an empty cache."""
    manifest = json.loads(json.dumps(files.manifest()))
    for name, content in STAND_INS.items():
        entry = manifest["files"][name]
        (path := tmp_path / "site" / entry["path"]).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        entry["sha256"] = hashlib.sha256(content).hexdigest()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(files, "manifest", lambda: manifest | {"url": f"http://127.0.0.1:{server.server_port}/"})
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache" / name)
        monkeypatch.delenv(files.FOLDER_VARIABLE, raising=False)
        yield tmp_path / "site"
        server.shutdown()


def first_prompt(**options):
    benchmark = Benchmark(Options(suite="official", **options))
    return benchmark.prompt(benchmark.tasks[0])[0]["content"]


def test_workers_that_start_at_once_download_once_for_good(mirror):
    with ThreadPoolExecutor(6) as workers:
        (prompt,) = set(workers.map(lambda _: first_prompt(), range(6)))
    assert prompt.startswith('At http://localhost:8080/fhir/ with [{"name": "GET"}].')
    shutil.rmtree(mirror)
    assert first_prompt(funcs_path="funcs_v1.json", test_data_path="test_data_v2.json") == prompt


def test_a_fetched_folder_works_offline(mirror, tmp_path, monkeypatch):
    online = first_prompt()
    files.fetch(tmp_path / "out")
    shutil.rmtree(mirror)
    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setenv(files.FOLDER_VARIABLE, str(tmp_path / "out"))
    assert (tmp_path / "out" / "prompt.txt").read_text() == TEMPLATE
    assert first_prompt() == online


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("[]")])
def test_a_failed_download_names_the_remedy(mirror, damage):
    damage(mirror / "data" / "medagentbench" / files.TASKS)
    with pytest.raises(UsageError, match=r"medagentbench fetch.*MEDAGENTBENCH_DATA"):
        first_prompt()


def test_a_file_in_the_working_folder_outranks_the_published_one(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "funcs_v1.json").write_text('["mine"]')
    assert '["mine"]' in first_prompt(funcs_path="funcs_v1.json")


def test_published_files_saved_on_windows_are_still_the_papers(published, tmp_path, monkeypatch):
    clean = first_prompt()
    for name in STAND_INS:
        text = (published / name).read_text(encoding="utf-8")
        (tmp_path / name).write_text(f"{text}\n", encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv(files.FOLDER_VARIABLE, str(tmp_path))
    setup = Benchmark(Options(suite="official")).setup
    assert (first_prompt(), setup.suite, len(setup.not_comparable_because)) == (clean, "official", 1)
