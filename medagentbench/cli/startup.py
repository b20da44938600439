"""What every command that plays episodes needs: its opening lines, and an environment that gets closed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import typer

from medagentbench.benchmark import Benchmark
from medagentbench.core.environment import Setup
from medagentbench.printable import printable


@asynccontextmanager
async def closing(benchmark: Benchmark) -> AsyncIterator[None]:
    try:
        yield
    finally:
        await benchmark.close()


def announce(setup: Setup) -> None:
    note(setup.banner)
    for warning in setup.warnings:
        note(f"Warning: {warning}")


def note(text: str) -> None:
    typer.echo(printable(text), err=True)
