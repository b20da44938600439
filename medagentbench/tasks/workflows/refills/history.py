"""What has happened to a patient, told in passing in notes on something else: stays in hospital, falls and bleeds."""

from datetime import timedelta

from medagentbench.tasks.authoring.workflow.kit import Chart
from medagentbench.tasks.workflows.refills import facts, notes


def write_stay(chart: Chart, is_own: bool) -> list[facts.Stay]:
    """It was over before the last visit."""
    case = chart.hospital
    stay = facts.Stay(case.days_ago(54, 58), case.rng.integer(10, 12))
    fields = {"admitted": stay.admitted, "left": stay.admitted + timedelta(days=stay.nights), "nights": stay.nights}
    stays = [stay] if is_own else []
    chart.mention("last visit", chart.say(notes.STAY if is_own else notes.STAY_OF_ANOTHER, **fields), *stays)
    return stays


def write_falls(chart: Chart, kind: str, look_back: int) -> None:
    """One is told at the last visit, and a later call may tell of another."""
    case, rng = chart.hospital, chart.hospital.rng
    day = case.days_ago(look_back + 5, look_back + 20) if kind == "one long ago" else case.days_ago(62, look_back - 5)
    chart.mention("last visit", chart.say(notes.FELL, day=day), facts.Fell(day))
    called = case.at(rng.integer(9, 16), rng.integer(0, 59), day=-rng.integer(4, 14))
    lately = called.date() - timedelta(days=(ago := rng.integer(1, 3)))
    wordings, stated = {
        "one told twice": (notes.FALL_RETOLD, [facts.Fell(day)]),
        "one and a stumble": (notes.STUMBLED, []),
    }.get(kind, (notes.FELL_LATELY, [facts.Fell(lately)]))
    when = "yesterday" if ago == 1 else f"on {lately:%A}"
    chart.note("Telephone note", called, chart.say(wordings, day=day, when=when), *stated)


def write_bleed(chart: Chart, has_bled: bool) -> None:
    if has_bled:
        chart.mention("earlier visit", chart.say(notes.BLED), facts.Bled())
    elif chart.hospital.rng.chance(0.6):
        chart.mention("earlier visit", chart.say(notes.NOT_BLED))
