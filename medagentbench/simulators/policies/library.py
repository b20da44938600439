"""Policies, and a full-text search over them."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import cached_property

_MAX_WORDS = 32


@dataclass(frozen=True)
class Policy:
    id: str
    title: str
    text: str
    since: date
    until: date | None = None  # Its last day in force.
    units: tuple[str, ...] = ()  # None listed means all.

    @property
    def heading(self) -> str:
        dates = f"{self.since} to {self.until}" if self.until else f"from {self.since}"
        return f"{self.id} | {self.title} | {', '.join(self.units) or 'all units'} | {dates}"


class Library:
    def __init__(self, policies: Sequence[Policy]) -> None:
        self.policies = sorted(policies, key=lambda policy: policy.id)
        self._by_id = {policy.id.casefold(): policy for policy in policies}

    def get(self, policy_id: str) -> Policy | None:
        return self._by_id.get(policy_id.strip().casefold())

    def search(self, query: str) -> list[Policy]:
        """Those that hold any of the words, the best first. With no words, all of them."""
        words = re.findall(r"[^\W_]+", query)[:_MAX_WORDS]
        if not words:
            return self.policies
        match = " OR ".join(f'"{word}"' for word in words)
        # A connection belongs to one thread, and the library is shared, so each search opens a copy of the index.
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(self._index)
            rows = database.execute("SELECT rowid FROM policy(?) ORDER BY bm25(policy, 8, 1), rowid", (match,))
            return [self.policies[row] for (row,) in rows]

    @cached_property
    def _index(self) -> bytes:
        rows = [
            (number, " ".join((each.id, each.title, *each.units)), each.text)
            for number, each in enumerate(self.policies)
        ]
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE VIRTUAL TABLE policy USING fts5(heading, body, tokenize=porter, content='')")
            database.executemany("INSERT INTO policy(rowid, heading, body) VALUES (?, ?, ?)", rows)
            database.commit()
            return database.serialize()
