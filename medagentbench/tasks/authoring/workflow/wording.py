"""Many ways to say one thing, of which the frozen suite and the training stream share none.

NPO = ("[NPO|Nothing by mouth] since {time}.", "Kept fasting from {time}.", ...)

The first, third and fifth wording go to the frozen suite, and the others to the stream. Within a wording, one choice
is drawn from each pair of square brackets.
"""

import re
from collections.abc import Sequence
from functools import cache

from medagentbench.ehr.synthetic.people import Pool
from medagentbench.ehr.synthetic.rng import Rng

Wordings = Sequence[str]
_CHOICE = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]")


def draw_wording(wordings: Wordings, pool: Pool | None, rng: Rng) -> str:
    """With no pool, as for a family that is held out of training, any of them."""
    if isinstance(wordings, str) or (pool and len(wordings) < 2):
        raise ValueError(f"Give a tuple of two or more wordings, so that each suite has its own: {wordings!r:.100}")
    wording = rng.choice(wordings[pool == "train" :: 2] if pool else wordings)
    return "".join([part[0] if len(part) == 1 else rng.choice(part) for part in _parts(wording)])


@cache
def _parts(wording: str) -> list[list[str]]:
    return [part.split("|") if place % 2 else [part] for place, part in enumerate(_CHOICE.split(wording))]


def listed(words: Sequence[str], joint: str = "and") -> str:
    """`a, b and c`."""
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
