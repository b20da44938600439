import hashlib

import pytest
from starlette.staticfiles import StaticFiles

from medagentbench.tasks.paper import files
from tests.support.commands import invoke
from tests.support.fhir_server import AppServer

SOURCES = {
    files.TASKS: ("tasks.json", b"[1]"),
    files.FUNCTIONS: ("functions.json", b"[2]"),
    files.PROMPT: ("module.py", b'MedAgentBench_prompt = "Be brief."'),
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder on loopback in place of the published address, and an empty cache."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    entries = {}
    for name, (path, content) in SOURCES.items():
        (folder / path).write_bytes(content)
        entries[name] = {"path": path, "sha256": hashlib.sha256(content).hexdigest()}
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    with AppServer(StaticFiles(directory=folder)) as server:
        monkeypatch.setattr(files, "manifest", lambda: {"url": f"{server.address}/", "files": entries})
        yield folder


def test_fetch_makes_a_folder_for_use_offline(mirror, tmp_path):
    result = invoke("fetch", "--out", tmp_path / "data")
    fetched = {file.name: file.read_text() for file in (tmp_path / "data").iterdir()}
    assert fetched == {files.TASKS: "[1]", files.FUNCTIONS: "[2]", files.PROMPT: "Be brief."}
    assert f"MEDAGENTBENCH_DATA={tmp_path / 'data'}" in result.stdout


def test_a_file_with_another_checksum_is_refused(mirror, tmp_path):
    (mirror / "functions.json").write_text("[3]")
    result = invoke("fetch", "--out", tmp_path / "data")
    assert (result.exit_code, (tmp_path / "data").exists()) == (2, False)
    assert files.FUNCTIONS in result.stderr
