"""One task with its charts, as a pure function of a key."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.people import Pool, draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.tasks.authoring.family import Family, Phrasings, TaskContext, draw_mrn

_CLOCKS = Phrasings(
    frozen=("The time now is {now}.", "Right now it is {now}."),
    train=("Current time: {now}.", "The ward clock reads {now}.", "Take {now} as the present moment."),
)
_ZONES = tuple(timezone(timedelta(hours=hours)) for hours in (0, 0, -5, -6, -8, 1))


class Scenario(NamedTuple):
    task: Task
    branch: str
    plans: Sequence[ChartPlan]

    def to_json(self) -> dict[str, Any]:
        return {"task": self.task.to_json(), "branch": self.branch, "charts": [plan.to_json() for plan in self.plans]}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Scenario":
        return cls(Task.from_json(data["task"]), data["branch"], [ChartPlan.from_json(plan) for plan in data["charts"]])


def make_scenario(task_id: str, family: Family, branch: str, pool: Pool, rng: Rng, version: int) -> Scenario:
    """All that the model is told is drawn without regard to `branch`."""
    new_year = datetime(2022, 1, 1, 9, tzinfo=rng.choice(_ZONES))
    now = new_year + timedelta(days=rng.integer(0, 4 * 365), minutes=rng.integer(0, 11 * 60))
    person = draw_person(rng, draw_mrn(rng, pool), now, pool, family.ages)
    params = family.draw_params(TaskContext(person, now, pool, rng, version))
    clock, instruction, context = (
        phrasings.draw(rng, pool).format(**params, mrn=person.mrn, now=now.isoformat())
        for phrasings in (_CLOCKS, family.instructions, family.contexts)
    )
    plans = family.build_chart(TaskContext(person, now, pool, rng.child("chart"), version), params, branch)
    patient = person.mrn if any(plan.person.mrn == person.mrn for plan in plans) else None
    task = Task(task_id, family.name, instruction, now, f"{clock} {context}", family.kind, patient, params)
    return Scenario(task, branch, plans)
