import json

import pytest

from medagentbench.benchmark import Benchmark
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.options import Options
from medagentbench.tasks.suites.charts import served_charts
from tests.support.commands import invoke, model_playing
from tests.support.fhir_server import FhirServer, HapiLookalike
from tests.support.model_server import ModelServer


def figures_of(*arguments):
    return json.loads(invoke("run", "--json", *arguments).stdout)


def test_a_server_that_dies_gives_errors_which_a_resumed_run_makes_good(tmp_path):
    source, tag = served_charts(Options())
    with FhirServer(LocalEhr(source), tag) as fhir:
        script = model_playing(Benchmark(Options(fhir_api_base=fhir.base)))

        def dying(request):
            fhir.stop()
            return script(request)

        with ModelServer(dying) as model:
            flags = "-m", "m", "-b", model.url, "-n", 2, "--fhir-api-base", fhir.base, "--out", tmp_path
            broken = figures_of(*flags)
            model.script = script
            fhir.start()
            resumed = figures_of(*flags)
    assert (broken["errors"], broken["episodes"], broken["reward"]) == (2, 0, None)
    assert (resumed["errors"], resumed["episodes"], resumed["reward"]) == (0, 2, 1)


@pytest.mark.slow
def test_only_a_models_whole_run_at_temperature_0_is_comparable_to_the_paper(published, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, _ = served_charts(Options(suite="official"))
    with HapiLookalike(LocalEhr(source)) as fhir, ModelServer(lambda request: "FINISH([])", record=False) as model:
        player = "-m", "m", "-b", model.url
        runs = {
            "as the paper": player,
            "no temperature": (*player, "--temperature", "none"),
            "warm": (*player, "--temperature", 0.5),
            "subset": (*player, "-n", 299),
            "scripted": ("--agent", "reference"),
        }
        figures = {name: figures_of("--fhir-api-base", fhir.base, *flags) for name, flags in runs.items()}
    assert [name for name in runs if figures[name]["comparable_to_paper"]] == ["as the paper", "no temperature"]
    assert [len(figures[name]["not_comparable_because"]) for name in runs] == [0, 0, 1, 1, 1]
    assert (figures["scripted"]["episodes"], figures["scripted"]["reward"]) == (300, 1)
