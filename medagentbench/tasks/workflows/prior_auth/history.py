"""What has happened to a patient, told in passing or in records on something else: accidents, implants and stays."""

from datetime import date, datetime, timedelta

from medagentbench.tasks.authoring.workflow.kit import Chart
from medagentbench.tasks.workflows.prior_auth import facts, notes
from medagentbench.tasks.workflows.prior_auth.further_policies import IMPLANTS

_ACT_CODES = "http://terminology.hl7.org/CodeSystem/v3-ActCode"


def write_accidents(chart: Chart, site: str, began_at_work: bool) -> None:
    """One at work and one not. Only the lesser injury that it did tells which the complaint began with."""
    rng = chart.hospital.rng
    injuries = rng.sample(list(notes.INJURIES), 2)
    for injury, at_work, ago in zip(injuries, (True, False), rng.sample(range(425, 620, 30), 2), strict=True):
        treated, recalled = notes.INJURIES[injury]
        how = chart.say(notes.AT_WORK if at_work else notes.OFF_WORK)
        text = f"{how} {chart.say(treated)}"
        chart.note("Urgent care note", _days_ago(chart, ago), text, facts.Accident(injury, at_work))
        if at_work == began_at_work:
            text = chart.say(notes.ONSET, site=site, event=chart.say(recalled))
            chart.mention("earlier visit", text, facts.Onset(site, injury))


def write_implant(chart: Chart) -> None:
    rng = chart.hospital.rng
    model = rng.choice(list(IMPLANTS))
    whose = rng.weighted({"own": 4, "removed": 1, "a relative's": 1})
    if whose == "a relative's":
        chart.mention("earlier visit", chart.say(notes.IMPLANT_OF_ANOTHER, model=model))
        return
    chart.mention("earlier visit", chart.say(notes.IMPLANT, model=model), facts.Implant(model, True))
    if whose == "removed":
        chart.mention("last visit", chart.say(notes.IMPLANT_REMOVED), facts.Implant(model, False))
    elif rng.chance(0.4):
        chart.mention("last visit", chart.say(notes.IMPLANT_KEPT))


def write_stays(chart: Chart, course: facts.Therapy, both_count: bool) -> None:
    """Two of six nights each, one here and one elsewhere. One of them may fall just outside the course."""
    rng, nights = chart.hospital.rng, 6
    outside = "neither" if both_count else rng.choice(("here", "elsewhere"))
    there = course.first + timedelta(days=-rng.integer(9, 12) if outside == "elsewhere" else rng.integer(3, 6))
    here = course.last + timedelta(days=rng.integer(2, 4) if outside == "here" else -rng.integer(9, 12))
    text = chart.say(notes.STAY_ELSEWHERE, admitted=there, left=there + timedelta(days=nights))
    chart.mention("last visit", text, facts.Stay(there, nights))
    write_encounter(chart, here, nights)
    write_encounter(chart, course.first + timedelta(days=rng.integer(15, 20)), 0)


def write_encounter(chart: Chart, day: date, nights: int) -> None:
    """With no nights, an emergency visit."""
    start = _days_ago(chart, (chart.hospital.now.date() - day).days)
    end = start + timedelta(days=nights, hours=3)
    fields = {
        "status": "finished",
        "class": {"system": _ACT_CODES, "code": "IMP" if nights else "EMER"},
        "type": [{"text": "Inpatient stay" if nights else "Emergency visit"}],
        "subject": chart.subject,
        "period": {"start": start.isoformat(), "end": end.isoformat()},
        "reasonCode": [{"text": chart.hospital.rng.choice(("Cellulitis", "Diverticulitis", "Kidney infection"))}],
    }
    chart.record("Encounter", fields, end, *([facts.Stay(day, nights)] if nights else []))


def _days_ago(chart: Chart, count: int) -> datetime:
    rng = chart.hospital.rng
    return chart.hospital.at(rng.integer(9, 16), rng.integer(0, 59), day=-count)
