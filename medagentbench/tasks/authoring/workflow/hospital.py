"""The hospital of one task: its time, units, policies and people, and all that reaches its charts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from medagentbench.ehr.synthetic.names import FAMILY_NAMES, GIVEN_NAMES
from medagentbench.ehr.synthetic.people import GENDERS, Pool
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.resource import Resource
from medagentbench.simulators.policies.library import Policy
from medagentbench.simulators.staff.directory import Answer, Silence, Staff
from medagentbench.tasks.authoring.workflow import general_policies
from medagentbench.tasks.authoring.workflow.facts import LONG_AGO, Clause, Fact
from medagentbench.tasks.authoring.workflow.wording import Wordings, draw_wording

_WARDS = ("3N", "4W", "5E", "6S", "7N", "8W", "9E")
_GENERAL_POLICIES = 40
_NOT_DOCTORS = ("nurse", "pharmacist", "dietitian", "therapist", "clerk", "counselor", "scheduler", "coordinator")


class Entry(NamedTuple):
    """What reaches the charts at one time. If that is after the start and it is `announced`, it ends a wait."""

    time: datetime
    resource: Resource | None
    facts: Sequence[Fact]
    announced: bool = True


class Hospital:
    """What a case holds beside its patients. Every draw comes from `rng`, so an id always gives the same task."""

    def __init__(self, task_id: str, level: int, branch: str, pool: Pool, splits_wordings: bool) -> None:
        self.id, self.level, self.branch, self.pool = task_id, level, branch, pool
        self.rng = rng = Rng("workflow", task_id)
        day = date(2024, 1, 8) + timedelta(weeks=rng.integer(0, 100), days=rng.integer(0, 3))
        self.now = self.end = datetime.combine(day, time(8), timezone(timedelta(hours=-rng.integer(5, 7))))
        self.units = rng.sample(_WARDS, 3)
        self.request = ""
        self.entries: list[Entry] = []
        self.policies: list[Policy] = []
        self.staff: list[Staff] = []
        self.answers: list[Answer] = []
        self.silences: list[Silence] = []
        self.extra: dict[str, Any] = {}  # For the family's own use, such as its payer's settings.
        self._file: Callable[[Entry], None] = self.entries.append
        self._is_quiet = False
        self._wording_pool = pool if splits_wordings else None
        self._taken: set[object] = set()

    def begin(self, hour: int, minute: int = 0, *, hours: float) -> None:
        """Set the time of day at which the task starts, a Monday to Thursday, and how long it lasts. Call it first."""
        self.now = self.at(hour, minute)
        self.end = self.now + timedelta(hours=hours)

    def at(self, hour: int, minute: int = 0, *, day: int = 0) -> datetime:
        """A time on the day that the task starts, or `day` days later."""
        return self.now.replace(hour=hour, minute=minute) + timedelta(days=day)

    def days_ago(self, fewest: int, most: int) -> date:
        return self.now.date() - timedelta(days=self.rng.integer(fewest, most))

    def say(self, wordings: Wordings, **fields: object) -> str:
        """One of this suite's wordings, with its `{fields}` filled in."""
        return draw_wording(wordings, self._wording_pool, self.rng).format_map(fields)

    def tell(self, *facts: Fact) -> None:
        """Facts that the request states, such as level 1's rule, so that the agent need read nothing for them."""
        self.file(Entry(LONG_AGO, None, facts))

    def policy(
        self,
        title: str,
        text: str,
        *clauses: Clause,
        since: date | None = None,
        until: date | None = None,
        units: Sequence[str] = (),
    ) -> Policy:
        """Add a document to the library. `until` is its last day in force. Scripted agents read those with clauses."""
        since = since or self.days_ago(400, 900)
        policy = Policy(f"P{self.new_number(100, 999)}", title, text, since, until, tuple(units))
        self.policies.append(policy)
        start, end = self._midnight(since), until and self._midnight(until + timedelta(days=1))
        placed: dict[str, Any] = {"time": start, "until": end, "units": policy.units, "sources": (policy.id,)}
        self.tell(*(replace(clause, origin="policy", **placed) for clause in clauses))
        return policy

    def ended_policy(self, title: str, text: str, *clauses: Clause, replaced: date) -> Policy:
        """An earlier version, which was in force for a year or two until the day before it was `replaced`."""
        since = replaced - timedelta(days=self.rng.integer(400, 900))
        return self.policy(title, text, *clauses, since=since, until=replaced - timedelta(days=1))

    def hire(self, role: str, since: datetime | None = None, until: datetime | None = None, title: str = "") -> Staff:
        """Someone who can be paged, by name or by role. Give every task of a level the same roles."""
        name = f"{title} {self.rng.choice(GIVEN_NAMES[self.rng.choice(GENDERS)])} {self.new_family_name()}".strip()
        self.staff.append(person := Staff(name, role, since, until))
        return person

    def hire_team(self, *roles: str) -> None:
        """One person for each role. All but a nurse, a pharmacist and the like are doctors."""
        for role in roles:
            self.hire(role, title="" if role.endswith(_NOT_DOCTORS) else "Dr.")

    def unanswered(
        self, who: str, since: datetime | None = None, until: datetime | None = None, patient: str | None = None
    ) -> None:
        """Pages to that name or role get no answer, and their `Paged` says so: by default always, about anyone."""
        self.silences.append(Silence(who, since or LONG_AGO, until or self.end + timedelta(days=1), patient))

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """What is filed within this block ends no wait, and no reply tells of it."""
        was_quiet, self._is_quiet = self._is_quiet, True
        try:
            yield
        finally:
            self._is_quiet = was_quiet

    def file(self, entry: Entry) -> None:
        self._file(entry._replace(announced=False) if self._is_quiet else entry)

    def new_number(self, low: int = 10_000, high: int = 99_999) -> int:
        """Ids are drawn at random, so that they and the order of an unsorted page say nothing."""
        while (number := self.rng.integer(low, high)) in self._taken:
            pass
        self._taken.add(number)
        return number

    def new_family_name(self) -> str:
        while (name := self.rng.choice(FAMILY_NAMES[self.pool])) in self._taken:
            pass
        self._taken.add(name)
        return name

    def add_general_policies(self) -> None:
        rng = self.rng
        self.policy(self.say(general_policies.PRECEDENCE_TITLES), self.say(general_policies.PRECEDENCE), Precedence())
        for subject in rng.sample(general_policies.SUBJECTS, _GENERAL_POLICIES):
            title, since = self.say(subject.titles), self.days_ago(20, 1200)
            units = [rng.choice(self.units)] if rng.chance(0.12) else []
            versions: list[tuple[date, date | None]] = [(since, None)]
            if self.level >= 4 and rng.chance(0.15):
                versions.append((since - timedelta(days=rng.integer(300, 900)), since - timedelta(days=1)))
            for first, last in versions:
                text = self.say(
                    general_policies.FRAMES,
                    title=title[0].lower() + title[1:] if title[1].islower() else title,
                    task=subject.task,
                    owner=subject.owner,
                    hours=rng.choice((8, 12, 24, 72)),
                    days=rng.integer(2, 10),
                    months=rng.choice((6, 12, 24)),
                )
                self.policy(title, text, since=first, until=last, units=units)

    def continued(self, file: Callable[[Entry], None]) -> Self:
        """A copy for one session, whose new entries go to `file`. The case itself is shared, and never changes."""
        live = copy(self)
        live.rng, live._file, live._taken = Rng("live", self.id), file, set(self._taken)
        live.answers, live.silences, live.extra = list(self.answers), list(self.silences), dict(self.extra)
        return live

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.now.tzinfo)


class Precedence(Clause, frozen=True):
    """The policy that says which source wins."""
