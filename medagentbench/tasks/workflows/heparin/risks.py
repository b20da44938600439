"""What only level 5 adds to a patient's past: risks of bleeding, and the boluses of the last day."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE, Case, Chart
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import note_text as text
from medagentbench.tasks.workflows.heparin.policies import InForce
from medagentbench.tasks.workflows.heparin.ward import Plan


def ages_for(plan: Plan, rule: f.RiskRule) -> tuple[int, int]:
    if plan.risks:
        return (rule.age + 1, 89) if "age" in plan.risks else (rule.age - 20, rule.age - 2)
    return (70, 88) if plan.event == "oral" else (35, 89)


def write_risks(case: Case, chart: Chart, rules: InForce, risks: tuple[str, ...]) -> None:
    rng = case.rng
    for risk in risks:
        if risk.endswith("drug"):
            drug = rng.choice(rules.unlisted if risk == "unlisted drug" else rules.listed)
            (dose, per_day), name = f.ANTI_INFLAMMATORIES[drug], rng.choice((drug.name, *drug.aliases))
            time = case.at(10, rng.integer(0, 50)) if risk == "new drug" else chart.note_times["admission"] + HOUR
            with case.quietly():
                chart.order(drug, dose, "oral", time, per_day=per_day, name=name)
        elif risk != "age":
            ago = rules.risk.days + rng.integer(10, 60) * (1 if risk == "old ulcer" else -1)
            is_ulcer, time = risk != "no ulcer", case.at(rng.integer(9, 15), day=-ago)
            said = chart.say(text.ULCER if is_ulcer else text.NO_ULCER)
            chart.report("Upper endoscopy", time, said, *[f.Ulcer()] * is_ulcer)


def write_boluses(case: Case, chart: Chart, limit: f.BolusLimit, last: datetime, low_level: int) -> None:
    """Three in the last day leave little of the limit, unless one was not given. A fourth is too old to count."""
    rng = case.rng
    skipped, dose = rng.choice((None, None, 1, 2)), rng.integer(27, 31) * limit.most // 10_000 * 100
    for number in range(4):
        time = last - number * 7 * HOUR
        chart.dose(f.HEPARIN, dose, "IV", time, not_given="No IV access" if number == skipped else None)
        if number:
            chart.result(f.APTT, low_level - rng.integer(0, 3), time - 55 * MINUTE)
