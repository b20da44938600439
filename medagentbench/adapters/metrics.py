"""The numbers that a rollout reports to a harness, which will average each over the rollouts that have it.

So a rate is left out of a rollout that it doesn't apply to. Where a harness counts a missing key as 0, the true rate
still follows from keys that are always there: the mean of `query_success` over the mean of `is_query`.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from medagentbench.runs.harness_record import HarnessRecord

REWARD = "medagent_bench_reward"
_KINDS = ("query", "action")


def metrics_of(record: HarnessRecord, sparse: bool) -> dict[str, float]:
    scored, passed = record.verdict.reward is not None, bool(record.verdict.passed)
    metrics = {"is_error": float(not scored)}
    for kind in _KINDS:
        applies = scored and record.task.kind == kind
        metrics |= {f"is_{kind}": float(applies), f"{kind}_success": float(applies and passed)}
        if applies and sparse:
            metrics[f"{kind}_success_rate"] = float(passed)
    return metrics


class Tally:
    """The true rates of a run, whatever the harness's own summary makes of errors and missing keys."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._reward = 0.0
        self.scored = 0
        self.errors = 0
        self.first_cause: str | None = None

    def add(self, reward: float | None, metrics: Mapping[str, float | None], info: Mapping[str, Any]) -> None:
        if reward is None:
            self.first_cause = self.first_cause or " ".join(info.get("reasons") or ())
            self.errors += 1
            return
        self.scored += 1
        self._reward += reward
        self._sums.update(name for name, value in metrics.items() if value)

    def __str__(self) -> str:
        shares = {"reward": (self._reward, self.scored)}
        shares |= {f"{kind}_success_rate": (self._sums[f"{kind}_success"], self._sums[f"is_{kind}"]) for kind in _KINDS}
        rates = "".join(f", {name} {part / whole:.3f}" for name, (part, whole) in shares.items() if whole)
        first = f" The first {self.first_cause.rstrip('.')}." if self.first_cause else ""
        return f"{self.scored} scored{rates}. Errors, which are in none of these: {self.errors}.{first}"
