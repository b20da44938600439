"""What joins one patient's chart to another's at level 5: a stock to share, and a note on the wrong chart."""

from datetime import datetime
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import MINUTE, Case, Chart, labs, listed
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import note_text, policy_text
from medagentbench.tasks.workflows.electrolytes import patient_state as state
from medagentbench.tasks.workflows.electrolytes.complications import mid_morning
from medagentbench.tasks.workflows.electrolytes.policies import InForce


class Claim(NamedTuple):
    rank: tuple[bool, float, datetime | None]
    grams: float
    chart: Chart
    level: str


def write_misfiled_note(case: Case, wrong: Chart, right: Chart) -> None:
    """It is marked as an error where it lies, and is not filed again."""
    written, found = case.at(21, day=-1) + case.rng.integer(0, 90) * MINUTE, mid_morning(case)
    note = wrong.note("Event note", written, case.say(note_text.RHYTHM_EVENT), f.Arrhythmia(True))
    with case.quietly():
        wrong.retract(note, found, comment=right.say(note_text.WRONG_CHART, id=right.id))
    right.tell(f.Arrhythmia(True, sources=(note,)), time=found, origin="note")


def write_shortage(case: Case, rules: InForce) -> None:
    """The stock is about half of what is claimed."""
    reserve_at = rules.magnesium.bands[0][0]
    claims = [claim for chart in case.listed if (claim := _claim(case, chart, rules.magnesium, reserve_at))]
    shortage = f.Shortage(max(2, int(sum(each.grams for each in claims) / 2)), reserve_at, case.rng.choice((400, 800)))
    left, levels = float(shortage.grams), tuple(each.level for each in claims)
    for claim in sorted(claims, key=lambda each: each.rank):
        is_served = claim.grams <= left
        left -= claim.grams * is_served
        claim.chart.tell(f.Allotted(is_served, levels))
    units, today = case.units[:2], case.now.date()
    amounts = {"grams": shortage.grams, "level": reserve_at, "oxide": shortage.oxide}
    body = case.say(policy_text.SHORTAGE, units=listed(units), **amounts)
    title = case.say(policy_text.SHORTAGE_TITLES, drug=f.MAGNESIUM_SULFATE.name)
    case.policy(title, body, shortage, units=units, since=case.days_ago(0, 3), until=today)


def _claim(case: Case, chart: Chart, scale: f.MagnesiumScale, reserve_at: float) -> Claim | None:
    view = case.foresee(chart, case.now)
    levels, comfort = state.usable(view, labs.MAGNESIUM.name), view.latest(f.ComfortCare)
    if not (view.who.listed and levels) or (comfort and comfort.applies) or view.latest(f.Myasthenia):
        return None
    level = levels[0]
    grams = scale.dose_for(level.value) * state.kidneys_of(view).share
    rank = not state.cardiac_risk(view, level), level.value, chart.admitted
    return Claim(rank, grams, chart, level.sources[0]) if grams and level.value > reserve_at else None
