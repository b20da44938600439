"""How a patient responds: the aPTT follows the heparin of the last hours, against what this patient needs."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, Analyte, Dose, Rng, View, labs
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin.patient_state import runs_of
from medagentbench.tasks.workflows.heparin.policies import SECONDS_PER_XA

COUNT_HOUR = 16
_UNTREATED, _STEEPNESS, _HALF_LIFE = 29, 1.6, HOUR
_MEAN_LIFE_HOURS = 1.44


def need_for(rate: float, aptt: float, target: float) -> float:
    """The rate that gives `target` where `rate` gives `aptt`. No patient needs much over half as much again."""
    return rate / max(0.65, float(((aptt - _UNTREATED) / (target - _UNTREATED)) ** (1 / _STEEPNESS)))


def measure(view: View, analyte: Analyte, rng: Rng) -> float | None:
    if (body := view.latest(f.Physiology)) is None:
        return None
    if analyte in (labs.PLATELETS, labs.HEMOGLOBIN):
        counts = body.platelets if analyte is labs.PLATELETS else body.hemoglobin
        return counts[view.now >= view.start.replace(hour=COUNT_HOUR)]
    if analyte not in (f.APTT, f.ANTI_XA):
        return None
    need = body.need * (1 + (body.drift - 1) * (view.now - view.start) / DAY)
    aptt = _UNTREATED + (body.target - _UNTREATED) * float((_effective_rate(view) / need) ** _STEEPNESS)
    aptt = min(200, aptt * rng.uniform(0.96, 1.04))
    return aptt / SECONDS_PER_XA if analyte is f.ANTI_XA else aptt + 45 * body.has_lupus_anticoagulant


def _effective_rate(view: View) -> float:
    """The steady rate that would leave as much heparin in the blood as there is."""

    def left(time: datetime | None) -> float:
        return float(0.5 ** (max(0, (view.now - (time or view.now)) / _HALF_LIFE)))

    pump, total = view.latest(f.PumpRate), 0.0
    for order, start, end in runs_of(view):
        rate = pump.rate if pump and order.origin != "act" else order.rate or 0
        total += rate * (left(end) - left(start))
    boluses = (each for each in view.all(Dose) if each.drug == f.HEPARIN.code and each.route == "IV")
    return total + sum(each.amount * left(each.time) / _MEAN_LIFE_HOURS for each in boluses)
