import gc
import os
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from medagentbench.ehr.remote.faults import Patience

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _folder_named_by(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder with {holding}")
    return Path(os.environ[variable])


@pytest.fixture(autouse=True, scope="session")
def _short_pauses_between_retries():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("medagentbench.ehr.remote.server.Patience", partial(Patience, pause=0.005))
        yield


@pytest.fixture(scope="session")
def published():
    return _folder_named_by("MEDAGENTBENCH_DATA", "the published files")


@pytest.fixture(scope="session")
def samples():
    return _folder_named_by("MEDAGENTBENCH_SAMPLES", "FHIR and CDS Hooks samples")


@pytest.fixture(scope="session")
def conformance():
    return Path(__file__).parent / "data" / "conformance"


def pytest_configure():
    # The libraries' objects are many and live to the end, and the collector would otherwise walk them again and again.
    gc.set_threshold(100_000, 20, 100)


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # Else pytest walks them five more times as it exits.


def pytest_xdist_auto_num_workers():
    """One more than there are cores, as tests of time-outs and retries sleep."""
    return os.cpu_count() + 1
