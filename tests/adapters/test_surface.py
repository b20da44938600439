import inspect
import subprocess
import sys
from typing import get_type_hints

import pytest

import medagentbench
from medagentbench import Options, UsageError, load_environment
from medagentbench.option_fields import OPTIONS
from tests.support.verifiers_v1 import env_config


def test_importing_the_package_loads_no_library():
    code = "import sys, medagentbench; print(*{'verifiers', 'datasets', 'pydantic', 'openai'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.slow
def test_every_public_name_resolves():
    assert [getattr(medagentbench, name).__name__ for name in medagentbench.__all__] == medagentbench.__all__
    assert not hasattr(medagentbench, "Benchmarks")


def test_load_environment_takes_the_options_as_they_are_defined():
    parameters = dict(inspect.signature(load_environment).parameters)
    del parameters["unknown"]
    hints, described = get_type_hints(load_environment), " ".join(load_environment.__doc__.split())

    assert list(parameters) == list(Options.model_fields)
    for name, field in Options.model_fields.items():
        assert parameters[name].default == field.default
        assert f"{name}: {OPTIONS[name].about.text}" in described
        takes_a_lone_entry = OPTIONS[name].entry_type
        hint = field.annotation | takes_a_lone_entry if takes_a_lone_entry else field.annotation
        assert hints[name] == (list[str] | None if OPTIONS[name].is_table else hint)


@pytest.mark.slow
def test_the_v1_config_takes_the_options_as_they_are_defined():
    fields = type(env_config().taskset).model_fields
    for name in Options.model_fields.keys() - {"train_size"}:
        field, ours = Options.model_fields[name], fields[name]
        assert (ours.annotation, ours.default, ours.description) == (
            field.annotation,
            field.default,
            OPTIONS[name].about.text,
        )


def test_load_environment_without_v0_names_the_command_to_use():
    with pytest.raises(UsageError, match="vf-eval medagentbench"):
        load_environment()
