"""`medagentbench openenv`."""

from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import option_flags
from medagentbench.errors import UsageError

if TYPE_CHECKING:
    from medagentbench.options import Options


@option_flags()
def openenv(
    options: "Options",
    host: Annotated[str, typer.Option(help="The address to listen on. The server asks for no key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    max_sessions: Annotated[int, typer.Option(min=1, metavar="N", help="Clients at once.")] = 1024,
) -> None:
    """Serve the tasks to trainers that use OpenEnv."""
    if find_spec("openenv") is None:
        raise UsageError("OpenEnv is not installed. Install this package's extra `openenv`.")
    import uvicorn

    from medagentbench.adapters.openenv import openenv_app
    from medagentbench.benchmark import Benchmark
    from medagentbench.loopback import address_of, listen

    with listen(host, port) as listener:
        app = openenv_app(Benchmark(options), max_sessions)
        typer.echo(f"Serving OpenEnv at {address_of(listener)}")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
