"""How rows in the published format become tasks."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.fhir.clock import parse_day, parse_instant
from medagentbench.grading.values import as_amount
from medagentbench.options import Rules
from medagentbench.tasks.authoring.family import READ_BOTH_WAYS, Family
from medagentbench.tasks.catalogue import CORE

PAPER_NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)

_FAMILIES = {family.name: family for family in CORE}
_FIELDS = {name.lower(): name for name in ("id", "instruction", "context", "eval_MRN", "sol", "now", "params")}
_NAME_AND_BIRTH = re.compile(
    r"\bname (?:is )?(\S.{0,200}?),? and (?:a )?(?:DOB|date of birth) (?:of |is )?(\S{10})", re.I
)
_QUOTED = re.compile('["\N{LEFT DOUBLE QUOTATION MARK}](.+)["\N{RIGHT DOUBLE QUOTATION MARK}]', re.DOTALL)
_PRESSURE = re.compile(r"\b(\d{2,3}) ?/ ?(\d{2,3}) ?mm ?Hg", re.IGNORECASE)
_WHOLE_NUMBERS = {
    "systolic": range(1, 400),
    "diastolic": range(1, 400),
    "months": range(1, 1200),
    "test_hour": range(24),
}


class Rows(NamedTuple):
    tasks: list[Task]
    ruled_out: dict[Rules, str]
    """Why a set of rules can't grade these tasks."""


class _BadField(Exception):
    """A field's name, and what is wrong with it."""


def tasks_in(rows: object, file: Path) -> Rows:
    if not isinstance(rows, list) or not rows:
        raise UsageError(f"{file} must hold a JSON list of tasks, each with an id, an instruction and an eval_MRN")
    tasks: dict[str, Task] = {}
    ruled_out: dict[Rules, str] = {}
    for number, given in enumerate(rows, 1):
        where = f"{file}, row {number}"
        if not isinstance(given, dict):
            raise UsageError(f"{where}: a task must be a JSON object")
        try:
            row = _known_fields(given)
            task = _task_in(row)
            if tasks.setdefault(task.id, task) is not task:
                raise _BadField("id", f"repeats {task.id}; give each task its own")
        except _BadField as error:
            name = f" ({given['id']})" if isinstance(given.get("id"), str) else ""
            raise UsageError(f"{where}{name}: the field {error.args[0]} {error.args[1]}") from None
        if "now" in row or "params" in row:
            ruled_out.setdefault("paper", f"{where} states its own now or params")
        if task.family == "task1" and not task.params["name"]:
            ruled_out.setdefault("clinical", f"{where} needs params with the patient's name and birth_date")
    return Rows(list(tasks.values()), ruled_out)


def _known_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Fields of the user's own are ignored, unless one looks like a slip for one of ours."""
    row = {}
    for name, value in given.items():
        key = name.strip().lower()
        if key in _FIELDS and value is not None:
            row[_FIELDS[key]] = value
        elif key not in _FIELDS and (close := get_close_matches(key, _FIELDS, 1, 0.8)):
            raise _BadField(name, f"is not known. Did you mean {_FIELDS[close[0]]}?")
    return row


def _task_in(row: Mapping[str, Any]) -> Task:
    task_id = _text(row, "id").strip()
    family = _FAMILIES.get(task_id.partition("_")[0].lower())
    if family is None or not task_id.partition("_")[2]:
        raise _BadField("id", "must be a family from task1 to task10, then _ and a number, such as task4_12")
    instruction = _text(row, "instruction")
    context = row.get("context", "")
    if not isinstance(context, str):
        raise _BadField("context", "must be text")
    now = parse_instant(row["now"]) if "now" in row else PAPER_NOW
    if now is None or not 1900 < now.year < 3000:
        raise _BadField("now", "must be a date and time, such as 2024-03-05T10:15:00-05:00")
    params = {**family.defaults, **_stated_in(instruction, family), **_own_params(row.get("params", {}), family)}
    patient = _text(row, "eval_MRN").strip() if family.name != "task1" or row.get("eval_MRN") else None
    if family.name == "task1":
        if "params" not in row and "now" not in row and not (isinstance(row.get("sol"), list) and row["sol"]):
            raise _BadField("sol", 'must be a list such as ["S1234567"] or ["Patient not found"]')
        if (params["name"] or params["birth_date"]) and not (params["name"] and parse_day(params["birth_date"])):
            raise _BadField("params", "must have both a name and a birth_date, as YYYY-MM-DD")
        params |= {"sol": row["sol"]} if "sol" in row else {}
    if params.get("note") == "":
        raise _BadField("instruction", "must hold the referral's note in double quotes")
    params[READ_BOTH_WAYS] = True
    return Task(task_id, family.name, instruction, now, context, family.kind, patient, params)


def _text(row: Mapping[str, Any], name: str) -> str:
    value = row.get(name)
    if type(value) not in (str, int) or not str(value).strip():
        raise _BadField(name, "is missing" if value is None else "must be text that is not empty")
    return str(value)


def _stated_in(instruction: str, family: Family[Any]) -> dict[str, Any]:
    if family.name == "task1" and (match := _NAME_AND_BIRTH.search(instruction)) and parse_day(match[2]):
        return {"name": match[1], "birth_date": match[2]}
    if family.name == "task3" and (match := _PRESSURE.search(instruction)):
        return {"systolic": int(match[1]), "diastolic": int(match[2])}
    if family.name == "task8" and (match := _QUOTED.search(instruction)):
        return {"note": match[1]}
    return {}


def _own_params(given: object, family: Family[Any]) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise _BadField("params", "must be a JSON object")
    params: dict[str, Any] = {}
    for spelled, value in given.items():
        name = spelled.strip().lower()
        if name not in family.defaults:
            raise _BadField(
                f"params.{spelled}", f"is not known. {family.name} has: {', '.join(family.defaults) or 'none'}"
            )
        if isinstance(family.defaults[name], str):
            params[name] = _text({f"params.{name}": value}, f"params.{name}").strip()
        else:
            params[name] = _number(name, value)
    return params


def _number(name: str, value: object) -> float:
    amount = as_amount(value)
    if amount is None or amount.unit:
        raise _BadField(f"params.{name}", "must be a number, with a point for decimals and no unit")
    if allowed := _WHOLE_NUMBERS.get(name):
        if not amount.value.is_integer() or int(amount.value) not in allowed:
            raise _BadField(f"params.{name}", f"must be a whole number from {allowed[0]} to {allowed[-1]}")
        return int(amount.value)
    if not 0 < amount.value < 1e6:
        raise _BadField(f"params.{name}", "must be above 0 and below a million")
    return amount.value
