"""What is shipped for prime-rl and the Environments Hub."""

import shlex
import tomllib

import pytest

from tests.support.harnesses import HARNESSES
from tests.support.model_server import ModelServer
from tests.support.venvs import CHECKOUT
from tests.support.verifiers_v1 import taskset_for


def config_named(name):
    return tomllib.loads((CHECKOUT / "examples" / "prime-rl" / name).read_text())


@pytest.mark.slow
def test_the_configs_train_on_the_stream_and_evaluate_on_finite_suites():
    training, evals = config_named("train.toml"), config_named("eval.toml")
    (stream,) = training["orchestrator"]["train"]["source"]
    frozen = training["orchestrator"]["eval"]["source"] + evals["eval"]["source"]

    for source in [stream, *frozen]:
        taskset = taskset_for(**source["env"]["taskset"])
        assert (source is stream) == type(taskset).INFINITE
        assert next(iter(taskset)).data.options["protocol"] == "tools"
    assert training["seq_len"] == training["inference"]["vllm"]["max_model_len"]


@pytest.mark.slow
def test_the_archive_that_the_hub_gets_has_the_licence(tmp_path):
    """It takes no file from the top folder but the README and `pyproject.toml`, so `data/` has a copy."""
    code = (
        "import pathlib, sys; from prime_cli.commands.env import _collect_archive_files as collect; "
        "print(*collect(pathlib.Path(sys.argv[1])), sep='\\n')"
    )
    with ModelServer(lambda request: "Unused.") as outside:
        done = HARNESSES["prime"].call(shlex.join(["python", "-c", code, str(CHECKOUT)]), tmp_path, outside)

    (licence,) = [CHECKOUT / line for line in done.stdout.splitlines() if line.endswith("/LICENSE")]
    assert licence.read_text() == (CHECKOUT / "LICENSE").read_text()
