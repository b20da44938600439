"""Read a prescription's free text (its "sig") for how often, how long and how fast."""

import re

from medagentbench.fhir.units import Amount

_UNITS = "one two three four five six seven eight nine ten eleven twelve".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBER_WORDS = {word: number for number, word in enumerate(_UNITS, 1)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_NUMBER_WORD = re.compile(rf"\b({'|'.join(_NUMBER_WORDS)})\b")
_NUMBER = r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})?)"
_TIME_UNIT = r"(s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|wk|weeks?)\b"
_A_DAY = r"(?:daily|(?:a|per|each|every) day)"

# Each spelling of a frequency, and how many doses a day it is. A longer spelling comes before one inside it.
_FREQUENCIES = {
    rf"(?:twice|2 ?(?:times|x)) {_A_DAY}|b\.?i\.?d": 2.0,
    rf"3 ?(?:times|x) {_A_DAY}|t\.?i\.?d": 3.0,
    rf"4 ?(?:times|x) {_A_DAY}|q\.?i\.?d": 4.0,
    rf"\d{{1,9}} ?(?:times|x) {_A_DAY}|monthly|continuous(?:ly)?": -1.0,
    r"every other day|q\.?o\.?d": 0.5,
    r"weekly|(?:a|per|each|every) week": 1 / 7,
    r"hourly|(?:each|every) hour": 24.0,
    rf"{_A_DAY}|nightly|(?:each|every) (?:morning|evening|night)|q\.?d|qday|qam|qpm|qhs": 1.0,
}
_FREQUENCY = re.compile(rf"\b(?:{'|'.join(f'({spelling})' for spelling in _FREQUENCIES)})\b")
_INTERVAL = re.compile(rf"\b(?:q|every) ?{_NUMBER} ?{_TIME_UNIT}")
_DURATION = re.compile(rf"\b(?:over|for|x) ?{_NUMBER}[ -]?{_TIME_UNIT}")
_ONCE = re.compile(r"\b(once|1[ -]time|single|stat|now|x ?1|1 dose)\b")
_PUSHED = re.compile(r"\b(push|bolus|ivp|rapid(ly)?)\b", re.IGNORECASE)
_CONTRADICTION = re.compile(
    r"\b(prn|as needed|if needed|as required|(do not|don't|never) (give|administer|take|infuse|dispense|start)|withhold"
    r"|not (iv|oral|po|intravenous)|cancel|discontinue|double|triple|half (the|a|of)"
    r"|repeat(?! (serum|level|lab|mag|pot))"
    r"|twice(?! (daily|a day|per day))|x ?[2-9]\d{0,3}|[2-9]\d{0,3} (doses|times(?! (daily|a day|per day))))\b"
)


def in_digits(text: str) -> str:
    """Lower case, single spaces, and small numbers as digits."""
    return _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS[word[0]]), " ".join(text.lower().split()))


def doses_a_day(text: str) -> list[float]:
    """Each frequency that the text names. One that no task orders is -1."""
    text = re.sub(r"\b1 ?(times?|x) ", "once ", in_digits(text))
    per_day = list(_FREQUENCIES.values())
    named = [per_day[(match.lastindex or 1) - 1] for match in _FREQUENCY.finditer(text)]
    hours = (Amount(float(number), unit).to("h") for number, unit in _INTERVAL.findall(text))
    return named + [24 / each if each else -1.0 for each in hours]


def hours_named(plain: str) -> list[Amount]:
    return [Amount(float(number), unit) for number, unit in _DURATION.findall(plain)]


def says_once(text: str) -> bool:
    return bool(_ONCE.search(in_digits(text)))


def is_pushed(text: str) -> bool:
    return bool(_PUSHED.search(text))


def contradicts_an_order(plain: str) -> bool:
    """Whether the text makes the dose conditional, forbids it or multiplies it."""
    return bool(_CONTRADICTION.search(plain.replace("do not repeat", "")))
