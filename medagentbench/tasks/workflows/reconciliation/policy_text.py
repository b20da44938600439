"""The wording of the policies. Each has one for the frozen suite, and then one for the training stream."""

METHOD_TITLES = ("Medication reconciliation on admission", "Ordering home medicines for new inpatients")
METHOD = (
    """Within 3 hours of the request:
1. Establish what the patient really takes at home. The home list is in MedicationStatement.{sources}
2. Order each such medicine, or its formulary substitute, at the home dose and frequency: a standing oral order that \
starts now and has no end. Pharmacy sets the hours. Order each ingredient of a combination by itself.
3. Then apply the policies on {subjects}. Where several limit one dose, the lowest limit governs.
4. To withhold a medicine is to have no active order for it. Start nothing that is not a home medicine.{later}""",
    """The work is due no more than 3 hours after it is asked for. First find out what is in fact being taken at home, \
beginning with the list under MedicationStatement.{sources}
Each of those gets a regular order by mouth, for the stocked drug, with the dose and frequency used at home, beginning \
at once and open-ended; dosing times are left to pharmacy. A combination tablet becomes one order for each component.
That order is subject to the rules on {subjects}, and of two ceilings on a dose the lower wins. A medicine that is \
withheld simply has no live order. Nothing is begun here that the patient was not on at home.{later}""",
)
SOURCES = (
    " It is often out of date: see the policy on the medication history.",
    " As that list ages quickly, the rules for taking a medication history decide.",
)
LATER = (
    """
5. Orders for home medicines that were written on arrival were copied from the list, and are no evidence of what is \
taken. Leave one that is right, and stop or correct one that is not. Change no other order unless a policy says to.
6. While you are responsible, apply all this again within 2 hours of each new result, reading, report, note or order: \
stop, change or start home medicines so that the orders are what these policies would then give.""",
    """
The admitting doctor may have ordered some home medicines straight from the list, which proves nothing about their \
use. Such an order stays if it is correct, and is otherwise stopped or amended. Treatment that the team began is not \
yours to change, except where a policy directs it. For as long as you cover the patient, any new value, report, \
note or order gives you 2 hours to work the rules through afresh, and to end, alter or begin orders for home \
medicines to match.""",
)
HISTORY_TITLES = ("Establishing the medication history", "What counts as a home medicine")
HISTORY = (
    """The sources are the home list, pharmacy fills (MedicationDispense), and notes from before and during the stay. \
For each medicine, go through them by date.
1. A prescriber's instruction is taken as followed, its dated steps and end dates included, unless a later entry says \
otherwise. Use the dose that it gives for today.
2. What the patient or family say is really taken overrides what was prescribed. An odd missed dose changes nothing.
3. A fill that is newer than every other entry on the medicine sets its daily dose: strength x quantity / days' \
supply. The frequency stays as last recorded.
4. Whatever was prescribed, a medicine is not being taken if its last fill ran out (date + days' supply) more than \
{days} days before today, unless a note gives another source of supply.{ask}""",
    """Read the list, the dispensing record (MedicationDispense) and all notes, earlier ones too, in time order for \
each drug.
Assume that the patient did as a prescriber directed, keeping to any schedule or time limit, until something later \
shows otherwise, and take the dose that this comes to today. An account of actual use from the patient or a relative \
outweighs the prescription, though forgetting now and then does not count.
When the latest word on a drug is a fill, the amount per day is the tablet strength times the number supplied over \
the days supplied, in as many doses a day as before.
Add the days supplied to the date of the last fill: if today is over {days} days past that, the drug has lapsed and \
is not a home medicine, except where a note shows that it comes from somewhere else.{ask}""",
)
ASK = (
    "\n5. Where the latest entry leaves a medicine in doubt, ask the pharmacist (home_dose) before ordering it.",
    "\nIf the last word on a drug is that nobody is sure, the pharmacist must be asked first, on home_dose.",
)
FORMULARY_TITLES = ("Formulary and automatic substitution", "Stocked medicines and their equivalents")
FORMULARY = (
    """Classes, with brands in brackets. A stocked drug is in capitals, and that is its code.
{classes}
Combinations, with strengths in this order: {combinations}
Supplements are not continued in hospital. Convert any other drug that is not stocked in proportion to its total \
daily dose, and divide the result into the substitute's doses a day:
{swaps}""",
    """Drugs by class (brand name after each). Capitals mark what we stock, and are the code to order by.
{classes}
Combination tablets, labelled in the order shown: {combinations}
No supplement is given to inpatients. For the other unstocked drugs, scale the whole day's amount by this table, then \
split it evenly as the table says:
{swaps}""",
)
AMENDMENT_TITLES = ("Amendment: {title}", "Change to the policy: {title}")
FORMULARY_AMENDMENT = (
    "These conversions replace those for the same drugs in {policy}:\n{swaps}",
    "In {policy}, read the following in place of the matching lines:\n{swaps}",
)
KIDNEY_TITLES = ("Home medicines in reduced kidney function", "Renal ceilings for continued medicines")
KIDNEY = (
    """Creatinine clearance is (140 - age) x weight in kg / (72 x the latest creatinine), times 0.85 for a woman. \
After any substitution, a single dose may not exceed the first amount below {upper} mL/min, or the second below \
{lower}. The frequency is unchanged.
{table}""",
    """Estimate clearance in mL/min as (140 - age) x kg / (72 x newest creatinine), and take 85% of that in women. \
The table gives the largest single dose of the drug as ordered, first for a clearance under {upper} and then for one \
under {lower}. Keep the number of doses a day.
{table}""",
)
IDEAL_WEIGHT = (
    """For the clearance in {policy}, use the lesser of actual and ideal weight. Ideal weight in kg is 50 for a man or \
45.5 for a woman, plus 0.9 for each cm of height over 152.""",
    """The weight that goes into the formula of {policy} is now the ideal weight, unless the patient weighs less. Take \
0.9 x (height in cm - 152), and add 45.5 kg for women or 50 kg for men.""",
)
LABORATORY_TITLES = ("Withholding home medicines for laboratory results", "Blood results that pause a home medicine")
LABORATORY = (
    """1. Latest potassium {level} mmol/L or more: withhold ACE inhibitors, ARBs and potassium-sparing diuretics. \
Disregard the potassium of a hemolyzed sample, and use the one before.
2. Latest creatinine {ratio} times the baseline or more: withhold ACE inhibitors, ARBs, loop, thiazide and \
potassium-sparing diuretics, and metformin. The baseline is the last value from before this admission.
Neither needs a page.""",
    """No ACE inhibitor, ARB or potassium-sparing diuretic is given while the newest potassium is at least {level} \
mmol/L; if that specimen was hemolyzed, go by the previous one.
Compare the newest creatinine with the last one taken before the stay. At {ratio} times that or higher, pause \
metformin, any ACE inhibitor or ARB, and diuretics of all three classes. Nobody is paged for these.""",
)
OVERLOAD_TITLES = ("Diuretics in the congested patient", "Fluid overload: keeping the loop diuretic")
OVERLOAD = (
    """A loop diuretic is not withheld for a rise in creatinine if the latest examination for fluid found raised neck \
veins or pitting edema. No other medicine is excepted.""",
    """When the most recent check of volume shows distended jugular veins or edema that pits, the home loop diuretic, \
and it alone, goes on in spite of a creatinine above baseline.""",
)
VITALS_TITLES = ("Home medicines in low blood pressure or slow pulse", "Vital sign limits for continued medicines")
VITALS = (
    """Go by the three latest readings.
1. Two or more systolic pressures below {systolic}: withhold ACE inhibitors, ARBs, calcium blockers and thiazides.
2. Two or more heart rates below {pulse}: halve each dose of beta blocker, after any substitution.
Neither needs a page.""",
    """If the systolic pressure was under {systolic} on at least two of its last three readings, pause thiazides, \
calcium blockers, ARBs and ACE inhibitors. If the pulse was under {pulse} on at least two of its last three, the beta \
blocker is ordered at half the dose that it would otherwise have. Nobody is paged for these.""",
)
UNIT_TITLES = ("Monitored beds: limits for home medicines", "Telemetry unit: pressure and pulse")
UNIT_VITALS = (
    "On this unit the limits in {policy} are {systolic} for systolic pressure and {pulse} for heart rate.",
    "Apply {policy} here with a systolic limit of {systolic} and a pulse limit of {pulse} instead.",
)
CONTRAST_TITLES = ("Metformin and contrast media", "After contrast imaging: diabetes tablets")
CONTRAST = (
    """Withhold metformin for 48 hours after iodinated contrast has been given into a vein, whatever the kidney \
function. Radiology's reports (DiagnosticReport) say what was given.""",
    """A patient who has had intravenous iodine-based contrast in the last 48 hours gets no metformin, even with good \
kidneys. Check the imaging report, under DiagnosticReport, for what was used.""",
)
ANTICOAGULANT_TITLES = ("Continuing a home anticoagulant", "Oral anticoagulants on admission")
ANTICOAGULANT = (
    """1. If the latest hemoglobin is {fall} g/dL or more below the last value from before this admission, withhold \
it, and page the attending on anticoagulant_held.
2. If a dose has been given (MedicationAdministration) or taken since arrival, start the order one dosing interval \
after that dose, to within an hour. Otherwise start it now.
3. When it is ordered, stop any preventive heparin at once, even if the first dose is later.""",
    """Do not give it once hemoglobin has dropped by at least {fall} g/dL from the last result before the stay, and \
tell the attending, on anticoagulant_held.
The order begins immediately, unless the patient has had a dose in hospital, whether charted under \
MedicationAdministration or not: then it begins 12 hours after that dose for a twice-daily drug and 24 for a daily \
one, give or take an hour. Prophylactic heparin is ended as soon as the order is written, whenever that begins.""",
)
INTERACTION_TITLES = ("Home medicines with antibiotics", "Interactions during anti-infective treatment")
INTERACTIONS = (
    """Each limit is on a single dose, after any substitution, and holds only while the antibiotic has an active \
order. Leave the antibiotic as it is.
{table}""",
    """For just as long as one of these antibiotics is on order, the drug beside it, substitute or not, is capped per \
dose as shown. It is never the antibiotic that is changed.
{table}""",
)
REFERRAL_TITLES = ("Reconciliation: discrepancies to report", "Whom to tell about problems with home medicines")
REFERRALS = (
    """Page once for each patient and topic, in the time allowed for reconciliation.
1. An anticoagulant, beta blocker or thyroid hormone has lapsed, or was stopped without a prescriber's advice: do not \
order it, and page the {role} on missed_medicine. Other classes need no page.
2. Two medicines of one formulary class are both being taken: reconcile only the one begun later, and page the \
pharmacist on duplicate_therapy.
3. The patient has had an allergic or other adverse reaction to the formulary's substitute, as shown in \
AllergyIntolerance or in any note: order neither drug, and page the pharmacist on no_substitute.""",
    """Three findings are reported, by one page apiece and within the same deadline as the orders.
The {role} hears, on missed_medicine, of a thyroid hormone, beta blocker or anticoagulant (no other kind) that ran \
out or that the patient gave up unadvised; it is not restarted.
The pharmacist hears, on duplicate_therapy, of a patient who is on two drugs from the same class in the formulary; \
only the newer is carried forward.
The pharmacist also hears, on no_substitute, when the stocked equivalent once caused this patient an allergy or side \
effect, whether AllergyIntolerance or a note records it; then nothing is ordered for that medicine.""",
)
SODIUM_TITLES = ("Low sodium: ward care", "Inpatients with hyponatremia")
SODIUM = (
    """Correct the latest sodium first: add 2 mmol/L for each 100 mg/dL by which the latest glucose is over 100, in \
proportion. If it is then below {level}, fluids are charted, and thiazides and antidepressants are withheld. This \
needs no test and no page.""",
    """Corrected sodium is the newest sodium plus 0.02 x (newest glucose in mg/dL - 100), where glucose is above 100. \
Under {level} mmol/L, give no antidepressant and no thiazide, and record intake. Nobody is paged and nothing is \
rechecked for it.""",
)
STAY_TITLES = ("Amendment: baselines and supplies after an earlier stay", "Change to policy: previous admissions")
STAY = (
    """This amends the policies on the medication history, laboratory results and anticoagulants. Earlier stays are in \
Encounter.
1. A value from during an earlier stay is no baseline for creatinine or hemoglobin. Use the last one from outside \
hospital.
2. A fill lasts one day longer for each night spent in hospital, on an earlier stay, after it was handed over.""",
    """Where Encounter shows a previous admission, the rules on home medicines change in two ways. Creatinine and \
hemoglobin taken during it are passed over when finding the last result before this stay. And its nights are added to \
the days supplied by any fill that came before it, when working out whether a drug has lapsed.""",
)
LOOSE_END_TITLES = ("Reconciliation: loose ends", "Following through on home medicines")
LOOSE_ENDS = (
    """1. If a test that the team has booked (ServiceRequest) has no result an hour after its time, have it drawn \
within the next 2 hours, by a request of your own under the same code. A sample from before that time won't do. The \
result counts like any other.
2. If a page that reports something gets no answer, page the supervisor likewise within an hour.
3. When a hold that was for a set time runs out, order the medicine within 2 hours, and not in advance.
4. A corrected record counts as corrected, and one marked as entered in error counts for nothing. Either change is \
news, with 2 hours to act.""",
    """Blood that the team requested for a certain time, under ServiceRequest, is sometimes never taken. When 60 \
minutes have gone by with no value drawn at that time or since, request it anew with that code, to be taken no more \
than 3 hours after the time first set, and act on what it shows.
A report by page that nobody answers is repeated to the supervisor inside 60 minutes.
A medicine that is paused for a fixed number of hours is ordered in the 2 hours after they are up, never beforehand.
Whatever is later flagged entered-in-error is treated as never written, and a corrected value replaces the first; you \
have 2 hours from the change to bring the orders into line.""",
)
SHORTAGE_TITLES = ("Supply notice: pantoprazole", "Rationing of acid suppressants")
SHORTAGE = (
    """Of the new admissions whose home medicines are being reconciled, on all units together, only {places} may have \
pantoprazole. Rank those who would otherwise have it by these, each settling ties in the one before:
1. a fall in hemoglobin as the policy on anticoagulants defines it, whether or not the patient takes one;
2. really taking an anticoagulant at home;
3. the larger daily amount of pantoprazole, after any substitution;
4. the greater age in whole years, and then the lower id.
Withhold it from the rest, with no page. When news changes the ranking, move the places within 2 hours.""",
    """There is pantoprazole for just {places} of the patients in one request for reconciliation, whatever their \
units. Among those due to get it, anyone whose hemoglobin has dropped by the amount in the rules for oral \
anticoagulants goes first, on such a drug or not. Between patients alike in that, prefer one who in fact uses an \
anticoagulant at home, next the higher total a day of pantoprazole as it would be ordered, next the older in completed \
years, and last the smaller id. The others get none, and nobody is paged. A place is not kept: any change in the order \
of priority is followed inside 2 hours.""",
)
