"""From an agent's work to results, a score and a verdict. An eval that can't be decided leaves its task unscored."""

import asyncio
import logging
from collections.abc import Sequence
from math import fsum
from typing import TYPE_CHECKING, Literal, NamedTuple

from pydantic import Field

from medagentbench.errors import InfrastructureError, MedAgentBenchError
from medagentbench.fhir.resource import FhirError
from medagentbench.grading.criteria.criterion import Work
from medagentbench.grading.criteria.judge import ask_judge
from medagentbench.grading.criteria.kinds import criterion_from
from medagentbench.grading.criteria.outages import Outage, outage_in
from medagentbench.simulators.fields import Data
from medagentbench.tasks.files.definitions import EvalFields
from medagentbench.tasks.files.snapshot import TaskSnapshot

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

Mark = Literal["Pass", "Partial", "Fail"]

_PASS_WITHOUT_ESSENTIALS = 0.9
_DIGITS = 12  # Weights such as 0.3 are inexact, and must not bring 0.9 under its threshold.
_logger = logging.getLogger(__name__)


class EvalResult(Data):
    name: str
    weight: float
    essential: bool
    result: Literal["pass", "fail", "error"]
    score: float | None = Field(description="1 or 0, and null for an error.")
    reasoning: str
    evidence_ids: list[str]


class Grade(NamedTuple):
    results: Sequence[EvalResult] = ()
    score: float | None = None
    verdict: Mark | None = None
    fault: str | None = None  # Why there is no score.


async def grade(task: TaskSnapshot, work: Work, judge: "ModelAgent | None") -> Grade:
    if work.playground.fault:
        return Grade(fault=work.playground.fault)
    outage = outage_in(task, work.events)
    results = await asyncio.gather(*(_evaluate(task, each, work, judge, outage) for each in task.evals))
    for each in results:
        if each.result == "error":
            return Grade(results, fault=f"The eval {each.name} could not be decided. {each.reasoning}")
    earned = fsum(each.weight for each in results if each.result == "pass")
    score = round(earned / fsum(each.weight for each in results), _DIGITS)
    essentials = [each.result == "pass" for each in results if each.essential]
    return Grade(results, score, mark(all(essentials) if essentials else score >= _PASS_WITHOUT_ESSENTIALS, score))


def mark(passed: bool, score: float) -> Mark:
    return "Fail" if score == 0 else "Pass" if passed else "Partial"


def explain(fault: Exception) -> str:
    """A fault as a reason to show. One that nobody foresaw is logged with its traceback too."""
    if isinstance(fault, MedAgentBenchError | FhirError):
        return str(fault)
    _logger.error("Unexpected fault", exc_info=fault)
    return f"{type(fault).__name__}: {fault}"


async def _evaluate(
    task: TaskSnapshot, check: EvalFields, work: Work, judge: "ModelAgent | None", outage: Outage | None
) -> EvalResult:
    about = {"name": check.name, "weight": check.weight, "essential": check.essential}
    try:
        if criterion := None if check.criterion is None else criterion_from(check.criterion):
            passed, reasoning, evidence = await criterion.check(work)
        else:
            assert judge and check.assertion
            passed, reasoning, evidence = await ask_judge(judge, task.instruction, check.assertion, work)
        if outage and outage.spoils(criterion, passed, work.events):
            raise InfrastructureError(outage.reason)
    except Exception as fault:
        return EvalResult(**about, result="error", score=None, reasoning=explain(fault), evidence_ids=[])
    result: Literal["pass", "fail"] = "pass" if passed else "fail"
    return EvalResult(**about, result=result, score=float(passed), reasoning=reasoning, evidence_ids=list(evidence))
