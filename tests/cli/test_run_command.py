import asyncio
import json
import shlex
import sys
import time
from pathlib import Path

import pytest

from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.options import Options
from medagentbench.runs.reader import read_episodes
from tests.support import outside_agent
from tests.support.commands import invoke, lines_of, model_playing, spawn
from tests.support.model_server import ModelServer
from tests.support.prior_auth import EXAMPLE, prior_auth_reply
from tests.support.saved_runs import json_of, refusal_of
from tests.support.sweeps import sweep
from tests.support.venvs import CHECKOUT, venv_with


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def repeating(front, folder, count, agent=None, **options):
    """A command that makes the calls that an agent makes in a chat, on the first `count` tasks."""
    benchmark, calls = Benchmark(Options(protocol="tools", **options)), {}
    for task in benchmark.tasks[:count]:
        episode = benchmark.start(task)
        asyncio.run(play(episode, agent or scripted_agent("reference", benchmark)))
        prompt = "\n\n".join(message["content"] for message in benchmark.prompt(task))
        calls[prompt] = outside_agent.calls_in(episode.messages)
    (path := folder / "calls.json").write_text(json.dumps(calls))
    return shlex.join([sys.executable, "-IS", outside_agent.__file__, front, str(path)])


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


@pytest.mark.parametrize("front", ["mcp", "fhir"])
def test_its_run_is_saved_as_any_other(front, tmp_path, out):
    command = "run", "-n", 3, "--out", out, "--agent-command", repeating(front, tmp_path, 3)
    figures = json_of(*command)
    assert (figures["reward"], figures["statuses"]) == (1, {"completed": 3})
    assert json_of("report", out, "--html", tmp_path / "page.html") == figures
    assert json_of("report", out, "--rules", "clinical")["reward"] == 1
    invoke("run", "-n", 3, "--protocol", "tools", "--out", tmp_path / "chat")
    assert json_of("compare", out, tmp_path / "chat")["difference"] == 0
    assert [line["reward"] for line in lines_of(invoke("replay", out).stdout)] == [1, 1, 1]
    assert all("Patient" in json.dumps(saved.transcript[1]) for saved in read_episodes(out))

    path = out / "episodes.jsonl"
    path.write_text(kept := path.read_text().splitlines(keepends=True)[0])
    assert "--timeout" in refusal_of(*command, "--timeout", 9)
    assert (json_of(*command)["episodes"], path.read_text().startswith(kept)) == (3, True)


def test_it_works_on_a_benchmark_file(tmp_path, out):
    async def agent(episode):
        return prior_auth_reply(episode.messages)

    command = repeating("mcp", tmp_path, 1, agent, benchmark=EXAMPLE)
    assert json_of("run", "--benchmark", EXAMPLE, "-n", 1, "--out", out, "--agent-command", command)["reward"] == 1
    assert json.loads(invoke("replay", out, "--tasks", "Lumbar MRI").stdout)["reward"] == 1


THROUGH_THE_PORTAL = """
import os, re, requests

fhir, portal, finish = (os.environ[f"MEDAGENTBENCH_{name}_URL"] for name in ("FHIR", "PORTAL", "FINISH"))
browser = requests.Session()

def fill_in(page, **typed):
    hidden = dict(re.findall(r'type="hidden" name="(\\w+)" value="([^"]*)"', browser.get(portal + page).text))
    browser.post(portal + page, hidden | typed).raise_for_status()

coverage = browser.get(fhir + "Coverage?patient=okafor-1974").json()["entry"][0]["resource"]
study = {"memberId": coverage["subscriberId"], "cptCode": "72148"}
fill_in("sign-in", username="clerk", password="any")
fill_in("eligibility", **study)
fill_in("new-request", **study, diagnosisCodes="M54.5, M54.16")
browser.post(finish, json={"answer": ["Requested"]})
"""


def test_work_in_the_payers_pages_is_graded_and_replayed(out):
    command = shlex.join([sys.executable, "-c", THROUGH_THE_PORTAL])
    assert json_of("run", "--benchmark", EXAMPLE, "-n", 1, "--out", out, "--agent-command", command)["reward"] == 1
    assert json.loads(invoke("replay", out).stdout)["reward"] == 1
    assert json_of("report", out, "--benchmark", EXAMPLE)["reward"] == 1


@pytest.mark.parametrize(
    ("command", "flags", "status", "said"),
    [
        ('test -z "$(ls -A)$MEDAGENTBENCH_FHIR_TOKEN"', [], "invalid_action", "exited without finishing"),
        ("seq 100000 >&2; exit 3", [], "error", "99999\n100000"),
        ("kill -9 $$", [], "error", "killed by signal 9"),
        ("./agent", [], "error", "give paths in full"),
        ("sleep 600", ["--timeout", 0.1], "turn_limit", "0.1 seconds"),
        ("{agent}; exit 1", ["--max-calls", 1], "turn_limit", "limit of 1 calls"),
        ("{agent}; exit 1", [], "completed", ""),
    ],
)
def test_how_a_command_ends_decides_its_status(command, flags, status, said, tmp_path, out, monkeypatch):
    monkeypatch.setenv("MEDAGENTBENCH_FHIR_TOKEN", "secret")
    command = command.replace("{agent}", repeating("fhir", tmp_path, 1))
    result = invoke("run", "-n", 1, "--out", out, "--agent-command", command, *flags)
    [saved] = read_episodes(out)
    assert (saved.status, result.exit_code) == (status, status == "error")
    assert said in (saved.detail or "") and len(saved.detail or "") < 2200
    replayed = json.loads(invoke("replay", out).stdout)
    assert (replayed["status"], replayed["reward"]) == (status, saved.verdict.reward)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--agent-command", " "], "empty"),
        (["--agent-command", "true", "--model", "m"], "Give one of them"),
        (["--agent-command", "true", "--temperature", 1], "--temperature"),
        (["--agent-command", "true", "--rules", "paper"], "clinical rules"),
        (["--agent-command", "true", "--max-calls", 0], "1 or more"),
        (["--max-calls", 3], "--agent-command"),
    ],
)
def test_a_mistake_in_the_flags_is_named(flags, cause):
    assert cause in refusal_of("run", *flags)


LEAVING_CHILDREN = "sleep 600 & echo $! >> {0}; (setsid sleep 600 & echo $! >> {0})"


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_no_process_outlives_its_episode(tmp_path, out):
    invoke("run", "-n", 1, "--out", out, "--agent-command", LEAVING_CHILDREN.format(pids := tmp_path / "pids"))
    assert [is_running(pid) for pid in pids.read_text().split()] == [False, False]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_no_process_or_folder_outlives_a_runner_that_is_killed(tmp_path, out, monkeypatch):
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    (pids := tmp_path / "pids").touch()
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    runner = spawn("run", "-n", 2, "--out", out, "--agent-command", f"{LEAVING_CHILDREN.format(pids)}; wait")
    wait_for(lambda: len(pids.read_text().split()) == 4)
    assert all(map(is_running, pids.read_text().split())) and any(temporary.iterdir())
    runner.kill()
    runner.communicate()
    wait_for(lambda: not any(map(is_running, pids.read_text().split())) and not any(temporary.iterdir()))


@pytest.mark.slow
def test_32_at_once_stay_apart_while_others_hang_flood_and_die(tmp_path, out):
    (started := tmp_path / "started").mkdir()
    command = f"""
        mkdir {started}/$$; until [ $(ls {started} | wc -l) -ge 32 ]; do sleep 0.5; done
        if mkdir {tmp_path}/hang; then sleep 600
        elif mkdir {tmp_path}/die; then kill -9 $$
        elif mkdir {tmp_path}/flood; then yes | head -c 200000000 | tee /dev/stderr
        fi
        {repeating("fhir", tmp_path, 32)}
    """
    result = invoke("run", "-n", 32, "-c", 32, "--timeout", 25, "--out", out, "--json", "--agent-command", command)
    assert json.loads(result.stdout)["statuses"] == {"completed": 30, "error": 1, "turn_limit": 1}
    assert sum(bool(saved.verdict.passed) for saved in read_episodes(out)) == 30
    assert (out / "episodes.jsonl").stat().st_size < 20_000_000


@pytest.mark.slow
def test_the_example_on_a_fhir_client(out):
    command = shlex.join([sys.executable, str(CHECKOUT / "examples" / "fhir_agent.py")])
    figures = json_of(
        "run", "--tasks", "task7", "-n", sweep(sample=4, whole=30), "--out", out, "--agent-command", command
    )
    assert figures["reward"] == 1
    assert "_getpages" in json.dumps([saved.replies for saved in read_episodes(out)])


@pytest.mark.slow
def test_the_example_on_an_agent_library(out, monkeypatch):
    python = venv_with("openai-agents", "openai-agents") / "bin" / "python"
    command = shlex.join([str(python), str(CHECKOUT / "examples" / "mcp_agent.py"), "m"])
    reference = model_playing(Benchmark(Options(protocol="tools", tasks=["task9_1"])))

    def model(request):
        finished = "Finished." in json.dumps(request["messages"][-1])
        return "All done." if finished else reference(request)

    with ModelServer(model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        assert json_of("run", "--tasks", "task9_1", "--out", out, "--agent-command", command)["reward"] == 1
    assert next(read_episodes(out)).transcript[-1]["content"] == "All done."
