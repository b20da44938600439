"""What every command that plays episodes needs: its opening lines, and an environment that gets closed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import typer

from medagentbench.core.environment import Environment, Setup


@asynccontextmanager
async def closing(environment: Environment) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await environment.close()


def announce(setup: Setup) -> None:
    note(setup.banner)
    for warning in setup.warnings:
        note(f"Warning: {warning}")


def note(text: str) -> None:
    typer.echo(text, err=True)
