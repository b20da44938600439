"""The message that opens an episode: the published one for tasks in its format, and otherwise the project's own."""

import json
from string import Formatter

from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.grading.orders.review import ORDER_CONTRACT
from medagentbench.options import Options
from medagentbench.packaged import DATA
from medagentbench.tasks.paper import files
from medagentbench.tasks.suites.choice import PUBLISHED_FORMAT
from medagentbench.tasks.suites.terms import offers_moves

_ON_REPLIES = {
    "text": "So is a reply with no action, or with several.",
    "tools": "So is a reply that calls no tool.",
}
# What an update holds, for full pages and for compact ones, which don't show a whole record.
_UPDATE = {
    "full": "the whole resource as you read it, changing only the field that the task calls for",
    "compact": "the record's resourceType and id, and only the field that the task calls for",
}
_ON_COMPACT_PAGES = (
    "- A search comes back as a table with a record in each row, and [1] marks a code's system. "
    "Read Type/id for a whole record."
)


class Prompter:
    def __init__(self, suite: str, options: Options, base: str, refuses: bool) -> None:
        self.departures: list[str] = []  # How its prompts differ from the paper's.
        in_text = options.protocol == "text"
        as_published = suite in PUBLISHED_FORMAT and in_text
        if options.prompt == "short" and (suite in PUBLISHED_FORMAT or options.funcs_path):
            raise UsageError(
                "prompt=short has no function catalogue, which published tasks and funcs_path need. Leave it out"
            )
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
            is_short, is_compact = options.prompt == "short", options.pages == "compact"
            name = "short_" * is_short + ("prompt" if in_text else "tools_prompt")
            self._template = _own(f"{name}.txt")
            moves = f"{_own(f'{name}_moves.txt')}\n" if offers_moves(suite) else ""
            moves = moves.format(api_base=base, update=_UPDATE["compact" if is_compact else "full"])
            rules = _own("short_rules.txt") if is_short else _house_rules(options, refuses)
            self._fields |= {"moves": moves, "house_rules": rules}

    def __call__(self, task: Task) -> str:
        return self._template.format(**self._fields, context=task.context, question=task.instruction)


def _house_rules(options: Options, refuses: bool) -> str:
    contract = _own("contract.txt").format(orders=ORDER_CONTRACT, replies=_ON_REPLIES[options.protocol])
    on_pages = [_ON_COMPACT_PAGES] * (options.pages == "compact")
    return "\n".join([_own("house_rules.txt"), *[contract] * refuses, *on_pages])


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
