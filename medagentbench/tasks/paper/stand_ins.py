"""Generated charts for tasks in the published format, for use without the paper's server.

    ehr = LocalEhr(GeneratedSource(stand_in_plans(tasks)))

Values lie in the ranges of the real charts. None misleads, so the paper's rules and the clinical rules agree on
what is true. A chart depends on its own patient's tasks alone, but for the names that must not be found.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import count

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.names import GIVEN_NAMES
from medagentbench.ehr.synthetic.people import Gender, Person, draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan, Result, Series
from medagentbench.ehr.synthetic.records import LOINC
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.errors import UsageError

_HOUR, _DAY = 60, 24 * 60
_MEASURE_OF = {"task4": "MG", "task5": "MG", "task6": "GLU", "task7": "GLU", "task9": "K", "task10": "A1C"}
# Men's names that the published tasks use and the project's own pools lack.
_MORE_MALE_NAMES = "Andrew Brian Christopher James Joshua Justin Kevin Peter Robert Russell Tim"


def stand_in_plans(tasks: Iterable[Task]) -> list[ChartPlan]:
    """One plan for each patient. Give all of a file's tasks, so that charts are the same for any selection of them."""
    by_patient = defaultdict(list)
    lookups = set()
    for task in tasks:
        if task.patient:
            by_patient[task.patient].append(task)
        if sought := _sought(task):
            lookups.add(sought)
    return [_plan(mrn, own, lookups) for mrn, own in by_patient.items()]


def _sought(task: Task) -> tuple[str, date] | None:
    if task.family != "task1" or not (task.params.get("name") and task.params.get("birth_date")):
        return None
    return task.params["name"], date.fromisoformat(task.params["birth_date"])


def _plan(mrn: str, tasks: Sequence[Task], lookups: set[tuple[str, date]]) -> ChartPlan:
    rng = Rng("stand-in", mrn)
    # The earliest, so that no task finds results in its future.
    now = min(task.now for task in tasks).astimezone(UTC).replace(second=0, microsecond=0)
    diabetes = rng.chance(0.3)
    recent = rng.chance(0.6)
    series = {
        "MG": _magnesium(rng.child("MG"), now, recent),
        "K": _potassium(rng.child("K"), now, recent),
        # The background has glucose daily in hospital, and otherwise not in the last two days.
        "GLU": Series("GLU"),
        "A1C": _a1c(rng.child("A1C"), now, diabetes),
    }
    for task in tasks:
        if (name := _MEASURE_OF.get(task.family)) and (code := _loinc_code(task, name)) != name:
            series[name] = replace(series[name], code=code)
    return ChartPlan(
        _person(rng, mrn, now, tasks, lookups),
        now,
        series=tuple(series.values()),
        problems=("diabetes",) if diabetes else (),
        without=() if diabetes else ("diabetes",),
        admitted=recent,
    )


def _loinc_code(task: Task, default: str) -> str:
    system, bar, code = str(task.params.get("code", default)).rpartition("|")
    if bar and system != LOINC:
        raise UsageError(
            f"{task.id} asks for a code of the system {system!r}, and stand-in charts hold results only under {LOINC}. "
            "Give the code alone, or your own charts with ehr"
        )
    return code


def _person(rng: Rng, mrn: str, now: datetime, tasks: Sequence[Task], lookups: set[tuple[str, date]]) -> Person:
    if sought := next(filter(None, map(_sought, tasks)), None):
        name, born = sought
        given, _, family = name.rpartition(" ")
        is_male = given.partition(" ")[0] in (*GIVEN_NAMES["male"], *_MORE_MALE_NAMES.split())
        gender: Gender = "male" if is_male else "female"
        return Person(mrn, given or family, family, gender, born)
    people = (draw_person(rng.child("person", attempt), mrn, now, "frozen") for attempt in count())
    return next(person for person in people if (person.name, person.birth_date) not in lookups)


def _result(now: datetime, minutes_ago: int, value: float) -> Result:
    return Result((now - timedelta(minutes=minutes_ago)).isoformat(), str(value))


def _magnesium(rng: Rng, now: datetime, recent: bool) -> Series:
    until = now - timedelta(hours=26)
    if not recent:
        return Series("MG", until=until)
    tenths = rng.integer(16, 19) if rng.chance(0.4) else rng.integer(20, 25)
    return Series("MG", (_result(now, rng.integer(2 * _HOUR, 20 * _HOUR), tenths / 10),), until)


def _potassium(rng: Rng, now: datetime, recent: bool) -> Series:
    tenths = rng.integer(30, 34) if rng.chance(0.25) else rng.integer(36, 49)
    ago = rng.integer(2 * _HOUR, 20 * _HOUR) if recent else rng.integer(2 * _DAY, 20 * _DAY)
    return Series("K", (_result(now, ago, tenths / 10),), now - timedelta(minutes=ago + 8 * _HOUR))


def _a1c(rng: Rng, now: datetime, diabetes: bool) -> Series:
    if not diabetes and rng.chance(0.3):
        return Series("A1C", count=0)
    ago = (rng.integer(10, 340) if rng.chance(0.5) else rng.integer(390, 900)) * _DAY - rng.integer(0, 6 * _HOUR)
    tenths = rng.integer(65, 83) if diabetes else rng.integer(48, 60)
    return Series("A1C", (_result(now, ago, tenths / 10),), now - timedelta(minutes=ago + 80 * _DAY))
