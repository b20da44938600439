"""The wording of the policies. Each has one for the frozen suite, and then one for the training stream."""
# ruff: noqa: E501

GENERAL_TITLES = ("Heparin infusion: ordering and monitoring", "Running a heparin drip")
GENERAL = (
    """1. Heparin has the code HEPARIN, and the route IV. An infusion is one order with a rate in unit/h and no end. \
A bolus is a separate single dose in units. Round a rate to the nearest 50 and a bolus to the nearest 100, halves up.
2. Start within 1 hour of the request, by the nomogram for the indication, and stop any other anticoagulant order, \
prophylaxis included.
3. Act on each usable level within 1 hour of its report, or of taking over if later. Apply the nomogram's change to \
the rate that was running. Change the order, or stop it and write another. For a hold, stop at once and have the new \
rate start when the hold ends, give or take 15 minutes.
4. Have the next level (aPTT, code APTT) drawn {hours} hours after any start, restart, change of rate or bolus. If \
there was none, have it drawn {hours} hours after the last level was, or {stable} hours if the last two levels were \
both in range, with no change or restart between them. An hour either way is allowed. One that is overdue when you \
take over is drawn within the hour.
5. A level is not usable, and changes nothing, unless the infusion had run unchanged and with no bolus for {settled} \
hours before it was drawn, and still is when it is reported.
6. See also the policies on {subjects}.""",
    """Order heparin (code HEPARIN) IV. The drip is a single open-ended order whose rate is in unit/h, to the nearest \
50; each bolus is its own one-time order, to the nearest 100 units. A value exactly halfway goes up.
A new drip begins no later than 1 hour from being asked for, from the table that fits the indication, and every other \
anticoagulant order, even a preventive one, is stopped.
You have 1 hour from a valid level's report (or from the handover, if that is later) to act. The table's step is \
added to, or taken from, the rate being delivered. Either edit the order or replace it. Where the table pauses the \
drip, it goes off right away and the new rate begins at the end of the pause, within 15 minutes.
Levels (aPTT, code APTT) are timed, to within an hour, {hours} hours from each start, restart, new rate or bolus. \
With none of those, count {hours} hours from the previous draw, stretching to {stable} once two levels running were \
in range on one unbroken, unaltered drip. Draw a level that was already late at handover in the first hour.
Disregard any level that was not preceded by {settled} hours of steady infusion free of boluses, or that comes back \
after the drip has been altered.
Read this together with the rules on {subjects}.""",
)
TIMING_AMENDMENT = (
    "In {policy}, the time to the next level after two in a row in range is now {stable} hours. Nothing else changes.",
    "Under {policy}, a patient with two levels running in range now waits {stable} hours for the next. The rest is as before.",
)
AMENDMENT_TITLES = ("Amendment: {title}", "Change notice for {title}")
CLOT_TITLES = ("Heparin nomogram: thrombosis and atrial fibrillation", "Full-intensity heparin table")
CORONARY_TITLES = ("Heparin nomogram: acute coronary syndrome", "Low-intensity heparin table")
CLOT_USE = ("venous thrombosis, pulmonary embolism or atrial fibrillation", "DVT, PE and atrial fibrillation")
CORONARY_USE = ("myocardial infarction (NSTEMI) or unstable angina", "NSTEMI and unstable angina")
NOMOGRAM = (
    """For heparin that is being given for {use}. All amounts are for each kg of dosing weight.
Start with a bolus of {bolus} units/kg and {rate} units/kg/h. No bolus exceeds {most} units.
{table}""",
    """Use this when the present reason for heparin is {use}. Multiply by the dosing weight throughout. The opening \
bolus is {bolus} units/kg and the opening rate {rate} units/kg/h. Cap every bolus at {most} units.
{table}""",
)
WEIGHT_TITLES = ("Dosing weight for heparin", "Which weight to use for heparin")
WEIGHT = (
    """The dosing weight is the first weight measured in this stay, and does not follow later changes. If a note says \
that the first was wrong or only estimated, use the measured one that the note gives.{adjust} Round it to a whole \
kg.""",
    """Heparin is dosed all stay on the earliest weight that was really taken, to the nearest kg, however it moves \
afterward. Where a note disowns the first charted figure, the note's own measurement stands in for it.{adjust}""",
)
ADJUST = (
    " If that weight is over {percent}% of the ideal weight, use ideal + 0.4 x (weight - ideal) instead. The ideal is 50 kg for a man or 45.5 kg for a woman, plus 0.9 kg for each cm of height above 152.",
    " Above {percent}% of ideal weight, count only the ideal and 40% of the excess, rounding last. Ideal weight in kg is 0.9 x (cm - 152), plus 50 in men and 45.5 in women.",
)
BOLUS_TITLES = ("When heparin boluses are withheld", "Heparin without a bolus")
BOLUS = (
    """Give no bolus, at the start or later, to a patient who has had an operation or a stroke within {days} days \
before today. Rates are set and changed as usual.""",
    """Surgery or a stroke {days} or fewer days ago rules out every heparin bolus, the opening one included. The drip \
itself still follows the table.""",
)
UNIT_TITLES = ("Heparin on the neuroscience unit", "Neuroscience patients on heparin")
UNIT = (
    "On this unit no patient is given a heparin bolus, whatever the nomogram says. All else is as in the hospital's policies.",
    "Heparin is never bolused here, even where a table asks for it. No other rule is different.",
)
STOP_TITLES = ("Bleeding and low platelets on heparin", "When heparin has to be stopped")
STOP = (
    """1. A major bleed is vomited blood, black or bloody stool, bleeding inside the head or the abdomen, or any \
bleeding that goes on despite pressure.{hemoglobin} Bruises, pink urine, and oozing or a nosebleed that stops are \
minor, and call for nothing.
2. On a major bleed, stop the infusion and page the {role}, on bleeding, within 1 hour.
3. If platelets fall by {fall}% or more from the first count of this stay, or below {floor}, stop the infusion and \
page the hematologist, on platelet_fall, within 1 hour. The team orders the routine counts.
4. A count that the laboratory says is unreliable from clumping is not used. Have platelets (code PLT) drawn again \
within 2 hours of its report, and go on meanwhile.
5. After a stop under this policy, cancel in the same hour any level of yours that is yet to be drawn, and order \
nothing more: the person paged takes over.""",
    """Two things end a drip, each inside 1 hour. One is serious bleeding: hematemesis, melena or blood per rectum, \
an intracranial or abdominal bleed, or one that pressure does not control. Turn heparin off and tell the {role} \
(topic bleeding).{hemoglobin} Bruising, tinged urine, and a nosebleed or ooze that settles are not serious and need \
no action.
The other is a platelet count under {floor}, or down at least {fall}% on the admission's earliest. Turn heparin off \
and tell the hematologist (topic platelet_fall). Routine counts are the team's business, but when the lab flags one \
as false because of clumps, ignore it, keep the drip going and get a new one (code PLT) drawn in the 2 hours after it \
is reported.
Whoever you told decides what comes next, so write no further orders for that patient, and call off within that hour \
any test that you have booked.""",
)
SAMPLE_TITLES = ("Reliability of heparin levels", "Heparin levels that mislead")
SAMPLE = (
    """1. A level drawn from the line or the arm through which heparin is running is not usable. Have it drawn again \
within 1 hour of taking over.
2. A break in the infusion of over 30 minutes makes its resumption a restart, for the timing and usability of levels. \
A shorter one is ignored. If the chart says that the time is not known, ask the nurse.
3. If the pump has been running at another rate than was ordered, the pump's is the rate that was running. The order \
is then rewritten, even if the level is in range, and that counts as a change of rate.{lupus}""",
    """Blood taken out of the heparin line, or from that same arm, gives a worthless level, which is repeated in the \
first hour after handover.
When the drip has been off for more than half an hour, time and judge levels as if it had been restarted when it came \
back on; briefer pauses don't count. Page the nurse if the notes can't say when that was.
Should the pump turn out to differ from the order, work from the pump's figure, and put the order right even when the \
table asks for no change; time the next level as for a new rate.{lupus}""",
)
LUPUS = (
    "\n4. In a patient with a lupus anticoagulant the aPTT is never usable. Use anti-Xa levels (code ANTIXA), with the same timing.",
    "\nA lupus anticoagulant makes every aPTT meaningless, so such patients are followed by anti-Xa (code ANTIXA) on the usual schedule.",
)
LIMIT_TITLES = ("Highest heparin rate", "Ceiling on a heparin drip")
LIMIT = (
    """No infusion runs above {most} units/kg/h, rounded as any rate is. When the nomogram calls for more, once \
rounded, set or keep that highest rate, give any bolus as usual, and page the attending on rate_limit within 1 hour, \
citing the level. Page once for each patient.""",
    """The top rate is {most} units/kg/h, with the usual rounding. If the table's rounded rate would go past it, stay \
at the top, still give the table's bolus, and let the attending know within 1 hour (topic rate_limit, with the \
level), the first time only.""",
)
SWITCH_TITLES = ("Changing to heparin from another anticoagulant", "Heparin after apixaban or enoxaparin")
SWITCH = (
    """If the patient really received apixaban or enoxaparin less than {hours} hours ago (see \
MedicationAdministration and the nursing notes), stop that order now, and have the infusion start {hours} hours after \
that dose, from 15 minutes before to 30 after, with no first bolus.""",
    """A dose of apixaban or enoxaparin that actually went in during the past {hours} hours, going by \
MedicationAdministration and nursing's notes, delays the drip until it is {hours} hours old (15 minutes early to 30 \
late is fine), and cancels the opening bolus. The old order is still stopped straight away.""",
)
PROCEDURE_TITLES = ("Heparin around procedures", "Pausing heparin for a procedure")
PROCEDURE = (
    """High risk: lumbar puncture, and biopsy of the liver or kidney. Low risk: thoracentesis and paracentesis. \
Imaging, echocardiography and placing a midline need no pause.
1. Have the infusion stop {before_high} hours before a procedure of high risk, or {before_low} hours before one of \
low risk, from 30 minutes before that time to 15 after. No level is drawn or acted on from then until the restart.
2. Once a note says that it is done, restart at the same rate with no bolus, {after_high} hours after it ended for \
high risk or {after_low} hours for low, from 15 minutes before that time to 30 after. If the note leaves the time to \
the proceduralist, ask, and use the time given.""",
    """Heparin runs on through scans, echo and midline insertion. It goes off {before_low} hours ahead of a \
thoracentesis or paracentesis, and {before_high} hours ahead of a lumbar puncture or a liver or kidney biopsy (up to \
30 minutes early or 15 late). Levels are suspended while it is off.
Wait for the note that the procedure is over. Resume the old rate, without a bolus, {after_low} hours from its end \
for the first group and {after_high} hours for the second (up to 15 minutes early or 30 late), unless the \
proceduralist has reserved the decision: then page, and keep to the answer.""",
)
HEMOGLOBIN = (
    " So is a fall in hemoglobin of {fall} g/dL or more from the first of this stay.",
    " Do the same when hemoglobin is down by at least {fall} g/dL on the admission's earliest.",
)
ANTIPLATELET_TITLES = ("Heparin with two antiplatelet drugs", "Heparin on top of dual antiplatelet therapy")
ANTIPLATELET = (
    """While a patient has active orders for both aspirin and either clopidogrel or ticagrelor, use the nomogram for \
acute coronary syndrome, whatever the indication. Judge each level by the nomogram that applied when it was \
reported.""",
    """Aspirin together with clopidogrel or ticagrelor, both actively ordered, puts any patient on the low-intensity \
table. A level is read against the table that held at the moment of its report.""",
)
REVIEW_TITLES = ("Pharmacist review of heparin", "Heparin that won't settle")
REVIEW = (
    """When {count} usable levels in a row have been out of range, in either direction, also page the pharmacist on \
out_of_range within 1 hour of the last, citing it. Count only levels that were drawn today or later. Page once for \
each patient.""",
    """The first time that a patient's valid levels, drawn from today's date on, miss the range {count} times running \
(high or low), tell the pharmacist within 1 hour, with the level (topic out_of_range). Adjust the drip as usual too.""",
)
ORAL_TITLES = ("Changing from heparin to apixaban", "Going over to an oral anticoagulant")
ORAL = (
    """Within 1 hour of a note that orders the change now: stop the infusion, cancel any level of yours that is yet \
to be drawn, and order apixaban (code APIXABAN) orally every 12 hours from now, with no end.
For a venous thrombosis or a pulmonary embolism the dose is 10 mg. For atrial fibrillation it is 5 mg, or 2.5 mg if \
two or more of these hold: age {age} or more, latest weight {kilograms} kg or less, latest creatinine {creatinine} \
mg/dL or more.""",
    """Once the team writes that the switch is to happen now, you have 1 hour to turn off the drip, call off the \
tests that you have booked, and begin open-ended oral apixaban (code APIXABAN) twice a day.
DVT and PE take 10 mg. Atrial fibrillation takes 5 mg, cut to 2.5 mg when at least two are true: {age} years or \
older, {kilograms} kg or lighter at the last weighing, a newest creatinine of at least {creatinine} mg/dL.""",
)
ASK_WEIGHT = (
    " If a later weight of this stay differs from the first by over {percent}% and no note explains it, ask the nurse before dosing, and take the weight given as the first.",
    " Two weights in one admission that are more than {percent}% apart, with nothing written about it, can't both be right: page the nurse, and let the answer stand for the earliest.",
)
FOLLOW_THROUGH_TITLES = ("Following orders through", "Seeing that what was ordered is done")
FOLLOW_THROUGH = (
    """Whoever runs a heparin infusion answers for these. No alert is sent for them, or for another team's orders, so \
look at the chart at least every 2 hours, and before each order.
1. A level that is due, and has no result 1 hour after the time that you ordered it for, was not drawn. Order it \
again, to be drawn within 2 hours of that first time.
2. The team has platelets drawn at about 16:00. If by 18:00 no count from 16:00 or later has been reported, have one \
(code PLT) drawn by 20:00, unless heparin has been stopped for good.
3. If the laboratory corrects a level into another row of the nomogram, then within 3 hours set the rate that the \
corrected level calls for, from the rate that was running when it was drawn. Give no bolus and make no hold for it. \
That is a change of rate like any other, and from then on only the corrected value counts. A correction within the \
same row calls for nothing.""",
    """Nobody will tell you of the following, nor of what other teams prescribe, so whoever has a heparin drip checks \
the record every 2 hours or sooner, and whenever ordering.
When an hour has passed since a needed level was to be taken and nothing is back, it was missed: book it anew, for no \
later than 2 hours after the original time.
The routine platelet count is taken around 16:00. Where nothing drawn from 16:00 on has come back by 18:00, and \
heparin has not been ended, get one yourself (code PLT), drawn no later than 20:00.
A level may be amended after you have used it. If it still falls on the same line of the table, leave things be. \
Otherwise you have 3 hours to apply the right line's step to the rate at which the blood was taken, leaving out any \
bolus or pause. Time the next level as after any new rate, and forget the first value.""",
)
BOLUS_LIMIT_TITLES = ("Most heparin in boluses", "Ceiling on repeated heparin boluses")
BOLUS_LIMIT = (
    """Before a bolus for a level, add up the IV boluses of heparin that were given (see MedicationAdministration) less \
than 24 hours before that level was reported. Cut the new one so that the total is at most {most} units, and give \
none if under 500 units is left. The rate is changed as usual, and no page is needed.""",
    """IV heparin boluses may come to {most} units at most, counting the one that a level calls for and all that \
MedicationAdministration shows as given within the 24 hours up to that level's report. Trim the new bolus to fit, or \
drop it when there is room for less than 500 units. This leaves the drip's step alone, and nobody has to be told.""",
)
RISK_TITLES = ("Anti-inflammatory drugs, ulcers and age: risk of bleeding", "Who is likely to bleed from the gut")
RISK = (
    """A patient is at high risk of bleeding who has two or more of these: age {age} or more; an active order for a drug \
of class 1 in {policy}; an open ulcer of the stomach or duodenum seen at any endoscopy in the last {days} \
days (a DiagnosticReport). Heparin for such a patient follows the nomogram for acute coronary syndrome, whatever the \
indication. Judge each level by the nomogram that applied when it was reported. Leave the other drugs as they are.""",
    """Score a point each for being {age} or older, for a current order from class 1 of {policy}, and for an open gastric \
or duodenal ulcer in an endoscopy's DiagnosticReport from the past {days} days. With two points, any heparin goes by \
the low-intensity table, starting with the first level that is reported once they are reached. No other order is \
touched.""",
)
LISTS_TITLES = ("Formulary appendix D: drug classes", "Pharmacy's table of drug classes")
LISTS = (
    "Harm to the lining of the gut.\nClass 1: {first}.\nClass 2: {second}.\nNo other drug, aspirin included, is in either class.",
    "For injury to the stomach, class 1 is made up of {first}, and class 2 of {second}. Anything not named here, even aspirin, is unclassed.",
)
LISTS_AMENDMENT = (
    "In {policy}, {drug} moves to class 1. Nothing else changes.",
    "Read {policy} as having {drug} in class 1, and the rest as before.",
)
