import json
import re

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from tests.support.episodes import finish, played
from tests.support.faulty_server import FaultyServer

PATIENTS = [
    {"resourceType": "Patient", "id": "1", "identifier": [{"value": "A"}], "birthDate": "2000-01-01"},
    {"resourceType": "Patient", "id": "2", "identifier": [{"value": "B"}], "birthDate": "1990-01-01"},
]
NOBODY = 200, {"resourceType": "Bundle", "type": "searchset", "entry": []}
EVERYBODY = 200, NOBODY[1] | {"entry": [{"resource": patient} for patient in PATIENTS]}
REFUSAL = 400, {"resourceType": "OperationOutcome"}


@pytest.fixture
def server():
    with FaultyServer(LocalEhr(MemorySource(PATIENTS))) as server:
        yield server


@pytest.fixture
def benchmark_on(server, tmp_path):
    def make(*mrns, family="task2"):
        rows = [{"id": f"{family}_{mrn}", "instruction": "?", "eval_MRN": mrn, "params": {}} for mrn in mrns]
        (tmp_path / "tasks.json").write_text(json.dumps(rows))
        return Benchmark(Options(fhir_api_base=server.base, test_data_path=tmp_path / "tasks.json"), _prompted=False)

    return make


@pytest.mark.parametrize(
    ("lacked", "reply"), [(",|_id=", NOBODY), (",|_id=", REFUSAL), ("identifier=|_id=", EVERYBODY)]
)
async def test_a_server_with_a_poor_patient_search_still_gives_the_right_patient(server, benchmark_on, lacked, reply):
    server.fault = lambda url: reply if re.search(lacked, url) else None
    with pytest.raises(UsageError, match="lack 1 of the tasks' 3 patients, such as C"):
        benchmark_on("A", "B", "C")
    benchmark = benchmark_on("A", "B")
    episode = await played(benchmark, "task2_B", f"GET {server.base}Patient/2?", finish(33))
    assert (await benchmark.grade(episode)).passed
    await benchmark.close()


def test_an_empty_list_of_entries_is_a_code_that_no_chart_holds(server, benchmark_on):
    server.fault = lambda url: NOBODY if "Observation" in url else None
    assert "the code GLU" in benchmark_on("A", family="task7").setup.warnings[0]


@pytest.mark.parametrize("status", [404, 501])
def test_a_server_may_do_without_metadata(server, benchmark_on, status):
    server.fault = lambda url: (status, "") if "metadata" in url else None
    assert benchmark_on("A").setup.server == "unnamed software"
