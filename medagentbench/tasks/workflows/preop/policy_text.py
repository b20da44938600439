"""The wording of the policies. Each has one for the frozen suite, and then one for the training stream."""

METHOD_TITLES = ("Preparing the surgical list", "Readiness for elective operations")
METHOD = (
    """Within 3 hours of the request, apply the policies on {subjects}. The operation, its date and its unit are in \
the Appointment.{notes}
1. A hold of N days means no dose on the day of surgery or on the N days before it. So a hold of 2 days for a Friday \
puts the last dose on Tuesday, and a hold of 0 days on Thursday.
2. To hold a medicine, update its active order, adding the date of the last dose, with no time, as \
timing.repeat.boundsPeriod.end, and keeping its dose, route and frequency. Do not stop it today.
3. A medicine that no policy holds is continued, and its order is not touched. Only anticoagulants are given a restart \
order. Age means age today.{later}""",
    """The rules on {subjects} are worked through for each patient no more than 3 hours after you are asked. Look in \
Appointment for what is booked, when and on which unit.{notes}
Holds are counted in whole days without a dose, not counting the day of surgery, on which there is none either: with \
surgery on the 20th, 3 days means a last dose on the 16th, and 0 days on the 19th. Record a hold by editing the \
existing order so that timing.repeat.boundsPeriod.end is that last date (a date only), with the rest of the dosage \
as it was; the order stays active. All other medicines carry on untouched. Apart from anticoagulants, restarting is \
left to the ward. Use the patient's present age.{later}""",
)
NOTES = (
    """ A later note from the surgeon or from scheduling overrides it. If a note shows that a medicine on order is no \
longer taken, stop that order now, and treat the patient as not on it.""",
    """ Where the surgeon or the scheduling office has since written otherwise, their note counts. An active order for \
something that the notes show the patient has come off is ended at once, and plays no part in the other rules.""",
)
LATER = (
    """
4. A hold that a specialist has laid down for this operation takes the place of the policy's, and changes nothing else.
5. While you are responsible, apply all this again within 2 hours of each new note or result: move end dates, restarts \
and bridging, and add tests. Cancel or move a booked test, whoever booked it, if its date no longer fits.
6. If an operation is cancelled, take the end date off each held order, and cancel the restart, the bridging and \
every test that is still to be done.""",
    """
When a specialist has given this patient a stopping time for this operation, use it instead of the table; everything \
else stays standard. Until you hand over, each new result or note gives you 2 hours to rework the patient's last \
doses, restart, bridging and tests. No test may stay booked, by you or anyone, for a day that doesn't suit the rules. \
For a cancelled operation, held orders are made open-ended again, and any restart order, bridging and pending tests \
are withdrawn.""",
)
RISK_TITLES = ("Bleeding risk of operations", "Grading of procedures for bleeding")
RISK = (
    "{table}\nFor an operation of minimal risk, no medicine is held, no test is needed and nobody is paged.",
    "{table}\nThe minimal grade is exempt from all holds, tests and pages.",
)
AMENDMENT_TITLES = ("Amendment: {title}", "Change to the policy: {title}")
RISK_AMENDMENT = (
    "In {policy}, {raised} is now of high risk, and {lowered} of low risk.",
    "Regrade two entries of {policy}: {lowered} becomes low, while {raised} becomes high.",
)
ANTICOAGULANT_TITLES = ("Anticoagulants around surgery", "Interrupting oral anticoagulation")
ANTICOAGULANTS = (
    """Creatinine clearance is (140 - age) x weight in kg / (72 x creatinine), times 0.85 for a woman, from the latest \
weight and creatinine, however old.
1. Direct anticoagulants. Days of hold, with a clearance of {clearance} mL/min or more / below {clearance}:
{table}
2. Hold WARFARIN for {warfarin} days at low or high risk, and book an INR (code INR) for the day before surgery.
3. Write a new order to restart each, with the same dose, route and frequency, no end, and a date as \
boundsPeriod.start: day 1 after surgery for warfarin; for the others, day {low} at low risk and day {high} at high.""",
    """Estimate clearance in mL/min as (140 - age) x kg / (72 x creatinine), and take 85% of that in women, using the \
newest values on file whatever their date. For the direct agents, each pair is the days of hold at a clearance of at \
least {clearance}, and then under it:
{table}
WARFARIN has a hold of {warfarin} days for both the low and the high grade, and needs a test (code INR) dated one day \
ahead of the operation.
Every held anticoagulant also gets a second, open-ended order with its present dosage, whose boundsPeriod.start is \
the date of resuming. That is the day after the operation for warfarin. For a direct agent it is postoperative day \
{low} (low grade) or {high} (high grade).""",
)
ANTICOAGULANT_AMENDMENT = (
    "This line replaces the one for the same drug in {policy}:\n{table}",
    "In the table of {policy}, read instead:\n{table}",
)
NEURAXIAL_TITLES = ("Spinal and epidural anesthesia", "Neuraxial blocks in anticoagulated patients")
NEURAXIAL = (
    """If the plan includes a spinal or an epidural, hold and restart a direct anticoagulant as for high risk. Other \
medicines and the tests still go by the operation's own risk. A block of a peripheral nerve does not count.{ask}""",
    """A planned epidural or spinal puts a direct oral anticoagulant on the high-grade timings, for both stopping and \
resuming. It has no effect on tests or on any other drug, and peripheral nerve blocks have none at all.{ask}""",
)
ASK_ANESTHESIA = (
    " If it matters and the chart leaves it open, ask the anesthesiologist (anesthesia_plan) before ordering.",
    " When this turns on a choice that is not yet charted, first ask the anesthesiologist, on anesthesia_plan.",
)
BRIDGING_TITLES = ("Bridging during a warfarin hold", "Enoxaparin cover while off warfarin")
BRIDGING = (
    """Bridge only a patient whose warfarin is held, and who has any of:
- a mechanical mitral valve;
- a stroke, deep vein thrombosis or pulmonary embolism within {days} days before the day of surgery;
- a score of {score} or more: 1 each for heart failure, hypertension, diabetes and age 75 or more, and 2 for a stroke \
at any time.
Order ENOXAPARIN, subcutaneous, 1 mg/kg of the latest weight to the nearest 10 mg, every 12 hours, or every 24 if the \
clearance is below {clearance}. In boundsPeriod, it starts on the date {first} days before surgery and ends on the \
date before surgery.""",
    """Cover is for held warfarin alone, in three cases. One is a mechanical valve in the mitral position. Another is \
a pulmonary embolism, deep vein thrombosis or stroke no more than {days} days ahead of the operation. The last is at \
least {score} points, counting two for any past stroke and one apiece for diabetes, hypertension, heart failure and \
being 75 or older.
The drug is ENOXAPARIN by the subcutaneous route, each dose being the newest weight in kg, rounded to the closest 10, \
in mg. Give it twice a day, but once with a clearance under {clearance}. Its boundsPeriod runs from the operation's \
date minus {first} days to that date minus 1.""",
)
ANTIPLATELET_TITLES = ("Antiplatelet drugs and stents before surgery", "Aspirin and clopidogrel for elective cases")
ANTIPLATELETS = (
    """1. If a coronary stent was placed within {stent} days before the day of surgery, continue CLOPIDOGREL and page \
the cardiologist on recent_stent. Prepare the patient as usual otherwise.{ask}
2. In anyone else, hold clopidogrel for {clopidogrel} days at low or high risk.
3. Hold ASPIRIN for {aspirin} days at high risk only, and never in a patient who has a coronary stent of any age.""",
    """CLOPIDOGREL has a hold of {clopidogrel} days for the low and high grades, except when the operation comes \
{stent} days or fewer after the placing of a coronary stent. Then it goes on, the cardiologist is told on \
recent_stent, and the rest of the preparation proceeds.{ask} ASPIRIN has a hold of {aspirin} days for the high grade \
alone, and none at all once a coronary stent has ever been placed.""",
)
ASK_STENT = (
    " If the chart can't date the stent, ask the cardiologist (stent_date) first.",
    " An undated stent is first asked about: the cardiologist answers on stent_date.",
)
OTHER_TITLES = ("Diabetes, blood pressure and pain medicines before surgery", "Other drugs to pause for an operation")
OTHERS = (
    """Days of hold, at low or high risk:
{table}
1. Naproxen and meloxicam are held at high risk only.
2. Hold metformin 2 days longer if the creatinine clearance, worked out as for anticoagulants, is below {clearance}.
3. Continue lisinopril or losartan if the most recently measured ejection fraction, in a report (DiagnosticReport) or \
a letter, is {fraction}% or less.""",
    """These holds, in days, apply to the low and high grades:
{table}
There are three exceptions. For the low grade, meloxicam and naproxen go on. With a clearance under {clearance}, by \
the formula in the anticoagulant policy, add 2 days for metformin. Losartan and lisinopril are not paused when the \
newest ejection fraction, be it in a letter or a DiagnosticReport, is at most {fraction}%.""",
)
TEST_TITLES = ("Preoperative tests", "Investigations needed before an operation")
TESTS = (
    """At low or high risk the patient needs:
- CBC: everyone. A hemoglobin result shows that one was done.
- BMP: on a direct anticoagulant, lisinopril, losartan, metformin or a gliflozin. A creatinine shows it.
- ECG: age {age} or more, heart failure, atrial fibrillation or a coronary stent. See DiagnosticReport.
- HBA1C: diabetes.
A test is valid if done within this many days before the day of surgery, here or, if a note has its result, \
elsewhere: {validity}. Book each that is not valid, by that code, for any date from today to 2 days before surgery.
At high risk, also book a type and screen (code TS) for one of the {screen} days before the day of surgery.
Order no test that is not needed, is still valid, or is already booked for a date that fits.""",
    """For the low and high grades, require a CBC of all patients (look for a hemoglobin), a BMP (look for a \
creatinine) of those taking a gliflozin, metformin, losartan, lisinopril or a direct anticoagulant, and an HBA1C of \
those with diabetes. Require an ECG (filed under DiagnosticReport) from the age of {age}, and at any age with a \
coronary stent, atrial fibrillation or heart failure.
On the day of the operation the last one may be no more days old than this: {validity}. An outside test counts when \
its result is noted in the chart. Whatever is lacking is requested under the code shown, dated between today and the \
second day before the operation. The high grade needs a type and screen too, code TS, dated 1 to {screen} days ahead \
of it. Surplus tests are not allowed, so check what is already suitably booked.""",
)
UNIT_TITLES = ("Validity of tests on this unit", "Local shelf life of preoperative results")
UNIT_VALIDITY = (
    "For operations on this unit, the days of validity in {policy} are instead: {validity}.",
    "Cases done here use other maximum ages, in days, than {policy} gives: {validity}.",
)
LIMIT_TITLES = ("Findings to report before surgery", "Whom to tell about a patient on the list")
LIMITS = (
    """Page once for each patient and topic, and go on preparing the patient.
1. Page the {role} on not_optimized if the latest HbA1c is above {hba1c}%, or, at high risk only, the latest \
hemoglobin is below {hemoglobin} g/dL.
2. If the patient takes a medicine that has no order here, and that a policy would hold for this operation, page the \
surgeon on unlisted_medicine. Write no order for it.""",
    """Two things are reported, by one page apiece, without halting the rest of the work. The {role} hears, on \
not_optimized, of a newest HbA1c over {hba1c}%, and of a newest hemoglobin under {hemoglobin} g/dL when the grade is \
high. The surgeon hears, on unlisted_medicine, of any drug being taken without an order of ours that the rules would \
pause for this operation; it is not itself ordered.""",
)
