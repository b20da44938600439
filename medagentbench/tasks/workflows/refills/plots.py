"""The kinds of request that a queue is made of. Each hazard has a near twin that is simply renewed."""

from itertools import cycle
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
        "outside, retracted",
        "awaited",
        "awaited high",
        "before change",
        "awaited in vain",
        "corrected to high",
        "corrected to normal",
        "corrected, still normal",
        "none needed",
    ] = "in date"
    dose: Literal["same", "changed", "changed twice", "discontinued"] = "same"
    fill: Literal[
        "due",
        "due, short",
        "due, reversed",
        "early",
        "early, away",
        "early, back in time",
        "early, carried over",
        "early until reversed",
    ] = "due"
    interaction: Literal["none", "taking", "not taking"] = "none"
    is_controlled: bool = False
    asks: Literal["nothing", "fill", "interaction"] = "nothing"  # What only the pharmacist knows.
    is_late: bool = False  # Whether it arrives once the work is under way.
    is_older: bool = False  # Than the age at which intervals are halved.
    kidneys: Literal["any", "just enough", "too little"] = "any"  # For the drug with a limit on clearance.
    news: Literal["none", "changed", "discontinued", "unchanged"] = "none"  # What a prescriber writes in the afternoon.
    has_stay: bool = False  # In a hospital, which bears on all of the patient's supplies.
    falls: Literal["none", "two", "one told twice", "one long ago", "one and a stumble"] = "none"
    place: int | None = None  # Among the requests for the scarce drug, by when their supplies run out.
    has_bled: bool = False
    is_overlooked: bool = False  # By its reviewer, if it is referred.

    @property
    def is_renewed_late(self) -> bool:
        """Whether the afternoon may bring a renewal that the morning did not."""
        return self.tests == "corrected to normal" or self.fill == "early until reversed" or self.place == 1


def _controlled(plot: Plot) -> Plot:
    return plot._replace(tests="none needed", is_controlled=True)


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
_ASKED_FILL = (Plot(fill="early"), Plot("overdue", fill="due, short"), Plot("overdue"), Plot(fill="early, away"))
_ASKED_TAKING = (Plot(interaction="taking"), Plot(interaction="not taking"), Plot("overdue", interaction="not taking"))
_SECOND = (Plot(), Plot("none needed"), Plot("overdue"), Plot(dose="changed"), Plot(dose="discontinued"))


def draw_plots(level: int, branch: str, rng: Rng) -> list[list[Plot]]:
    """The requests of each patient."""
    if level == 1:
        return [[Plot("overdue" if branch == "overdue" else "in date")]]
    if level == 2:
        return [[Plot("overdue" if branch == "overdue" else "in date"), rng.choice((Plot(), Plot(fill="early")))]]
    kinds: list[tuple[Plot, ...]] = [_DOSES, _OUTSIDE + _CLEARED, _REFERRED + _EARLY]
    if level == 3:
        return [[rng.choice(kind)] for kind in rng.shuffled(kinds)]
    if level == 5:
        return _full_queue(rng)
    queue = [
        [rng.choice(kind)] for kind in rng.shuffled((_DOSES + _TWICE, _OUTSIDE, _CLEARED + _EARLY, _REFERRED, _AWAITED))
    ]
    for plots, is_late in zip(queue, (True, False), strict=False):
        plots.append(rng.choice(_SECOND)._replace(is_late=is_late))
    return queue


def _full_queue(rng: Rng) -> list[list[Plot]]:
    """Most patients have two requests, with several complications each."""

    def tangled() -> Plot:
        plot = Plot(
            rng.choice(
                ("in date", "overdue", "outside", "outside", "outside, retracted", "outside high", "before change")
            ),
            rng.choice(("same", "changed", "changed", "changed twice")),
            rng.choice(("due", "due", "due", "due, short")),
            rng.choice(("none", "none", "none", "not taking", "not taking", "taking")),
        )
        return plot._replace(dose="changed") if (plot.tests, plot.dose) == ("before change", "same") else plot

    def renewed() -> Plot:
        return Plot(rng.choice(("in date", "outside", "overdue")), rng.choice(("same", "changed")))

    # A patient has one trip, stay, history of falls, drug with a limit on clearance or question for the pharmacist.
    firsts = [
        rng.choice(_ASKED_FILL)._replace(asks="fill"),
        rng.choice(_ASKED_TAKING)._replace(asks="interaction", is_overlooked=True),
        rng.choice(_EARLY),
        rng.choice(_AWAITED),
        Plot("awaited in vain"),
        Plot(rng.choice(("in date", "outside")), kidneys="too little", is_older=True, is_overlooked=rng.chance(0.5)),
        Plot(rng.choice(("in date", "outside")), rng.choice(("same", "changed")), kidneys="just enough", is_older=True),
        Plot(fill=rng.choice(("early, carried over", "due, reversed"))),
        Plot(fill="early until reversed"),
        Plot(dose="changed", fill="early"),
        Plot(fill="early", has_stay=True),
        Plot(rng.choice(("overdue", "outside")), fill=rng.choice(("due", "due, short")), has_stay=True, is_older=True),
        Plot(falls="two", is_overlooked=True),
        Plot(falls=rng.choice(("one told twice", "one told twice", "one long ago", "one and a stumble"))),
    ]
    others = [
        *(tangled() for _ in range(5)),
        *(renewed()._replace(news=news) for news in ("changed", "unchanged")),
        Plot("corrected to high", is_overlooked=rng.chance(0.5)),
        Plot("corrected to normal"),
        Plot("corrected, still normal"),
        rng.choice((Plot(), Plot("overdue"), Plot(dose="changed")))._replace(is_late=True),
    ]
    queue = [[plot] for plot in rng.shuffled(firsts)]
    for plots, plot in zip(cycle(queue), [*_claims(rng), *rng.shuffled(others)]):
        plots.append(plot)
    return queue


def _claims(rng: Rng) -> list[Plot]:
    """Four compete for two places, and one that gets a place gives it up. A fifth has no claim."""
    bleeder = rng.choice((2, 3))
    quitter = rng.choice((0, bleeder))
    claims = [
        Plot(
            "none needed",
            rng.choice(("same", "changed")),
            place=place,
            has_bled=place == bleeder,
            news="discontinued" if place == quitter else "none",
        )
        for place in range(4)
    ]
    return [*claims, Plot("none needed", "discontinued", place=0, has_bled=rng.chance(0.5))]
