import itertools
import json
import random
import resource
import shutil
import signal
import time

import pytest

from medagentbench.benchmark import Benchmark
from medagentbench.options import Options
from medagentbench.runs.folder import RunFolder
from medagentbench.runs.reader import read_episodes, read_run
from tests.support.commands import invoke, model_playing, spawn
from tests.support.model_server import HANG, ModelServer, refusal
from tests.support.prior_auth import EXAMPLE, prior_auth_reply

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def script():
    """Right on families 1 to 7, and wrong on the rest."""
    wrong = ("task8", "task9", "task10")
    return model_playing(Benchmark(), lambda task: "do-nothing" if task.family in wrong else "reference")


@pytest.fixture
def server(script):
    with ModelServer(script, key=KEY, model="m") as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def against(server, *more):
    return "run", "--model", "m", "--base-url", server.url, "--json", *more


def verdicts_in(folder):
    return sorted((saved.task_id, saved.rollout, saved.verdict.passed) for saved in read_episodes(folder))


def count_lines(folder):
    path = folder / "episodes.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_with_no_agent_the_reference_agent_runs_and_says_so(tmp_path):
    result = invoke("run", "-n", 2)
    assert result.exit_code == 0
    assert "the reference agent runs" in result.stderr
    assert "reference is a scripted agent; only 2 of 300 tasks are run" in result.stderr
    assert "2/2 episodes, score 100" in result.stderr
    assert "Find a patient" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_models_run_is_scored_and_saved(server, tmp_path):
    result = invoke(*against(server, "-n", 10, "-r", 2))
    figures = json.loads(result.stdout)
    assert (result.exit_code, figures["episodes"], figures["errors"], figures["reward"]) == (0, 20, 0, 0.7)
    assert (figures["query_success_rate"], figures["action_success_rate"]) == (1, 0.4)
    assert figures["tokens"] == {"input": 100 * len(server.requests), "output": 10 * len(server.requests)}
    [folder] = (tmp_path / "outputs").iterdir()
    assert json.loads(invoke("report", folder, "--json").stdout) == figures
    assert all(saved.seconds > 0 for saved in read_episodes(folder))
    assert all(KEY not in file.read_text() for file in folder.iterdir())


def test_a_model_is_offered_the_tools():
    with ModelServer(model_playing(Benchmark(Options(protocol="tools")))) as server:
        result = invoke(*against(server, "-n", 3, "--protocol", "tools"))
    assert json.loads(result.stdout)["reward"] == 1
    assert all("search" in json.dumps(request["tools"]) for request in server.requests)


@pytest.mark.parametrize(
    ("flags", "sent"),
    [
        (["--temperature", "0.7", "--max-tokens", "99"], {"temperature": 0.7, "max_tokens": 99}),
        (["--temperature", "None", "--max-tokens", "none"], {}),
        (["--sampling-args", '{"max_completion_tokens": 9}'], {"temperature": 0, "max_completion_tokens": 9}),
        (["--sampling-args", '{"temperature": 1, "max_tokens": null}'], {"temperature": 1}),
    ],
)
def test_sampling_settings_are_sent_and_recorded(server, out, flags, sent):
    result = invoke(*against(server, "-n", 1, "--out", out, *flags))
    assert {name: value for name, value in server.requests[0].items() if name not in ("model", "messages")} == sent
    assert read_run(out).player.sampling == sent
    reasons = json.loads(result.stdout)["not_comparable_because"]
    assert sum("temperature" in reason for reason in reasons) == bool(sent.get("temperature"))


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ({"content": None, "reasoning_content": "FINISH([])"}, "turn_limit"),
        ({"content": [{"type": "text", "text": "FINISH([])"}]}, "completed"),
        ({"content": "<think>Let me \ud83d", "finish_reason": "length"}, "turn_limit"),
    ],
)
def test_what_models_really_send_is_scored_and_replays_the_same(out, reply, status):
    with ModelServer(lambda request: reply) as server:
        result = invoke(*against(server, "-n", 1, "--max-turns", 2, "--out", out))
    assert (result.exit_code, json.loads(result.stdout)["statuses"]) == (0, {status: 1})
    assert ("cut off" in result.stderr) == ("length'" in str(reply))
    assert json.loads(invoke("replay", out).stdout)["status"] == status


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--max-turns", 0], "max_turns"),
        (["--tasks", "task99"], "task99"),
        (["--suite", "mine"], "builtin"),
        (["--agent", "oracle"], "do-nothing"),
        (["--agent", "blind", "--model", "m"], "Give one of them"),
        (["--temperature", 1], "--model"),
        (["--model", "m", "--temperature", "nan"], "--temperature"),
        (["--model", "m", "--max-tokens", "1.5"], "whole number"),
        (["--model", "m", "--sampling-args", "top_p=1"], "JSON object"),
        (["--benchmark", EXAMPLE], "--model"),
        (["-n", 0], "-n"),
        (["--fail-under", 80], "--fail-under"),
        (["--out", EXAMPLE], "another --out"),
    ],
)
def test_a_mistake_exits_2_and_names_its_cause(server, monkeypatch, flags, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    result = invoke("run", *flags)
    assert (result.exit_code, result.stdout, server.requests) == (2, "", [])
    assert cause in result.stderr.splitlines()[-1]


def test_a_wrong_key_or_model_stops_at_once_and_leaves_the_folder_usable(server, out, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "sk-wrong-key")
    for mistake in (["--api-key-var", "OTHER_KEY"], ["--model", "typo"]):
        server.requests.clear()
        result = invoke(*against(server, "-c", 4, "--out", out, *mistake))
        assert result.exit_code == 2
        assert mistake[1] in result.stderr
        assert "sk-wrong-key" not in result.stderr
        assert len(server.requests) <= 8
    assert invoke(*against(server, "-n", 1, "--out", out)).exit_code == 0
    assert read_run(out).player.model == "m"


def test_errors_are_not_scored_and_only_they_are_rerun(server, script, out):
    command = against(server, "-n", 4, "-c", 1, "--out", out, "--max-retries", 0)
    calls = itertools.count()
    server.script = lambda request: refusal(500, f"No {KEY}") if next(calls) == 0 else script(request)
    broken = invoke(*command)
    figures = json.loads(broken.stdout)
    assert (broken.exit_code, figures["episodes"], figures["errors"], figures["reward"]) == (1, 3, 1, 1)
    assert "answered 500" in broken.stderr
    assert KEY not in (out / "episodes.jsonl").read_text()
    replayed = invoke("replay", out)
    assert (replayed.exit_code, json.loads(replayed.stdout.splitlines()[0])["clinical"]) == (1, None)

    failed_prompt = server.requests[0]["messages"][0]
    server.requests.clear()
    resumed = invoke(*command)
    assert (resumed.exit_code, json.loads(resumed.stdout)["episodes"], count_lines(out)) == (0, 4, 4)
    assert all(request["messages"][0] == failed_prompt for request in server.requests)

    server.requests.clear()
    assert invoke(*command, "-c", 2).stdout == resumed.stdout
    assert server.requests == []


@pytest.mark.parametrize(
    "flags",
    [["--max-turns", 9], ["--temperature", 1], ["--model", "other"], ["--rollouts", 2], ["--num-tasks", 2]],
)
def test_resuming_with_other_options_is_refused_by_name(server, out, flags):
    invoke(*against(server, "-n", 1, "--out", out))
    before = {file: file.read_bytes() for file in out.glob("*.json*")}
    result = invoke(*against(server, "-n", 1, "--out", out, *flags))
    assert result.exit_code == 2
    assert flags[0] in result.stderr.splitlines()[-1]
    assert {file: file.read_bytes() for file in out.glob("*.json*")} == before


def test_resuming_after_an_input_file_changed_is_refused(published, conformance, tmp_path, out):
    charts = shutil.copy(conformance / "charts.ndjson", tmp_path)
    command = "run", "-n", 1, "--test-data-path", conformance / "tasks.json", "--out", out, "--ehr"
    assert invoke(*command, charts).exit_code == 0
    assert invoke(*command, "./charts.ndjson").exit_code == 0
    with (tmp_path / "charts.ndjson").open("a") as file:
        file.write('{"resourceType": "Patient", "id": "new"}\n')
    assert "charts.ndjson has changed" in invoke(*command, charts).stderr


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: data[:-40],
        lambda data: data[:-40] + b"\n",
        lambda data: data[:-1],
        lambda data: data + b"\0" * 50,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
    ],
)
def test_a_torn_or_resaved_file_resumes_to_each_episode_once(out, harm):
    command = "run", "-n", 3, "--out", out
    invoke(*command)
    whole, path = verdicts_in(out), out / "episodes.jsonl"
    path.write_bytes(harm(path.read_bytes()))
    assert invoke(*command).exit_code == 0
    assert (verdicts_in(out), count_lines(out)) == (whole, 3)


@pytest.mark.parametrize(("line_end", "exit_code"), [(b"\r", 0), (b" ", 2)])
def test_whole_episodes_are_never_taken_for_a_torn_line(out, line_end, exit_code):
    command, path = ("run", "-n", 3, "--out", out), out / "episodes.jsonl"
    invoke(*command)
    path.write_bytes(saved := path.read_bytes().replace(b"\n", line_end))
    assert (invoke(*command).exit_code, path.read_bytes()) == (exit_code, saved)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda lines: lines[1][:50], "line 2: not JSON"),
        (lambda lines: "[]", "line 2: not a JSON object"),
        (lambda lines: lines[0], "also on line 1"),
        (lambda lines: lines[1].replace('"reward": 1.0', '"reward": 7', 1), "line 2: field verdict"),
    ],
)
def test_damage_elsewhere_is_reported_with_its_line_and_left_alone(out, harm, cause):
    command = "run", "-n", 3, "--out", out
    invoke(*command)
    path = out / "episodes.jsonl"
    lines = path.read_text().splitlines()
    path.write_text(damaged := f"{lines[0]}\n{harm(lines)}\n{lines[2]}\n")
    result = invoke(*command)
    assert (result.exit_code, path.read_text()) == (2, damaged)
    assert cause in result.stderr


def test_a_newer_format_is_refused(out):
    out.mkdir()
    (out / "run.json").write_text('{"format": 2}')
    assert "has format 2" in invoke("run", "--out", out).stderr


def test_episodes_that_no_run_wrote_are_left_alone(out):
    out.mkdir()
    (out / "episodes.jsonl").write_text("mine")
    assert invoke("run", "--out", out).exit_code == 2
    assert (out / "episodes.jsonl").read_text() == "mine"


def test_a_folder_has_one_writer(out):
    with RunFolder(out):
        result = invoke("run", "-n", 1, "--out", out)
    assert result.exit_code == 2
    assert "Another run is writing" in result.stderr


@pytest.mark.parametrize(("least", "code"), [(0.7, 0), (0.71, 1)])
def test_fail_under(server, least, code):
    result = invoke(*against(server, "-n", 10, "--fail-under", least))
    assert (result.exit_code, json.loads(result.stdout)["reward"]) == (code, 0.7)


def test_an_authored_benchmark_writes_a_folder_that_the_other_commands_read(out):
    with ModelServer(lambda request: prior_auth_reply(request["messages"])) as server:
        result = invoke(*against(server, "--benchmark", EXAMPLE, "-r", 2, "--fail-under", 1, "--out", out))
    assert (result.exit_code, json.loads(result.stdout)["reward"]) == (0, 1)
    assert invoke("report", out, "--json").stdout == result.stdout
    assert invoke("compare", out, out).exit_code == 0
    assert json.loads(invoke("replay", out).stdout.splitlines()[0])["reward"] == 1


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_that_loses_nothing(out):
    invoke("run", "-n", 10, "--out", "whole")
    room = (out.parent / "whole" / "episodes.jsonl").stat().st_size // 2
    command = "run", "-n", 10, "--out", out
    process = spawn(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    _, said = process.communicate(timeout=120)
    kept = (out / "episodes.jsonl").read_bytes()
    assert (process.returncode, "Traceback" in said, kept[-1:]) == (1, False, b"\n")
    assert f"Cannot write to {out}" in said
    assert invoke(*command).exit_code == 0
    assert (out / "episodes.jsonl").read_bytes().startswith(kept)
    assert verdicts_in(out) == verdicts_in(out.parent / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("command", [("report", "run", "--html"), ("export", "-n", 3, "--out")])
def test_a_full_disk_leaves_an_earlier_file_whole_and_exits_1(out, command):
    invoke("run", "-n", 3, "--out", out)
    (earlier := out / "earlier").write_text("Good")
    before = set(out.iterdir())
    process = spawn(*command, earlier, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    _, said = process.communicate(timeout=120)
    assert (process.returncode, earlier.read_text(), set(out.iterdir())) == (1, "Good", before)
    assert "Make room" in said


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["model", "agent"])
def test_ctrl_c_stops_and_says_how_to_resume(server, out, agent):
    command = against(server) if agent == "model" else ("run",)
    process = spawn(*command, "-r", 1000, "--out", out, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: count_lines(out))
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert said.splitlines()[-1].endswith(f"--out {out}")


@pytest.mark.slow
def test_killed_at_twenty_moments_it_ends_as_an_unbroken_run_does(server, out, tmp_path):
    command = against(server, "-n", 100, "-r", 3, "-c", 4)
    unbroken = json.loads(invoke(*command, "--out", "whole").stdout)
    server.delay = 0.02
    rng = random.Random(0)
    for _ in range(20):
        moment = len(server.requests) + rng.randint(1, 25)
        process = spawn(*command, "--out", out)
        wait_for(lambda moment=moment: len(server.requests) >= moment)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
    assert 0 < count_lines(out) < 300
    resumed = json.loads(invoke(*command, "--out", out).stdout)
    assert (verdicts_in(out), count_lines(out)) == (verdicts_in(tmp_path / "whole"), 300)
    assert resumed | {"episode_seconds": 0} == unbroken | {"episode_seconds": 0}


@pytest.mark.slow
def test_through_a_faulty_provider_verdicts_are_the_same_or_errors(server, script, out, tmp_path):
    invoke(*against(server, "-n", 100, "--out", "clean"))
    rng = random.Random(0)
    faults = [refusal(429), refusal(500), HANG]
    server.script = lambda request: rng.choice(faults) if rng.random() < 0.3 else script(request)
    result = invoke(*against(server, "-n", 100, "-c", 8, "--out", out, "--timeout", 1, "--max-retries", 1))
    pairs = list(zip(verdicts_in(out), verdicts_in(tmp_path / "clean"), strict=True))
    errors = sum(faulty[2] is None for faulty, _ in pairs)
    assert all(faulty == clean or faulty[2] is None for faulty, clean in pairs)
    assert 0 < errors < 100
    assert (result.exit_code, json.loads(result.stdout)["errors"]) == (1, errors)


@pytest.mark.parametrize(
    ("flags", "episodes"),
    [
        (["--suite", "train", "--train-size", 2], 3),
        (["--suite", "train", "--tasks", "task1_train0_1"], 1),
        (["--tasks", "task1_1", "--tasks", "task2_1"], 2),
    ],
)
def test_only_the_train_stream_has_more_tasks_than_it_lists(out, flags, episodes):
    invoke("run", "-n", 3, "--out", out, *flags)
    assert (read_run(out).planned, count_lines(out)) == (episodes, episodes)
