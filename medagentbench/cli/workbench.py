"""`medagentbench mcp` and `medagentbench workbench`, which take the same flags."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer


def _many(flag: str, metavar: str, what: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"{what} May be repeated.")


def _command(name: str, summary: str, default_port: int) -> Callable[..., None]:
    def command(
        db: Annotated[Path, typer.Option(metavar="FILE", help="The SQLite file, made if missing.")] = Path(
            "workbench.db"
        ),
        port: Annotated[int, typer.Option(min=0, max=65535, help="On loopback; 0 picks a free one.")] = default_port,
        model: Annotated[str | None, typer.Option(help="The agent, for benchmarks that name none.")] = None,
        base_url: Annotated[str | None, typer.Option(help="That model's OpenAI-compatible endpoint.")] = None,
        api_key_var: Annotated[str | None, typer.Option(help="The variable that holds that model's key.")] = None,
        judge_model: Annotated[str | None, typer.Option(help="The model that decides asserts.")] = None,
        judge_base_url: Annotated[str | None, typer.Option(help="Its endpoint, which is sent all evidence.")] = None,
        endpoints: Annotated[list[str] | None, _many("--allow-endpoint", "URL", "An endpoint for agents.")] = None,
        key_vars: Annotated[list[str] | None, _many("--allow-key-var", "NAME", "A key variable for agents.")] = None,
        folders: Annotated[list[Path] | None, _many("--allow-folder", "DIR", "Where datasets find stores.")] = None,
        hosts: Annotated[list[str] | None, _many("--allow-host", "HOST", "A host for CDS services.")] = None,
    ) -> None:
        from medagentbench.serve import workbench as serving
        from medagentbench.workbench.settings import Settings

        settings = Settings(
            model=model,
            base_url=base_url,
            api_key_var=api_key_var,
            judge_model=judge_model,
            judge_base_url=judge_base_url,
            allowed_endpoints=endpoints or (),
            allowed_key_vars=key_vars or (),
            allowed_hosts=hosts or (),
            data_folders=[folder.expanduser() for folder in folders or ()],
        )
        # MCP clients start a command with no shell to expand `~`.
        (serving.serve_mcp if name == "mcp" else serving.serve_http)(db.expanduser(), settings, port)

    command.__name__, command.__doc__ = name, summary
    return command


mcp = _command("mcp", "Author and run your own benchmarks over MCP on stdio.", default_port=0)
workbench = _command("workbench", "Author and run your own benchmarks over HTTP.", default_port=8765)
