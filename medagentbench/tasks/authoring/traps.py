"""Plant a lab result among the traps that real charts hold."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone

from medagentbench.ehr.synthetic.plan import Result, Series
from medagentbench.fhir.units import lab_factor
from medagentbench.tasks.authoring.family import TaskContext
from medagentbench.tasks.authoring.labs import Analyte

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
_OTHER_ZONES = (UTC, *(timezone(hours * HOUR) for hours in (-8, -5, 1)))


def steps(low: float, high: float, step: float = 0.1) -> list[float]:
    """Values from `low` to `high`, both included."""
    return [round(low + number * step, 3) for number in range(round((high - low) / step) + 1)]


def ago(context: TaskContext, least: timedelta, most: timedelta) -> datetime:
    return context.now - context.rng.integer(least // MINUTE, most // MINUTE) * MINUTE


def written(context: TaskContext, at: datetime) -> str:
    """The instant as a chart has it: now and then in another zone."""
    rng = context.rng
    return (at.astimezone(rng.choice(_OTHER_ZONES)) if rng.chance(0.25) else at).isoformat()


class Planter:
    """Collects the planted results of one series. `misleading` are values that would lead to another outcome."""

    def __init__(self, context: TaskContext, analyte: Analyte, code: str, misleading: Sequence[float]) -> None:
        self._setting = context
        self._rng = context.rng
        self._now = context.now
        self._analyte = analyte
        self._code = code
        self._misleading = misleading
        self._results: dict[datetime, Result] = {}

    def ago(self, least: timedelta, most: timedelta) -> datetime:
        return ago(self._setting, least, most)

    def add(self, value: float, at: datetime, status: str = "final", convertible: bool = True) -> None:
        """Now and then it is from an outside lab: in another zone, or in another unit if it is `convertible`."""
        name, _, decimals, _, (usual, *others) = self._analyte
        unit = self._rng.choice(others) if others and convertible and self._rng.chance(0.25) else usual
        factor = lab_factor(name, unit, usual) or 1
        text = f"{value / factor:.{decimals + (factor != 1)}f}"
        # A time that is taken keeps its result, so planting makes no ties.
        self._results.setdefault(at, Result(written(self._setting, at), text, None if unit == usual else unit, status))

    def add_misleading(self, at: datetime, status: str = "final") -> None:
        self.add(self._rng.choice(self._misleading), at, status)

    def add_void_and_future(self, after: datetime) -> None:
        """Sometimes, results that look newer than all else but don't count."""
        if self._now - after > 10 * MINUTE and self._rng.chance(0.35):
            status = self._rng.choice(("entered-in-error", "cancelled"))
            self.add_misleading(self.ago(MINUTE, self._now - after - MINUTE), status)
        if self._rng.chance(0.25):
            self.add_misleading(self._now + self._rng.integer(20, 600) * MINUTE)

    def add_latest(self, value: float, within: timedelta, convertible: bool = True) -> datetime:
        """The deciding result, at times on the very edge of the window, with an older one that it supersedes."""
        at = self._now - within if self._rng.chance(0.1) else self.ago(30 * MINUTE, within)
        self.add(value, at, convertible=convertible)
        self.add_misleading(at - self._rng.integer(45, 600) * MINUTE)
        self.add_void_and_future(after=at)
        return at

    def add_none_within(self, window: timedelta) -> None:
        """No result that counts in the window, and one just outside it."""
        self.add_misleading(self.ago(window + MINUTE, window + self._rng.choice((10 * MINUTE, HOUR, 9 * HOUR))))
        self.add_void_and_future(after=self._now - window)

    def series(self, count: int | None = None, level: float | None = None, gap: timedelta = 3 * HOUR) -> Series:
        """The series, with its background results before every planted one."""
        until = min([self._now, *self._results]) - gap
        code = None if self._code == self._analyte.series else self._code
        return Series(self._analyte.series, tuple(self._results.values()), until, count, level, code)
