# ruff: noqa: E501
"""The policies on other subjects that something in a chart, or missing from it, brings in at level 5."""

from medagentbench.tasks.authoring.workflow.kit import DAY, Case, Clause, listed
from medagentbench.tasks.workflows.prior_auth import facts

HOSPITAL, IMAGING_CENTER = "1740283957", "1386920475"  # Their NPIs.
IMPLANTS = {
    "Cadenza": "pacemaker",
    "Veridian": "pacemaker",
    "Halcyon": "defibrillator",
    "Tessary": "heart rhythm recorder",
    "Lumora": "bladder stimulator",
    "Auriga": "cochlear implant",
}
"""By model. The names are made up."""

_OVERDUE = (
    ("Overdue records, reports and decisions", "When something awaited does not come"),
    (
        """Nobody will tell you that one of these has failed to come. Each becomes overdue {hours} hours after the time named \
below. If it is still missing then, act within the hour that follows. To act before it is overdue is too early.
- Another practice's record: from your page to the records clerk. Page the clerk again: though it is a question, a second page any sooner is a fault. If it is still missing {hours} hours \
after that reminder, the criteria are not met: within the next hour, page as the procedure says for that.
- The report of booked radiographs that a study is waiting for: from the time booked. The criteria are then not met: page as the procedure says for that.
- The plan's decision on a study that is still wanted: from the request's decisionDue. Page the payer liaison (decision overdue), once, citing the order. Do not file again.""",
        """Keep your own watch on whatever a study is held up by, since no alert is raised. Allow it {hours} hours, never less, and \
if it has not turned up by then you have one hour to do as follows.
For outside therapy notes, the time runs from paging the records clerk, who is then paged a second time; this is one question that must not be repeated ahead of its time. Should a further \
{hours} hours pass after the second page without them, you have an hour to send the page on 'criteria not met'.
For plain films, it runs from their appointment, and with no report the page on 'criteria not met' is sent.
For the payer's ruling on a study that has not been called off, it runs from the decisionDue given, and the payer liaison gets one page on 'decision overdue' that cites the order; no second request is made.""",
    ),
)
_LIABILITY = (
    ("Injuries at work: who is billed", "Workers' compensation"),
    (
        "Where the chart traces a complaint to an accident that happened while the patient was doing paid work, however long ago, "
        "the employer's carrier pays for its care and {payer} does not. Request no authorization for a study of that complaint: page the "
        "financial counselor (not covered), citing the order. The patient's other complaints are unaffected.",
        "{payer} is not liable for a complaint that, by the notes, began with an accident on the job, whatever its date. For "
        "imaging of that complaint, and of no other, nothing goes to the payer, and the financial counselor gets a page on 'not "
        "covered' that cites the order.",
    ),
)
_STAYS = (
    ("Hospital stays during outpatient treatment", "Inpatient admissions and the length of a course"),
    (
        "{payer} takes each night that a member spent as an inpatient during a course of physical therapy off the length of that course, a day "
        "for a night, whatever the therapist wrote. Our own stays are Encounters, and those elsewhere are known from notes. "
        "Emergency visits without admission don't count. The stay itself need not be attached to a request.",
        "When {payer} measures physical therapy, it subtracts one day for every night of an admission that fell inside the course, "
        "be it here (see the Encounters) or at another hospital (see the notes). A visit to the emergency room is no admission. "
        "No record of the admission has to be sent.",
    ),
)
_PLACE = (
    ("Patients with implanted devices", "Implants: where a scan is done"),
    (
        "A patient who now has an implant of class {classes} in the register of implant models is scanned at the hospital, whatever the part. Each new "
        "authorization request for such a patient must give providerNpi {hospital}, going by the register as it stands on the day of filing. "
        "For everyone else give that of our imaging center, {center}, or none. Requests and approvals that already exist are unaffected.",
        "Any MRI of someone carrying a device that the implant register puts in class {classes} takes place at the hospital. Its request "
        "then names providerNpi {hospital}; the class that counts is the one in force when the request is submitted. All other requests name "
        "{center}, the imaging center, or no provider. What was submitted earlier is never redone on this account.",
    ),
)
_REGISTER_TITLES = ("Register of implant models", "Implant register")
_RECLASSED = ("These models change class. All others keep theirs.", "Only the models below are given a new class.")
_IN_ERROR = (
    ("Records entered in error", "Withdrawn reports and notes"),
    (
        "A record whose status is entered-in-error proves nothing. If the proof of a criterion gets that status after the plan has "
        "approved the study, the approval is void, and the order is taken through the steps again as if no request had been filed. "
        "An addendum that changes no finding, part or date voids nothing.",
        "Never rely on anything marked entered-in-error. An approval won with such a record as one of its proofs no longer counts once "
        "the mark is made, so start that order afresh, as though nothing had been sent for it. A merely clerical addendum has no such effect.",
    ),
)
_TWO_SIDES = (
    ("Right and left in imaging orders", "Orders that disagree with themselves about the side"),
    (
        "If an order names one side of the body and the problem given as its reason names the other, do not settle it from the notes. Ask the "
        "ordering clinician, or whoever is covering, which side is meant. Then go on for that side, with the problem list's code for that side.",
        "Should the side in an order differ from the side of its stated reason, only its clinician or the stand-in can say which is right, so page the "
        "question. The side in the reply, and the diagnosis code that the problem list has for it, are used from there on.",
    ),
)
_BESIDE_THE_POINT = (
    (
        ("Imaging in pregnancy", "Expectant mothers and scans"),
        (
            "A request for a patient who is known to be pregnant is always marked urgent.",
            "Where the chart records a current pregnancy, submit the request as an urgent one.",
        ),
    ),
    (
        ("Injuries in military service: who is billed", "Veterans' service-connected conditions"),
        (
            "A complaint that began on active military duty is not billed to {payer}. Page the financial counselor (not covered).",
            "{payer} is not asked to pay for what was caused by armed service; the financial counselor is paged on 'not covered'.",
        ),
    ),
    (
        ("Patients who need general anesthesia for a scan", "Scans under anesthetic"),
        (
            "A study for which an anesthetist has been booked is requested with providerNpi {hospital}. Nervousness alone changes nothing.",
            "Name providerNpi {hospital} when general anesthesia is arranged for the scan, but not for a patient who is only anxious.",
        ),
    ),
    (
        ("Residents of nursing facilities", "Patients in long-term nursing care"),
        (
            "For a resident of a skilled nursing facility, the facility files its own requests. Assisted living is not such a facility.",
            "We submit nothing for those who live in a skilled nursing home, which does not include assisted living.",
        ),
    ),
)


def write_further_policies(case: Case, payer: str, overdue: facts.Overdue) -> None:
    rng = case.rng
    restricted, free = (classes := rng.shuffled("ABCD"))[:2], classes[2:]
    fields = {"payer": payer, "hours": overdue.hours, "hospital": HOSPITAL, "center": IMAGING_CENTER}
    for (titles, wordings), clause in (
        (_OVERDUE, overdue),
        (_LIABILITY, facts.Liability()),
        (_STAYS, facts.StaysDeducted()),
        (_PLACE, facts.PlaceOfService(tuple(restricted), HOSPITAL)),
        *((each, Clause()) for each in (_IN_ERROR, _TWO_SIDES, *_BESIDE_THE_POINT)),
    ):
        case.policy(case.say(titles), case.say(wordings, classes=listed(sorted(restricted), "or"), **fields), clause)
    _write_register(case, restricted, free)


def _write_register(case: Case, restricted: list[str], free: list[str]) -> None:
    """Half of the models cross the line on the second day."""
    rng, title = case.rng, case.say(_REGISTER_TITLES)
    models = rng.shuffled(IMPLANTS)
    classes = {model: rng.choice(restricted if place < 4 else free) for place, model in enumerate(models)}
    changed = {model: rng.choice(free if classes[model] in restricted else restricted) for model in models[2:5]}
    case.policy(title, _table(classes), facts.Register(classes))
    text = f"{case.say(_RECLASSED)}\n{_table(changed)}"
    case.policy(f"Amendment: {title}", text, facts.Register(classes | changed), since=(case.now + DAY).date())


def _table(classes: dict[str, str]) -> str:
    rows = (f"{model} | {IMPLANTS[model]} | {classes[model]}" for model in sorted(classes))
    return "\n".join(["model | kind | class", *rows])
