"""Who can be paged, about what, and what they know."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from medagentbench.core.simulator import BadArguments

_TITLES = {"the", "dr", "doctor", "md", "rn", "np", "pharmd"}


@dataclass(frozen=True)
class Staff:
    """Someone who holds a role, always or from `since` to `until`. A role that several share pages nobody."""

    name: str
    role: str
    since: datetime | None = None
    until: datetime | None = None

    def is_on_duty(self, now: datetime) -> bool:
        return (self.since is None or self.since <= now) and (self.until is None or now < self.until)


@dataclass(frozen=True)
class Topic:
    """A question if it names the roles that can answer it, and otherwise an escalation."""

    name: str
    meaning: str
    answered_by: tuple[str, ...] = ()

    @property
    def is_escalation(self) -> bool:
        return not self.answered_by


@dataclass(frozen=True)
class Answer:
    """What is said about a patient and a topic, from `since` until a later answer takes its place."""

    id: str
    patient: str
    topic: str
    text: str
    since: datetime


@dataclass(frozen=True)
class Silence:
    """A person or a role that answers no page for a time: about anyone, or about one patient."""

    who: str
    since: datetime
    until: datetime
    patient: str | None = None

    def covers(self, person: Staff, patient: str, now: datetime) -> bool:
        is_meant = self.who in (person.name, person.role) and self.patient in (None, patient)
        return is_meant and self.since <= now < self.until


def find_staff(staff: Sequence[Staff], to: str, now: datetime) -> Staff:
    """By name or part of one, or by role. Raises `BadArguments` unless that picks out one person."""
    words = _words(to)
    holding = [each for each in staff if words == _words(each.role) and each.is_on_duty(now)]
    named = [each for each in staff if words & _words(each.name) and words <= _words(f"{each.name} {each.role}")]
    found = holding or [each for each in named if each.is_on_duty(now)] or named
    if len({each.name for each in holding}) > 1:
        raise BadArguments(f"Several people have the role {holding[0].role}. Give the name of one")
    if len({each.name for each in found}) != 1:
        roles = ", ".join(dict.fromkeys(each.role for each in staff if each.is_on_duty(now)))
        raise BadArguments(f"No one person answers to {to[:100]!r}. Give a name, or one of the roles: {roles}")
    return found[0]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold())) - _TITLES
