"""FHIRPath, read strictly.

The library reads what it can of a broken path, and a misspelt element is just empty. Either would fail every agent
without a word, or pass every agent under `count: 0`, so both are refused when a criterion is written.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from medagentbench.errors import MedAgentBenchError
from medagentbench.fhir.r4_types import ANY, r4_model
from medagentbench.simulators.fields import Json

ElementType = Callable[[str, str], str | None]
OnComparison = Callable[[tuple[str, str]], None]
"""Is given the type of an element, and the text that the path compares it with."""

CHOICE = "|"  # Between the types that an element may have.
_NEAR = 0.8
_PASS_TYPE_ON = ("TermExpression", "InvocationTerm", "ParenthesizedTerm", "FunctionInvocation", "IndexerExpression")
_KEEP_TYPE = ("where", "first", "last", "single", "tail", "skip", "take", "distinct")
_TEST_EACH = ("where", "exists", "all", "select")


def values_at(path: str, record: Json) -> list[Any]:
    try:
        values = [_plain(value) for value in _library().apply_parsed_path(record, _parsed(path), {}, r4_model())]
        for value in values:
            if isinstance(value, dict) and "$error" in value:  # The library returns some errors and raises others.
                raise ValueError(value["$error"])
    except Exception as error:
        raise MedAgentBenchError(f"{path} can't be evaluated on {record['id']}: {error}") from None
    return values


def check_path(path: str, root: str, element_type: ElementType, on_comparison: OnComparison = lambda _: None) -> str:
    """The type of its values. Raises ValueError unless it parses and names only elements that a `root` has."""
    try:
        return _Types(element_type, on_comparison).of(_parsed(path)["children"][0], root)
    except RecursionError:
        raise ValueError("the path is nested too deeply") from None


def _library() -> Any:
    import fhirpathpy  # Slow to import.

    return fhirpathpy


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value if value is None or isinstance(value, str | int | float) else str(value)


@lru_cache(maxsize=1024)
def _parsed(path: str) -> Json:
    library = _library().parser

    class Refuse(library.ErrorListener):  # type: ignore[misc,name-defined]
        def syntaxError(self, _recognizer: Any, _symbol: Any, _line: int, column: int, *_: Any) -> None:
            raise ValueError(f"{path} is not FHIRPath: see character {column + 1}")

    lexer = library.FHIRPathLexer(library.InputStream(path))
    parser = library.FHIRPathParser(library.CommonTokenStream(lexer))
    for reader in (lexer, parser):
        reader.removeErrorListeners()
        reader.addErrorListener(Refuse())
    parser.entireExpression()
    tree: Json = library.parse(path)
    return tree


class _Types(NamedTuple):
    element_type: ElementType
    on_comparison: OnComparison

    def of(self, node: Json, context: str) -> str:
        children = node.get("children", [])
        match node.get("type"):
            case "InvocationExpression":
                return self.of(children[1], self.of(children[0], context))
            case "MemberInvocation":
                name = children[0]["text"].strip("`")
                if context == ANY or (name == context and name[0].isupper()):
                    return context
                if (found := self.element_type(context, name)) is None:
                    raise ValueError(f"{context.replace(CHOICE, ' or ')} has no element {name}")
                return found
            case "Functn":
                return self._of_call(children[0]["text"], children[1:], context)
        types = [self.of(child, context) for child in children]
        if node.get("type") == "EqualityExpression":
            for type_name, other in zip(types, reversed(children), strict=True):
                if text := re.fullmatch(r"'([^'\\]*)'", other.get("text", "")):
                    self.on_comparison((type_name, text[1]))
        return types[0] if node.get("type") in _PASS_TYPE_ON else ANY

    def _of_call(self, name: str, arguments: list[Json], context: str) -> str:
        invocation_registry = _library().engine.invocations.invocation_registry
        if name not in invocation_registry:
            raise ValueError(f"the function {name}() is not supported")
        arities = sorted(invocation_registry[name].get("arity", [0]))
        given = len(arguments[0]["children"]) if arguments else 0
        if given not in arities and "variadic" not in invocation_registry[name]:
            raise ValueError(f"{name}() takes {' or '.join(map(str, arities))} arguments, not {given}")
        for argument in arguments:
            self.of(argument, context if name in _TEST_EACH else ANY)
        if name in ("ofType", "as") and CHOICE in context:
            chosen = arguments[0]["children"][0].get("text", "").rpartition(".")[2]
            near = get_close_matches(chosen, context.split(CHOICE), 1, _NEAR)
            if near and near[0][1:] != chosen[1:]:  # FHIRPath has DateTime as well as dateTime.
                raise ValueError(f"there is no type {chosen}. Write {near[0]}")
            return context
        return context if name in _KEEP_TYPE else ANY
