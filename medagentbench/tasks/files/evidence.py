"""A finished session of an authored task. Grading takes two steps: gather the facts, then decide from facts and log."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from medagentbench.core.events import Status
from medagentbench.core.verdict import Reason, Verdict, unfinished
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps, loads_rendered
from medagentbench.grading.criteria.evals import EvalFields, EvalResult, decide, explain, score_of
from medagentbench.grading.criteria.facts import Attempt, EndState, EvalFacts, Facts, Judgement
from medagentbench.simulators.fields import Json
from medagentbench.tasks.files.clinic import Clinic
from medagentbench.tasks.files.events import exchange_in
from medagentbench.tasks.files.snapshot import TaskSnapshot

RULES = "workbench"
EVIDENCE_FORMAT = 2

AskJudge = Callable[[str], Awaitable[Judgement]]


class FileEvidence(BaseModel):
    """Format 1 has the results of its evals, and none of the facts that they rest on."""

    model_config = ConfigDict(frozen=True)

    format: int = EVIDENCE_FORMAT
    rules: str = RULES
    task: Json
    status: Status
    detail: str | None = None
    answer: Any = None
    events: list[Json]
    evals: list[EvalResult] = []
    environment: str | None = None  # A checksum of the state that the session started from.
    # These two are JSON as text, in which the code 250.10 keeps its last digit.
    definition: str | None = None
    facts: str | None = None

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        if saved["format"] > EVIDENCE_FORMAT:
            raise UsageError(
                f"This episode was saved in format {saved['format']}, which this release lacks. Upgrade it"
            )
        return cls.model_validate(saved)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FileEvidence.model_fields} | {
            "evals": [each.as_json() for each in self.results]
        }

    @cached_property
    def saved_facts(self) -> tuple[TaskSnapshot, Facts] | None:
        if self.definition is None or self.facts is None:
            return None
        return _task_in(self.definition), Facts.model_validate(loads_rendered(self.facts))

    @cached_property
    def results(self) -> list[EvalResult]:
        if self.saved_facts is None:
            return self.evals
        task, facts = self.saved_facts
        exchanges = {each["id"]: exchange_in(each) for each in self.events}
        return decide(task.evals, facts.evals, Attempt(exchanges, self.answer, task.triggers, facts.changes))

    @property
    def fault(self) -> str | None:
        """Why there is no score."""
        for each in self.results:
            if each.result == "error":
                return f"The eval {each.name} could not be decided. {each.reasoning}"
        return self.detail or "The episode could not be played" if self.status == "error" else None

    def verdict(self, rules: str | None = None) -> Verdict:
        """An episode that ran out of turns still earns what its work so far has earned."""
        if rules not in (None, RULES):
            raise UsageError(
                f"{self.task['id']} is an authored task, which only its own evals grade. Leave out --rules."
            )
        if fault := self.fault:
            return Verdict.error(RULES, fault)
        score, passed = score_of(self.results)
        checks = tuple(each.check for each in self.results)
        failed = [Reason(each.code or each.name, each.reason) for each in checks if not each.passed]
        return Verdict(
            self.status,
            RULES,
            passed,
            score,
            reasons=(*unfinished(self.status, self.detail), *failed) if failed else (),
            expected=tuple(f"{each.name} (weight {each.weight:g})" for each in self.results),
            actual=tuple(f"{each.name}: {each.result}" for each in self.results),
            checks=checks,
        )

    def idle(self) -> None:
        return None

    async def with_facts(self, task: TaskSnapshot, facts: Facts, clinic: Clinic, ask_judge: AskJudge) -> "FileEvidence":
        """The same session, with the facts that these evals need. `facts` says how it changed the clinic."""
        state = clinic.end_state(facts)
        gathered = await asyncio.gather(*(_gather(each, state, ask_judge) for each in task.evals))
        saved = {
            "definition": dumps(task.model_dump(exclude_defaults=True)),
            "facts": dumps(facts.model_copy(update={"evals": gathered}).model_dump(exclude_defaults=True)),
        }
        return FileEvidence(**{name: getattr(self, name) for name in FileEvidence.model_fields} | saved)


async def _gather(check: EvalFields, state: EndState, ask_judge: AskJudge) -> EvalFacts:
    try:
        if check.parsed:
            return EvalFacts(candidates=check.parsed.gather(state))
        return EvalFacts(judgement=await ask_judge(str(check.assertion)))
    except Exception as fault:
        return EvalFacts(fault=explain(fault) or type(fault).__name__)


@lru_cache(maxsize=1024)  # Checking a criterion's paths takes longer than applying it.
def _task_in(definition: str) -> TaskSnapshot:
    return TaskSnapshot.model_validate(loads_rendered(definition))
