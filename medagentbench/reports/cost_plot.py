"""Where each run goes in the plot of score against cost. Positions are in the units of the picture."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

WIDTH, HEIGHT = 760, 380
LEFT, RIGHT, TOP, BOTTOM = 56, 730, 16, 330
_LONGEST_LABEL = 36
_LETTER, _LINE = 7, 15  # About how wide a letter of a label is, and how high.
_WIDEST_LINEAR = 20  # Costs that differ by more than this factor go on a log scale.


class Point(NamedTuple):
    row: Mapping[str, Any]
    x: float
    y: float
    low: float
    high: float
    label: str
    label_x: float
    label_y: float


class Plot(NamedTuple):
    points: list[Point]
    ticks: list[tuple[float, float]]  # A cost and its position.
    is_log: bool


def height_of(score: float) -> float:
    return round(BOTTOM - score * (BOTTOM - TOP), 1)


def cost_plot(rows: Sequence[Mapping[str, Any]]) -> Plot | None:
    """None if no run has a cost."""
    rows = [row for row in rows if row["cost_per_episode"] is not None]
    if not rows:
        return None
    costs = [row["cost_per_episode"] for row in rows]
    is_log = 0 < min(costs) < max(costs) / _WIDEST_LINEAR
    ticks = _log_ticks(costs) if is_log else _linear_ticks(max(costs) or 1)
    scale: Callable[[float], float] = log10 if is_log else float

    def across(cost: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (scale(cost) - scale(ticks[0])) / (scale(ticks[-1]) - scale(ticks[0])), 1)

    points: list[Point] = []
    for row in rows:
        points.append(_point(row, across(row["cost_per_episode"]), points))
    return Plot(points, [(tick, across(tick)) for tick in ticks], is_log)


def _log_ticks(costs: Sequence[float]) -> list[float]:
    return [10.0**power for power in range(floor(log10(min(costs))), ceil(log10(max(costs))) + 1)]


def _linear_ticks(most: float) -> list[float]:
    unit = 10.0 ** floor(log10(most / 5))
    step = next(unit * each for each in (1, 2, 5, 10) if most / (unit * each) <= 6)
    return [step * number for number in range(floor(most / step) + 2)]


def _point(row: Mapping[str, Any], x: float, earlier: Sequence[Point]) -> Point:
    """Its label goes beside it, and then down until it covers no other."""
    label = row["name"] if len(row["name"]) <= _LONGEST_LABEL else f"…{row['name'][-_LONGEST_LABEL:]}"
    width, y = _LETTER * len(label), height_of(row["reward"])
    start, line = x + 10 if x + 10 + width < WIDTH else x - 10 - width, y + 4
    for other in sorted(earlier, key=lambda point: point.label_y):
        is_beside = start < other.label_x + _LETTER * len(other.label) and other.label_x < start + width
        if is_beside and abs(other.label_y - line) < _LINE:
            line = other.label_y + _LINE
    low, high = map(height_of, row["interval"])
    return Point(row, x, y, low, high, label, start, line)
