"""A service that other people wrote: healthchain, in a virtual environment of its own."""

import subprocess

import pytest

from tests.support.cds_service import VIEW, benchmark_file, drafting, order
from tests.support.venvs import CHECKOUT, venv_with

pytestmark = pytest.mark.slow

TEMPLATES = {
    "patient": "Patient/{{context.patientId}}",
    "allergies": "AllergyIntolerance?patient={{context.patientId}}",
}


@pytest.fixture(params=["its own templates", "default templates"])
def healthchain(request, tmp_path):
    """Its discovery URL, and the simulator's config."""
    flags, config = (
        (["--templates"], {}) if request.param == "its own templates" else ([], {"defaultPrefetch": TEMPLATES})
    )
    python = venv_with("healthchain", "healthchain==0.16.1") / "bin" / "python"
    command = [python, "-I", CHECKOUT / "tests" / "support" / "healthchain_main.py", *flags]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip(), config
        finally:
            process.kill()


async def test_it_is_discovered_and_makes_cards_from_prefetch(api, healthchain):
    discovery_url, config = healthchain
    benchmark = await api("benchmarks", "import", yaml=benchmark_file([], timeout=30, **config))
    playground = await api("playgrounds", "create", environmentId=benchmark["environmentId"])
    (cds,) = [each["url"] for each in playground["sandboxes"] if each["type"] == "CDS"]

    async def post(path, **body):
        return (await api.request("POST", cds + path, json=body)).raise_for_status().json()

    registered = await post("services", discovery_url=discovery_url)
    assert [each["hook"] for each in registered["services"]] == ["patient-view", "order-select"]
    viewed = await post("hooks/patient-view", context=VIEW)
    selected = await post("hooks/order-select", context=drafting(order(id="d1", status="draft")))
    assert viewed["errors"] == selected["errors"] == []
    cards = viewed["cards"] + selected["cards"]
    assert [each["summary"] for each in cards] == ["Now seeing Okafor", "Allergic to Penicillin"]
    (receipt,) = (await post("feedback", card=cards[0]["uuid"], outcome="overridden"))["feedback"]
    assert receipt["note"] == "The service gave this card no uuid, so it is not told"
