import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.capability import SuiteTag
from medagentbench.errors import UsageError
from medagentbench.tasks.suites.charts import served_charts
from medagentbench.tasks.suites.choice import choose_suite

every_suite = pytest.mark.parametrize("suite", ["builtin", "extended", "train"])


@every_suite
@pytest.mark.parametrize(("asked", "version"), [(None, 2), (1, 1), (2, 2)])
def test_a_suite_is_played_and_served_in_its_newest_version_unless_another_is_asked_for(suite, asked, version):
    options = Options(suite=suite, suite_version=asked, train_size=1)
    assert Benchmark(options).setup.suite_version == str(version)
    assert served_charts(options)[1] == SuiteTag(suite, version, 0, 1)


@every_suite
def test_a_served_suite_picks_its_version(suite):
    assert choose_suite(Options(), SuiteTag(suite, 1)).suite.version == "1"
    with pytest.raises(UsageError, match=f"version 1 of suite {suite}, not 2"):
        choose_suite(Options(suite_version=2), SuiteTag(suite, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite_version": 3}, "suite builtin has no version 3. Give 1 or 2"),
        ({"suite": "official", "suite_version": 2}, "suite official has no version 2. Give 1"),
        ({"test_data_path": "tasks.json", "suite_version": 2}, "only version 1"),
        ({"suite": "train", "level": 1}, "Only the suite workflows has levels"),
    ],
)
def test_a_version_or_level_that_does_not_exist_is_refused(options, message):
    with pytest.raises(UsageError, match=message):
        Benchmark(Options(**options))
