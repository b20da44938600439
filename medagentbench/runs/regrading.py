"""Verdicts from a saved episode's evidence alone, with no model and no server."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from medagentbench.benchmark import do_nothing_verdict, regrade
from medagentbench.errors import UsageError
from medagentbench.options import Rules
from medagentbench.runs.records import SavedEpisode

_logger = logging.getLogger(__name__)


def regraded(saved: SavedEpisode, rules: Rules) -> SavedEpisode:
    """The episode as those rules grade it. An `error` stays one."""
    if saved.verdict.reward is None:
        verdict = saved.verdict
    elif saved.kind is None:
        raise UsageError(f"{saved.task_id} is an authored task, which only its own evals grade. Leave out --rules.")
    else:
        with _evidence_of(saved):
            verdict = regrade(saved.evidence, rules)
    return saved.model_copy(update={"status": verdict.status, "verdict": replace(verdict, rules=rules, regraded=True)})


def do_nothing_reward(saved: SavedEpisode) -> float | None:
    """What finishing at once with an empty answer earns on this task. An authored task would need its sandbox."""
    if saved.kind is None:
        return None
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
