"""`medagentbench play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import option_flags

if TYPE_CHECKING:
    from medagentbench.options import Options


@option_flags("suite", "suite_version", "pages", "prompt", "reward", "max_turns", "ehr")
def play(
    task: Annotated[str, typer.Argument(help="A task's id, such as heparin_7 or task5_3.")],
    options: "Options",
    calls: Annotated[
        list[str] | None,
        typer.Argument(help="With --state, one move: calls such as 'search Patient?_id=1', or - for lines of input."),
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the game in this file, and make one move each time.")
    ] = None,
) -> None:
    """Play a task yourself, and then see its checks.

    A call is a tool's name and its arguments as JSON, or just the value for a tool that takes one.
    """
    import asyncio

    from medagentbench.cli.game import play_in_terminal, play_one_move
    from medagentbench.errors import UsageError

    if calls and not state:
        raise UsageError("A move needs --state FILE, which keeps the game between moves.")
    asyncio.run(play_one_move(task, options, state, calls or []) if state else play_in_terminal(task, options))
