"""What the first release stored opens as it did. That release made the files, and gave the replies expected here."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from medagentbench import Benchmark, Options, read_episodes
from medagentbench.benchmark import regrade
from tests.support.commands import invoke, lines_of
from tests.support.model_server import ModelServer
from tests.support.saved_runs import beside_released
from tests.support.workbench import workbench

RELEASED = Path(__file__).parents[1] / "data" / "released" / "files"
NO_SERVER = "http://127.0.0.1:1/v1"
JUDGED = json.dumps({"result": "pass", "reasoning": "It gave a reason.", "evidence": ["ev_1"]})


def unpacked(name):
    return gzip.decompress((RELEASED / f"{name}.gz").read_bytes())


def saved_run(folder, url=NO_SERVER):
    shutil.copy(RELEASED / "benchmark.yaml", folder)
    info = (RELEASED / "run" / "run.json").read_text().replace("FOLDER", str(folder)).replace(NO_SERVER, url)
    (run := folder / "run").mkdir()
    (run / "run.json").write_text(info)
    (run / "episodes.jsonl").write_bytes(unpacked("run/episodes.jsonl"))
    return run


def as_recorded(request):
    """The judge, and a model that says what the saved one did."""
    if request["model"] == "judge":
        return JUDGED
    said = request["messages"]
    transcripts = (each["transcript"] for each in lines_of(unpacked("run/episodes.jsonl").decode()))
    return next(each for each in transcripts if each[1] == said[1])[len(said)]


def has_all_of(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and has_all_of(now[name], then[name]) for name in then)
    return now == then


def test_a_saved_run_reports_as_it_did(tmp_path):
    run = saved_run(tmp_path)
    figures = json.loads(invoke("report", run, "--json", "--html", tmp_path / "run.html").stdout)
    assert has_all_of(*beside_released(figures, json.loads((RELEASED / "report.json").read_text())))
    assert [regrade(each.evidence) for each in read_episodes(run)] == [each.verdict for each in read_episodes(run)]


def test_a_saved_run_says_that_other_evals_cannot_grade_it_and_still_opens(tmp_path, caplog):
    run = saved_run(tmp_path)
    result = invoke("report", run, "--json", "--benchmark", tmp_path / "benchmark.yaml")
    figures = json.loads(result.stdout)
    assert (result.exit_code, figures["reward"], figures["regraded"]) == (0, 0.9375, False)
    assert "saved by an earlier release" in result.stderr + caplog.text


def test_a_saved_run_replays_and_resumes_with_the_same_replies_and_scores(tmp_path):
    with ModelServer(as_recorded) as model:
        run = saved_run(tmp_path, model.url)
        before = list(read_episodes(run))
        replayed = lines_of(invoke("replay", run / "episodes.jsonl").stdout)
        (run / "episodes.jsonl").write_bytes(unpacked("run/episodes.jsonl").splitlines(keepends=True)[0])
        flags = ["--model", "m", "--base-url", model.url, "--judge-model", "judge", "--judge-base-url", model.url]
        result = invoke("run", "--benchmark", tmp_path / "benchmark.yaml", *flags, "-r", 2, "--out", run)
    assert result.exit_code == 0, result.output
    for saved, again in zip(before, replayed, strict=True):
        assert again["observations"] == [each["content"] for each in saved.transcript if each["role"] == "tool"]
        assert again["reward"] == saved.verdict.reward
    after = {(each.task_id, each.rollout): each for each in read_episodes(run)}
    assert sorted(each.evidence["format"] for each in after.values()) == [1, 2, 2, 2]
    for saved in before:
        again = after[saved.task_id, saved.rollout]
        assert again.verdict == saved.verdict
        for now, then in zip(again.evidence["events"], saved.evidence["events"], strict=True):
            assert has_all_of(now | {"time": "", "sandboxId": ""}, then | {"time": "", "sandboxId": ""})


def test_a_file_offers_the_tools_that_it_did():
    benchmark = Benchmark(Options(benchmark=RELEASED / "benchmark.yaml", tasks=["Lumbar MRI"]))
    names = [tool.name for tool in benchmark.open(benchmark.tasks[0]).tools]
    assert names[:4] == ["fhir_search", "fhir_read", "fhir_create", "fhir_update"] and "search" not in names


@pytest.fixture
def database(tmp_path):
    (tmp_path / "workbench.db").write_bytes(unpacked("workbench.db"))
    return tmp_path


async def test_a_database_opens_whole_and_every_route_is_there(database):
    released = json.loads(unpacked("replies.json"))
    async with workbench(database) as api:
        for path, reply in released["replies"].items():
            assert (await api.request("GET", path)).json() == reply, path
        paths = (await api.request("GET", "/openapi.json")).json()["paths"]
    for route, expected in released["routes"].items():
        method, path = route.split()
        operation = paths[path][method.lower()]
        assert [operation["operationId"], *operation["responses"]] == expected


async def test_a_database_runs_again_and_its_old_runs_export(database):
    with ModelServer(as_recorded) as model:
        settings = {"model": "m", "base_url": model.url, "judge_model": "judge", "judge_base_url": model.url}
        async with workbench(database, **settings) as api:
            completed, cancelled = await api.items("benchmark_runs")
            again = await api.ended((await api.run(completed["benchmarkId"]))[0])
            folders = [await api("benchmark_runs", "export", id=each["id"]) for each in (completed, cancelled)]
    assert again["score"] == completed["score"] == 0.9375
    figures = [json.loads(invoke("report", each["folder"], "--json").stdout) for each in folders]
    assert [(each["reward"], each["episodes"], each["errors"]) for each in figures] == [(0.9375, 2, 0), (0.25, 1, 1)]
