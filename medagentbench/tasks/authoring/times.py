"""Times for a task's records."""

from datetime import datetime, timedelta, timezone

from medagentbench.ehr.synthetic.wall_clock import OTHER_ZONE_SHARE, OTHER_ZONES
from medagentbench.tasks.authoring.family import TaskContext

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
THIS_STAY = 70 * HOUR
"""An admitted patient has been in hospital for longer."""

_OTHER_ZONES = [timezone(hours * HOUR) for hours in OTHER_ZONES]


def ago(context: TaskContext, least: timedelta, most: timedelta) -> datetime:
    return context.now - context.rng.integer(least // MINUTE, most // MINUTE) * MINUTE


def around_window(context: TaskContext, days: int, inside: bool) -> datetime:
    """A time in or before the last so many days, often close to the edge, but never so close that its day misleads."""
    near = context.rng.chance(0.5)
    if inside:
        return ago(context, max(days - 6, 1) * DAY if near else DAY, (days - 2) * DAY)
    return ago(context, (days + 2) * DAY, (days + (6 if near else 200)) * DAY)


def written(context: TaskContext, at: datetime) -> str:
    """The instant as a chart has it: now and then in another zone."""
    if context.rng.chance(OTHER_ZONE_SHARE):
        at = at.astimezone(context.rng.choice(_OTHER_ZONES))
    return at.isoformat()
