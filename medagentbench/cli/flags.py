"""`Options` as flags. They are spelled out here because `--help` must not wait for pydantic to load.

@option_flags("suite", "ehr")
def serve(options: "Options", port: int = 8080) -> None: ...
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from medagentbench.options import Options

Command = Callable[..., None]


def flag(kind: Any, metavar: str | None, text: str, *spellings: str) -> Any:
    """The annotation of a flag that is None unless it is given."""
    return Annotated[kind | None, typer.Option(*spellings, metavar=metavar, help=text, show_default=False)]


NumTasks = Annotated[
    int | None,
    typer.Option("--num-tasks", "-n", min=1, metavar="N", help="Only the first N tasks. They alternate by family."),
]

OPTION_FLAGS = {
    "suite": flag(str, "builtin|official|extended|train", "Which tasks to run. Default: builtin."),
    "tasks": flag(list[str], "NAME", "A family (task1) or a single task (task1_7). Repeat it for more."),
    "rules": flag(str, "paper|clinical", "The paper's grader, or the clinical rules. Default: the suite's."),
    "protocol": flag(str, "text|tools", "Text actions, or native function calls. Default: text."),
    "max_turns": flag(int, "N", "Replies per episode. Default: 8, unless an extended family states more."),
    "use_think": flag(bool, None, "Drop <think> reasoning before a reply is parsed. Default: on."),
    "fhir_api_base": flag(str, "URL", "A FHIR server to read from."),
    "ehr": flag(list[str], "PATH", "A store, or NDJSON or Bundle files, to use as charts. Repeat it for more."),
    "test_data_path": flag(str, "FILE", "Tasks in the published format."),
    "funcs_path": flag(str, "FILE", "A function catalogue, in place of the suite's."),
    "seed": flag(int, "N", "Picks the train stream. Default: 0."),
    "train_size": flag(int, "N", "How many tasks of the train stream to use. Default: 10000."),
    "reward": flag(str, "binary|partial", "Partial credit needs clinical rules. Default: binary."),
    "max_observation_chars": flag(
        int, "N", "Longest page shown to the model; 0 is no limit. Default: 100000 under clinical rules, else 0."
    ),
    "sparse_metrics": flag(bool, None, "In harnesses, emit each success rate on its own episodes only. Default: on."),
    "benchmark": flag(str, "FILE", "A workbench YAML file to run in place of a suite."),
    "judge_model": flag(str, "NAME", "The model that judges that file's asserts."),
    "judge_base_url": flag(str, "URL", "The judge's OpenAI-compatible endpoint."),
}


def flag_group(parameter: str, flags: Mapping[str, Any], build: Callable[..., object]) -> Callable[[Command], Command]:
    """Replace one parameter of a command by `flags`. It gets what `build` makes of those that were given."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**values: Any) -> None:
            given = {name: value for name in flags if (value := values.pop(name, None)) is not None}
            command(**values, **{parameter: build(**given)})

        keyword = inspect.Parameter.KEYWORD_ONLY
        kept = [each for each in inspect.signature(command).parameters.values() if each.name != parameter]
        added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in flags.items()]
        with_flags.__signature__ = inspect.Signature([*kept, *added])  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in [*kept, *added]}
        return with_flags

    return decorate


def option_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command the named options, or all of them, as flags that fill its `options` parameter."""
    return flag_group("options", {name: OPTION_FLAGS[name] for name in names or OPTION_FLAGS}, _options)


def _options(**given: Any) -> "Options":
    from medagentbench.options import Options

    return Options(**given)
