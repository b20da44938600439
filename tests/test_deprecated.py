"""Every name that the first manual imported."""

import subprocess
import sys
from datetime import UTC, datetime
from importlib import import_module

import pytest

import medagentbench
from medagentbench import authoring

SHOWN = {
    "runs.files": ["read_run", "read_episodes"],
    "runs.model": ["Endpoint", "ModelAgent"],
    "runs.runner": ["jobs_for", "run_episodes"],
    "ehr.generated.draws": ["Draws"],
    "ehr.generated.plan": ["ChartPlan", "Result", "Series"],
    "ehr.generated.records": ["Dosage", "medication_request"],
    "ehr.generated.source": ["GeneratedSource"],
    "ehr.local": ["LocalEhr"],
    "ehr.memory": ["MemorySource"],
}


@pytest.mark.parametrize("path", SHOWN)
def test_an_old_path_warns_and_gives_what_the_public_name_gives(path):
    sys.modules.pop(f"medagentbench.{path}", None)
    with pytest.warns(DeprecationWarning, match="is deprecated. Use medagentbench"):
        module = import_module(f"medagentbench.{path}")
    public = medagentbench if path.startswith("runs") else authoring
    for name in SHOWN[path]:
        assert getattr(module, name) is getattr(public, name.replace("Draws", "Rng"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_draw_person_takes_its_first_argument_under_the_old_name():
    old = import_module("medagentbench.ehr.generated.people").draw_person
    rest = {"mrn": "S1", "now": datetime(2024, 1, 1, tzinfo=UTC), "pool": "frozen"}
    assert old(draws=authoring.Rng("a"), **rest) == authoring.draw_person(authoring.Rng("a"), **rest)


def test_the_warning_points_at_the_users_line_so_python_shows_it():
    script = "from medagentbench.ehr.generated.draws import Draws"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "<string>:1: DeprecationWarning: medagentbench.ehr.generated.draws is deprecated" in done.stderr
