import json
import re
from collections import Counter
from datetime import UTC, datetime

import msgspec
import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.capability import SuiteTag
from medagentbench.ehr.synthetic.checksum import chart_records
from medagentbench.ehr.synthetic.records import NDC
from medagentbench.errors import UsageError
from medagentbench.fhir.clock import time_text
from medagentbench.fhir.spans import parse_span
from medagentbench.tasks.suites.charts import served_charts
from medagentbench.tasks.suites.choice import choose_suite
from medagentbench.tasks.suites.frozen import read_frozen
from tests.support.sweeps import sweep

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


@pytest.mark.parametrize(("suite", "added"), [("builtin", 0), ("extended", 66)])
def test_version_2_keeps_every_task_but_for_two_codes_and_adds_only_variants(suite, added):
    def plain(scenario):
        return msgspec.json.encode(scenario).replace(b'"mixed_sources":true', b'"mixed_sources":false')

    first, second = read_frozen(suite, 1), read_frozen(suite, 2)
    corrected = [plain(each).replace(b"183548008", b"306201000").replace(b"0228-2666", b"0228-2665") for each in first]
    assert corrected != list(map(plain, first))
    assert [json.loads(plain(each)) for each in second if not each.variant] == list(map(json.loads, corrected))
    assert len({each.task.id for each in second}) == len(first) + added


TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}[+-]\d\d:\d\d")


def meaning(record):
    resource = dict(record.resource)
    if drug := resource.get("medicationCodeableConcept"):
        resource["medicationCodeableConcept"] = drug["text"]
    return TIME.sub(lambda time: str(datetime.fromisoformat(time[0]).astimezone(UTC)), json.dumps(resource))


@pytest.mark.slow
def test_version_2_respells_the_background_so_that_no_zone_or_coding_gives_a_record_away():
    second = {each.task.id: each for each in read_frozen("extended", 2)}
    first = read_frozen("extended", 1)
    for scenario in sweep(sample=first[::121], whole=first):
        before, after = (list(chart_records(each.plans[0])) for each in (scenario, second[scenario.task.id]))
        assert list(map(meaning, after)) == list(map(meaning, before))
        timed = [(record, text) for record in after if (text := time_text(record.resource)) and "T" in text]
        assert all(record.time == parse_span(text) for record, text in timed if record.resource_type != "Encounter")
        zones = Counter(text[-6:] for _, text in timed)
        assert min(zones[zone] for zone in ("+00:00", "-08:00", "-05:00", "+01:00")) > len(timed) / 100
        drugs = [record.resource for record in after if record.resource_type == "MedicationRequest"]
        assert 0.05 < sum(NDC in json.dumps(order) for order in drugs) / len(drugs) < 0.95
