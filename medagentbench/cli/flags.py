"""`Options` as flags.

@option_flags("suite", "ehr")
def serve(options: "Options", port: int = 8080) -> None: ...
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from medagentbench.option_fields import OPTIONS, Option
from medagentbench.starting import collector_paused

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


def _flag_for(option: Option) -> Any:
    text = option.about.text + (" Repeat it for more." if option.entry_type or option.is_table else "")
    if option.default is not None:
        text += f" Default: {'on' if option.default is True else option.default}."
    kind = str if option.choices else list[str] if option.is_table else option.given_type
    return flag(kind, "|".join(option.choices) or option.about.metavar, text)


OPTION_FLAGS = {name: _flag_for(option) for name, option in OPTIONS.items()}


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
    with collector_paused():
        from medagentbench.options import Options

    return Options(**given)
