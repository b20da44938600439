"""Write what others have done for a patient: medicines from other prescribers, supplements and booked blood tests."""

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import note_text as text
from medagentbench.tasks.workflows.inbox.notes import NEWER, OLDER, Notes, spelled
from medagentbench.tasks.workflows.inbox.policies import FurtherRules

# Each product's quantity and days of supply.
_IDLE = {
    "fluticasone 50 mcg nasal spray": (1, 30),
    "benzonatate 100 mg capsule": (21, 7),
    "latanoprost 0.005% eye drops": (1, 30),
    "clotrimazole 1% cream": (1, 14),
    "meclizine 25 mg tablet": (20, 10),
}
_NOT_BY_MOUTH = ("prednisolone 1% eye drops", "hydrocortisone 2.5% cream", "dexamethasone 0.1% ear drops")
_TRIMETHOPRIM = ("sulfamethoxazole-trimethoprim 800-160 mg tablet", "Bactrim DS tablet", "Septra DS tablet")
_OTHER_ANTIBACTERIALS = ("cephalexin 500 mg capsule", "Macrobid 100 mg capsule", "cefpodoxime 100 mg tablet")
_SUPPLEMENTS = ("Lustra", "VitaGlow", "Kerabloom", "Evergloss")


class Outside:
    def __init__(self, notes: Notes, rules: FurtherRules) -> None:
        self._notes, self._rules = notes, rules
        self._case, self._chart, self._rng = notes.case, notes.chart, notes.case.rng

    def idle_fills(self) -> None:
        for product in self._rng.sample([*_IDLE], self._rng.choice((0, 0, 1, 2))):
            self._fill(product, *_IDLE[product], self._rng.integer(4, 100))

    def steroids(self, story: str) -> None:
        """Over or under the limit, or over until a fill is reversed. Any one fill, miscounted, changes the side."""
        rng, rule, table = self._rng, self._rules.steroids, self._rules.equivalents
        courses = [("methylprednisolone", 4, 21), ("dexamethasone", 2, rng.integer(6, 10)), ("prednisone", 20, 10)]
        total = rule.milligrams + rng.integer(8, 40) * (-1 if story == "under" else 1)
        rest = total - sum(strength * count * table.factor(drug) for drug, strength, count in courses)
        courses.append(("prednisone", 5, round(rest / 5)))
        days = rng.sample(range(5, rule.days - 3, 9), len(courses) + 1)
        fills = [self._steroid(*course, ago) for course, ago in zip(courses, days, strict=False)]
        self._steroid(*rng.choice(courses), rule.days + rng.integer(3, 12))
        if rng.chance(0.6):
            self._fill("prednisone 10 mg tablet", rng.choice((14, 21)), 7, days[-1], status="declined")
        if rng.chance(0.5):
            self._fill(rng.choice(_NOT_BY_MOUTH), 1, 14, rng.integer(5, rule.days))
        self._notes.add(rng.choice(NEWER), text.STEROID_COURSES)
        if story == "reversed":
            self._chart.retract(rng.choice(fills), self._notes.times["today"], comment=self._chart.say(text.WRONG_FILL))

    def antibacterial(self, story: str) -> None:
        """A course of trimethoprim that is current or has ended, or a current one of another drug."""
        rng, ago = self._rng, (self._case.now.date() - self._notes.times["call"].date()).days + 1
        days = ago + rng.integer(-4, -2) if story == "ended" else 21 if ago > 11 else 14
        if story == "another":
            self._fill(rng.choice(_OTHER_ANTIBACTERIALS), 2 * days, days, ago)
        else:
            course = f.Fill(f.TRIMETHOPRIM, 320 * days, self._case.now.date() - ago * DAY, days)
            self._fill(rng.choice(_TRIMETHOPRIM), 2 * days, days, ago, course)
        self._notes.add("call", text.ANTIBIOTIC)

    def biotin(self, story: str) -> None:
        """Much or little. One note has the number of capsules, and another what is in each."""
        rng, name = self._rng, self._rng.choice(_SUPPLEMENTS)
        a_day, micrograms = rng.choice(((3, 2500), (4, 2000)) if story == "much" else ((1, 2500), (3, 300), (2, 1000)))
        self._notes.add(rng.choice(NEWER), text.SUPPLEMENT_USE, f.SupplementUse(a_day), brand=name, count=a_day)
        label = f.SupplementLabel(micrograms)
        self._notes.add(rng.choice(OLDER), text.SUPPLEMENT_LABEL, label, brand=name, amount=f"{micrograms:,}")

    def earlier_test(self, story: str) -> None:
        """Missed, done, done elsewhere, done before it was booked, revoked or too old."""
        rng, case, chart, limit = self._rng, self._case, self._chart, self._rules.overdue.days
        test, ago = rng.choice(f.MONITORING), limit + rng.integer(4, 20) if story == "too old" else rng.integer(20, 56)
        analyte, due = test.measures[0], case.at(rng.integer(8, 12), day=-ago)
        value = round(rng.uniform(*analyte.normal), analyte.decimals)
        chart.service(
            test, due - rng.integer(30, 60) * DAY, at=due, status="revoked" if story == "revoked" else "active"
        )
        chart.result(analyte, rng.uniform(*analyte.normal), due - rng.integer(150, 300) * DAY)
        if story == "done":
            chart.result(analyte, value, due + rng.integer(0, 9) * DAY)
        elif story in ("done elsewhere", "done before"):
            drawn = due + (rng.integer(1, 6) if story == "done elsewhere" else -rng.integer(70, 90)) * DAY
            fields = {"date": spelled(drawn), "test": f"a {test.name.lower()}", "value": f"{value:g}"}
            self._notes.add("call", text.OUTSIDE_RESULT, f.OutsideResult(analyte.name, value, drawn), **fields)

    def todays_test(self, story: str) -> None:
        """Missed or done, at the hour on the order or at one that it was moved to."""
        rng, case, chart = self._rng, self._case, self._chart
        test, due = rng.choice(f.MONITORING), case.at(rng.integer(9, 11), rng.choice((15, 30, 45)))
        analyte = test.measures[0]
        chart.service(test, case.at(rng.integer(9, 15), day=-rng.integer(30, 60)), at=due)
        chart.result(analyte, rng.uniform(*analyte.normal), due - rng.integer(150, 300) * DAY)
        if rng.chance(0.4):
            due += 2 * HOUR
            self._notes.add("call", text.DRAW_MOVED, f.DrawMoved(due), test=test.name.lower(), date=spelled(due))
        if story == "done":
            reported = due + self._rules.overdue.hours * HOUR - rng.integer(10, 40) * MINUTE
            chart.result(analyte, rng.uniform(*analyte.normal), due + 5 * MINUTE, reported=reported)

    def _steroid(self, drug: str, strength: int, count: int, ago: int) -> str:
        name, days = self._rng.choice((drug, f.STEROIDS[drug])), 6 if count <= 21 else 28
        fill = f.Fill(drug, strength * count, self._case.now.date() - ago * DAY, days)
        return self._fill(f"{name} {strength} mg tablet", count, days, ago, fill)

    def _fill(self, product: str, count: int, days: int, ago: int, *facts: f.Fill, status: str = "completed") -> str:
        time = self._case.at(self._rng.integer(9, 17), day=-ago)
        fields = {
            "status": status,
            "medicationCodeableConcept": {"text": product},
            "subject": self._chart.subject,
            "quantity": {"value": count},
            "daysSupply": {"value": days},
            "whenHandedOver" if status == "completed" else "whenPrepared": time.date().isoformat(),
        }
        return self._chart.record("MedicationDispense", fields, time, *facts)
