"""Benchmark files: one YAML document that can live in git.

YAML's guesses are turned off, as they would change clinical data: `NO` stays text, `01234` keeps its zero, `1.50` its
precision and a date its spelling. Only what JSON reads as a number, a boolean or null is one.
"""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import yaml

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import MAX_DEPTH, WrittenDecimal, dumps, loads
from medagentbench.simulators.fields import SimulatorError, parse
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot

FORMAT = 1
MAX_FILE_CHARS = 16 * 2**20
_MAX_EXPANDED_CHARS = 4 * MAX_FILE_CHARS

_NO_BREAK_SPACE = re.compile(r"(^ *|[:-])\xa0", re.MULTILINE)
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?(0|[1-9][0-9]*)(\.[0-9]+|(\.[0-9]+)?[eE][-+][0-9]+)",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Hashable, Any]:
        self.flatten_mapping(node)
        for key, _ in node.value:
            key.tag = f"{_TAG}str"
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> str:
        """JSON escapes an emoji as two halves, which PyYAML leaves apart."""
        return str(super().construct_scalar(node)).encode("utf-16", "surrogatepass").decode("utf-16")

    def parse_flow_mapping_empty_value(self) -> NoReturn:
        """YAML would read `{dose: 2,5}` as a dose of 2, and `{count:0}` as no count."""
        token: Any = self.peek_token()
        raise _refusal(
            f"Line {token.start_mark.line + 1} has an entry in {{…}} that is not `key: value`. "
            "Put a space after each colon, quotes around text with a comma, and a point in a decimal"
        )


class _Dumper(yaml.SafeDumper):
    """It quotes whatever any YAML reader might take for something else."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar(f"{_TAG}str", text, style)


for _name, _pattern in _SCALARS.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor(f"{_TAG}float", lambda _, node: loads(node.value))
_Dumper.add_representer(WrittenDecimal, lambda dumper, number: dumper.represent_scalar(f"{_TAG}float", repr(number)))
_Dumper.add_representer(str, _represent_text)


def to_yaml(snapshot: BenchmarkSnapshot) -> str:
    data = {"format": FORMAT, **snapshot.model_dump(exclude_defaults=True)}
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    _check_size(text)
    return text


def read_file(path: Path) -> BenchmarkSnapshot:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return from_yaml(file.read(MAX_FILE_CHARS + 1))
    except OSError as error:
        raise UsageError(f"Can't read the benchmark file {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def from_yaml(text: str) -> BenchmarkSnapshot:
    return parse(BenchmarkSnapshot, data_in(text))


def data_in(text: str) -> Any:
    """The fields of a file whose format this version reads."""
    data = _read(text)
    if not isinstance(data, dict):
        raise _refusal("A benchmark file is a mapping, with format, name, environment and tasks")
    version = data.pop("format", None)
    if str(version) not in (str(FORMAT), f"{FORMAT}.0"):
        if isinstance(version, int | float) and version > FORMAT:
            raise _refusal(f"The file has format {version}, and this version reads {FORMAT}. Upgrade medagentbench")
        raise _refusal(f"The file must state its format. Start it with the line `format: {FORMAT}`")
    return _without_blanks(data)


def _check_size(text: str) -> None:
    if len(text) > MAX_FILE_CHARS:
        raise _refusal("The file is over the limit of 16 MB. Move its records to a store with `medagentbench import`")


def _read(text: str) -> Any:
    _check_size(text)
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _measure(root, {}, 0)
        return loads(dumps(loader.construct_document(root)))
    except yaml.MarkedYAMLError as error:
        where = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if lookalike := _NO_BREAK_SPACE.search(text):
            line = text.count("\n", 0, lookalike.start()) + 1
            problem += f". Line {line} has a no-break space, which YAML does not take for a space"
        raise _refusal(f"It is not valid YAML{where}: {problem}") from None
    except RecursionError:
        raise _refusal(f"It is nested more than {MAX_DEPTH} deep") from None
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise _refusal(f"It is not plain YAML data: {' '.join(str(error).split())}") from None


def _measure(node: yaml.Node, sizes: dict[int, int], depth: int) -> int:
    """Its size with aliases written out. A repeated key is refused, as YAML would drop the first without a word."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(node, yaml.ScalarNode):
        return len(node.value) + 1
    if id(node) not in sizes:
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeats([key for key, _ in children])
            children = [part for pair in children for part in pair]
        sizes[id(node)] = 1 + sum(_measure(child, sizes, depth + 1) for child in children)
        if sizes[id(node)] > _MAX_EXPANDED_CHARS:
            raise _refusal("With its aliases written out, the file is over the limit of 64 MB")
    return sizes[id(node)]


def _refuse_repeats(keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if not isinstance(key, yaml.ScalarNode):
            raise _refusal(f"Line {key.start_mark.line + 1} has a key that is not text. Put quotes around {{{{…}}}}")
        if key.value.startswith("\xa0"):
            raise _refusal(f"Line {key.start_mark.line + 1} is indented with a no-break space. Use plain spaces")
        if key.value in seen:
            raise _refusal(f"Line {key.start_mark.line + 1} repeats the key {key.value}. Remove one")
        seen.add(key.value)


def _without_blanks(value: Any) -> Any:
    """A key with nothing after it is left out. Not so in `expected` or a `search`, where it would loosen a check."""
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key in ("expected", "search") else _without_blanks(item)
        for key, item in value.items()
        if item is not None or key == "expected"
    }


def _refusal(message: str) -> SimulatorError:
    return SimulatorError("validation_error", message)
