import json
import pickle
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from medagentbench.benchmark import Benchmark
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.tasks.files.yaml_file import from_yaml, to_yaml
from tests.support.model_server import ModelServer
from tests.support.prior_auth import EXAMPLE, prior_auth_reply, tool_call

TEXT = EXAMPLE.read_text()
WITH_ASSERT = TEXT + "      - {name: Polite, weight: 4, assert: The notes are polite}\n"


def load(tmp_path, text, **options):
    (path := tmp_path / "file.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Benchmark(Options(benchmark=path, **options))


async def played(benchmark, **slip):
    episode = benchmark.start(benchmark.tasks[0])
    assert episode.messages == benchmark.prompt(episode.task)
    while not episode.done:
        await episode.step(prior_auth_reply(episode.messages, **slip))
    return episode, await benchmark.grade(episode)


@pytest.mark.parametrize(
    ("slip", "reward", "passed"),
    [({}, 1, True), ({"diagnoses": ["M54.5"]}, 0.875, True), ({"cpt": "72141"}, 0.5, False)],
)
async def test_the_score_is_the_reward_in_a_copy_made_for_a_worker(slip, reward, passed):
    original = Benchmark(Options(benchmark=EXAMPLE))
    benchmark = pickle.loads(pickle.dumps(original))
    assert benchmark.task("lumbar-mri") == original.tasks[0]
    episode, verdict = await played(benchmark, **slip)
    assert (verdict.reward, verdict.passed, bool(verdict.reasons)) == (reward, passed, bool(slip))
    assert len(json.loads(json.dumps(await benchmark.evidence(episode)))["events"]) == 6


async def test_doing_nothing_earns_nothing_and_running_out_of_turns_keeps_what_was_earned():
    benchmark = Benchmark(Options(benchmark=EXAMPLE, max_turns=5))
    idle = benchmark.start(benchmark.tasks[0])
    await idle.step(tool_call("finish"))
    assert (await benchmark.grade(idle)).reward == 0
    _, verdict = await played(benchmark)
    assert (verdict.status, verdict.reward, verdict.reasons[0].code) == ("turn_limit", 0.25, "turn_limit")


@pytest.mark.parametrize(
    ("reply", "status", "reward"), [('{"result": "fail", "reasoning": ""}', "completed", 0.5), ("?", "error", None)]
)
async def test_the_judge_of_a_file_is_asked_once(tmp_path, reply, status, reward):
    with ModelServer(lambda _: reply) as judge:
        benchmark = load(tmp_path, WITH_ASSERT, judge_model="j", judge_base_url=judge.url)
        episode, verdict = await played(benchmark)
        await benchmark.evidence(episode)
        await benchmark.close()
    assert (episode.status, verdict.status, verdict.reward, len(judge.requests)) == (status, status, reward, 1)


async def test_a_bad_call_or_a_long_page_is_answered_with_advice():
    benchmark = Benchmark(Options(benchmark=EXAMPLE, max_observation_chars=500))
    episode = benchmark.start(benchmark.tasks[0])
    for call, advice in [
        (tool_call("fhir_search", query="Patient"), "Narrow a search"),
        (tool_call("fhir_search", query="../portal/patients"), "outside the FHIR server"),
        (tool_call("fhir_update", resource={"resourceType": "Patient"}), "and an id"),
        (tool_call("payer_check_eligibility", memberId="nobody"), "Error 404"),
    ]:
        assert advice in (await episode.step(call))[0]["content"]


async def test_a_benchmark_survives_export_and_import(api):
    exported = (await api("benchmarks", "export", id=await api.example()))["yaml"]
    assert from_yaml(exported) == from_yaml(TEXT)
    copy = await api("benchmarks", "import", yaml=exported)
    assert (await api("benchmarks", "export", id=copy["id"]))["yaml"] == exported


TRICKY = st.sampled_from(
    ["no", "null", "1e5", "1e+5", "01", "1.50", "2024-01-01", "<<", "a: b", "1:30", "a\n", " a\n b"]
)


@settings(max_examples=30)
@given(st.lists(TRICKY | st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False), max_size=6))
def test_any_value_survives_a_file_for_any_yaml_reader(values):
    data = yaml.safe_load("{format: 1, name: B, environment: {name: E}, tasks: [{name: T, instruction: I}]}")
    data["tasks"][0]["evals"] = [{"name": "E", "criterion": {"type": "answer", "expected": values}}]
    text = to_yaml(from_yaml(yaml.safe_dump(data, default_style='"')))
    assert from_yaml(text).tasks[0].evals[0].criterion["expected"] == values
    assert yaml.safe_load(text)["tasks"] == data["tasks"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace('"72148"', "72148").replace('"1992753880"', "1992753880"),
        TEXT.replace("maxTurns", "max_turns")
        .replace("resource_type", "resourceType")
        .replace("type: Payer", "type: payer"),
        TEXT.replace("      type: FHIR\n", "      type: FHIR\n      config:\n"),
        TEXT.replace("search: {memberId: HH-204811}", "search: &who {memberId: HH-204811}", 1).replace(
            "search: {memberId: HH-204811}", "search: {<<: *who}"
        ),
        json.dumps(yaml.load(TEXT, yaml.BaseLoader) | {"description": "\N{X-RAY}"}),
    ],
    ids=["windows", "bare codes", "other cases", "blank key", "anchors", "json"],
)
async def test_a_file_as_people_type_it_scores_the_same(tmp_path, text):
    assert (await played(load(tmp_path, text)))[1].reward == 1


CODED = """
format: 1
name: Codes
environment:
  name: Clinic
  simulators: [{name: EHR, type: FHIR}]
  datasets: [{name: Chart, resources: [{resourceType: Condition, id: c, code: {coding: [{code: 250.10}]}}]}]
tasks:
  - {name: T, instruction: I, evals: [{name: E, criterion: {type: fhir-resource-state, resource_type: Condition, %s}}]}
"""


@pytest.mark.parametrize("check", ["search: {code: %s}", "fields: [{path: code.coding.code, expected: %s}]"])
@pytest.mark.parametrize(("code", "reward"), [("250.10", 1), ("250.1", 0)])
async def test_a_code_without_quotes_keeps_its_last_zero(tmp_path, check, code, reward):
    benchmark = load(tmp_path, to_yaml(from_yaml(CODED % (check % code))))
    episode = benchmark.start(benchmark.tasks[0])
    await episode.step("Done")
    assert (await benchmark.grade(episode)).reward == reward


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT.replace("format: 1", "format: 2"), {}, "has format 2"),
        (TEXT.replace("format: 1", ""), {}, "format: 1"),
        (TEXT.replace("timeout: 300", "name: Again"), {}, "Line 4 repeats the key name"),
        (TEXT.replace("  name: Spine", "\tname: Spine"), {}, "not valid YAML at line 8"),
        (TEXT.replace("weight: 2", "wieght: 2"), {}, r"tasks.0.evals.1.wieght"),
        (TEXT.replace("planId: harbor-ppo", "planId: gold"), {}, "add it to plans"),
        (TEXT.replace("{memberId: HH-204811}", "{memberId: }"), {}, "search.memberId"),
        (TEXT.replace('"Radiculopathy, lumbar region"', "Radiculopathy, lumbar region"), {}, "Line 60 .* a comma"),
        (TEXT.replace("{memberId: HH-204811}", "{memberId:HH-204811}"), {}, "a space after each colon"),
        (TEXT.replace("timeout: 300", "timeout:\xa0300"), {}, "Line 4 has a no-break space"),
        (TEXT.replace("  gender: female", "  \xa0gender: female"), {}, "indented with a no-break space"),
        (TEXT.replace("subscriberId", "subscriberID"), {}, "Write subscriberId"),
        (TEXT.encode("utf-16"), {}, "Save it as UTF-8"),
        ("", {}, "is a mapping"),
        ("a: !!python/name:len", {}, "not valid YAML"),
        (BOMB, {}, "aliases written out"),
        ("&a [*a]", {}, "nested more than"),
        (WITH_ASSERT, {}, "needs a judge"),
        (TEXT, {"tasks": ["Knee MRI"]}, "The tasks are lumbar-mri"),
        (TEXT, {"suite": "builtin"}, "Leave out suite"),
    ],
    ids=lambda value: value if isinstance(value, str) and 0 < len(value) < 40 else "",
)
def test_a_bad_file_is_refused_by_cause(tmp_path, text, options, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, text, **options)


def test_a_file_runs_without_mcp_or_a_web_server():
    script = (
        "import sys; from medagentbench.options import Options;"
        "from medagentbench.benchmark import Benchmark;"
        "benchmark = Benchmark(Options(benchmark=sys.argv[1])); benchmark.start(benchmark.tasks[0]);"
        "assert not {'mcp', 'uvicorn', 'starlette', 'openai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, EXAMPLE], check=True)
