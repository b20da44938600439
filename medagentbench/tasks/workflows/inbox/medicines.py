"""What a patient's other medicines mean under the policies that they bring in."""

from datetime import date

from medagentbench.tasks.authoring.workflow.kit import DAY, Fact, View
from medagentbench.tasks.workflows.inbox import facts as f


def is_immunosuppressed(view: View, because: list[Fact | None]) -> bool:
    fills = [each for each in view.all(f.Fill) if each.drug in f.STEROIDS]
    if not (fills and (rule := view.clause(f.SteroidRule))):
        return False
    table = view.policy(f.Equivalents)
    counted = [each for each in fills if (view.start.date() - each.day).days <= rule.days]
    because += [rule, table, *counted]
    return sum(each.milligrams * table.factor(each.drug) for each in counted) >= rule.milligrams


def on_trimethoprim(view: View, day: date) -> list[Fact]:
    """What shows that a course covers the day, if one does."""
    rule = view.clause(f.AntibacterialRule)
    courses = (each for each in view.all(f.Fill) if each.drug == f.TRIMETHOPRIM)
    course = next((each for each in courses if each.day <= day < each.day + each.days * DAY), None)
    return [rule, course] if rule and course else []


def on_biotin(view: View) -> list[Fact]:
    """What shows that the patient takes enough to lower a TSH, if so."""
    rule, use, label = view.clause(f.BiotinRule), view.latest(f.SupplementUse), view.latest(f.SupplementLabel)
    if rule and use and label and use.a_day * label.micrograms >= 1000 * rule.milligrams:
        return [rule, use, label]
    return []
