"""Read a prescription's free text (its "sig") for how much, how often, how long and how fast.

doses_a_day(plain_sig("Two grams twice daily; monitor BP every hour")) == [2.0]
"""

import re

from medagentbench.fhir.units import Amount

_UP_TO_19 = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred".split()
_NUMBER_WORDS = {w: n for n, w in enumerate(_UP_TO_19, 1)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_NUMBER = r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})?)"
_SEVERAL = r"(?:[2-9]|[1-9]\d{1,8})"
_TIME_UNIT = r"(s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|wk|weeks?)\b"
_DOSE_UNIT = r"(g|gm|grams?|mg|mcg|meq|mmol|units?)\b"
_A_DAY = r"(?:daily|(?:a|per|each|every) day)"
_CLAUSE = r"(?:[^;,.()]|\.\d){0,200}"
# What comes before a dose that this order takes the place of, or before the step from it.
_FORMER = (
    r"(?:(?<!be )(?:increased|decreased|reduced|raised|lowered|changed|adjusted) (?:from|by)|previously|replaces"
    r"|(?:instead of|in place of|substituted for|(?:replaces|replacing)(?: the)? (?:previous|prior))(?: [a-z]+){0,2})"
)

# In order: spellings that come to something simpler, and remarks that are not about how this dose is given.
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"\b(?:monitor|recheck|check|repeat (?:k|mg|mag\w*|potassium|serum|tsh|levels?|labs?))\b{_CLAUSE}", " "),
        (
            r"\b(?:no|not|don't|never|avoid)(?: (?:give|administer|as|an?|by|iv)){0,4} "
            r"(?:repeats?|push|bolus|rapid\w*)",
            " ",
        ),
        (rf"{_NUMBER} ?meq (?:per|for each|for every) 0\.1", " "),
        (r"\b(?:no|not|non)[ -](?:prn|as needed)\b", " "),
        (r"\bper (?:os|mouth)\b", "by mouth"),
        (rf"{_DOSE_UNIT} ?(?:/|per) ?(?:dose|protocol|order|scale)\b", r"\1"),
        (r"\bhalf an hour\b", "30 min"),
        (r"\b(over|in|for) an hour\b", r"\1 1 hour"),
        (rf"{_DOSE_UNIT} (?:an hour|(?:each|every) hour(?= for \d))", r"\1/h"),
        (rf"\b(at|rate|of) {_NUMBER} ?{_DOSE_UNIT} (?:each|every) hour", r"\1 \2 \3/h"),
        (r"\bcontinuous(?:ly)?(?=(?: \w+){0,3} over \d)", " "),
        (rf"\b(q|every|over|in|for) ?{_NUMBER} ?(?:-|to) ?{_NUMBER} ?{_TIME_UNIT}", r"\1 \2 \4 \1 \3 \4"),
        (rf"{_NUMBER} ?(?:-|to) ?{_NUMBER} ?{_DOSE_UNIT}(?! ?/)", r"\1 \3 \2 \3"),
        (rf"\b{_FORMER} {_NUMBER} ?{_DOSE_UNIT}", " "),
        (r"\b1 ?(?:times?|x) ", "once "),
    )
]
_NUMBER_WORD = re.compile(rf"\b({'|'.join(_NUMBER_WORDS)})\b")
_TABLETS = re.compile(rf"\b(\d) ?x ?{_NUMBER} ?{_DOSE_UNIT}")

# Each spelling of a frequency, and how many doses a day it is. A longer spelling comes before one inside it.
_FREQUENCIES = {
    rf"(?:twice|2 ?(?:times|x)) {_A_DAY}|b\.?i\.?d": 2.0,
    rf"3 ?(?:times|x) {_A_DAY}|t\.?i\.?d": 3.0,
    rf"4 ?(?:times|x) {_A_DAY}|q\.?i\.?d": 4.0,
    rf"\d{{1,9}} ?(?:times|x) {_A_DAY}|monthly|(?:a|per) month|continuous(?:ly)?": -1.0,
    r"every other day|q\.?o\.?d": 0.5,
    r"weekly|(?:a|per|each|every) week": 1 / 7,
    r"hourly|(?:each|every) hour": 24.0,
    rf"{_A_DAY}|nightly|(?:each|every) (?:morning|evening|night)|q\.?d|qday|qam|qpm|qhs": 1.0,
    r"(?:each|every) [a-z]+": -1.0,
}
_FREQUENCY = re.compile(rf"\b(?:{'|'.join(f'({spelling})' for spelling in _FREQUENCIES)})\b")
_INTERVAL = re.compile(rf"\b(?:q|every) ?{_NUMBER} ?{_TIME_UNIT}")
_DURATION = re.compile(rf"\b(?:over|for|in|x) ?{_NUMBER}[ -]?{_TIME_UNIT}")
_ONCE_WORDS = {"once", "1", "time", "single", "dose", "only", "stat", "now", "x", "x1", "immediately", "give"}
_PUSHED = re.compile(r"\b(push|bolus|ivp|rapid(ly)?)\b")
_CONTRADICTION = re.compile(
    r"\b(prn|as needed|if needed|as required|withhold|cancel|discontinue|double|triple|half (the|a|of)|repeat|again"
    r"|(do not|don't|never) (give|administer|take|infuse|dispense|start)(?! (on|with|without|faster|undiluted)\b)"
    r"|(not|non)[ -](iv|oral|po|intravenous)|twice(?! (daily|a day|per day))|[1-9]\d{1,8} (tab|cap)\w*"
    rf"|x ?{_SEVERAL}(?! ?{_TIME_UNIT})|{_SEVERAL} (doses|times(?! (daily|a day|per day))))\b"
)


def plain_sig(text: str) -> str:
    """The text in lower case and digits, and in the few spellings that the other functions here read."""
    plain = _NUMBER_WORD.sub(lambda word: str(_NUMBER_WORDS[word[0]]), " ".join(text.lower().split()))
    plain = _TABLETS.sub(lambda match: f"{int(match[1]) * float(match[2]):f} {match[3]}", plain)
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    return plain


def doses_a_day(plain: str) -> list[float]:
    """Each frequency that the text names. One that no task orders is -1."""
    per_day = list(_FREQUENCIES.values())
    named = [per_day[(match.lastindex or 1) - 1] for match in _FREQUENCY.finditer(plain)]
    hours = (Amount(float(number), unit).to("h") for number, unit in _INTERVAL.findall(plain))
    return named + [24 / each if each else -1.0 for each in hours]


def hours_named(plain: str) -> list[Amount]:
    return [Amount(float(number), unit) for number, unit in _DURATION.findall(plain)]


def says_only_once(plain: str) -> bool:
    return set(re.findall(r"\w+", plain)) <= _ONCE_WORDS


def is_pushed(plain: str) -> bool:
    return bool(_PUSHED.search(plain))


def contradicts_an_order(plain: str) -> bool:
    """Whether the text makes the dose conditional, forbids it or multiplies it."""
    return bool(_CONTRADICTION.search(plain))
