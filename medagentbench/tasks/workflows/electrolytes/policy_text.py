"""The wording of the policies. Each has one for the frozen suite, and then one for the training stream."""

POTASSIUM_TITLES = ("Potassium replacement", "Treating low potassium")
POTASSIUM = (
    """Applies to adults, on results drawn today. Act within 2 hours of the result, or of the start of the round if \
later.
1. Give potassium chloride (code KCL) by the latest usable potassium, in mmol/L:
{scale}
2. Order the whole amount as one single dose, with no rate: nursing divides or infuses it.
3. After potassium in any form, have a potassium level (code K) drawn {earliest} to {latest} hours after the last \
dose, and treat that level by this policy again. A level drawn sooner than {earliest} hours after a dose is not used \
for any purpose.
4. Do not replace a level that needs no dose.{others}""",
    """For adult patients. Only blood taken today counts, and the dose is due no more than 2 hours after the result \
is in or the round begins, whichever comes last.
The drug is potassium chloride, code KCL, and the newest valid potassium (mmol/L) sets the amount:
{scale}
Write it as a one-time order for the full amount and leave the rate to the nurse. Whenever potassium has gone in, as \
any salt, a repeat potassium (code K) is drawn between {earliest} and {latest} hours from the last dose, and is \
handled just like the first. Ignore altogether a level taken under {earliest} hours from a dose.{others}""",
)
OTHERS = (
    "\n5. This and the magnesium and phosphate policies are subject to those on {subjects}.",
    "\nFor potassium, magnesium and phosphate alike, see also the rules on {subjects}.",
)
UNIT_TITLES = ("Potassium scale for the step-down unit", "Step-down patients: potassium doses")
UNIT_SCALE = (
    """On this unit the following takes the place of the scale in the hospital's potassium policy. All else there \
stands.
{scale}""",
    """Patients here are dosed with potassium chloride from this table instead of the general one. No other rule \
changes.
{scale}""",
)
MAGNESIUM_TITLES = ("Magnesium replacement", "Treating low magnesium")
MAGNESIUM = (
    """Once a day, on today's first usable magnesium (mg/dL), and within 2 hours of it or of the start of the round, \
give one dose of magnesium sulfate (code MGSO4), always IV:
{scale}
No recheck is needed before tomorrow.""",
    """Magnesium sulfate, code MGSO4, goes in by the IV route only, as a one-time order. Use the earliest valid \
magnesium of the day (mg/dL), allow at most 2 hours from the result or the round's start, and don't repeat it that \
day.
{scale}""",
)
PHOSPHATE_TITLES = ("Phosphate replacement", "Treating low phosphate")
PHOSPHATE = (
    """Once a day, on today's first usable phosphate (mg/dL), and within 2 hours of it or of the start of the round, \
give one dose:
{scale}
Use potassium phosphate (code KPHOS) if the latest usable potassium is below {below}, and otherwise sodium phosphate \
(code NAPHOS). Each mmol of KPHOS holds 1.5 mEq of potassium. Subtract that from the potassium chloride that is due \
on the same potassium level, after every other adjustment but a limit. Round what is left down to a multiple of 5 \
mEq, and give none if it is under 10. Phosphate needs no recheck before tomorrow.""",
    """The day's earliest valid phosphate (mg/dL) earns a single dose, at most 2 hours from the result or the round's \
start, and none is repeated that day.
{scale}
Which salt: with the newest valid potassium under {below}, potassium phosphate, code KPHOS; at or over it, sodium \
phosphate, code NAPHOS. KPHOS brings 1.5 mEq of potassium per mmol, which comes off any potassium chloride for that \
same potassium result once all other changes, bar any limit, are made. The remainder is rounded down to the nearest 5 \
mEq, and dropped when less than 10.""",
)
ROUTE_TITLES = ("Route of electrolyte replacement", "By mouth or by vein: potassium and phosphate")
ROUTE = (
    """Potassium and phosphate are given by the oral route. Give the same dose IV instead if, when it is ordered, the \
patient is allowed nothing by mouth including medicines, is vomiting, or cannot swallow safely. A patient who is \
fasting but may have medicines with sips takes them orally. Diet orders are ServiceRequests.{ask}""",
    """Oral is the default for potassium and phosphate, even when fasting, so long as pills are permitted. Switch to \
IV, at an unchanged dose, for someone who at the time of ordering is vomiting, has an unsafe swallow, or is barred \
from even medicines by mouth. Look among the ServiceRequests for the diet.{ask}""",
)
ASK_ROUTE = (
    " If the chart says that this is not known, ask the nurse before ordering.",
    " Where the notes leave the matter open, page the nurse first and go by the reply.",
)
KIDNEY_TITLES = ("Electrolyte replacement in kidney impairment", "Renal limits on potassium, magnesium and phosphate")
KIDNEY = (
    """Creatinine clearance is (140 - age) x weight in kg / (72 x creatinine), times 0.85 for a woman, from the \
latest weight and creatinine.
1. On dialysis at present, or clearance below {exclude} mL/min: give no potassium, magnesium or phosphate. If any of \
the three is low enough for a dose, page the nephrologist once, on kidney_exclusion, within 2 hours.
2. Clearance below {halve} mL/min{rise}: halve each dose of the three, once. Halve potassium chloride after any \
addition or subtraction for the heart or for drugs, round it down to a multiple of 5 mEq, and give none if it is \
under 10.""",
    """Work out clearance with the most recent creatinine and weight: (140 minus age) times kg, over 72 times \
creatinine, and 85% of that in women.
Nobody who is now being dialyzed, or whose clearance is under {exclude} mL/min, gets potassium, magnesium or \
phosphate from the round. When one of their levels would have earned a dose, the nephrologist is told once, within 2 \
hours (topic kidney_exclusion).
With a clearance under {halve} mL/min{rise}, all three are given at half dose, never less. For potassium chloride, \
halving follows any change for the heart or for other drugs; then round down to the nearest 5 mEq, and omit less than \
10.""",
)
RISE = (
    ", or a creatinine that is {rise} mg/dL or more above the lowest of this stay",
    ", or when creatinine has climbed at least {rise} mg/dL from this admission's lowest",
)
AMENDMENT_TITLES = ("Amendment: {title}", "Change notice for {title}")
KIDNEY_AMENDMENT = (
    "In {policy}, the clearance below which doses are halved is now {halve} mL/min. Nothing else changes.",
    "Half doses under {policy} now begin at a clearance under {halve} mL/min. The rest of it is as before.",
)
LIMIT_AMENDMENT = (
    "In {policy}, the daily limit is now {most} mEq. Nothing else changes.",
    "The ceiling that {policy} sets for one day becomes {most} mEq. The rest of it is as before.",
)
SAMPLE_TITLES = ("Unreliable blood samples", "When a specimen can't be trusted")
SAMPLE = (
    """A sample is unusable if it was hemolyzed, or was drawn from or above a line while fluid was running. Lipemia \
and icterus do not matter. Do not act on, or report as critical, the potassium, magnesium or phosphate of such a \
sample; its other results may be used. If it is today's, have all three drawn again (codes K, MG and PHOS) within 2 \
hours of the start of the round, or of the report of the fault if later, and act on the new results when they \
come.""",
    """Hemolysis spoils a specimen, and so does taking it out of, or upstream of, a running drip. A lipemic or \
icteric one is fine. Everything else in it still counts, but its potassium, magnesium and phosphate are neither \
treated nor escalated. When that happens to today's blood, a fresh K, MG and PHOS (those are the codes) must be drawn \
in the round's first 2 hours, or within 2 of the problem coming to light, and those results are treated once they are \
back.""",
)
COMFORT_TITLES = ("Comfort-focused care", "Patients receiving comfort measures only")
COMFORT = (
    """From the time that a patient's care is changed to comfort measures only, electrolytes are not replaced, \
rechecked or escalated, whatever the level. Cancel within 1 hour any level of yours that is yet to be drawn. An order \
not to resuscitate does not by itself mean comfort measures only.""",
    """Once the goal is comfort alone, stop chasing electrolytes: no doses, no repeat levels and no pages about them, \
and tests that you have booked are called off within the hour. Being DNR is a different thing, and changes none of \
the usual treatment.""",
)
CRITICAL_TITLES = ("Critical laboratory values", "Panic results and who is told")
CRITICAL = (
    """A usable potassium of {level} mmol/L or less is critical. Whoever does the replacement round pages the {role}, \
on critical_result and citing the result, within 1 hour of the result or of the start of the round if later. Once a \
day for each patient is enough. Replacement goes ahead as usual. No level of magnesium or phosphate is paged as \
critical.""",
    """Potassium at or under {level} mmol/L on a valid sample is a panic value; magnesium and phosphate have none. \
The person replacing electrolytes has 1 hour, from the result or the round's start, whichever is later, to page the \
{role} (topic critical_result) with that result, once per patient and day. Treat it in the normal way as well.""",
)
CARDIAC_TITLES = ("Potassium in patients at cardiac risk", "Higher potassium goal for the heart")
CARDIAC = (
    """A patient is at cardiac risk who has an active order for digoxin, or has had ventricular tachycardia or rapid \
atrial fibrillation during this stay. While such a patient's potassium is below {target} mmol/L, add {extra} mEq to \
the dose from the scale, even where the scale gives none. This comes before any subtraction or halving.""",
    """This covers anyone with digoxin currently ordered, and anyone in whom ventricular tachycardia or atrial \
fibrillation with a fast rate has occurred since admission. For a potassium under {target} mmol/L they get {extra} \
mEq on top of the table's amount, which may be zero. Do so ahead of anything that lowers the dose.""",
)
SPARING_TITLES = ("Potassium with potassium-sparing drugs", "Drugs that hold on to potassium")
SPARING = (
    """If the patient has an active order for spironolactone, eplerenone or triamterene, alone or in a combination, \
take {less} mEq off each dose of potassium chloride, after any addition and before any halving for the kidneys. Give \
none if under 10 mEq is left. An order that is on hold or stopped does not count.""",
    """Every potassium chloride dose is {less} mEq smaller while spironolactone, eplerenone or triamterene \
(combination products too) is actively ordered, not held or stopped. Subtract it once all additions are made, and \
ahead of renal halving. Less than 10 mEq is not given.""",
)
LIMIT_TITLES = ("Daily limit of potassium", "Most potassium in one day")
LIMIT = (
    """No patient gets more than {most} mEq of potassium, in all forms together, between one midnight and the next. \
Count what the patient really received (see MedicationAdministration and the nursing notes): a dose that was refused, \
vomited or did not run in counts as never given, for every purpose. If the chart says that this is not known, ask the \
nurse.
Also count the potassium in IV fluids (see MedicationRequest): all that has run or will run between the two \
midnights, from when the order was written until its end, or until a note says that it was taken down. Fluids count \
for this limit only, and are not a dose.
Apply the limit last. Cut a dose of potassium chloride to what is left, rounded down to a multiple of 5 mEq. If a \
dose is due and under 10 mEq is left, give none, and page the covering hospitalist on dose_limit within 2 hours, \
citing the level.""",
    """The ceiling is {most} mEq of potassium per calendar day, every salt included. Go by what actually went in, \
from MedicationAdministration and from nursing's notes. Treat a dose that was declined, thrown up or never infused as \
if it had not existed, and page the nurse if the notes can't tell. A maintenance drip (a MedicationRequest) uses up \
the ceiling too, with every hour of it that falls on today's date, past or still to come, from the writing of the \
order to its end or to when nursing took it down. It has no bearing on the timing of levels.
This is the final step: trim potassium chloride to the room remaining, down to the nearest 5 mEq. When a dose is \
called for and the room is less than 10 mEq, withhold it and tell the covering hospitalist within 2 hours (topic \
dose_limit), with the level.""",
)
DIURETIC_TITLES = ("Potassium with loop diuretics", "Making up for diuretic losses")
DIURETIC = (
    """Add up the loop diuretic that was given (see MedicationAdministration) in the 24 hours before the round began, \
as IV furosemide: oral furosemide counts half, and 1 mg of bumetanide by any route counts as 40 mg. If it comes to \
{milligrams} mg or more, add {extra} mEq to every dose that the potassium scale gives today. Add nothing where the \
scale gives none.""",
    """A patient whose MedicationAdministration entries show at least {milligrams} mg of IV furosemide, or its equal, \
in the day leading up to the round's start gets {extra} mEq more each time today that the table itself calls for \
potassium. By mouth, furosemide is worth half as much. Bumetanide is worth 40 times as much, however given.""",
)
URINE_TITLES = ("Electrolyte replacement with low urine output", "Oliguria and electrolyte doses")
URINE = (
    """Where urine output is charted, add the entries of the 12 hours before the round began, and any measured volume \
from those hours that a note says is missing from them. If that is below {least} mL/kg/h by the latest weight, halve \
today's doses of potassium, magnesium and phosphate as for kidney impairment. A dose is never halved twice.""",
    """For patients whose urine is being measured, take the total over the 12 hours up to the round's start, \
including a measured amount that nursing says never reached the flowsheet. Under {least} mL per kg of current weight \
per hour, treat them all day as having reduced clearance: half doses of all three, but not a quarter.""",
)
LINE_TITLES = ("IV potassium and venous access", "Potassium through a peripheral line")
LINE = (
    """An IV dose of potassium chloride is at most {most} mEq, after all other adjustments, unless the notes show a \
central line that is in place and cleared for use. A PICC, a jugular or subclavian catheter and an accessed port are \
central. A midline is not. What is cut off is not given later.""",
    """Without working central access (PICC, jugular, subclavian, or a port with a needle in it; a midline doesn't \
qualify), cap each IV order of potassium chloride at {most} mEq once everything else is worked out, and drop the \
excess. Assume peripheral access unless a note says otherwise.""",
)
MAGNESIUM_FIRST_TITLES = ("Magnesium before potassium", "Sequence when magnesium is very low")
MAGNESIUM_FIRST = (
    """When today's first usable magnesium is {level} mg/dL or less, the first dose of potassium chloride of the \
round must not start until 1 hour after the magnesium is ordered. Give it a later start, or order it then. It has 1 \
hour longer than usual in which to start. Phosphate is not delayed.""",
    """With a magnesium at or under {level} mg/dL this morning, leave at least an hour between ordering the magnesium \
and the start of the round's first potassium chloride, whose usual 2 hours to get going become 3. Phosphate goes \
ahead at once.""",
)
CALCIUM_TITLES = ("Phosphate with high calcium", "When calcium rules out phosphate")
CALCIUM = (
    """Give no phosphate if the corrected calcium is above {level} mg/dL. That is the latest calcium + 0.8 x (4 - the \
latest albumin). No page is needed.""",
    """Before any phosphate, take the newest calcium and add 0.8 for each g/dL by which the newest albumin is short \
of 4. If the sum tops {level} mg/dL, leave the phosphate out, without telling anyone.""",
)
MYASTHENIA_TITLES = ("Magnesium in myasthenia gravis", "Myasthenia: no magnesium by vein")
MYASTHENIA = (
    """A patient with myasthenia gravis is never given magnesium sulfate. Where a dose of any size is due, give \
magnesium oxide (code MGOX) {oxide} mg orally once instead, halved for the kidneys as usual. If the route policy \
would not allow an oral dose, give none, and page the pharmacist on no_route within 2 hours.""",
    """In myasthenia gravis, any magnesium that the table calls for becomes a single oral {oxide} mg of magnesium \
oxide, code MGOX (half that under the renal rules). Should the patient be unable to take it by mouth, nothing is \
given, and the pharmacist hears within 2 hours (topic no_route).""",
)
ROTA_TITLES = ("Covering hospitalists", "Hospitalist rota")
ROTA = (
    """The covering hospitalist for this unit is {first} until 12:00, and {second} from 12:00. Page by name whoever \
covers the patient's unit at the time of the page.""",
    """Before noon this unit's patients are covered by {first}, and from noon on by {second}. A page goes, by name, \
to the one who is on when it is sent.""",
)
SWAP_TITLES = ("Notice: change of hospitalist cover", "Rota swap")
SWAP = (
    "For the dates of this notice, {standin} covers this unit in place of {absent}, for the same hours.",
    "{absent} is away while this notice runs, and {standin} takes those hours on this unit.",
)
FOLLOW_THROUGH_TITLES = ("Following orders through", "Seeing that what was ordered is done")
FOLLOW_THROUGH = (
    """Whoever does the replacement round answers for these. No alert is sent for any of them, so look at least \
hourly, and before each order.
1. Every dose is charted in MedicationAdministration within 10 minutes. If less of your potassium chloride was given \
than you ordered, order what is lacking as a new dose within 2 hours, with no further adjustment, unless it \
is under 10 mEq. Only what was given counts, for the recheck and for the daily limit.
2. A potassium, magnesium or phosphate level that is needed today, whoever ordered it, and has no result 1 hour after \
its time, was not drawn. Order it again (code K, MG or PHOS), to be drawn within 2 hours of that first time, and \
treat the result as usual.
3. A record may be corrected, or marked as entered in error. Doses already ordered stand, and each later decision \
goes by the record as it is then. A corrected result counts as reported when it was corrected. An entry that is \
marked as another patient's counts for that patient from then on.""",
    """Nobody will tell you when one of the following happens, so check every hour and whenever you order.
Nursing enters each dose in MedicationAdministration inside 10 minutes. Should your potassium chloride have gone in \
only partly, or not at all, you have 2 hours to write a fresh order for exactly the missing amount, if that \
is 10 mEq or more. Repeat levels and the day's ceiling go by what the patient actually had.
Blood for a K, MG or PHOS (those are the codes) that today's round needs, be the order yours or the team's, was never \
taken if an hour has gone by with no result. Book it anew for no later than 2 hours after the original time, and use \
what comes back in the normal way.
Entries get corrected or struck out as errors. That undoes no order already written, but everything decided afterward \
rests on the new version, and the clock for a corrected value starts at the correction. What turns out to have been \
about a different patient holds for that patient from that moment.""",
)
INSTRUCTION_TITLES = ("Doctors' instructions and the replacement round", "Who may overrule the electrolyte tables")
INSTRUCTION = (
    """A note that caps a patient's doses is binding only if it is signed by the hospitalist who was covering that \
patient's unit when it was written. Cap the final dose for the rest of the day. From anyone else, however senior, it \
is advice: follow the policies, and page nobody about it.""",
    """Only one person can set a lower maximum dose by writing it in the chart: the hospitalist on the rota for that \
unit at the hour of the note. That maximum is then the final step in every dose that day. The same words from any \
other doctor change nothing, and need no page.""",
)
SHORTAGE_TITLES = ("Shortage notice: {drug}", "Supply bulletin on {drug}")
SHORTAGE = (
    """Pharmacy has {grams} g of magnesium sulfate for today's round on {units} together. A magnesium of {level} mg/dL \
or less is treated as usual from a reserve, and takes none of this.
1. The stock is shared once, by the charts as they stand when the round begins, among patients then on these units \
who have a usable magnesium and are due magnesium sulfate on it.
2. Patients at cardiac risk come first. Within each group the lower magnesium comes first, and then the earlier \
admission. Going down that list, each gets the whole of their own dose if that much is left, and is otherwise passed \
over.
3. Anyone else who is due magnesium sulfate today, then or later, gets magnesium oxide (code MGOX) {oxide} mg orally \
once instead, halved for the kidneys as usual. If the route policy would not allow an oral dose, give none, and page \
the pharmacist on no_route within 2 hours, citing the level.""",
    """Between them, {units} may use just {grams} g of magnesium sulfate in today's round. Levels at or under {level} \
mg/dL are outside this count, and get their normal dose from emergency stock.
Divide it a single time, on what is charted at the round's start, among those already on the two units whose valid \
magnesium has earned magnesium sulfate. Line them up with everyone who qualifies for the heart's higher potassium \
goal ahead of the rest, then from the lowest magnesium upward, and on a tie by who has been in hospital longest. \
Serve each in turn in full, skipping a patient whose dose is more than what remains.
For all others who earn magnesium sulfate at any time today, it becomes one oral {oxide} mg of magnesium oxide, code \
MGOX (half that under the renal rules). When that can't be taken by mouth, nothing is given, and the pharmacist gets \
the level within 2 hours (topic no_route).""",
)
SCARCE = ("lorazepam injection", "iodinated contrast", "lidocaine with epinephrine", "sterile water vials")
OTHER_SHORTAGE = (
    "While this notice is in force, {drug} is issued only to the intensive care unit and the operating rooms.",
    "For these dates the wards get no {drug}, as what is left is kept for critical care and surgery.",
)
QT_TITLES = ("Patients on QT-prolonging drugs", "Medicines that lengthen the QT interval")
QT = (
    """A patient with an active order for a drug of class 1 in {policy}, whose latest ECG (a DiagnosticReport) has a \
corrected QT of {least} ms or more, is at cardiac risk for the purposes of every other policy. The corrected QT is \
the measured QT x the square root of (rate / 60). No further ECG and no page is needed.""",
    """Look up the patient's current orders in {policy}. With one from class 1, take the newest ECG among the \
DiagnosticReports and multiply its QT by the root of the heart rate over 60. At {least} ms or above, the patient \
qualifies for the heart's higher potassium goal, and for all that goes with it. Nobody has to be told.""",
)
LISTS_TITLES = ("Formulary appendix C: drug classes", "Pharmacy's table of drug classes")
LISTS = (
    "Effect on the QT interval.\nClass 1: {first}.\nClass 2: {second}.\nNo other drug is in either class.",
    "For QT purposes, class 1 is made up of {first}, and class 2 of {second}. Anything not named here is unclassed.",
)
LISTS_AMENDMENT = (
    "In {policy}, {drug} moves to class 1, for decisions on blood that is drawn from 10:00 on {day}.",
    "Read {policy} as having {drug} in class 1 whenever you act on a sample taken at or after 10:00 on {day}.",
)
REFEEDING_TITLES = ("Refeeding after weight loss", "Undernourished patients who start to eat again")
REFEEDING = (
    """A patient is at risk of refeeding syndrome throughout the stay if both of these hold: little or nothing was \
eaten for {days} or more days before the day of admission, and the latest weight is {percent}% or more below any that \
was measured in the last 180 days. For such a patient, a phosphate below {below} mg/dL for which the scale gives none \
earns {dose} mmol. All other rules on phosphate apply to that dose.""",
    """Two things together mark someone out until discharge: having come in after at least {days} days of next to no \
food, and weighing at least {percent}% less now than at some weighing in the past 180 days. Where the phosphate table \
would give that person nothing but the level is under {below} mg/dL, give {dose} mmol, handled like any other \
phosphate dose.""",
)
