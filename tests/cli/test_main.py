import subprocess
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
import typer

from medagentbench.cli.main import app
from medagentbench.options import Options
from medagentbench.tasks.suites.scripts import SCRIPTS

COMMANDS = typer.main.get_command(app).commands
DOCS = Path(__file__).parents[2] / "docs"


def flags_of(command):
    return {parameter.name: parameter for parameter in COMMANDS[command].params}


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in choices_in(part)]


@pytest.mark.parametrize("command", ["run", "replay"])
def test_every_option_is_a_flag_with_the_same_choices(command):
    flags = flags_of(command)
    for name, field in Options.model_fields.items():
        assert f"--{name.replace('_', '-')}" in flags[name].opts
        assert flags[name].multiple == str(field.annotation).startswith(("list[", "dict["))
        if choices := choices_in(field.annotation):
            assert flags[name].metavar.split("|") == choices
        if field.default is not None:
            assert f"Default: {'on' if field.default is True else field.default}." in flags[name].help


def test_help_names_every_scripted_agent():
    assert [name for name in SCRIPTS if name not in flags_of("run")["agent"].help] == []


def test_the_manual_has_every_command_and_flag():
    manual = "".join(page.read_text() for page in DOCS.rglob("*.md"))
    flags = {each.opts[0] for command in COMMANDS.values() for each in command.params if each.opts[0].startswith("--")}
    assert [name for name in COMMANDS if f"`{name}`" not in manual] == []
    assert [flag for flag in sorted(flags) if flag not in manual] == []


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "medagentbench", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert "replay" in done.stdout
    assert loaded & {"pydantic", "openai", "asyncio", "aiohttp", "rich.markdown", "verifiers"} == set()
