"""The option `weights`: how often each family and level comes up in an endless stream.

turns = Turns({"task1": 3, "task9": 1})
turns.at(3)  # ("task1", 2): two tasks of that family came before this one
"""

from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from medagentbench.errors import UsageError

Name = TypeVar("Name")
Weights = Mapping[str, float]


def level_name(level: int) -> str:
    return f"level{level}"


def refuse_weights(weights: Weights | None, suite: str) -> None:
    if weights:
        raise UsageError(
            f"Suite {suite} is a fixed list of tasks, and weights need an endless one. "
            "Give suite=train or suite=workflows-train, or leave out weights"
        )


def check_weights(weights: Weights, known: Collection[str], selected: Collection[str], singles: bool) -> None:
    """`known` are a suite's families and levels, and `selected` those that `tasks` and `level` keep."""
    if unknown := [name for name in weights if name not in known]:
        raise UsageError(f"Unknown name in weights: {', '.join(map(repr, unknown))}. Give any of {', '.join(known)}")
    if weights and singles:
        raise UsageError("weights can't go with single tasks. Name only families in tasks, or leave out weights")
    if left_out := [name for name, weight in weights.items() if weight and name not in selected]:
        raise UsageError(f"{left_out[0]} has a weight, but tasks or level leaves it out. Select it, or drop its weight")


class _Group(NamedTuple):
    """One name, by its place, or two groups that share their turns."""

    weight: Fraction
    parts: "int | tuple[_Group, _Group]"


class Turns(Generic[Name]):
    """An endless order of names. In any prefix, each has its share of the turns to within two.

    Nothing is drawn and nothing is kept, so any turn can be looked up at once. Equal weights go round in order.
    """

    def __init__(self, weights: Mapping[Name, float]) -> None:
        self.names = [name for name, weight in weights.items() if weight]
        if not self.names:
            raise UsageError("The weights leave no task: all that is selected has weight 0. Give some a weight above 0")
        # From the decimal, so that 0.3 to 0.1 is exactly 3 to 1.
        groups = [_Group(Fraction(str(weights[name])), place) for place, name in enumerate(self.names)]
        self._are_equal = len({group.weight for group in groups}) == 1
        while len(groups) > 1:  # Joining the lightest first, as Huffman does, keeps the roundings from adding up.
            *groups, heavier, lighter = sorted(groups, key=lambda group: -group.weight)
            groups.append(_Group(heavier.weight + lighter.weight, (heavier, lighter)))
        self._all = groups[0]

    def at(self, index: int) -> tuple[Name, int]:
        """Whose turn that is, and how many it has had before."""
        if self._are_equal:
            earlier, place = divmod(index, len(self.names))
            return self.names[place], earlier
        group = self._all
        while not isinstance(group.parts, int):
            first, second = group.parts
            share = first.weight / group.weight
            before, after = _rounded(share, index), _rounded(share, index + 1)
            group, index = (first, before) if after > before else (second, index - before)
        return self.names[group.parts], index


def _rounded(share: Fraction, turns: int) -> int:
    """That share of the turns, with a half rounded up."""
    return (2 * share.numerator * turns + share.denominator) // (2 * share.denominator)
