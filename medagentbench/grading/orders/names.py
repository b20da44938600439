"""The names that codes go by, and what else an agent has been told. None of it may depend on the right outcome."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from medagentbench.grading.orders.spelling import plain

Key = tuple[str, str]
"""A code's system, and the code."""

_JOINING = {"with", "without", "and", "or", "no", "non", "not"}
_NDC_DIGITS = 10


@lru_cache(maxsize=2048)
def term_of(name: str) -> str:
    return " ".join(re.findall(r"\w+", plain(name)))


def _unpadded(code: str) -> str:
    return re.sub("[0 -]" if len(code) >= _NDC_DIGITS else "[ -]", "", code)


class Named(NamedTuple):
    """`title` and `synonyms` tell this thing from others. `details` are further words that are true of it."""

    title: str
    synonyms: Sequence[str] = ()
    details: str = ""

    @property
    def terms(self) -> set[str]:
        return {term_of(name) for name in (self.title, *self.synonyms)}

    @property
    def words(self) -> frozenset[str]:
        return _words_of(self.title, *self.synonyms, self.details)


@lru_cache(maxsize=512)
def _words_of(title: str, *others: str) -> frozenset[str]:
    """What it is without, such as contrast, is not true of it."""
    lacking = re.findall(r"\bwithout (\w+)", term_of(title))
    return frozenset(term_of(" ".join((title, *others))).split()) - _JOINING - set(lacking)


class CodeNames:
    """Every code that can be ordered.

    `others` are names of things that can't, and so are no code's name. `results` names the codes that are only read.
    """

    def __init__(
        self, names: Mapping[Key, Named | str], others: Iterable[str] = (), results: Mapping[str, str] | None = None
    ) -> None:
        self._names = {key: Named(name) if isinstance(name, str) else name for key, name in names.items()}
        self._titles = {code: named.title for (_, code), named in self._names.items()} | dict(results or {})
        self._terms = {term for named in self._names.values() for term in named.terms} | set(map(term_of, others))

    def get(self, system: str | None, code: str | None) -> Named | None:
        return self._names.get((system or "", code or ""))

    def spelt_like(self, code: str) -> list[Key]:
        """Those that differ from it at most in system, hyphens and padding, as an NDC of 11 digits does."""
        return [key for key in self._names if key[0] and _unpadded(key[1]) == _unpadded(code)]

    def title_of(self, code: str) -> str | None:
        """Of this code in any system."""
        return self._titles.get(code)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the longest name at a place in plain text."""
        terms = sorted(filter(None, self._terms), key=len, reverse=True)
        return re.compile(rf"(?:{'|'.join(term.replace(' ', '[ ,/-]{1,2}') for term in terms) or '(?!)'})(?!\w)")


class Told(NamedTuple):
    """`notes` are texts that the task asks to have quoted, and `request` is all of its wording.

    `more_fields` are paths that the task's own grader reads.
    """

    names: CodeNames = CodeNames({})
    notes: Sequence[str] = ()
    more_fields: Collection[str] = ()
    request: str = ""
