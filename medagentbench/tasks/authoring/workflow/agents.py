"""The reference agent and its flawed copies, derived from a family's rule and searches.

Each plays its moves on a private copy of the session too, and may use a fact only once that copy's log shows that the
fact's source came back to it. So it knows what a model that made the same calls could know.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from medagentbench.core.actions import Call, Script
from medagentbench.core.events import Exchange, Read
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.simulators.policies.simulator import PolicySimulator
from medagentbench.tasks.authoring.workflow.duties import Duty, LeaveAlone
from medagentbench.tasks.authoring.workflow.facts import Clause, Fact, Paged, Registered
from medagentbench.tasks.authoring.workflow.hospital import Precedence
from medagentbench.tasks.authoring.workflow.progress import Progress, by_patient
from medagentbench.tasks.authoring.workflow.session import WorkflowSession, run_now
from medagentbench.tasks.authoring.workflow.shown import Shown

Calls = Iterator[Call]
_FINISH = Call("finish", {})
_MOST_ROUNDS = 500
_FULL_PAGE = 40  # More records than this, as JSON, may be too long to be shown.


class Flaws(NamedTuple):
    skips_notes: bool = False
    follows_old_policy: bool = False
    never_waits: bool = False
    pages_everyone: bool = False
    slips: float = 0  # The share of its duties that it leaves undone.


class ScriptedAgent:
    def __init__(self, session: WorkflowSession, flaws: Flaws) -> None:
        self._session, self._flaws = session, flaws
        self._workflow, self._case = session.workflow, session.case
        self._level = self._workflow.levels[self._case.level]
        self._attended: set[tuple[str, str]] = set()
        self._looked = session.clock.now
        self._facts_seen = len(session.facts)
        self._reply = ""
        self._shown = Shown()
        self._progress: dict[str, tuple[Progress, list[Fact]]] = {}

    def calls(self) -> Calls:
        yield from self._read_policies()
        for query in self._workflow.searches(self._case):
            yield from self._look(query)
        yield from self._work()
        if self._flaws.pages_everyone:
            yield from self._page_about_everyone()
        yield from self._call(_FINISH)

    def _work(self) -> Calls:
        """Orders first, since a page moves the clock."""
        clock = self._session.clock
        for _ in range(_MOST_ROUNDS):
            everyone = self._believed()
            duties = [(one, duty) for one in everyone for duty in one.open.values() if self._is_wanted(one, duty)]
            due = [(one, duty, duty.calls(one.view)) for one, duty in duties if (duty.since or clock.now) <= clock.now]
            due.sort(key=lambda each: each[0].deadline(each[1]))
            at_once = [each for each in due if all(call.name != "page" for call in each[2])]
            if due:
                for one, duty, calls in at_once or due[:1]:
                    self._attended.add((one.view.patient, duty.name))
                    for call in calls:
                        yield from self._call(call)
            elif question := next((one.question for one in everyone if one.question), None):
                yield from self._call(self._page_for(question))
            elif self._level.waits and not self._flaws.never_waits and clock.now < self._case.end:
                yield from self._wait(min((duty.since for _, duty in duties if duty.since), default=None))
            else:
                return
            yield from self._read_what_is_new()
        raise RuntimeError(f"The rule of {self._workflow.name} never runs out of duties in {self._case.id}")

    def _is_wanted(self, progress: Progress, duty: Duty) -> bool:
        key = progress.view.patient, duty.name
        if isinstance(duty, LeaveAlone) or duty.optional or key in self._attended:
            return False
        return not (self._flaws.slips and Rng("slips", self._case.id, *key).chance(self._flaws.slips))

    def _believed(self) -> list[Progress]:
        """Where each patient stands, by the facts that have been shown."""
        self._shown.follow(self._session.log)
        facts = [fact for fact in self._session.facts if fact.origin == "answer" or self._is_known(fact)]
        facts = _with_oldest_policies(facts) if self._flaws.follows_old_policy else facts
        charts = by_patient(facts, self._workflow.shared_kinds)
        return [self._followed(chart.id, charts[chart.id]) for chart in self._case.listed]

    def _followed(self, patient: str, facts: list[Fact]) -> Progress:
        """It goes on from where it was, unless something has come to light that belongs further back."""
        progress, followed = self._progress.get(patient, (None, []))
        if progress is None or progress.question or facts[: len(followed)] != followed:
            progress, followed = Progress(self._workflow, self._session.task, patient, self._is_known), []
        progress.follow(facts[len(followed) :], self._session.clock.now)
        self._progress[patient] = progress, facts
        return progress

    def _is_known(self, fact: Fact) -> bool:
        if self._flaws.skips_notes and fact.origin == "note":
            return False
        return self._shown.knew(fact)

    def _read_policies(self) -> Calls:
        """Each that a search lists and that its title, units and dates don't rule out."""
        case, listed = self._case, set()
        for query in self._workflow.policy_queries if case.policies else ():
            yield from self._call(Call("search_policies", {"query": query}))
            searched = self._session.log[-1]
            assert isinstance(searched, Exchange) and searched.simulator == PolicySimulator.name
            listed |= set((searched.details or {}).get("listed", ()))
        everyone = (fact for entry in case.entries for fact in entry.facts if isinstance(fact, Registered))
        units = {each.unit for each in everyone if each.listed}
        wanted = {
            source
            for fact in self._session.facts
            if isinstance(fact, Clause) and (not fact.units or units.intersection(fact.units))
            if self._flaws.follows_old_policy or (fact.time <= case.end and case.now < (fact.until or case.end))
            if case.level >= 3 or not isinstance(fact, Precedence)
            for source in fact.sources
        }
        for policy in sorted(wanted & listed):
            yield from self._call(Call("read_policy", {"id": policy}))

    def _search(self, query: str | None) -> Calls:
        if query and not self._session.ehr.compact:
            query = re.sub(r"_count=\d{3,}", f"_count={_FULL_PAGE}", query)
        while query:
            yield from self._call(Call("search", {"query": query}))
            read = next(each for each in reversed(self._session.log) if isinstance(each, Read))
            if not read.shown:
                raise RuntimeError(f"A search of {self._workflow.name} failed: {self._reply}")
            query = read.next_target

    def _read_what_is_new(self) -> Calls:
        if "Something new" in self._reply or (self._level.looks_every and self._session.clock.now > self._looked):
            since, self._looked = self._looked, self._session.clock.now
            filed, self._facts_seen = self._session.facts[self._facts_seen :], len(self._session.facts)
            # `ge` repeats the last look's rows, so it is kept for when more was filed in that very minute.
            prefix = "ge" if any(fact.time == since and not self._shown.knew(fact) for fact in filed) else "gt"
            new = f"_lastUpdated={prefix}{since.isoformat()}&_count=100"
            for query in self._workflow.news(self._case):
                is_call = isinstance(query, Call)
                yield from self._look(query if is_call else f"{query}{'&' if '?' in str(query) else '?'}{new}")

    def _look(self, query: str | Call) -> Calls:
        return self._call(query) if isinstance(query, Call) else self._search(query)

    def _wait(self, until: datetime | None) -> Calls:
        if self._level.looks_every:
            until = min(until or self._case.end, self._looked + timedelta(minutes=self._level.looks_every))
        if until is None or until >= self._case.end:
            return self._call(Call("wait", {}))
        return self._call(Call("wait", {"minutes": ceil((until - self._session.clock.now).total_seconds() / 60)}))

    def _page_for(self, question: Fact) -> Call:
        answer = next(each for each in self._case.answers if each.id in question.sources)
        topic = next(each for each in self._workflow.topics if each.name == answer.topic)
        pages = (each for each in self._session.facts if isinstance(each, Paged) and not each.answered)
        unanswered = sum((each.patient, each.topic) == (answer.patient, topic.name) for each in pages)
        role = topic.answered_by[unanswered % len(topic.answered_by)]
        return Call("page", {"to": role, "patient": answer.patient, "topic": topic.name})

    def _page_about_everyone(self) -> Calls:
        escalations = [topic.name for topic in self._workflow.topics if topic.is_escalation]
        for chart in self._case.listed if self._level.pages else ():
            for topic in escalations:
                page = {"to": self._case.staff[0].name, "patient": chart.id, "topic": topic}
                yield from self._call(Call("page", page | {"records": [f"Patient/{chart.id}"]}))

    def _call(self, call: Call) -> Calls:
        session = self._session
        if call.name == "update" and not session.ehr.compact:
            change = call.arguments["resource"]
            whole = session.overlay.resource(f"{change['resourceType']}/{change['id']}") or {}
            call = Call("update", {"resource": whole | change})
        self._reply = run_now(session.call(call.name, call.arguments)).text
        yield call


def _with_oldest_policies(facts: Sequence[Fact]) -> list[Fact]:
    oldest: dict[object, Clause] = {}
    for clause in sorted((each for each in facts if isinstance(each, Clause)), key=lambda each: each.time):
        oldest.setdefault((type(clause), clause.units), replace(clause, until=None))
    return [*oldest.values(), *(each for each in facts if not isinstance(each, Clause))]


def _flawed(**flaws: bool) -> Callable[[WorkflowSession], Calls]:
    return lambda session: ScriptedAgent(session, Flaws(**flaws)).calls()


def _looking_tools(session: WorkflowSession) -> set[str]:
    """Those that change nothing: the kit's, and any that the family reads with."""
    queries = (*session.workflow.searches(session.case), *session.workflow.news(session.case))
    own = {each.name for each in queries if isinstance(each, Call)}
    return {"search", "read", "search_policies", "read_policy", "wait", *own}


def _read_only(session: WorkflowSession) -> Calls:
    looking = _looking_tools(session)
    yield from (call for call in AGENTS["reference"](session) if call.name in looking)
    yield _FINISH


def _stops_early(session: WorkflowSession) -> Calls:
    idle, calls = {"finish", *_looking_tools(session)}, list(AGENTS["reference"](session))
    acts = [place for place, call in enumerate(calls) if call.name not in idle]
    yield from calls[: acts[len(acts) // 2] if acts else 0]
    yield _FINISH


AGENTS: dict[str, Callable[[WorkflowSession], Calls]] = {
    "reference": _flawed(),
    "do-nothing": lambda session: iter([_FINISH]),
    "read-only": _read_only,
    "skips-notes": _flawed(skips_notes=True),
    "old-policy": _flawed(follows_old_policy=True),
    "never-waits": _flawed(never_waits=True),
    "stops-early": _stops_early,
    "pages-everyone": _flawed(pages_everyone=True),
}


def script_of(calls: Calls) -> Script:
    for call in calls:  # noqa: UP028 - A script is sent each reply, and these iterators take none.
        yield call
