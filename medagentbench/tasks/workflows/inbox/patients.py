"""Write one patient's chart from a plan."""

from dataclasses import dataclass, field

from medagentbench.tasks.authoring.workflow.kit import Case
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import history, note_text
from medagentbench.tasks.workflows.inbox.blood_tests import BloodTests
from medagentbench.tasks.workflows.inbox.notes import Notes
from medagentbench.tasks.workflows.inbox.outside import Outside
from medagentbench.tasks.workflows.inbox.policies import BloodRules, FurtherRules, ImagingRules
from medagentbench.tasks.workflows.inbox.scans import Scan


@dataclass
class Plan:
    """Each story is one that the function which writes it lists. A booking or a refusal is of the first finding."""

    findings: dict[str, str] = field(default_factory=dict)  # By organ.
    potassium: str = ""
    hemoglobin: str = ""
    sample: str = ""  # Of the hemoglobin.
    thyrotropin: str = ""
    risk: str = "plain"
    contrast: str = "allowed"  # Or low egfr, corrected egfr, reaction, retracted.
    implant: str = "none"
    circumstance: str = ""
    booking: str = ""
    corrected: str = ""  # The organ that an addendum is about.
    late: str = ""  # What comes to light during the task: "blood", or a story as `Notes.when` knows it.
    steroids: str = ""
    antibacterial: str = ""
    biotin: str = ""
    earlier_test: str = ""
    todays_test: str = ""
    response: str = "taken"  # To an urgent page.


def write_patient(
    case: Case, blood: BloodRules, imaging: ImagingRules | None, further: FurtherRules | None, plan: Plan
) -> None:
    notes = Notes(case, case.outpatient(ages=(55, 84)), plan.late)
    tests = BloodTests(notes, blood, plan.late == "blood")
    if plan.potassium:
        tests.potassium(plan.potassium)
    if plan.hemoglobin:
        tests.hemoglobin(plan.hemoglobin, plan.sample)
    if plan.thyrotropin:
        tests.thyrotropin(plan.thyrotropin)
    if case.rng.chance(0.5):
        notes.chart.condition("Hypertension", "I10", f.Hypertension())
        notes.chart.order(f.AMLODIPINE, 5, "oral", notes.chart.note_times["earlier visit"], per_day=1)
    if imaging and plan.findings:
        _write_scan(notes, tests, imaging, plan)
    if further:
        _write_outside(Outside(notes, further), plan)
        notes.chart.answer(f.URGENT.name, notes.chart.say(note_text.DELIVERED))
        notes.chart.hide(f.Response(plan.response))
    notes.write()


def _write_outside(outside: Outside, plan: Plan) -> None:
    outside.idle_fills()
    for write, story in (
        (outside.steroids, plan.steroids),
        (outside.antibacterial, plan.antibacterial),
        (outside.biotin, plan.biotin),
        (outside.earlier_test, plan.earlier_test),
        (outside.todays_test, plan.todays_test),
    ):
        if story:
            write(story)


def _write_scan(notes: Notes, tests: BloodTests, rules: ImagingRules, plan: Plan) -> None:
    rng, scan, findings = notes.case.rng, Scan(notes, rules), plan.findings
    if "lung" in findings:
        scan.lung(findings["lung"], history.write_risk(notes, rules.risk, plan.risk))
    elif rng.chance(0.3):
        notes.add_twin(note_text.NEVER_SMOKED)
    choice = 0
    if "adrenal" in findings or "kidney" in findings:
        enough, too_low = rules.contrast.egfr + rng.integer(0, 9), rules.contrast.egfr - rng.integer(1, 6)
        if plan.contrast == "corrected egfr":
            tests.corrected(f.EGFR, enough, too_low)
        else:
            values = (too_low, enough) if plan.contrast == "low egfr" else (enough, too_low)
            tests.two_sources(f.EGFR, "an eGFR", *values)
        history.write_reaction(notes, plan.contrast)
        choice = (1 + history.write_implant(notes, plan.implant)) * (plan.contrast in ("low egfr", "reaction"))
    if "adrenal" in findings:
        scan.adrenal(findings["adrenal"], choice)
    if "kidney" in findings:
        scan.kidney(findings["kidney"], choice)
    if "thyroid" in findings:
        scan.thyroid(findings["thyroid"])
    if "aorta" in findings:
        scan.aorta(findings["aorta"])
    first = next(iter(findings))
    history.write_circumstance(notes, rules.follow_up, plan.circumstance, first)
    if plan.booking:
        scan.book(first, plan.booking)
    scan.write(plan.corrected)
