"""The background results of one measure: the patient's own level, moved by problems and illnesses, with some noise.

Only arithmetic that IEEE 754 fixes is used. `math.pow` and the like differ in their last digit between platforms.
"""

from collections.abc import Callable
from decimal import Context, Decimal
from functools import cache

from medagentbench.ehr.synthetic.history import IN_CLINIC, History, Occasion
from medagentbench.ehr.synthetic.measures import BETWEEN_PEOPLE, MEASURES
from medagentbench.ehr.synthetic.plan import Series
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.wall_clock import DAY, HOUR, YEAR

# Measures that a laboratory works out from others, so that a panel adds up.
_FORMULAS: dict[str, tuple[tuple[str, ...], Callable[..., float]]] = {
    "CL": (("NA", "CO2", "AG"), lambda sodium, bicarbonate, gap: sodium - bicarbonate - gap),
    "HCT": (("HGB", "MCHC"), lambda hemoglobin, level: hemoglobin / level * 100),
    "RBC": (("HGB", "MCHC", "MCV"), lambda hemoglobin, level, volume: hemoglobin / level / volume * 1000),
    "MCH": (("MCHC", "MCV"), lambda level, volume: level * volume / 100),
    "LYMPH": (("NEUT", "MONO", "EOS"), lambda first, second, third: max(99.5 - first - second - third, 0.5)),
    "PT": (("INR",), lambda ratio: ratio * 12.2),
    "CHOL": (("LDL", "HDL", "TG"), lambda low, high, triglycerides: low + high + triglycerides / 5),
}
_DECIMALS = Context(prec=9)


def background(history: History, name: str) -> dict[int, float]:
    """Values by minute."""
    control = history.controls.get(name) or Series(name)
    end = history.clock.now
    if control.until:
        end = min(end, history.clock.minute_of(control.until))
    if control.count is None and control.level is None and (worked_out := _worked_out(history, name)) is not None:
        scale = 10 ** MEASURES[name].decimals
        return {minute: int(value * scale + 0.5) / scale for minute, value in worked_out.items() if minute < end}
    rng = history.rng("values", name)
    occasions = history.occasions(MEASURES[name].panel) + (history.fingersticks() if name == "GLU" else [])
    occasions = [occasion for occasion in occasions if occasion[0] < end]
    if control.count is not None:
        occasions = _exactly(control.count, occasions, range(history.born + DAY, end), rng)
    return _measured(history, control, occasions, rng)


def _measured(history: History, control: Series, occasions: list[Occasion], rng: Rng) -> dict[int, float]:
    name, random = control.name, rng.random
    measure = MEASURES[name]
    spread, (low, high) = measure.spread, measure.limits
    if control.level is None:
        factor = 1.0
        for problem in history.problems:
            factor *= PROBLEMS[problem].shifts.get(name, 1)
        level = measure.usual * factor * (measure.male if history.plan.person.gender == "male" else 1)
        level *= 1 + BETWEEN_PEOPLE.get(name, spread / 2) * 2.45 * (random() - random())
        if name == "GLU":
            spread *= factor
        rises = [stay.illness.shifts.get(name, 1) - 1 for stay in history.stays] + [0.0]
    else:
        level, low, high = control.level, min(low, control.level * 0.7), max(high, control.level * 1.3)
        high = min(high, 100) if measure.unit == "%" else high
        rises = [0.0] * (len(history.stays) + 1)

    # The difference of two draws has a standard deviation of 1 / 2.45. Each result keeps half of the last one's drift.
    scale, step, drift = 10**measure.decimals, spread * 2.45 * 0.87, 0.0
    values = {}
    for minute, stay, severity in occasions:
        drift = drift / 2 + step * (random() - random())
        value = level * (1 + rises[stay] * severity) * (1 + drift)
        values[minute] = int((low if value < low else high if value > high else value) * scale + 0.5) / scale
    return values


def _exactly(count: int, occasions: list[Occasion], allowed: range, rng: Rng) -> list[Occasion]:
    """Thin the occasions out, or add mornings in clinic from the last years of the time allowed."""
    if count <= len(occasions):
        return sorted(rng.sample(occasions, count))
    used = {minute // DAY for minute, _, _ in occasions}
    days = [day for day in range(allowed.start // DAY, allowed.stop // DAY)[-6 * YEAR // DAY :] if day not in used]
    mornings = rng.sample(days, count - len(occasions))
    return occasions + [(day * DAY + rng.integer(8 * HOUR, 12 * HOUR), IN_CLINIC, 0.0) for day in mornings]


def _worked_out(history: History, name: str) -> dict[int, float] | None:
    if name == "EGFR":
        female = history.plan.person.gender == "female"
        return {
            minute: _kidney_factor(creatinine, female) * _age_factor((minute - history.born) // YEAR)
            for minute, creatinine in background(history, "CR").items()
        }
    if name not in _FORMULAS:
        return None
    names, formula = _FORMULAS[name]
    parts = [background(history, part) for part in names]
    return {
        minute: formula(*(part[minute] for part in parts))
        for minute in parts[0]
        if all(minute in part for part in parts)
    }


@cache
def _kidney_factor(creatinine: float, female: bool) -> float:
    """The CKD-EPI equation of 2021, but for its term for age."""
    knee, slope, scale = (0.7, "-0.241", 142 * 1.012) if female else (0.9, "-0.302", 142.0)
    ratio = _DECIMALS.create_decimal_from_float(creatinine / knee)
    return scale * float(_DECIMALS.power(ratio, Decimal(slope if creatinine < knee else "-1.2")))


@cache
def _age_factor(age: int) -> float:
    return float(_DECIMALS.power(Decimal("0.9938"), age))
