"""What every command that plays episodes does first."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import typer

from medagentbench.checks.environment import Environment, Setup
from medagentbench.harness.rollout import open_environment
from medagentbench.options import Options


@asynccontextmanager
async def opened(options: Options) -> AsyncIterator[Environment]:
    environment = open_environment(options)
    try:
        yield environment
    finally:
        await environment.close()


def announce(setup: Setup) -> None:
    note(setup.banner)
    for warning in setup.warnings:
        note(f"Warning: {warning}")


def note(text: str) -> None:
    typer.echo(text, err=True)
