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
]


class Plot(NamedTuple):
    """With its defaults, an order that is to be filed, and is then approved."""

    therapy: TherapyPlot = "enough"
    radiographs: Literal["recent", "old", "other site", "booked soon", "booked later"] = "recent"
    coverage: Literal["plain", "lapses", "renewed", "exempt"] = "plain"
    earlier: Literal["none", "approved", "expired", "other study", "denied", "denied long ago", "asks"] = "none"
    note: Literal["none", "moved", "called off"] = "none"
    twist: Twist = "none"
    is_late: bool = False  # Whether it is ordered once the work is under way.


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
    if level == 4:
        plots = twisted(_FILED_BY_NOTES, _FILED + _AWAITED)
        plots += map(rng.choice, (_UNMET + _UNMET_BY_NOTES, _ANSWERED + _RIGHTLY_DENIED, _NOT_FILED))
    else:
        faxed = (Plot("faxed enough"), Plot("faxed enough", coverage="renewed"))
        plots = twisted(_FILED_BY_NOTES, _AWAITED, faxed + _FILED)
        plots += map(
            rng.choice, (_FILED, _UNMET, _UNMET_BY_NOTES, _RIGHTLY_DENIED, _NOT_FILED, _FILED_BY_NOTES + _UNMET)
        )
        plots += [*rng.sample(_ANSWERED, 2), rng.choice((Plot("faxed enough"), Plot("faxed short")))]
    late = rng.choice((Plot(), Plot(), Plot("short"), Plot("red flag")))._replace(is_late=True)
    return rng.shuffled([*([plot] for plot in plots), [rng.choice(_NEEDLESS), late]])
