"""The message that opens an episode: the published one for tasks in its format, and otherwise the project's own."""

import json
from string import Formatter

from medagentbench.core.actions import Method
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.packaged import DATA
from medagentbench.tasks.paper import files
from medagentbench.tasks.suites.choice import PUBLISHED_FORMAT


def write_methods(suite: str) -> tuple[Method, ...]:
    """The writes that the suite's text prompt offers."""
    return ("POST", "PUT") if suite in ("extended", "train") else ("POST",)


class Prompter:
    def __init__(self, suite: str, options: Options, base: str) -> None:
        self.departures: list[str] = []  # How its prompts differ from the paper's.
        in_text = options.protocol == "text"
        as_published = suite in PUBLISHED_FORMAT and in_text
        if as_published or options.funcs_path:
            functions, file = files.read_json(files.FUNCTIONS, options.funcs_path)
            if not isinstance(functions, list):
                raise UsageError(f"{file} must hold a JSON list of functions")
        else:
            functions = json.loads(_own("functions.json"))
        self._fields = {"api_base": base, "functions": json.dumps(functions)}
        if as_published:
            self._template = _checked(files.read_prompt())
            given = (("prompt", files.PROMPT, self._template), ("function catalogue", files.FUNCTIONS, functions))
            self.departures = [
                f"its {what} is not the paper's"
                for what, name, content in given
                if not files.is_published(name, content)
            ]
        else:
            name = "prompt" if in_text else "tools_prompt"
            self._template = _own(f"{name}.txt")
            moves = f"{_own(f'{name}_moves.txt')}\n" if "PUT" in write_methods(suite) else ""
            self._fields |= {"moves": moves.format(api_base=base), "house_rules": _own("house_rules.txt")}

    def __call__(self, task: Task) -> str:
        return self._template.format(**self._fields, context=task.context, question=task.instruction)


def _own(name: str) -> str:
    return (DATA / name).read_text(encoding="utf-8").rstrip("\n")


def _checked(template: str) -> str:
    wanted = {"api_base", "functions", "context", "question"}
    try:
        fields = {field for _, field, _, _ in Formatter().parse(template) if field is not None}
    except ValueError:
        fields = set()
    if fields != wanted:
        raise UsageError(
            f"{files.PROMPT} in {files.FOLDER_VARIABLE} must have just the fields {', '.join(sorted(wanted))}. "
            "Run `medagentbench fetch` to restore it"
        )
    return template
