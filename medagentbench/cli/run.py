"""`medagentbench run`: its flags."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from medagentbench.cli.flags import NumTasks, flag, flag_group, option_flags
from medagentbench.starting import collector_paused

if TYPE_CHECKING:
    from medagentbench.options import Options

AGENT_FLAGS = {
    "model": flag(str, "NAME", "A model at an OpenAI-compatible endpoint.", "--model", "-m"),
    "base_url": flag(str, "URL", "That endpoint. Default: $OPENAI_BASE_URL, else OpenAI's.", "--base-url", "-b"),
    "api_key_var": flag(str, "VAR", "The variable with its key. Default: OPENAI_API_KEY.", "--api-key-var", "-k"),
    "temperature": flag(str, "X|none", "Default: 0, as in the paper. With none, it is not sent."),
    "max_tokens": flag(str, "N|none", "Tokens per reply. Default: 2048, as in the paper. With none, it is not sent."),
    "sampling_args": flag(str, "JSON", 'Further settings to send, such as {"reasoning_effort": "low"}.'),
    "timeout": flag(float, "SECONDS", "The deadline for a model's reply, or for a command's episode. Default: 600."),
    "max_retries": flag(int, "N", "Retries of a call that fails. Default: 4."),
    "agent": flag(str, "NAME", "In place of a model: reference (the default), do-nothing, blind or first-page."),
    "agent_command": flag(str, "CMD", "In place of a model: a shell command that is started for each episode."),
    "max_calls": flag(int, "N", "Calls that the command may make in an episode. Default: 16 for each turn of a chat."),
}


@option_flags()
@flag_group("agent_flags", AGENT_FLAGS, dict)
def run(
    options: "Options",
    agent_flags: dict[str, Any],
    num_tasks: NumTasks = None,
    rollouts: Annotated[int, typer.Option("--rollouts", "-r", min=1, metavar="N", help="Episodes per task.")] = 1,
    concurrency: Annotated[
        int, typer.Option("--concurrency", "-c", min=1, max=10_000, metavar="N", help="Episodes at once.")
    ] = 32,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to save, or the run to resume. For a model, the default is in outputs/."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
    fail_under: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="Exit 1 if the mean reward is under X.")
    ] = None,
) -> None:
    """Evaluate a model, a command or a scripted agent."""
    with collector_paused():
        import asyncio

        from medagentbench.cli.evaluation import Schedule, evaluate, shortfall, show
        from medagentbench.cli.run_agents import choose_agent

    schedule = Schedule(num_tasks, rollouts, concurrency, out)
    figures = asyncio.run(evaluate(options, choose_agent(**agent_flags), schedule))
    show(figures, as_json)
    if problem := shortfall(figures, fail_under):
        typer.echo(problem, err=True)
        raise typer.Exit(1)
