"""Fill a page's template, and write a file that a flag names."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from medagentbench.errors import UsageError
from medagentbench.reports import wording
from medagentbench.runs.folder import replacing, write_error


def page_file(name: str) -> str:
    return files("medagentbench.reports").joinpath("page", name).read_text(encoding="utf-8")


def render(template: str, **content: object) -> Iterator[str]:
    environment = Environment(
        loader=FunctionLoader(page_file),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = Markup(page_file("report.css"))
    return environment.get_template(f"{template}.html.jinja").generate(content, wording=wording, style=style)


def refuse_run_file(path: Path, flag: str) -> None:
    if path.suffix.lower() in (".json", ".jsonl", ".eval"):
        what = "a page" if flag == "--html" else "a table"
        raise UsageError(f"{flag} would write {what} over {path}. Give it a name such as report.{flag.lstrip('-')}.")


def write_file(path: Path, flag: str, parts: Iterable[str]) -> None:
    refuse_run_file(path, flag)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A device or a pipe can only be written to.
        with path.open("wb") if path.exists() and not path.is_file() else replacing(path.resolve()) as file:
            file.writelines(part.encode(errors="replace") for part in parts)
    except OSError as error:
        raise write_error(path, error, flag) from None
