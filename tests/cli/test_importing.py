from typer.testing import CliRunner

from medagentbench.cli.main import app

PATIENT = '{"resourceType": "Patient", "id": "p"}\n'


def test_import_says_what_it_kept_replaced_and_skipped(tmp_path):
    (tmp_path / "Patient.ndjson").write_text(PATIENT * 3)
    (tmp_path / "log.ndjson").write_text('{"eventId": "kickoff"}\n')
    result = CliRunner().invoke(app, ["import", str(tmp_path), "--out", str(tmp_path / "new" / "charts.db")])
    assert result.exit_code == 0
    for words in ("1  Patient", "2 replaced", "log.ndjson: a bulk export's log"):
        assert words in result.stdout
    assert "Reading" in result.stderr


def test_a_bad_line_exits_2_and_writes_nothing(tmp_path):
    (source := tmp_path / "Patient.ndjson").write_text(PATIENT + PATIENT[:20])
    result = CliRunner().invoke(app, ["import", str(source), "--out", str(tmp_path / "charts.db")])
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [source])
    assert "Patient.ndjson, line 2" in result.stderr
