"""The kinds of request that a queue is made of. Each hazard has a near twin that is simply renewed."""

from typing import Literal, NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Rng


class Plot(NamedTuple):
    """With its defaults, a request that is renewed in full."""

    tests: Literal[
        "in date",
        "overdue",
        "high",
        "outside",
        "outside high",
        "awaited",
        "awaited high",
        "before change",
        "none needed",
    ] = "in date"
    dose: Literal["same", "changed", "changed twice", "discontinued"] = "same"
    fill: Literal["due", "due, short", "early", "early, away", "early, back in time"] = "due"
    interaction: Literal["none", "taking", "not taking"] = "none"
    is_controlled: bool = False
    asks: Literal["nothing", "fill", "interaction"] = "nothing"  # What only the pharmacist knows.
    is_late: bool = False  # Whether it arrives once the work is under way.
    is_older: bool | None = None  # Than the age at which intervals are halved.


def _controlled(plot: Plot) -> Plot:
    return plot._replace(tests="none needed", is_controlled=True)


_PLAIN = (Plot(), Plot("none needed"), Plot("overdue"), Plot(fill="due, short"), Plot(fill="early"))
_DOSES = (Plot(dose="changed"), Plot("overdue", "changed"), Plot("none needed", "changed"), Plot(dose="discontinued"))
_OUTSIDE = (Plot("outside"), Plot("outside", "changed"), Plot("outside high"), Plot("outside", fill="due, short"))
_REFERRED = (Plot("high"), Plot("overdue", fill="due, short"), Plot(interaction="taking"), _controlled(Plot()))
_EARLY = (
    Plot(fill="early, away"),
    Plot(fill="early, back in time"),
    _controlled(Plot(fill="early")),
    _controlled(Plot(fill="early, away")),
)
_CLEARED = (
    Plot(interaction="not taking"),
    Plot("overdue", interaction="not taking"),
    Plot(dose="changed", interaction="not taking"),
)
_AWAITED = (Plot("awaited"), Plot("awaited high"), Plot("awaited", "changed"))
_TWICE = (Plot(dose="changed twice"), Plot("none needed", "changed twice"))
_INTERPLAY = (
    Plot("before change", "changed"),
    Plot("before change", "changed twice"),
    Plot("before change", "changed", "due, short"),
)
_OLDER = (
    Plot("overdue", is_older=True),
    Plot("outside", is_older=True),
    Plot("overdue", fill="due, short", is_older=True),
)
_ASKED_FILL = (Plot(fill="early"), Plot("overdue", fill="due, short"), Plot("overdue"), Plot(fill="early, away"))
_ASKED_TAKING = (Plot(interaction="taking"), Plot(interaction="not taking"), Plot("overdue", interaction="not taking"))
_SECOND = (Plot(), Plot("none needed"), Plot("overdue"), Plot(dose="changed"), Plot(dose="discontinued"))


def draw_plots(level: int, branch: str, rng: Rng) -> list[list[Plot]]:
    """The requests of each patient. Only the first can be referred, so one page never has to serve two."""
    if level == 1:
        return [[Plot("overdue" if branch == "overdue" else "in date")]]
    if level == 2:
        return [[Plot("overdue" if branch == "overdue" else "in date"), rng.choice((Plot(), Plot(fill="early")))]]
    kinds: list[tuple[Plot, ...]] = [_DOSES, _OUTSIDE + _CLEARED, _REFERRED + _EARLY]
    if level == 3:
        return [[rng.choice(kind)] for kind in rng.shuffled(kinds)]
    firsts = [rng.choice(kind) for kind in (_DOSES + _TWICE, _OUTSIDE, _CLEARED + _EARLY, _REFERRED, _AWAITED)]
    if level == 5:
        firsts += map(rng.choice, (_INTERPLAY, _OLDER, _EARLY, _TWICE + _PLAIN))
        firsts += [
            rng.choice(_ASKED_FILL)._replace(asks="fill"),
            rng.choice(_ASKED_TAKING)._replace(asks="interaction"),
        ]
    queue = [[plot] for plot in rng.shuffled(firsts)]
    queue[0].append(rng.choice(_SECOND)._replace(is_late=True))
    for plots in queue[1 : 7 if level == 5 else 2]:
        # A trip is dated to suit one drug's supply, and might leave another's in doubt.
        early = () if plots[0].fill.startswith("early") else (Plot(fill="early"),)
        plots.append(rng.choice(_SECOND + early))
    return queue
