"""A random source that gives the same draws in every process and Python version.

    draws = Rng("builtin", "task5", 12)
    level = draws.child("level").integer(10, 19)

Python promises that only `Random(seed).random()` never changes, so every draw is built on that alone.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from random import Random
from typing import TypeVar

T = TypeVar("T")


def stable_hash(*key: str | int) -> int:
    """64 bits that depend on the key alone, unlike those of `hash`."""
    return int.from_bytes(blake2b("\x1f".join(map(str, key)).encode(), digest_size=8).digest())


class Rng:
    def __init__(self, *key: str | int) -> None:
        self.key = key
        self.random = Random(stable_hash(*key)).random

    def child(self, *name: str | int) -> "Rng":
        """A source of its own, whatever has been drawn from this one."""
        return Rng(*self.key, *name)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        if high < low:
            raise ValueError(f"no integer lies from {low} to {high}")
        return low + int(self.random() * (high - low + 1))

    def uniform(self, low: float, high: float) -> float:
        return low + self.random() * (high - low)

    def choice(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def weighted(self, weights: Mapping[T, int]) -> T:
        """One key, as often as its whole-number weight says."""
        point = self.integer(1, sum(weights.values()))
        return next(item for item, weight in weights.items() if (point := point - weight) <= 0)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """A new list. Give no set: its order differs between processes."""
        random, listed = self.random, list(items)
        draws = [random() for _ in listed]
        return [listed[at] for at in sorted(range(len(listed)), key=draws.__getitem__)]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """`count` items from different places, in random order."""
        if not 0 <= count <= len(items):
            raise ValueError(f"cannot draw {count} of {len(items)} items")
        return self.shuffled(items)[:count]
