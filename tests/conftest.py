import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _folder_named_by(variable, holding):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder with {holding}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def published():
    return _folder_named_by("MEDAGENTBENCH_DATA", "the published files")


@pytest.fixture(scope="session")
def samples():
    return _folder_named_by("MEDAGENTBENCH_SAMPLES", "FHIR and CDS Hooks samples")


@pytest.fixture(scope="session")
def conformance():
    return Path(__file__).parent / "data" / "conformance"
