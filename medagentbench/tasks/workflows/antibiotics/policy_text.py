"""The wording of the policies. The family is held out of training, so one wording of each will do."""
# ruff: noqa: E501

REVIEW_TITLE = "Antibiotic review"
REVIEW = """1. Review each patient at 08:00 and 15:00. Work out the regimen afresh each time, from all that is then in the chart, and have the orders right within 2 hours. A patient has one antibiotic at a time.
2. If the treating team has concluded that there is no infection, stop the antibiotic at once.
3. Until susceptibilities are reported, the drug is the first on the empirical list that is not ruled out. It is given IV, and its order has no end.
4. Once they are reported, it is the first drug on the oral list that is susceptible and not ruled out, if oral treatment is allowed and there is one. Otherwise it is the first such drug on the IV list. The order then ends on the last day of the course, at any time of that day.
5. For a change of drug, dose, interval or route, stop the old order at once and start the new one now. If only the end is wrong, set it on the order. Leave an order that is right as it is, and change no other medicine.
6. Blood is taken routinely each morning, and only those results are used here.
7. If the chart says that a deciding fact is not known, ask: the nurse about oral intake, and the pharmacist about an allergy.
See the policies on choice of drug, doses, allergies, cautions, oral treatment, blood cultures and length of treatment{more}."""
CHOICE_TITLE = "Choice of antibiotic by infection"
CHOICE = """Each list is in the order of choice, and gives the codes to order by. Amoxicillin follows the result for ampicillin, cephalexin that for cefazolin, and cefpodoxime that for ceftriaxone. An intermediate result is not susceptible. A corrected report replaces what it corrects.

{lists}"""
DOSING_TITLE = "Antibiotic doses and kidney function"
DOSING = """Creatinine clearance in mL/min is (140 - age) x weight in kg / (72 x the latest creatinine), times 0.85 for a woman. A dose is the same by either route, and that of TMP-SMX is written as its trimethoprim.

code | {upper} or more | {lower} to under {upper} | under {lower}
{rows}"""
IDEAL_WEIGHT = """In the clearance of {policy}, use the ideal weight where it is less than the measured one. It is 50 kg for a man or 45.5 kg for a woman, plus 0.9 kg for each cm of height over 152."""
BREAKPOINTS_TITLE = "Reading antibiotic susceptibility results"
BREAKPOINTS = """The laboratory reports minimum inhibitory concentrations (MICs) in mg/L, and doesn't interpret them. For any organism, a drug is susceptible if its MIC is at or below the following: {limits}."""
ALLERGY_TITLE = "Antibiotic allergies"
ALLERGY = """1. A reaction is severe if it involved the airway, breathing or blood pressure, or blistered the skin. Any other rash, hives included, is mild. Stomach upset, headache and thrush are not allergies, and nor is a reaction that testing has since disproved.
2. Any allergy to a penicillin rules out ampicillin and amoxicillin.
3. A severe one also rules out the cephalosporins (cefazolin, cephalexin, ceftriaxone, cefpodoxime, cefepime), unless the patient has since finished a course of one of them without a reaction, before this illness. Doses given for this illness prove nothing.
4. Any allergy to a sulfa antibiotic rules out TMP-SMX (trimethoprim-sulfamethoxazole).
5. No other drug is ruled out by these allergies."""
CAUTIONS_TITLE = "Antibiotic cautions and interactions"
CAUTIONS = """1. Ciprofloxacin and levofloxacin are ruled out by a QTc of {qtc} ms or more on the latest ECG, or by an active order for amiodarone.
2. TMP-SMX is ruled out by a latest potassium of {potassium} mmol/L or more, or by an active order for warfarin.
3. Linezolid is ruled out by an active order for sertraline."""
CAUTIONS_AMENDMENT = "In {policy}, the QTc that rules out ciprofloxacin and levofloxacin is now {qtc} ms or more."
ORAL_TITLE = "Oral antibiotic treatment"
ORAL = """Oral treatment is allowed while both of these hold. If one ceases to, go back to IV.
1. There was no true temperature of {fever} C or more, wherever it is recorded, in the 24 hours up to 08:00 today.
2. The patient can swallow medicines and keep them down. Take this to be so unless the notes say otherwise.
The policy on blood cultures sets further limits."""
ORAL_AMENDMENT = "In {policy}, the temperature that stands in the way of oral treatment is now {fever} C or more."
BLOOD_TITLE = "Positive blood cultures and antibiotics"
BLOOD = """1. Staphylococcus epidermidis in one set only is a contaminant, and changes nothing. Any other growth is bacteremia, and has the susceptibilities of the same organism from the site of infection.
2. In bacteremia the only oral drugs allowed are ciprofloxacin, levofloxacin, TMP-SMX and linezolid, and the course is {blood} days, whatever the infection or the unit.
3. But if it is Staphylococcus aureus, treatment is IV only and the course is {aureus} days. Page infectious diseases on 'aureus bacteremia' within 2 hours of the review, citing the blood culture.
"""
DURATION_TITLE = "Length of antibiotic treatment"
DURATION = """1. The course is {days}, unless the policy on blood cultures sets another.
2. Add {immune} days to any course if the patient had chemotherapy in the 30 days before admission, or took 20 mg or more of prednisone a day throughout the 4 weeks before it.
3. Day 1 of the course is the latest of these:
a. the day on which the first IV dose for this illness was really given, here or at a hospital that sent the patient on;
b. if the organism is not susceptible to that first drug, the day of the report that first showed so;
c. the day on which the infection was drained by a procedure, if it has been.
A 7-day course whose day 1 is a Monday ends on the Sunday."""
UNIT_TITLE = "Antibiotic courses on the step-down unit"
UNIT = """On this unit the usual course is {days}. All else in the hospital's policies on length of treatment and blood cultures stands."""
AMENDMENT_TITLE = "Amendment: {title}"
FULL_REVIEW = """
8. A result that has been corrected counts as corrected, and a record that has been marked as entered in error counts for nothing. If it was about another patient, it counts for that one from then on.
9. Other policies bind here too: those on gaps in the record, on consultants' advice and on supplies, and any on a condition that the patient has or has had, wherever the chart shows it. What changes at midnight is acted on at the next 08:00 review, and not before."""
SAFEGUARDS_TITLE = "Gaps in the record during treatment of an infection"
SAFEGUARDS = """1. Blood. If a patient on an antibiotic has no routine creatinine from that morning at 08:00, have one drawn by 10:00 (code CREAT, or BMP). It stands in for the routine one. Go by the last results until it is reported, and review the patient again within 2 hours of that.
2. Doses. The day after admission is audited, in MedicationAdministration, where an omitted dose may have no entry. Doses fall due at the order's interval, counted from the first one given here. If any that fell due on that day was not given in full within 3 hours, add one day to the course, unless day 1 of the course is later than that day.
3. Weights. Use the latest. But if it differs from the one before by more than {percent}% of the greater, ask the nurse which is true, and use that."""
ADVICE_TITLE = "Advice from consultants on length of treatment"
ADVICE = """A length of course that a consultant advises replaces the one that the policies give, with all its additions, only if that consultant has seen the patient in person and is now an attending in infectious diseases. Those are {names}. Day 1 is found as usual. Any other advice, however senior or firm, changes nothing and needs no page."""
SHORTAGE_TITLE = "Supply notice: {group}s"
SHORTAGE = """Stock is short. On {units} together, no more than {places} of the patients may be on {drugs}.
The places are given out afresh at each review, and having had one gives no claim. Take the patients whose regimen would be one of these drugs but for this notice. Those with bacteremia come first. Within each group, a later last day of the course comes before an earlier, and a course that still awaits susceptibilities before both; then the earlier admission; then the lower id.
For those who get no place, all of these drugs are ruled out at that review."""
