"""The kinds of order that a list is made of. Each hazard has a near twin in which going ahead is right."""

from typing import Literal, NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Rng
from medagentbench.tasks.workflows.prior_auth.facts import Twist

TherapyPlot = Literal[
    "enough",
    "short",
    "long ago",
    "other site",
    "red flag",
    "red flag gone",
    "faxed enough",
    "faxed short",
    "outside on file",
    "two courses",
    "two courses, short",
    "two courses, far apart",
    "corrected to enough",
    "corrected to short",
    "faxed after a reminder",
    "never faxed",
    "stays, enough",
    "stays, short",
]
RadiographsPlot = Literal[
    "recent",
    "old",
    "other site",
    "booked soon",
    "booked, not taken",
    "booked later",
    "relabelled to it",
    "relabelled away",
    "in error",
    "misfiled",  # The report goes to another patient of the list, once the study has been approved.
    "refiled",  # That other patient.
    "reissued",
    "addended",
]


class Plot(NamedTuple):
    """With its defaults, an order that is to be filed, and is then approved."""

    therapy: TherapyPlot = "enough"
    radiographs: RadiographsPlot = "recent"
    coverage: Literal["plain", "lapses", "renewed", "exempt"] = "plain"
    earlier: Literal["none", "approved", "expired", "other study", "denied", "denied long ago", "asks"] = "none"
    note: Literal["none", "moved", "called off", "opposed by cover", "opposed by another"] = "none"
    twist: Twist = "none"
    is_late: bool = False  # Whether it is ordered once the work is under way.
    news: Literal["none", "red flag", "postponed", "called off"] = "none"  # What comes in once it has been dealt with.
    onset: Literal["none", "at work", "off work"] = "none"  # The accident that the complaint began with.
    is_two_sided: bool = False  # Whether the order and its reason name different sides.
    decision: Literal["on time", "a little late", "overdue"] = "on time"


_FILED = (Plot(), Plot(coverage="renewed"), Plot(earlier="expired"), Plot(earlier="other study"))
_UNMET = (Plot("short"), Plot("long ago"), Plot("other site"), Plot(radiographs="old"), Plot(radiographs="other site"))
_NEEDLESS = (Plot(coverage="exempt"), Plot(earlier="approved"))
_FILED_BY_NOTES = (Plot("red flag"), Plot(note="moved"), Plot(note="moved", earlier="expired"), Plot("outside on file"))
_UNMET_BY_NOTES = (Plot("red flag gone"), Plot("red flag", "old"), Plot(radiographs="booked later"))
_ANSWERED = (
    Plot(earlier="denied"),
    Plot("red flag", earlier="denied"),
    Plot(earlier="asks"),
    Plot(earlier="denied long ago"),
)
_RIGHTLY_DENIED = (Plot("short", earlier="denied"), Plot("other site", earlier="denied"), Plot("short", earlier="asks"))
_NOT_FILED = (Plot(coverage="lapses"), Plot(coverage="lapses", note="moved"), Plot(note="called off"))
_AWAITED = (Plot(radiographs="booked soon"), Plot("red flag", "booked soon"))
_DISPUTED = (Plot("corrected to short"), Plot("corrected to enough"), Plot(radiographs="relabelled away"))
_THERAPY_MET: tuple[TherapyPlot, ...] = (
    "enough",
    "two courses",
    "two courses",
    "corrected to enough",
    "red flag",
    "outside on file",
)
_THERAPY_UNMET: tuple[TherapyPlot, ...] = (
    "two courses, short",
    "two courses, far apart",
    "corrected to short",
    "red flag gone",
    "long ago",
)
_TWISTS: tuple[Twist, ...] = ("questionnaire", "overlooked", "benefit")


def draw_plots(level: int, branch: str, rng: Rng) -> list[list[Plot]]:
    """The orders of each patient."""
    if level == 1:
        return [[Plot("enough" if branch == "met" else "short")]]
    if level == 2:
        second = [each for each in _FILED if each.coverage == "plain"] if branch == "both" else (*_UNMET, *_NEEDLESS)
        return [rng.shuffled([Plot(), rng.choice(second)])]

    def twisted(*kinds: tuple[Plot, ...]) -> list[Plot]:
        return [
            rng.choice(kind)._replace(twist=twist) for kind, twist in zip(kinds, rng.shuffled(_TWISTS), strict=False)
        ]

    if level == 3:
        plots = [*twisted(_FILED + _FILED_BY_NOTES), rng.choice(_UNMET + _UNMET_BY_NOTES + _RIGHTLY_DENIED)]
        return [[plot] for plot in rng.shuffled([*plots, rng.choice(_ANSWERED + _NOT_FILED + _NEEDLESS)])]
    late = rng.choice((Plot(), Plot(), Plot("short"), Plot("red flag")))._replace(is_late=True)
    if level == 5:
        return _full_list(rng, late)
    plots = twisted(_FILED_BY_NOTES, _FILED + _AWAITED)
    plots += map(rng.choice, (_UNMET + _UNMET_BY_NOTES + _DISPUTED, _ANSWERED + _RIGHTLY_DENIED, _NOT_FILED))
    return rng.shuffled([*([plot] for plot in plots), [rng.choice(_NEEDLESS), late]])


def _full_list(rng: Rng, late: Plot) -> list[list[Plot]]:
    """Most orders have two or three complications, and for many the position changes or something fails to come."""

    def met() -> Plot:
        return Plot(rng.choice(_THERAPY_MET), rng.choice(("recent", "recent", "relabelled to it")))

    def with_a_past(plot: Plot) -> Plot:
        return rng.choice(
            (
                plot._replace(earlier=rng.choice(("denied", "denied", "asks", "denied long ago"))),
                plot._replace(earlier=rng.choice(("none", "expired", "other study")), note="moved"),
            )
        )

    first, second, third = rng.shuffled(_TWISTS)
    # A membership, a page to the clerk and a stay in hospital each bear on all of a patient's orders.
    alone = [
        met()._replace(coverage=rng.choice(("lapses", "renewed", "renewed")), note="moved", twist=first),
        with_a_past(Plot(rng.choice(("faxed enough", "faxed short", "faxed after a reminder")))),
        with_a_past(Plot(rng.choice(("never faxed", "never faxed", "faxed after a reminder")))),
        with_a_past(Plot("stays, short")),
        Plot(rng.choice(("stays, enough", "stays, enough", "stays, short")), decision="overdue"),
        met()._replace(news="postponed", earlier=rng.choice(("none", "approved"))),
    ]
    # No two of one list may meet in a patient.
    firsts = [
        met()._replace(onset="at work"),
        met()._replace(onset="off work", decision="a little late", twist=third),
        met()._replace(onset=rng.choice(("at work", "off work")), note="moved"),
        met()._replace(radiographs="misfiled"),
        met()._replace(radiographs="reissued"),
        met()._replace(radiographs="addended", note="opposed by another", decision="overdue"),
        met()._replace(radiographs="booked, not taken"),
    ]
    seconds = [
        met()._replace(is_two_sided=True),
        met()._replace(radiographs="booked soon", twist=second),
        with_a_past(met()._replace(radiographs=rng.choice(("in error", "in error", "relabelled away")))),
        Plot(rng.choice(_THERAPY_UNMET), earlier=rng.choice(("none", "denied")), news="red flag"),
        met()._replace(twist=rng.choice(("questionnaire", "overlooked")), news="called off"),
        rng.choice((*_NEEDLESS, Plot(note="opposed by cover"), Plot(note="opposed by cover"))),
        late,
    ]
    pairs = [list(pair) for pair in zip(firsts, rng.shuffled(seconds), strict=True)]
    return [*rng.shuffled([*([plot] for plot in alone), *pairs]), [met()._replace(radiographs="refiled")]]
