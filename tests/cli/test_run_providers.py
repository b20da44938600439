"""`run` against servers that behave as real ones were reported to. Each file in data/providers is one of them.

`turns[n]` answers the request that holds n assistant messages, and the last repeats. A list has one for each attempt.
"""

import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.commands import invoke, spawn
from tests.support.model_server import ModelServer, Raw, refusal
from tests.support.saved_runs import output_of

CASES = sorted((Path(__file__).parents[1] / "data" / "providers").glob("*.json"))
SEARCH = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": '{"query": "Patient?_count=1"}'}}


def is_refused(condition, said):
    if condition == "content_is_empty_string":
        return said["content"] == ""
    if condition.startswith("lacks:"):
        return said.get("tool_calls") and condition.removeprefix("lacks:") not in json.dumps(said)
    try:
        for call in said.get("tool_calls") or ():
            json.loads(call["function"]["arguments"])
    except ValueError:
        return True
    return False


def provider(case):
    attempts = Counter()

    def script(request):
        said = [message for message in request["messages"] if message["role"] == "assistant"]
        for rule in case.get("refuses", ()):
            if any(is_refused(rule["if"], message) for message in said):
                return Raw(rule["http"], rule["body"])
        turn = case["turns"][min(len(said), len(case["turns"]) - 1)]
        if isinstance(turn, list):
            turn = turn[min(attempts[len(said)], len(turn) - 1)]
            attempts[len(said)] += 1
        if "http" in turn:
            return Raw(turn["http"], turn["body"])
        choice = {"message": turn["message"], "finish_reason": turn.get("finish_reason", "stop")}
        return Raw(200, {"choices": [choice], "usage": turn.get("usage")})

    return script


def run(script, out, *flags):
    with ModelServer(script) as server:
        result = invoke("run", "--model", "m", "--base-url", server.url, "--max-retries", 1, "--out", out, *flags)
    return result, list(read_episodes(out)), server.requests


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_reported_case_comes_out_right(path, tmp_path):
    case = json.loads(path.read_text())
    options = case["options"]
    flags = "--tasks", *options["tasks"], "--protocol", options.get("protocol", "text"), *case.get("flags", ())
    result, episodes, _ = run(provider(case), tmp_path, *flags)
    got = {"exit": result.exit_code}
    if episodes:
        got |= {"status": episodes[0].status, "reward": episodes[0].verdict.reward}
        replayed = json.loads(invoke("replay", tmp_path).stdout)
        assert (replayed["status"], replayed["reward"]) == (got["status"], got["reward"])
    for name, wanted in case["expect"].items():
        if name == "says":
            assert re.search(wanted, result.stderr.split("Saving to")[1].partition("\n")[2]), result.stderr
        else:
            assert got[name] in (wanted if isinstance(wanted, list) else [wanted]), result.stderr


def test_an_overflow_is_a_setting_in_the_first_prompt_and_the_models_doing_later(tmp_path):
    overflow = refusal(400, "request (4390 tokens) exceeds the available context size (4096 tokens)")
    result, episodes, _ = run(lambda request: overflow, tmp_path / "first", "-n", 2)
    assert (result.exit_code, episodes, "longer context" in result.stderr) == (2, [], True)

    read = "GET http://localhost:8080/fhir/Patient?_count=1"
    result, [saved], _ = run(lambda request: overflow if request["messages"][1:] else read, tmp_path / "later", "-n", 1)
    assert (result.exit_code, saved.status, saved.verdict.reward) == (0, "context_limit", 0)
    assert result.stderr.splitlines()[-1] == "How episodes ended: 1 outgrew the model's context (context_limit)."


def test_a_message_goes_back_and_is_saved_as_it_came(tmp_path):
    came = {
        "role": "assistant",
        "content": None,
        "refusal": None,
        "reasoning": "Hmm",
        "tool_calls": [SEARCH | {"x": 1}],
    }
    _, [saved], requests = run(lambda request: came, tmp_path, "-n", 1, "--protocol", "tools", "--max-turns", 2)
    assert requests[1]["messages"][1] == saved.transcript[1] == came


def test_what_a_provider_reports_of_tokens_and_cost_is_saved(tmp_path):
    usage = {
        "prompt_tokens": 3000,
        "completion_tokens": 10,
        "total_tokens": 3050,  # With reasoning that is not among the completion's tokens.
        "prompt_tokens_details": {"cached_tokens": 1024},
        "cost": 0.25,
    }
    case = {"turns": [{"message": {"content": "FINISH([])"}, "usage": usage}]}
    result, episodes, _ = run(provider(case), tmp_path, "-n", 2, "--json")
    figures = json.loads(result.stdout)
    assert [figures[name] for name in ("cached_tokens", "reasoning_tokens", "cost")] == [2048, 80, 0.5]
    assert (figures["tokens"], figures["notices"]) == ({"input": 6000, "output": 100}, {})
    assert (episodes[0].cost, "Warning" in result.stderr) == (0.25, False)


@pytest.mark.parametrize(
    ("reply", "flags", "warning"),
    [
        ("I have no tools.", ["--protocol", "tools"], "no reply called a tool"),
        ('<tool_call>{"name": "search"}</tool_call>', ["--protocol", "tools"], "a tool call as plain text"),
        ({"content": "GET", "finish_reason": "length"}, [], "short of --max-tokens"),
        ({"content": "GET", "finish_reason": "length"}, ["--max-tokens", 10], "A higher --max-tokens"),
        (refusal(400, "Blocked", "content_filter"), [], "content filter ended, which are errors and not scored: 1"),
    ],
)
def test_the_run_and_its_report_say_what_the_server_may_have_done(reply, flags, warning, tmp_path):
    result, _, _ = run(lambda request: reply, tmp_path, "-n", 1, "--max-turns", 1, *flags)
    assert warning in result.stderr
    assert warning in " ".join(output_of("report", tmp_path).split())


@pytest.mark.parametrize("status", [400, 401])
def test_a_providers_terminal_escapes_are_spelled_out(status, tmp_path):
    result, _, _ = run(lambda request: refusal(status, "No\x1b]0;title\x07\x9b2J"), tmp_path, "-n", 1)
    assert r"No\x1b]0;title\x07\x9b2J" in result.stderr


@pytest.mark.slow
def test_a_name_outside_the_consoles_encoding_is_spelled_out(tmp_path):
    with ModelServer(lambda request: "FINISH([])") as server:
        flags = "--model", "模型", "--base-url", server.url, "-n", 1, "--out", tmp_path
        process = spawn("run", *flags, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
        printed, _ = process.communicate(timeout=120)
    assert (process.returncode, r"\u6a21\u578b" in printed) == (0, True)
