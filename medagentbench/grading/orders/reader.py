"""The one reader of free text in a write. It holds each part of a text to the write's own fields.

A text agrees only if every part of it is understood and borne out. A contradiction anywhere outranks the rest.

read("20 mEq by mouth once", order, told) is None             # agrees
read("Check ECG and give 80 mEq", order, told).contradicts    # about the dose
read("Mind the gap", order, told).contradicts is False        # unclear
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from medagentbench.grading.orders import vocabulary
from medagentbench.grading.orders.claims import amounts_in, cannot_compare, sites_of
from medagentbench.grading.orders.names import Told, term_of
from medagentbench.grading.orders.phrases import GIVING, PHRASES
from medagentbench.grading.orders.spelling import plain
from medagentbench.grading.orders.stated import Stated

Kind = Literal["instruction", "note", "name", "site", "category", "label", "value"]
"""What a field is for. An instruction is all about this order, where a note or a label may speak of other things.

A value is checked elsewhere, so here it need not be understood, unless it directs someone.
"""

_SEPARATOR = re.compile(r"""(?:[\s,:()\[\]"'/]|(?<=\w)-|-(?!\d))+|(?P<stop>[.;](?!\d)|;)""")
_WORD = re.compile(r"\w+(?:[.'-]\d+)*|.", re.DOTALL)
_NAME_PHRASE = re.compile(r"(?:serum|plasma|blood)(?:,? (?:or )?(?:serum|plasma|blood)){1,2}\b")
_ABOUT_ANOTHER = re.compile(r"\b(?:for|after|before|post|due|instead|place|replac\w+|not|no|allerg\w+|with|on|if)\b")
_GIVING = re.compile(rf"{GIVING}\b")
_DESCRIBING = ("label", "value")
_FIGURE = re.compile(r"[\d.]+|mmol|meq|dl|ml|min|m2|1\.73m2|miu|ng")
_DIAGNOSIS_CODE = re.compile(r"[a-z]\d\d(?:\.\d{1,4})?")
_ALL_ABOUT_IT = ("instruction", "site")
_FORBIDS = re.compile(r"do not|don't|never|no need")
_REPORTING = frozenset("can cannot able unable not used refuses after".split())
_MOST_WORDS_FROM_A_VERB = 12
_ENDS_HERE = r"(?![a-z])(?!(?<=\d)\d)"


class Finding(NamedTuple):
    """Why a text does not agree: the `part` that `contradicts` the order, or else is unclear."""

    part: str
    about: str
    contradicts: bool


class _Part(NamedTuple):
    text: str
    about: str
    agrees: bool | None


def read(text: str, order: Stated, told: Told, kind: Kind = "instruction") -> Finding | None:
    """None if the text agrees with the order."""
    if not (text := plain(text)):
        return None
    for note in told.notes:
        text = text.replace(plain(note).removesuffix(".") or "\0", " ; ", 1)
    sentences = list(_Scanner(order, told, kind).sentences(text))
    if any(part.about == "dose" and part.agrees for sentence in sentences for part in sentence):
        # Beside the right dose in mEq, its weight can't be told from a second dose.
        sentences = [[_in_doubt(part, order) for part in sentence] for sentence in sentences]
    findings = [each for sentence in sentences for each in _findings(sentence, kind, order)]
    return next((each for each in findings if each.contradicts), findings[0] if findings else None)


def _in_doubt(part: _Part, order: Stated) -> _Part:
    return part._replace(agrees=None) if part.about == "dose" and cannot_compare(part.text, order) else part


def _findings(sentence: list[_Part], kind: Kind, order: Stated) -> Iterator[Finding]:
    directs = bool(vocabulary.DIRECTING.search(" ".join(part.text for part in sentence if not part.agrees)))
    is_whole = kind not in _DESCRIBING and all(part.agrees is not None for part in sentence)
    for at, part in enumerate(sentence):
        if part.agrees:
            continue
        is_harmless = part.agrees is None or part.about in ("route", "priority")
        if kind not in _DESCRIBING or directs or _follows_a_verb(sentence, at) or not is_harmless:
            is_sure = part.agrees is False and _is_about_this_order(sentence, at, is_whole or kind in _ALL_ABOUT_IT)
            yield Finding(part.text, part.about, is_sure)
        elif kind == "label" and not _describes(sentence, at, order):
            yield Finding(part.text, part.about, False)


def _describes(sentence: list[_Part], at: int, order: Stated) -> bool:
    """Whether a part of a label is known to give only a reason, a result, a person or a place."""
    part, before = sentence[at], sentence[max(at - _MOST_WORDS_FROM_A_VERB, 0) : at]
    near = {each.text for each in (*before, *sentence[at : at + _MOST_WORDS_FROM_A_VERB])}
    if part.text in vocabulary.COMPARING_WORDS and near & vocabulary.DOSING_WORDS:
        return False
    if part.about == "other name" and near & vocabulary.ADDING_WORDS:
        return False
    if part.text in vocabulary.LABEL_WORDS or vocabulary.DISEASE.fullmatch(part.text):
        return True
    if part.text == "overdose":
        return bool(before) and before[-1].text == "opioid"
    if part.agrees is False or any(each.text in vocabulary.ORDERING_WORDS for each in before):
        return False
    if part.about == "strength" or part.text.endswith("ml/min") or _FIGURE.fullmatch(part.text):
        return any(each.text.rpartition(" ")[2] in vocabulary.MEASURES for each in before)
    is_elapsed_time = part.about == "duration" and not order.is_drug
    is_a_place = part.text in vocabulary.BODY_PARTS | vocabulary.SPECIMENS
    return part.about == "other name" or is_elapsed_time or is_a_place or bool(_DIAGNOSIS_CODE.fullmatch(part.text))


def _is_about_this_order(sentence: list[_Part], at: int, is_all_about_it: bool) -> bool:
    """In a note that is not wholly understood, an amount or a route may be another drug's, or yesterday's."""
    part, after = sentence[at], sentence[at + 1 : at + 2]
    if part.about == "countermand" and any(each.about == "other name" for each in after):
        return False
    if is_all_about_it or part.about == "code":
        return True
    if part.about == "countermand":
        return all(each.agrees for each in after) and (at == 0 or bool(_FORBIDS.match(part.text)))
    return part.about in ("dose", "route", "duration", "frequency") and _follows_a_verb(sentence, at)


def _follows_a_verb(sentence: list[_Part], at: int) -> bool:
    """Whether a part is the object of a verb such as "give", and not of a report such as "cannot take"."""
    near = sentence[max(at - _MOST_WORDS_FROM_A_VERB, 0) : at + 1]
    gives = any(_GIVING.match(part.text) for part in near)
    return gives and not any(part.text in _REPORTING for part in near)


class _Scanner:
    def __init__(self, order: Stated, told: Told, kind: Kind) -> None:
        self._order, self._names, self._kind = order, told.names, kind
        own = [named for code in order.codes if (named := told.names.get(*code))][:1]
        self._is_known = bool(own)
        self._terms = {term for named in own for term in named.terms}
        self._words = {word for named in own for word in named.words}
        self._ids = {plain(each) for each in (order.patient, *(code.code for code in order.codes)) if each}
        self._said: set[str] = set()
        general = vocabulary.DRUG_WORDS if order.is_drug else vocabulary.SERVICE_WORDS
        self._general = vocabulary.CATEGORY_WORDS if kind == "category" else general

    def sentences(self, text: str) -> Iterator[list[_Part]]:
        sentence: list[_Part] = []
        another = _ABOUT_ANOTHER.search(text)
        at = 0
        while at < len(text):
            if gap := _SEPARATOR.match(text, at):
                at = gap.end()
                if gap["stop"] and sentence:
                    yield sentence
                    sentence = []
                continue
            part = self._part(text, at, names_it=self._kind == "name" and (not another or at <= another.start()))
            sentence.append(part)
            at += len(part.text)
        if sentence:
            yield sentence

    def _part(self, text: str, at: int, names_it: bool) -> _Part:
        """The longest thing that is known at this place, or else one word."""
        word = (_WORD.match(text, at) or [""])[0]
        if word in self._ids or (word == "repeat" and at == 0 and not self._order.is_drug):  # As in "repeat ECG".
            return _Part(word, "name", True)
        name = self._names.pattern.match(text, at) or _NAME_PHRASE.match(text, at)
        phrase = _phrases().match(text, at)
        if self._kind in ("name", "site") and word in self._words | self._general:
            phrase = None
        if name and not (phrase and phrase.end() > name.end()):
            return self._name(name[0], names_it)
        if phrase and not (self._kind in ("name", "site") and word in vocabulary.BODY_PARTS):
            return self._phrase(phrase)
        return self._word(word, names_it)

    def _name(self, text: str, names_it: bool) -> _Part:
        words = set(term_of(text).split())
        if words - {"or"} <= vocabulary.BLOOD:
            return self._word("blood", names_it)._replace(text=text)
        if term_of(text) in self._terms or words <= self._words:
            return _Part(text, "name", True)
        return _Part(text, "code", False) if names_it and self._is_known else _Part(text, "other name", None)

    def _phrase(self, match: re.Match[str]) -> _Part:
        phrase = PHRASES[int(str(match.lastgroup)[1:])]
        agrees = phrase.test(match[0], self._order)
        if self._kind == "name" and (phrase.about == "strength" or (phrase.about == "dose" and not agrees)):
            agrees = self._is_strength(match[0])
        if agrees and phrase.once_only:
            # In brackets, it says again what was just said.
            said = phrase.about + "(" * match.string.endswith("(", 0, match.start())
            agrees = None if said in self._said else True
            self._said.add(said)
        return _Part(match[0], phrase.about, agrees)

    def _is_strength(self, text: str) -> bool | None:
        """A product's name may give the size of a tablet or a vial, of which the dose is a few."""
        dose = self._order.dose
        size = dose and amounts_in(text)[0].to(dose.unit)
        return True if dose and size and round(dose.value / size, 6) in (1, 2, 3, 4) else None

    def _word(self, word: str, names_it: bool) -> _Part:
        if word in vocabulary.GIVING_WORDS and not (self._order.is_drug or "vaccine" in self._words):
            return _Part(word, "word", None)  # "Give potassium" does not restate a test of it.
        if word in self._words or word in vocabulary.FILLERS or word in self._general:
            return _Part(word, "word", True)
        if word == "1" and not self._order.is_drug and self._order.is_single:
            return _Part(word, "count", True)
        if word in sites_of(self._order.route) or (word in vocabulary.BLOOD and self._is_on_blood):
            return _Part(word, "word", True)
        if names_it or self._kind == "site":
            own = self._words | set(sites_of(self._order.route) if self._kind == "site" else ())
            if any(word in places and own & places for places in (vocabulary.SPECIMENS, vocabulary.BODY_PARTS)):
                return _Part(word, "code", False)
        return _Part(word, "word", None)

    @property
    def _is_on_blood(self) -> bool:
        is_test = self._order.resource_type == "ServiceRequest" and self._is_known
        return is_test and bool(
            self._words & vocabulary.BLOOD or not self._words & (vocabulary.SPECIMENS | vocabulary.BODY_PARTS)
        )


@cache
def _phrases() -> re.Pattern[str]:
    """Compiled on first use, since most writes have no text to speak of."""
    return re.compile("|".join(f"(?P<p{n}>(?:{each.pattern}){_ENDS_HERE})" for n, each in enumerate(PHRASES)))
