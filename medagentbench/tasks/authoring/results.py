"""A task's lab results, among the misleading ones that real charts hold."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from medagentbench.ehr.synthetic.plan import Result, Series
from medagentbench.fhir.units import lab_factor
from medagentbench.tasks.authoring.family import TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.times import HOUR, MINUTE, ago, written


def steps(low: float, high: float, step: float = 0.1) -> list[float]:
    """Values from `low` to `high`, both included."""
    return [round(low + number * step, 3) for number in range(round((high - low) / step) + 1)]


class SeriesBuilder:
    """Collects the results of one series. `misleading` are values that would lead to another outcome."""

    def __init__(self, context: TaskContext, analyte: Analyte, code: str, misleading: Sequence[float]) -> None:
        self._context = context
        self._rng = context.rng
        self._now = context.now
        self._analyte = analyte
        self._code = code
        self._misleading = misleading
        self._results: dict[datetime, Result] = {}

    def add(self, value: float, at: datetime, status: str = "final", convertible: bool = True) -> None:
        """Now and then it is from an outside lab: in another zone, or in another unit if it is `convertible`."""
        name, _, decimals, _, (usual, *others) = self._analyte
        unit = self._rng.choice(others) if others and convertible and self._rng.chance(0.25) else usual
        factor = lab_factor(name, unit, usual) or 1
        text = f"{value / factor:.{decimals + (factor != 1)}f}"
        # A time that is taken keeps its result, so there are no ties.
        self._results.setdefault(at, Result(written(self._context, at), text, None if unit == usual else unit, status))

    def add_misleading(self, at: datetime, status: str = "final") -> None:
        self.add(self._rng.choice(self._misleading), at, status)

    def add_void_and_future(self, after: datetime) -> None:
        """Sometimes, results that look newer than all else but don't count."""
        if self._now - after > 10 * MINUTE and self._rng.chance(0.35):
            status = self._rng.choice(("entered-in-error", "cancelled"))
            self.add_misleading(ago(self._context, MINUTE, self._now - after - MINUTE), status)
        if self._rng.chance(0.25):
            self.add_misleading(self._now + self._rng.integer(20, 600) * MINUTE)

    def add_latest(self, value: float, within: timedelta, convertible: bool = True) -> datetime:
        """The deciding result, at times on the very edge of the window, with an older one that it supersedes."""
        at = self._now - within if self._rng.chance(0.1) else ago(self._context, 30 * MINUTE, within)
        self.add(value, at, convertible=convertible)
        self.add_misleading(at - self._rng.integer(45, 600) * MINUTE)
        self.add_void_and_future(after=at)
        return at

    def add_none_within(self, window: timedelta) -> None:
        """No result that counts in the window, and one just outside it."""
        reach = self._rng.choice((10 * MINUTE, HOUR, 9 * HOUR))
        self.add_misleading(ago(self._context, window + MINUTE, window + reach))
        self.add_void_and_future(after=self._now - window)

    def series(self, count: int | None = None, level: float | None = None, gap: timedelta = 3 * HOUR) -> Series:
        """The series, with its background results before every one that was added."""
        until = min([self._now, *self._results]) - gap
        code = None if self._code == self._analyte.series else self._code
        return Series(self._analyte.series, tuple(self._results.values()), until, count, level, code)


def split_values(context: TaskContext, fitting: Sequence[float], values: Sequence[float]) -> tuple[float, list[float]]:
    """One of the `fitting` values, often at an end of their range; and all the `values` that don't fit."""
    rng = context.rng
    value = rng.choice((fitting[0], fitting[-1]) if rng.chance(0.3) else fitting)
    return value, [each for each in values if each not in fitting] or list(values)


def latest_series(
    context: TaskContext,
    analyte: Analyte,
    code: str,
    values: tuple[float, Sequence[float]],
    at: datetime,
    gap: timedelta,
) -> Series:
    """The first of `values` is the latest result. The others mislead: about `gap` older, void, or dated after now."""
    value, misleading = values
    builder = SeriesBuilder(context, analyte, code, misleading)
    builder.add(value, at)
    builder.add_misleading(at - gap - context.rng.integer(0, gap // MINUTE) * MINUTE)
    builder.add_void_and_future(after=at)
    return builder.series(gap=gap)
