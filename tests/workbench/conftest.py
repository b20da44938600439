import pytest

from tests.support.workbench import workbench


@pytest.fixture(autouse=True)
def _no_hosted_model(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "MEDAGENTBENCH_JUDGE_API_KEY", "MEDAGENTBENCH_JUDGE_SAMPLING"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
async def api(tmp_path):
    async with workbench(tmp_path) as client:
        yield client
