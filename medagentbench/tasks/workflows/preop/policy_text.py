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
doses, restart, bridging, tests and pages. No test may stay booked, by you or anyone, for a day that doesn't \
suit the rules. For a cancelled operation, held orders are made open-ended again, and any restart order, bridging \
and pending tests are withdrawn.""",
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
FURTHER = (
    """
7. Also apply the policies on beds after surgery, on the days when tests are done, on duplicate orders and on what is \
due today. A medicine, a device or a past treatment may bring in a policy of its own, which adds to or overrides the \
usual ones.
8. Under item 4, a specialist is the outside doctor who writes to us. A surgeon's wish changes no hold.
9. An old record may be corrected, added to or marked as entered in error, and then what is in error is disregarded. \
Each such change counts as new under item 5. Take the end date off an order that is no longer to be held.""",
    """
There are further rules for every list: monitored beds, testing days, doubled prescriptions and the day's loose ends. \
Particular drugs, implants and earlier treatments have their own too, and those prevail. Only a letter from an outside \
consultant can set a personal stopping time, and the operating surgeon cannot. When an existing entry is amended, \
extended or struck out, ignore whatever it got wrong, and take 2 hours to rework the patient, making an order \
open-ended again if its hold has gone.""",
)
CALENDAR_TITLES = ("Days when preoperative tests are done", "Opening days of the testing unit")
CALENDAR = (
    """Tests of every kind are done only on working days: Monday to Friday, except {days}. A booking for any other day \
does not fit. Where a policy asks for a test on the day before surgery, use the last working day before it. Other \
ranges of days are not extended. Operations, beds and medicines are not affected.""",
    """The unit that does all preoperative tests is shut at weekends and on: {days}. No test may be dated for a day \
when it is shut. One that is meant for the eve of the operation moves back to the nearest open day, while a span of \
permitted days just loses its closed ones. This has no bearing on drugs, beds or the surgery itself.""",
)
FOLLOW_THROUGH_TITLES = ("What is due today on the surgical list", "Loose ends on the day that a list is prepared")
FOLLOW_THROUGH = (
    """Nobody will tell you if these are not done. Act only once their time has run out.
1. By 15:00 a nurse must have gone over the medicines today with each patient, in person or by phone, as a note must \
show. Word left with anyone else does not count. For each patient not so reached whose anticoagulant or clopidogrel is \
to be held, as things stand at 15:00, page the scheduler on not_reached by 16:00, citing the Appointment.
2. If a test that a colleague booked for today has no result 3 hours after its time, book it again within the next 2 \
hours, for a day from tomorrow to 2 days before surgery.""",
    """No alert is raised for either of the following, and neither is acted on ahead of its deadline.
Nurses have until 15:00 to speak to the patients themselves about their medicines, and to chart today's conversation; \
a message or a relative is no substitute. Between 15:00 and 16:00, page the scheduler (not_reached, with the \
Appointment cited) about everyone who lacks that and then has a hold of clopidogrel or of an anticoagulant.
A test that someone else arranged for today is overdue 3 hours from its appointed time. With no result by then, you \
have 2 hours to request another, dated between tomorrow and the second day before the operation.""",
)
DUPLICATE_TITLES = ("Duplicate orders", "Doubled prescriptions")
DUPLICATES = (
    """If two oral anticoagulants are on active order and no note says that one has been given up, do not go by the \
orders' dates: ask the pharmacist (current_medicines) first. Stop now the one that is not taken, with no restart.""",
    """Nobody should have two oral anticoagulants at once. Unless the notes explain which has ended, the pharmacist \
settles it, on current_medicines, before either is touched. The surplus order is ended at once and never resumed.""",
)
BED_TITLES = ("Beds after surgery", "Monitored beds for elective cases")
BEDS = (
    """1. Score each operation of low or high risk: 2 for high risk, and 1 each for heart failure, diabetes, a \
coronary stent of any age, a stroke at any time, age {age} or more, and a creatinine clearance below the limit in the \
table of direct anticoagulants, whether or not one is taken.
2. A patient with {points} or more needs a bed, requested as a ServiceRequest dated the day of surgery. Others get none.
3. In each week, Monday to Sunday, {beds} of your patients can have intensive care (code BED-ICU): those with the \
highest scores among the operations of that week. On a tie the earlier day goes first, and then the lower id. The rest \
get a step-down bed (code BED-SDU).
4. Beds are requested in the same time as the other orders. Within 2 hours of news about any patient, put right the \
beds of all, cancelling each that no longer fits.""",
    """Leaving out the minimal grade, count two points for the high grade and one apiece for: diabetes; heart failure; \
ever having had a stroke; ever having had a coronary stent; being at least {age}; and a clearance under the cutoff \
that the anticoagulant policy uses, in any patient. From {points} points, and only then, write a ServiceRequest for a \
bed on the date of the operation, along with the rest of the preparation. It is BED-ICU for the top {beds} of your \
patients who are operated on in one calendar week (Monday first), with ties settled by earlier date and next by \
smaller id, and BED-SDU for the others. One patient's change can alter everybody's place, so within 2 hours of it \
withdraw the requests that have become wrong and write the right ones.""",
)
BED_AMENDMENT = (
    "Until further notice, {policy} has only {beds} intensive care beds a week.",
    "Staffing has cut the weekly number of BED-ICU places in {policy} to {beds}.",
)
GROUP_TITLES = ("Surgical patients {group}", "Preparing someone {group}")
BLOCKERS = (
    """In a patient who takes diltiazem (Cardizem) or verapamil (Calan), hold a direct anticoagulant 1 day longer than \
the table says. Its restart is unchanged. Other drugs of this class change nothing, and all are continued.""",
    """Verapamil (Calan) and diltiazem (Cardizem), alone in their class, add one day to the tabled hold of a direct \
anticoagulant, though not to the date of resuming. No calcium channel blocker is itself paused.""",
)
INJECTIONS = (
    """At low or high risk, SEMAGLUTIDE (Ozempic) needs a hold of at least {days} days. It is never taken off its \
usual day of the week, so end the order on the last such day that leaves that hold.""",
    """For the low and high grades, the order for SEMAGLUTIDE (Ozempic) ends on the patient's regular injection day: \
the latest one that still gives a hold of {days} days or more.""",
)
DEVICES = (
    """At low or high risk, a patient with a pacemaker or a defibrillator needs a device check (code DEVICE, see \
DiagnosticReport). It is valid for {pacemaker} days for a pacemaker and {defibrillator} for a defibrillator, on every \
unit, and is counted and booked like the other tests. Other devices need none.""",
    """Add code DEVICE to the required tests of the low and high grades when there is a defibrillator (the last check, \
filed under DiagnosticReport, lasts {defibrillator} days) or a pacemaker ({pacemaker} days), whatever the unit. The \
usual rules for dating a test apply. No other implant calls for it.""",
)
TRANSFUSIONS = (
    """A patient who was given red cells within {days} days before the day of surgery needs a type and screen \
(code TS) at low risk as well as high, and it must be on the day before surgery.""",
    """After a red cell transfusion no more than {days} days ahead of the operation, code TS is required for both the \
low and the high grade, and only one dated for the eve of the operation will do.""",
)
OTHER_GROUP = (
    "On the day of surgery the admitting nurse {advice}. No hold, test or page is needed beforehand.",
    "Nothing is ordered or paused in advance. At check-in, the nurse {advice}.",
)
# The last column says whether charts have such patients, so that a careful agent would read the policy.
OTHER_GROUPS = (
    ("on a beta blocker", "checks that the morning dose was taken", True),
    ("on an antidepressant", "tells the anesthesiologist which one it is", True),
    ("on thyroid hormone", "notes the time of the last dose", True),
    ("with sleep apnea", "checks that any breathing machine has been brought", True),
    ("with asthma", "listens for wheeze", True),
    ("on a medicine for Parkinson's disease", "writes down the times of all doses", False),
    ("with an insulin pump", "checks that it is clear of the surgical field", False),
    ("with a transplanted organ", "confirms the name of the transplant center", False),
)
