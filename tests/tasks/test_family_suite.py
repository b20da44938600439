import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import regrade
from medagentbench.errors import UsageError
from medagentbench.tasks.extended.naloxone_cover import NaloxoneCover
from medagentbench.tasks.family_suite import FamilySuite


class Rescue(NaloxoneCover):
    name = "rescue-drug"
    branches = {"uncovered": 2, "left_over": 1}  # noqa: RUF012
    variants = {}  # noqa: RUF012


WARD = FamilySuite("ward", [Rescue()], version="7")
STREAM = FamilySuite("ward-train", [Rescue()], endless=True)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (package := tmp_path / "ward-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: ward\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        f"[medagentbench.suites]\nward = {__name__}:WARD\nward-train = {__name__}:STREAM\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


@pytest.mark.parametrize(("suite", "last"), [("ward", "rescue-drug_3"), ("ward-train", "rescue-drug_train0_3")])
async def test_another_packages_families_are_played_graded_and_graded_again(suite, last):
    benchmark = Benchmark(Options(suite=suite, train_size=3))
    assert (benchmark.tasks[-1].id, benchmark.environment.is_endless) == (last, suite == "ward-train")
    for task in benchmark.tasks:
        for agent, passes in ("reference", True), ("do-nothing", False):
            await play(episode := benchmark.start(task), scripted_agent(agent, benchmark))
            assert (await benchmark.grade(episode)).passed == passes
            assert regrade(await benchmark.evidence(episode)).passed == passes


def test_only_its_stream_takes_weights():
    assert Benchmark(Options(suite="ward-train", weights={"rescue-drug": 2})).tasks[1].id == "rescue-drug_train0_2"
    with pytest.raises(UsageError, match="leave no task"):
        Benchmark(Options(suite="ward-train", weights={"rescue-drug": 0}))
    with pytest.raises(UsageError, match="Suite ward is a fixed list"):
        Benchmark(Options(suite="ward", weights={"rescue-drug": 2}))


def test_its_version_is_its_own():
    assert Benchmark(Options(suite="ward", suite_version=7)).setup.suite_version == "7"
    with pytest.raises(UsageError, match="only version 7"):
        Benchmark(Options(suite="ward", suite_version=2))
