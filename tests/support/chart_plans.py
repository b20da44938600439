"""Chart plans for tests."""

from datetime import UTC, datetime

from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng

NOW = datetime(2024, 3, 5, 10, 15, tzinfo=UTC)


def chart_plan(number=0, now=NOW, ages=(24, 91), gender=None, **fields):
    person = draw_person(Rng("test", number), f"S{1_000_000 + number * 7919}", now, "frozen", ages, gender)
    return ChartPlan(person, now, number, **fields)
