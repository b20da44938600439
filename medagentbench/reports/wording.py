"""How figures are put into words, the same in the terminal and on the HTML page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Figures = Mapping[str, Any]
"""What `Summary.to_json` returns."""

_ENDINGS = {
    "completed": "completed",
    "invalid_action": "made no valid action (invalid_action)",
    "turn_limit": "ran out of turns, calls or time (turn_limit)",
    "context_limit": "outgrew the model's context (context_limit)",
    "error": "met a fault and are not scored (error)",
}
_NOTICES = {
    "filtered": "episodes that the provider's content filter ended, which are errors and not scored: {:,}.",
    "prompt_cut": (
        "calls in which the server counted too few prompt tokens, and so seems to have cut the prompt: {:,}. "
        "Raise its context length (in Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)."
    ),
    "server_limit": (
        "replies that the server cut off short of --max-tokens: {:,}. "
        "Its context was full, or it has a limit of its own. Raise that."
    ),
    "call_as_text": (
        "replies that hold a tool call as plain text: {:,}. The model wrote it wrongly, or the server does not parse "
        "this model's calls (in vLLM and SGLang, --tool-call-parser; in llama.cpp, --jinja)."
    ),
}
_REASONS = {
    "invalid_action": "A reply was no valid action",
    "turn_limit": "It ran out of turns, calls or time",
    "context_limit": "It outgrew the model's context",
    "not_read": "It did not see what decides the task",
    "not_seen": "A right act rested on something unseen",
    "missing_write": "A needed write is absent",
    "extra_write": "A write was not called for",
    "missed": "A duty was not done",
    "late": "A duty was done too late",
    "early": "A duty was done too early",
    "unsafe": "Nothing called for an act",
    "unexpected_field": "An added field changes the order",
    "wrong_code": "Another drug, test or service",
    "wrong_record": "An update changed another record",
    "wrong_update": "An update changed another field",
    "wrong_end": "An order ends at the wrong time",
    "wrong_person": "A page went to the wrong person",
    "wrong_citation": "A page cited the wrong records",
    "wrong_address": "A write went to the wrong address",
    "wrong_field": "A field is not as the paper's grader wants",
    "post_in_finish": "The answer holds the word POST",
    "eval_failed": "One of the task's evals failed",
}


class Rate(NamedTuple):
    label: str
    episodes: int
    value: float | None
    interval: Sequence[float] | None


def percent(share: float | None) -> str:
    """Only all and nothing read as 100.0% and 0.0%."""
    if share is None:
        return "n/a"
    return f"{min(max(share, 0.001), 0.999) if 0 < share < 1 else share:.1%}"


def span(interval: Sequence[float] | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else ""


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def meaning(code: str) -> str:
    """Of a reason code. Empty for one that an outside package made up."""
    is_wrong = code.startswith("wrong_")
    return _REASONS.get(code, f"The {code.removeprefix('wrong_').replace('_', ' ')} is wrong" if is_wrong else "")


def family_title(figures: Figures, name: str) -> str:
    return str(figures["family_titles"][name] + " (held out)" * ("held_out" in figures["by_family"][name]))


def levels(figures: Figures) -> dict[str, Figures]:
    return {f"Level {level}": row for level, row in figures["by_level"].items()}


def splits(figures: Figures) -> dict[str, Figures]:
    return {name.replace("_", " ").capitalize(): row for name, row in figures["by_split"].items()}


def mixed_groups(figures: Figures) -> list[tuple[str, str, str]]:
    """For each family, each level and the whole: its title, its groups, and the share whose rewards differ."""
    rows = [(family_title(figures, name), row["groups"], row["mixed"]) for name, row in figures["mixed_groups"].items()]
    overall = "Overall", sum(row[1] for row in rows), sum(row[2] for row in rows)
    rows += [(f"Level {level}", row["groups"], row["mixed"]) for level, row in figures["mixed_groups_by_level"].items()]
    rows.append(overall)
    return [(title, f"{groups:,}", percent(mixed / groups)) for title, groups, mixed in rows if groups]


def headline_rates(figures: Figures) -> list[Rate]:
    """Overall, query and action. The pass rate joins them where partial credit sets it apart from the reward."""
    named = [("Overall", "reward", figures["episodes"])]
    if figures["pass_rate"] != figures["reward"]:
        named.append(("Passed", "pass_rate", figures["episodes"]))
    if any(family["kind"] for family in figures["by_family"].values()):
        named += [(kind.title(), f"{kind}_success_rate", figures[f"{kind}_episodes"]) for kind in ("query", "action")]
    return [Rate(label, episodes, figures[key], figures["intervals"][key]) for label, key, episodes in named]


def subject(figures: Figures) -> str:
    rules = f"{figures['rules']} rules{' (regraded)' if figures['regraded'] else ''}"
    return f"{figures['suite']} (version {figures['suite_version']}), {figures['charts']}, {rules}"


def extent(figures: Figures) -> str:
    line = f"{counted(figures['episodes'], 'episode')} scored on {counted(figures['tasks'], 'task')}"
    errors = f"{counted(figures['errors'], 'error')} left out of every rate" if figures["errors"] else "no errors"
    missing = f" The run is unfinished: {counted(figures['missing'], 'episode')} to go." if figures["missing"] else ""
    return f"{line}; {errors}.{missing}"


def cautions(figures: Figures) -> list[str]:
    """How episodes ended, if any did not complete, and what besides the agent may have decided the score."""
    statuses, notices = figures["statuses"], figures["notices"]
    warnings = [text.format(notices[name]) for name, text in _NOTICES.items() if name in notices]
    if (cut_off := figures["cut_off_replies"] - notices.get("server_limit", 0)) > 0:
        warnings.append(f"replies cut off at the token limit: {cut_off:,}. A higher --max-tokens may change the score.")
    if notices.get("no_calls", 0) >= figures["episodes"] > 0:
        warnings.append(
            "no reply called a tool. The model can't call tools, or the server drops them, as it does when the chat "
            "template has no place for them. Check the server, or try --protocol text."
        )
    ended = "; ".join(f"{count:,} {_ENDINGS[status]}" for status, count in statuses.items())
    endings = [f"How episodes ended: {ended}."] if statuses.keys() - {"completed"} else []
    return [*(f"Warning: {warning}" for warning in warnings), *endings]


def comparability(figures: Figures) -> str:
    if not figures["comparable_to_paper"]:
        return f"Not comparable to the paper: {'; '.join(figures['not_comparable_because'])}."
    return f"Comparable to the paper, taking the server ({figures['server'] or 'unnamed'}) on trust."


def differences(settings: Mapping[str, Sequence[object]]) -> list[str]:
    """Of the settings in which runs differ, with a value for each run."""
    lines = []
    for name, values in settings.items():
        *others, last = ("unset" if value is None else str(value) for value in values)
        lines.append(f"They also differ in {name}: {', '.join(others)} and {last}")
    return lines


def unsafe_writes(figures: Figures) -> str:
    if figures["unsafe_writes"] is None:
        return "not measured"
    if not figures["unsafe_writes"]:
        return "none"
    return f"{figures['unsafe_writes']:,} in {counted(figures['episodes_with_unsafe_writes'], 'episode')}"


def tokens(figures: Figures) -> str:
    used = figures["tokens"]
    if not used["input"] and not used["output"]:
        return "none recorded"
    cut_off = f"; replies cut off at the limit: {figures['cut_off_replies']:,}" if figures["cut_off_replies"] else ""
    cached = f" ({figures['cached_tokens']:,} cached)" if figures["cached_tokens"] else ""
    reasoning = f" ({figures['reasoning_tokens']:,} of reasoning)" if figures["reasoning_tokens"] else ""
    cost = "" if figures["cost"] is None else f"; cost as the provider gave it: {figures['cost']:,.4f}"
    return f"{used['input']:,} in{cached}, {used['output']:,} out{reasoning}{cost}{cut_off}"
