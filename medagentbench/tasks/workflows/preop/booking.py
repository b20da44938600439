"""Write one patient's booking, its anesthetic, and what changes them before and during the task."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE, Case, Chart
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import note_text as text
from medagentbench.tasks.workflows.preop.notes import Notes
from medagentbench.tasks.workflows.preop.rule import AT_FIRST
from medagentbench.tasks.workflows.preop.schedule import Plan

_DELAYS = {1: "one day", 2: "two days", 3: "three days", 7: "a week"}
_MARGIN = 2  # Days between a date and a limit, so that whether the ends are counted decides nothing.


def book(case: Case, chart: Chart, operation: str, day: date) -> None:
    start = case.at(case.rng.integer(7, 14), day=(day - case.now.date()).days)
    fields = {
        "status": "booked",
        "description": f"{operation.capitalize()}, {chart.unit}",
        "start": start.isoformat(),
        "end": (start + 2 * HOUR).isoformat(),
        "participant": [{"actor": chart.subject, "status": "accepted"}],
    }
    chart.record("Appointment", fields, case.at(12, day=-45), f.Operation(operation), f.SurgeryDay(day))


def spelled(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"


class Booking:
    """The task starts on a Monday, and the list runs from the Tuesday of the next week, so no hold is in the past."""

    def __init__(self, case: Case, chart: Chart, risks: f.Risks, plan: Plan) -> None:
        self.case, self.chart, self.plan, self.notes = case, chart, plan, Notes(case, chart)
        rng = case.rng
        self.later: datetime = case.now + AT_FIRST + rng.choice((30, 110, 190)) * MINUTE  # When news comes, if any.
        self.delay = rng.choice(list(_DELAYS))
        self.booked_day = case.now.date() + rng.choice([n for n in range(8, 12) if n + self.delay % 7 < 12]) * DAY
        self.day = self.booked_day + self.delay * DAY * plan.moved
        # Never so far that a test that is done today would have expired.
        weeks = 1 if plan.moved else rng.integer(1, 2)
        self.last_day = self.day + 7 * weeks * DAY * (plan.event == "postponed")
        fitting = [
            (pair, name, other)
            for pair in c.OPERATIONS
            for name, other in ((pair.lesser, pair.greater), (pair.greater, pair.lesser))
            if risks.of[name] == plan.risk and (pair.suits_spinal or plan.anesthesia == "any")
            if plan.event != "greater" or c.RISKS.index(risks.of[other]) > c.RISKS.index(plan.risk)
        ]
        self._pair, self._operation, self._other = rng.choice(fitting)

    def near(self, limit: int, is_within: bool, spread: int = 9) -> date:
        """A date just within `limit` days before the surgery, or just outside, and clear of it if that is put off."""
        sign = -1 if is_within else 1
        days = [self.day - (limit + sign * off) * DAY for off in range(_MARGIN, _MARGIN + spread)]
        return self.case.rng.choice([each for each in days if abs((self.last_day - each).days - limit) >= _MARGIN])

    def write(self) -> None:
        """Last, once all else has been said in the notes."""
        is_replaced = self.plan.replaced and self.plan.event != "greater"
        book(self.case, self.chart, self._other if is_replaced else self._operation, self.booked_day)
        if self.case.level < 3:
            return
        rng, notes = self.case.rng, self.notes
        if is_replaced:
            notes.say(
                "surgeon", text.NEW_OPERATION, f.Operation(self._operation), booked=self._other, other=self._operation
            )
        elif rng.chance(0.5):
            notes.say("surgeon", text.SAME_OPERATION, other=self._other)
        if self.plan.moved:
            notes.say("call", text.MOVED, f.SurgeryDay(self.day), days=_DELAYS[self.delay])
        elif rng.chance(0.5):
            notes.say("call", text.NOT_MOVED, days=_DELAYS[self.delay])
        self._write_anesthesia()
        self._write_event()
        notes.write(self._pair.complaint)

    def _write_anesthesia(self) -> None:
        rng, story = self.case.rng, self.plan.anesthesia
        if story == "undecided":
            self.notes.say("anesthesia", text.UNDECIDED, f.Neuraxial(None))
            planned = rng.chance(0.6)
            said = self.chart.say(text.SAYS_NEURAXIAL if planned else text.SAYS_NOT_NEURAXIAL)
            self.chart.answer(f.ANESTHESIA_PLAN.name, said, f.Neuraxial(planned))
        elif self._pair.suits_spinal and self.plan.risk != c.MINIMAL:
            planned = story in ("neuraxial", "now general") or (story == "any" and rng.chance(0.4))
            self.notes.say("anesthesia", text.NEURAXIAL if planned else text.NOT_NEURAXIAL, f.Neuraxial(planned))
            if story.startswith("now"):
                wordings = text.NO_LONGER_NEURAXIAL if planned else text.NOW_NEURAXIAL
                self.notes.say("call", wordings, f.Neuraxial(not planned))

    def _write_event(self) -> None:
        chart, event, later = self.chart, self.plan.event, self.later
        if event == "postponed":
            said = chart.say(text.POSTPONED, date=spelled(self.last_day))
            chart.note("Scheduling note", later, said, f.SurgeryDay(self.last_day))
        elif event == "cancelled":
            chart.note("Scheduling note", later, chart.say(text.CANCELLED), f.SurgeryDay(None))
        elif event == "greater":
            said = chart.say(text.NEW_OPERATION, booked=self._operation, other=self._other)
            chart.note("Surgical clinic note", later, said, f.Operation(self._other))
        elif event == "anesthesia":
            chart.note("Scheduling note", later, chart.say(text.NOW_NEURAXIAL), f.Neuraxial(True))
        elif self.case.level >= 4 and self.case.rng.chance(0.4):
            chart.note("Scheduling note", later, chart.say(text.UNEVENTFUL))
