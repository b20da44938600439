"""Verdicts from a saved episode's evidence alone, with no model and no server."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from medagentbench.benchmark import do_nothing_verdict, judge_for, regrade
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.options import Options, Rules
from medagentbench.runs.records import SavedEpisode

_logger = logging.getLogger(__name__)


def regraded(saved: SavedEpisode, rules: Rules) -> SavedEpisode:
    """The episode as those rules grade it. An `error` stays one."""
    if saved.verdict.reward is None:
        verdict = saved.verdict
    else:
        with _evidence_of(saved):
            verdict = regrade(saved.evidence, rules)
    return with_verdict(saved, replace(verdict, rules=rules))


def with_verdict(saved: SavedEpisode, verdict: Verdict) -> SavedEpisode:
    return saved.model_copy(update={"status": verdict.status, "verdict": replace(verdict, regraded=True)})


def verdicts_by_file(episodes: Iterable[SavedEpisode], options: Options) -> dict[tuple[str, int], Verdict] | None:
    """By task and rollout, as the evals of `options.benchmark` grade them. None if any lacks the facts for that."""
    from medagentbench.tasks.files.regrader import LacksFacts, Regrader  # Slow to import.

    judge = judge_for(options) if options.judge_model else None
    regrader = Regrader(Path(str(options.benchmark)).expanduser(), judge)

    async def grade_all() -> dict[tuple[str, int], Verdict]:
        verdicts = {}
        async with judge or nullcontext():
            for saved in episodes:
                with _evidence_of(saved):
                    evidence = await regrader.evidence(saved.evidence)
                    verdicts[saved.task_id, saved.rollout] = evidence.verdict() if evidence else saved.verdict
        return verdicts

    try:
        return asyncio.run(grade_all())
    except LacksFacts as lack:
        _logger.warning("%s", lack)  # Old and new verdicts would not add up to a score, so all stay as they were.
        return None


def do_nothing_reward(saved: SavedEpisode) -> float | None:
    """What finishing at once with an empty answer earns on this task. None if its evidence can't tell."""
    with _evidence_of(saved):
        verdict = do_nothing_verdict(saved.evidence, saved.verdict.rules)
    if verdict is None:
        return None
    if verdict.reward is None:
        _logger.warning("There is no do-nothing floor for %r: %r", saved.task_id, verdict.reasons[0].message)
    return verdict.reward


@contextmanager
def _evidence_of(saved: SavedEpisode) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(
            f"The evidence of {saved.task_id}, rollout {saved.rollout}, is damaged ({error!r}). "
            "Restore its line, or delete it."
        ) from error
