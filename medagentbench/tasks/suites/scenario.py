"""One task with its charts, as a pure function of a key."""

from datetime import datetime, timedelta, timezone
from typing import Any

import msgspec

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.people import Pool, draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext, draw_mrn

_CLOCKS = Phrasings(
    frozen=("The time now is {now}.", "Right now it is {now}."),
    train=("Current time: {now}.", "The ward clock reads {now}.", "Take {now} as the present moment."),
)
_ZONES = tuple(timezone(timedelta(hours=hours)) for hours in (0, 0, -5, -6, -8, 1))


class Scenario(msgspec.Struct, frozen=True):
    task: Task
    branch: str
    plans: list[ChartPlan] = msgspec.field(name="charts")
    variant: str = ""


def make_scenario(task_id: str, family: Family[Any], case: Case, pool: Pool, rng: Rng, version: int) -> Scenario:
    """All that the model is told is drawn without regard to `case`."""
    new_year = datetime(2022, 1, 1, 9, tzinfo=rng.choice(_ZONES))
    now = new_year + timedelta(days=rng.integer(0, 4 * 365), minutes=rng.integer(0, 11 * 60))
    person = draw_person(rng, draw_mrn(rng, pool), now, pool, family.ages)
    params = family.draw_params(TaskContext(person, now, pool, rng, version))
    stated = msgspec.to_builtins(params)
    clock, instruction, context = (
        phrasings.draw(rng, pool).format(**stated, mrn=person.mrn, now=now.isoformat())
        for phrasings in (_CLOCKS, family.instructions, family.contexts)
    )
    plans = family.build_chart(TaskContext(person, now, pool, rng.child("chart"), version), params, case)
    patient = person.mrn if any(plan.person.mrn == person.mrn for plan in plans) else None
    task = Task(task_id, family.name, instruction, now, f"{clock} {context}", family.kind, patient, stated)
    return Scenario(task, case.branch, plans, case.variant)
