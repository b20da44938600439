"""Which of several versions of one record is the newest. An export may list them in any order."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import span_of

_NUMBER = re.compile(r"[0-9]{1,64}")


class Version(NamedTuple):
    updated: str | None
    id: str | None


def version_of(resource: Resource) -> tuple[str | None, str | None]:
    if not isinstance(meta := resource.get("meta"), dict):
        return None, None
    updated, version = meta.get("lastUpdated"), meta.get("versionId")
    return updated if isinstance(updated, str) else None, str(version) if isinstance(version, str | int) else None


def newest(versions: Mapping[int, Version]) -> int:
    """By time, then by version number, each only if all have one; then by key, which is the order of reading."""
    times = {key: span.start for key, each in versions.items() if (span := span_of(each.updated))}
    numbers = {key: int(each.id or 0) for key, each in versions.items() if _NUMBER.fullmatch(each.id or "")}
    known = [ranks for ranks in (times, numbers) if len(ranks) == len(versions)]
    return max(versions, key=lambda key: ([ranks[key] for ranks in known], key))


def is_after(time: str | None, other: str | None) -> bool:
    """False unless both are known."""
    first, second = span_of(time), span_of(other)
    return bool(first and second and first.start >= second.end)
