import json

import pytest

from medagentbench.runs.records import replies_in
from tests.support.commands import invoke, lines_of


@pytest.mark.parametrize("protocol", ["text", "tools"])
def test_exported_transcripts_pass_when_replayed(tmp_path, protocol):
    flags = "--suite", "train", "--protocol", protocol
    assert invoke("export", "--out", tmp_path / "out.jsonl", "-n", 3, *flags).exit_code == 0
    rows = lines_of((tmp_path / "out.jsonl").read_text())
    assert [("tools" in row, row["messages"][-1]["role"]) for row in rows] == [(protocol == "tools", "assistant")] * 3
    recordings = [json.dumps({"task_id": row["task_id"], "replies": replies_in(row["messages"])}) for row in rows]
    (tmp_path / "replies.jsonl").write_text("\n".join(recordings))
    assert [got["clinical"] for got in lines_of(invoke("replay", tmp_path / "replies.jsonl", *flags).stdout)] == [
        True
    ] * 3


def test_a_failed_transcript_is_never_exported_and_the_old_file_stays(tmp_path):
    out = tmp_path / "out.jsonl"
    out.write_text("earlier")
    result = invoke("export", "--out", out, "--max-turns", 1)
    assert result.exit_code == 2
    assert "--suite train" in result.stderr
    assert "fails task1_1" in result.stderr
    assert (out.read_text(), list(tmp_path.iterdir())) == ("earlier", [out])


def test_a_folder_is_no_file(tmp_path):
    assert "is not a file" in invoke("export", "--out", tmp_path).stderr


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["text", "tools"])
def test_datasets_loads_it(tmp_path, protocol):
    import datasets

    out = tmp_path / "out.jsonl"
    invoke("export", "--out", out, "--suite", "train", "-n", 60, "--protocol", protocol)
    loaded = datasets.Dataset.from_json(str(out), cache_dir=str(tmp_path / "cache"))
    for row, written in zip(loaded, lines_of(out.read_text()), strict=True):
        assert replies_in(row["messages"]) == replies_in(written["messages"])
        assert len(row.get("tools", ())) == len(written.get("tools", ()))
