"""The phrases of English orders that the reader knows, each with the test of what it claims."""

from typing import NamedTuple

from medagentbench.grading.orders import claims
from medagentbench.grading.orders.claims import SITES, UNIT, Test
from medagentbench.grading.orders.frequencies import DAY_PART, FREQUENCY, NUMBER, TIME_UNIT
from medagentbench.grading.orders.routes import ROUTE_WORDS, SNOMED_ROUTES


class Phrase(NamedTuple):
    """`about` is the part of the order that it speaks of. Of two that are `once_only`, the second could be added on."""

    pattern: str
    about: str
    test: Test
    once_only: bool = False


_DOSE = rf"{NUMBER}[ -]?{UNIT}"
_VOLUME = rf"{NUMBER} ?(?:ml|cc|l)(?![a-z])"
_PER = r"(?: ?/ ?| per | an | a | each | every )"
_PILL = r"(?:tablets?|tabs?|capsules?|caps?|pills?|sprays?|bags?|vials?|syringes?|packets?)"
_ROUTE = "|".join(f"(?:{words})" for words in ROUTE_WORDS.values())
_PUSH = r"(?:push|bolus|ivp|rapid(?:ly)?)"
_RANGE = rf"{NUMBER} ?(?:-|to) ?{NUMBER}"
GIVING = r"(?:give|administer|infuse|inject|take|push|bolus|run|start|begin|swallow)"
_DO_NOT = r"(?:do not|don't|never|not to be|must not be)"
_FORBIDDING = rf"{_DO_NOT} (?:give|administer|take|infuse|inject|dispense|start|use|draw|perform)(?:n|d|ed)?"
_THIS_ORDER = r"(?:it|this|now|immediately|(?:the )?(?:order|dose|drug|medication|test|request))\b"
_CHANGED = r"(?:increase|decrease|reduce|raise|lower|change|adjust|titrate)(?:d|ed)?|up|down|reduction"
_FORMER = (
    rf"(?<!be )(?:{_CHANGED}) from|(?<!be )(?:increased|decreased|reduced|raised|lowered|changed|adjusted|up|down) by"
    r"|(?:increase|decrease|reduction) of|was|previously|formerly|replaces|replacing"
    r"|(?:previous|prior|former|old)(?: dose| order)?(?: was| of|:)?"
    r"|(?:instead of|in place of|substituted for|(?:replaces|replacing)(?: the)? (?:previous|prior))(?: [a-z]+){0,2}"
)
# The rest of a clause, as far as it neither gives nor stops a drug.
_ASIDE = (
    rf"(?: (?!(?:{GIVING}|double|triple|hold|withhold|cancel|discontinue|repeat|redose|then)\b|{_DOSE}(?! ?/ ?d?l))"
    r"(?:[^ ;,.()]|\.\d){1,30}){0,30}"
)
_SITE = "|".join(sorted({site for sites in SITES.values() for site in sites.split()}))
_BY_ROUTE = {
    r"infus(?:e|ed|ion)|drip|piggyback": {"IV"},
    r"inject(?:ion|able)|inj": {"IV", "IM", "subcutaneous"},
    r"swallow(?:ed)?(?: whole)?": {"oral"},
}

# The first that matches at a place is taken, so a longer phrase comes before one that begins it.
PHRASES = (
    # Remarks that are not about this dose, though they hold an amount, a route or a time.
    Phrase(
        rf"(?:monitor|recheck|check|repeat (?:k|mg|mag\w*|potassium|serum|tsh|levels?|labs?))\b{_ASIDE}",
        "remark",
        claims.cannot_tell,
    ),
    Phrase(rf"{NUMBER} ?meq(?: by mouth| po)?,? (?:per|for each|for every) 0\.1", "remark", claims.cannot_tell),
    Phrase(rf"(?:{_FORMER}) {_DOSE}(?: (?:{_ROUTE}))?(?: (?:{FREQUENCY}))?", "remark", claims.cannot_tell),
    Phrase(rf"(?:{_CHANGED})(?: dose)? from {NUMBER}(?: ?{UNIT})?(?= to )", "remark", claims.cannot_tell),
    Phrase(rf"{_DOSE} (?:increase|decrease|reduction)", "remark", claims.cannot_tell),
    Phrase(rf"(?:{_RANGE}|{NUMBER}) ?(?:{UNIT}|miu|ng) ?/ ?(?:{NUMBER} ?)?(?:[dm]?l)", "strength", claims.cannot_tell),
    Phrase(rf"{_FORBIDDING} (?:on|with|without|within(?= \d)|faster|undiluted)", "remark", claims.cannot_tell),
    Phrase(
        rf"(?:{_DO_NOT}|no|not|avoid)(?: (?:give|administer|as|an?|by|iv)){{0,4}} {_PUSH}",
        "duration",
        claims.not_pushed,
    ),
    Phrase(rf"(?:{_FORBIDDING}|not|non|avoid)(?: by| via| for)?[ -](?:{_ROUTE})", "condition", claims.another_route),
    Phrase(rf"(?:{_DO_NOT}|no|not)(?: to be)? repeat(?:s|ed)?", "frequency", claims.single),
    Phrase(r"(?:no|not|non)[ -](?:prn|as[ -]needed)|no refills?|unconditional", "condition", claims.always),
    Phrase(rf"{_DO_NOT} (?:crush|chew)(?: or (?:crush|chew))?", "remark", claims.by_mouth),
    Phrase(r"with (?:food|(?:a (?:full )?glass of )?water)|on an empty stomach", "remark", claims.by_mouth),
    Phrase(
        r"(?:(?:with )?no|without(?: an?)?) (?:end|stop)(?: date)?|until (?:discontinued|stopped|further notice)",
        "frequency",
        claims.open_ended,
    ),
    Phrase(
        r"open[ -]ended|ongoing|continuing|around the clock|standing|indefinite(?:ly)?", "frequency", claims.open_ended
    ),
    # What forbids the order, or puts a condition on it.
    Phrase(rf"(?:discontinue|stop|cancel) {_DOSE}", "countermand", claims.another_dose),
    Phrase(_FORBIDDING, "countermand", claims.never),
    Phrase(
        rf"(?:hold|stop|void|disregard|ignore|omit|skip)(?= ?(?:$|[.;,!:-])| {_THIS_ORDER})|on hold",
        "countermand",
        claims.never,
    ),
    Phrase(r"withhold|cancel(?:l?ed)?|discontinue|entered in error|wrong patient", "countermand", claims.never),
    Phrase(r"no need to (?:see|give|do|draw|perform)|no longer (?:needed|required)", "countermand", claims.never),
    Phrase(r"prn|(?:as|if|when) (?:needed|required|necessary)|in case of|only (?:if|when)", "condition", claims.never),
    Phrase(
        r"double|triple|half (?:the|a|of)|repeat|again|twice(?! daily| a day| per day|/d)", "condition", claims.never
    ),
    Phrase(
        r"(?:and|then|plus)(?: at| in the| before)? (?:bedtime|tonight|tomorrow|later|evening)",
        "frequency",
        claims.never,
    ),
    # How much, and how fast.
    Phrase(rf"{_RANGE} ?{UNIT}", "dose", claims.never),
    Phrase(rf"(?:{_DOSE}|{_VOLUME})(?:{_PER}kg)?(?: ?/ ?| per | an )(?:h|hr|hour|min|minute)", "duration", claims.rate),
    Phrase(
        rf"(?:at|rate|rate of) {_DOSE} (?:each|every) hour|{_DOSE} (?:each|every) hour(?= for \d)",
        "duration",
        claims.rate,
    ),
    Phrase(rf"{_DOSE}(?: ?/ ?| per )(?:d|day)", "dose", claims.daily_dose),
    Phrase(rf"{_DOSE}(?: ?/ ?| per )(?:kg|m2|lb)", "dose", claims.never),
    Phrase(rf"{NUMBER}(?: ?{UNIT})? ?(?:\+|- ) ?{_DOSE}", "dose", claims.sum_of_doses, once_only=True),
    Phrase(
        rf"{NUMBER}(?: ?x ?{_DOSE}| {_DOSE}(?= {_PILL})| {_PILL} of {_DOSE}| {_PILL} \({_DOSE} each\))",
        "dose",
        claims.product,
        once_only=True,
    ),
    Phrase(rf"{_DOSE}(?:(?: ?/ ?| per )(?:dose|actuation|spray))?", "dose", claims.dose, once_only=True),
    Phrase(_VOLUME, "dose", claims.volume, once_only=True),
    Phrase(rf"{NUMBER} {_PILL}", "count", claims.pills, once_only=True),
    Phrase(rf"(?:over|for|in|x) ?{_RANGE} ?{TIME_UNIT}", "duration", claims.never),
    Phrase(
        rf"(?:over(?: a period of)?|for|in|x|(?:stop|end) after) ?(?:{NUMBER}[ -]?{TIME_UNIT}|an hour)",
        "duration",
        claims.duration,
    ),
    Phrase(rf"{NUMBER}[ -]{TIME_UNIT}(?= (?:iv )?infusion)", "duration", claims.duration),
    Phrase(_PUSH, "duration", claims.pushed),
    Phrase(r"continuous(?:ly)?(?=(?: \w+){0,3} over \d)", "frequency", claims.infused),
    Phrase(r"continuous(?:ly)?", "frequency", claims.continuous),
    # How often.
    Phrase(rf"(?:q|every) ?{_RANGE} ?{TIME_UNIT}", "frequency", claims.never),
    Phrase(FREQUENCY, "frequency", claims.frequency),
    Phrase(DAY_PART, "frequency", claims.frequency, once_only=True),
    Phrase(r"(?:each|every) [a-z]+", "frequency", claims.never),
    Phrase(rf"x ?{NUMBER}(?: doses?)?|{NUMBER}(?: ?x|[ -](?:doses?|times?))", "count", claims.number_of_doses),
    Phrase(r"(?:just )?once|single(?: event)?|1-off|non-?recurring|1 plain dose|307486002", "frequency", claims.single),
    Phrase(r"only|total|in total", "frequency", claims.agrees_if_single),
    Phrase(rf"(?:duration(?: of|:)? )?{NUMBER}[ -]?{TIME_UNIT}", "duration", claims.maybe_duration),
    # By which route, in what form, and when.
    Phrase(f"{_ROUTE}|{'|'.join(SNOMED_ROUTES)}", "route", claims.route),
    *(Phrase(pattern, "route", claims.by_route(routes)) for pattern, routes in _BY_ROUTE.items()),
    Phrase(r"inject(?:ed)?", "route", claims.injected),
    Phrase(_PILL, "form", claims.form),
    Phrase(f"1 nostril|{_SITE}", "site", claims.site),
    Phrase(r"stat|urgent(?:ly)?|routine|asap", "priority", claims.priority),
    Phrase(
        r"(?:(?:start(?:ing)?|begin(?:ning)?|first dose|from|effective) )?(?:now|today|immediately)",
        "time",
        claims.at_once,
    ),
    Phrase(r"(?:tomorrow|next)(?: morning| am)|tomorrow", "time", claims.tomorrow),
    Phrase(
        r"\d{4}-\d\d-\d\d(?:t[\d:.]+(?:z|[+-]\d\d:\d\d)?)?|\d\d?:\d\d(?: ?[ap]m)?|\d\d? ?[ap]m", "time", claims.moment
    ),
    Phrase(r"morning|am", "time", claims.morning),
    Phrase(r"\d{2,3} ?(?:/|over) ?\d{2,3}(?: ?mm ?hg)?", "value", claims.reading),
    Phrase(
        r"(?:as )?per (?:the )?(?:protocol|order|scale|request)|as (?:ordered|requested|prescribed)",
        "remark",
        claims.always,
    ),
)
