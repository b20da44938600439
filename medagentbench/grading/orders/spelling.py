"""One spelling of free text, so that the reader's patterns need know no other."""

import re
import unicodedata
from functools import lru_cache

_UP_TO_19 = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_WORDS = {word: n for n, word in enumerate(_UP_TO_19, 1)} | {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "thousand": 1000}
_ONE_WORD = "|".join([*_NUMBER_WORDS, *_SCALES])
_NUMBER_IN_WORDS = re.compile(rf"\b(?:{_ONE_WORD})\b(?:[ -](?:{_ONE_WORD})\b){{0,5}}")
_LONGEST_REMEMBERED = 200
_SIGNS = str.maketrans(
    {
        "\N{MULTIPLICATION SIGN}": "x",
        "\N{GREEK SMALL LETTER MU}": "u",
        "\N{EN DASH}": "-",
        "\N{EM DASH}": ",",
        "\N{HYPHEN}": "-",
        "_": " ",
        "\N{RIGHT SINGLE QUOTATION MARK}": "'",
        "\N{LEFT SINGLE QUOTATION MARK}": "'",
        "\N{LEFT DOUBLE QUOTATION MARK}": '"',
        "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
    }
)


def plain(text: str) -> str:
    """The text in lower case, with single spaces and with numbers in digits."""
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _plain(text)


def _plain(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_SIGNS).split())
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"\bhalf an hour\b", "30 min", text)
    return _NUMBER_IN_WORDS.sub(lambda match: _in_digits(re.split("[ -]", match[0])), text)


_remembered = lru_cache(maxsize=256)(_plain)  # The same units, codes and names come in order after order.


def _in_digits(words: list[str]) -> str:
    """A word that can't go on with the number before it begins another, as in "two ten mEq tablets"."""
    numbers: list[int] = []
    for word in words:
        if word in _SCALES:
            last = numbers.pop() if numbers else 1
            numbers.append(last - last % 1000 + (last % 1000 or 1) * _SCALES[word])
        elif numbers and numbers[-1] >= 20 and numbers[-1] % (10 if _NUMBER_WORDS[word] < 10 else 100) == 0:
            numbers[-1] += _NUMBER_WORDS[word]
        else:
            numbers.append(_NUMBER_WORDS[word])
    return " ".join(map(str, numbers))
