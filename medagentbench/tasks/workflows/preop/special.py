"""Write what brings in a policy of its own, and today's call to the patient. Each has a twin that changes nothing."""

from calendar import day_name

from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import note_text as text
from medagentbench.tasks.workflows.preop.booking import Booking, spelled
from medagentbench.tasks.workflows.preop.policies import Further


def write_special(booking: Booking, rules: Further) -> None:
    plan = booking.plan
    if plan.injection:
        _write_injection(booking, rules.injections)
    if plan.device:
        _write_device(booking, rules.devices)
    if plan.transfusion:
        _write_transfusion(booking, rules.transfusions)
    _write_call(booking)


def _write_injection(booking: Booking, rule: f.WeeklyInjections) -> None:
    """The last dose is never today, when it might have been taken already."""
    rng, chart, today = booking.case.rng, booking.chart, booking.case.now.date()
    drug, name = c.SEMAGLUTIDE.drug, rng.choice((c.SEMAGLUTIDE.drug.name, *c.SEMAGLUTIDE.drug.aliases))
    chart.order(drug, 1, "subcutaneous", chart.note_times["earlier visit"], per_day=1 / 7, name=name)
    latest = (booking.day - today).days - rule.days - 1
    weekday = rng.integer(max(1, latest - 6), latest) % 7
    notes = {"anesthesia": weekday}
    if rng.chance(0.6):
        notes["earlier visit"] = (weekday + rng.integer(2, 5)) % 7
    for note, day in notes.items():
        fields = {"drug": name, "before": day_name[day - 1], "after": day_name[(day + 1) % 7]}
        booking.notes.say(note, text.INJECTION_DAY, f.InjectionDay(day), **fields)


def _write_device(booking: Booking, rule: f.DeviceChecks) -> None:
    """The last check is too old for a defibrillator, and may be near the limit for a pacemaker."""
    rng, case, kind = booking.case.rng, booking.case, booking.plan.device
    booking.notes.say("letter", text.DEVICE, *[f.Device(kind)] * (kind in rule.days), kind=kind)
    day = booking.near(rule.days["defibrillator"], False, 20)
    if rng.chance(0.5):
        day = booking.near(rule.days["pacemaker"], rng.chance(0.5))
    time = case.at(rng.integer(8, 15), day=(day - case.now.date()).days)
    said = booking.chart.say(text.DEVICE_REPORT)
    booking.chart.report("Cardiac device check", time, said, f.Tested(c.DEVICE_CHECK.code, day))


def _write_transfusion(booking: Booking, rule: f.Transfusions) -> None:
    """One note dates a stay, and another says what was given in it: red cells, lately or long ago, or none."""
    story, cause = booking.plan.transfusion, booking.case.rng.choice(("nosebleed", "cut to the scalp"))
    day = booking.near(rule.days, story != "long ago", 18)
    booking.notes.say("last visit", text.HOSPITAL_STAY, f.HospitalStay(day), cause=cause, date=spelled(day))
    if story == "none":
        booking.notes.say("anesthesia", text.NOT_TRANSFUSED, cause=cause)
    else:
        booking.notes.say("anesthesia", text.TRANSFUSED, f.RedCellsInHospital(), cause=cause)


def _write_call(booking: Booking) -> None:
    """The patient is reached, or only tried, or forgotten. Many calls come together with other news."""
    case, chart, story = booking.case, booking.chart, booking.plan.call
    time = case.rng.choice((booking.later, case.at(12, 10), case.at(14, 45)))
    if story != "forgotten" and booking.plan.event != "cancelled":
        said = chart.say(text.REACHED if story == "reached" else text.NOT_REACHED)
        chart.note("Telephone note", time, said, f.Called(story == "reached"))
