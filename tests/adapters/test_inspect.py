"""Inspect AI, by its real command."""

import json
from statistics import mean

import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.tasks.suites.charts import served_charts
from tests.support.fhir_server import FhirServer
from tests.support.harnesses import KEY, call
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer, refusal
from tests.support.played_back import played_back
from tests.support.provider_quirks import OVERFLOW, after_a_slip, later, script_for

pytestmark = pytest.mark.slow


def output_of(command, folder, model):
    done = call("verifiers-0.3", command, folder, model)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def evaluate(flags, folder, model):
    endpoint = f"--model openai-api/model/M --model-base-url {model.url} -M strict_tools=false"
    return output_of(f"inspect eval medagentbench/medagentbench {endpoint} --display plain {flags}", folder, model)


def test_scores_agree_with_report_and_compare_takes_the_logs(tmp_path):
    benchmark = Benchmark(Options(suite="extended", protocol="tools"))
    with ModelServer(script := KnownSubset(benchmark), key=KEY) as model:
        printed = evaluate("-T suite=extended -T protocol=tools --limit 12 --epochs 2 --temperature 0", tmp_path, model)

    earned = mean(map(script.solves, benchmark.tasks[:12]))
    assert 0 < earned < 1 and f"{earned:.3f}" in printed
    report = json.loads(output_of("medagentbench report logs --json", tmp_path, model))
    assert (report["episodes"], report["errors"], report["reward"]) == (24, 0, pytest.approx(earned))
    output_of("medagentbench run --suite extended -n 12 --out reference", tmp_path, model)
    assert f"{earned:.1%}".rstrip("%") in output_of("medagentbench compare logs reference", tmp_path, model)


def test_a_workflow(tmp_path):
    benchmark = Benchmark(Options(suite="workflows", level=3))
    with ModelServer(played_back(benchmark, benchmark.tasks[:1])) as model:
        evaluate("-T suite=workflows -T level=3 --limit 1", tmp_path, model)

    assert json.loads(output_of("medagentbench report logs --json", tmp_path, model))["reward"] == 1


def test_a_fault_is_unscored_and_a_mistake_is_scored(tmp_path):
    source, tag = served_charts(Options())
    with FhirServer(LocalEhr(source), tag) as fhir:
        benchmark = Benchmark(Options(fhir_api_base=fhir.base, protocol="tools", tasks="task1"))
        reference = KnownSubset(benchmark, lambda task: True)
        cut_off = {"id": "1", "type": "function", "function": {"name": "search", "arguments": '{"query": "Pat'}}

        def outage(request):
            fhir.stop()
            return reference(request)

        cases = [
            (reference, "completed", 1),
            (lambda request: {"content": None, "tool_calls": [cut_off]}, "context_limit", 0),  # Until the token limit.
            (later(reference, refusal(400, "Too long", "context_length_exceeded")), "context_limit", 0),
            (later(reference, refusal(400, "prompt is too long: 9 tokens > 8 maximum")), "context_limit", 0),
            (after_a_slip(reference, refusal(400, "A bad call", "tool_use_failed")), "completed", 1),
            (lambda request: OVERFLOW, "error", None),
            (later(reference, {"content": None, "finish_reason": "content_filter"}), "error", None),
            (later(reference, refusal(400, "The upstream machine fell over")), "error", None),
            (outage, "error", None),
        ]
        script, expected = script_for(cases, reference)
        with ModelServer(script) as model:
            options = f"-T fhir_api_base={fhir.base} -T protocol=tools -T tasks=task1"
            limits = f"--limit {len(cases)} --max-samples 1 --token-limit 500"
            evaluate(f"{options} {limits} --temperature 0.5 --log-format json", tmp_path, model)

    (path,) = (tmp_path / "logs").glob("*.json")
    log = json.loads(path.read_text())
    records = {sample["id"]: HarnessRecord.from_info(sample["metadata"]) for sample in log["samples"]}
    got = {
        sample["id"]: (
            records[sample["id"]].verdict.status,
            (sample.get("scores") or {}).get("reward", {}).get("value"),
        )
        for sample in log["samples"]
    }
    looping = benchmark.tasks[1].id
    assert got == expected
    assert "limit set in the harness" in records[looping].setup.banner
    assert "not valid JSON" in json.dumps(log["samples"])
    assert records[looping].temperature == 0.5
    assert log["results"]["scores"][0]["metrics"]["mean"]["value"] == 0.4
    report = json.loads(output_of(f"medagentbench report {path} --json", tmp_path, model))
    assert (report["episodes"], report["errors"], report["reward"]) == (5, 4, 0.4)
