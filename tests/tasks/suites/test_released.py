"""Version 1 of each suite shows and decides what its first release did. The digests were taken from that release."""

import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.scripted import scripted_agent
from tests.support.digests import AGENTS, digest
from tests.support.episodes import CONFORMANCE
from tests.support.sweeps import sweep

RELEASED = json.loads((CONFORMANCE.parent / "released" / "digests.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("every", [37, pytest.param(sweep(sample=5, whole=1), marks=pytest.mark.slow)])
@pytest.mark.parametrize("setting", RELEASED)
async def test_prompts_pages_and_verdicts_are_as_released(setting, every):
    suite, protocol, reward = setting.split()
    benchmark = Benchmark(Options(suite=suite, suite_version=1, protocol=protocol, reward=reward))
    agents = [scripted_agent(name, benchmark) for name in AGENTS]
    sample = dict(list(RELEASED[setting].items())[::every])
    assert {name: await digest(benchmark, benchmark.task(name), agents) for name in sample} == sample
