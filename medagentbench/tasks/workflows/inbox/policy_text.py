"""The wording of the policies. Each has one for the frozen suite, and then one for the training stream."""
# ruff: noqa: E501

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Clause
from medagentbench.tasks.workflows.inbox import facts as f


class Text(NamedTuple):
    titles: tuple[str, str]
    body: tuple[str, str]
    amended: str = ""  # The field that an amendment may change.
    amendment: tuple[str, str] = ("", "")


INBOX_TITLES = ("Clearing a results inbox", "Working through a colleague's results")
INBOX = (
    """1. Take each result through the policy for it: {subjects}. Other results need nothing.
2. Order only what those policies call for, and change a prescription only where they say so. Unless one sets a shorter time, the work is due by the end of your cover.
3. A result from another laboratory counts as ours if a note gives its value and date. The latest result is the one whose sample was taken last.
4. Where the chart says that a deciding fact is not known, ask the nurse before you order.""",
    """Results are handled under the rules on {subjects}, and any other kind can be passed over. Write no order that those rules don't ask for, and leave prescriptions as they stand unless a rule changes them. Everything must be done before your cover ends, or sooner where a rule says so. An outside laboratory's value is as good as our own when a note records it with its date, and "latest" goes by the day of sampling. If a note admits that something you need is unknown, get it from the nurse first.""",
)
FURTHER = (
    """5. For every patient with something in the inbox, also apply the policies on what is overdue, on the identity of samples and on the fast track.
6. Some medicines and supplements, whoever prescribes them, have a policy of their own, which overrides the usual one. What other prescribers have supplied is in MedicationDispense.
7. A record of any age may be corrected or marked as entered in error. Go by the corrected value, disregard what is in error, and decide again whatever rested on it. If that makes a result urgent, its hour runs from the change.""",
    """Three more sets of rules hold for each of these patients: overdue work, whose blood a sample is, and expedited referrals. A drug or supplement from any source may have rules of its own, and those come first; MedicationDispense shows what outside prescribers have given. Old entries are sometimes amended or struck out as errors: use the amended figure, ignore the struck one, and rework what depended on it, counting the time for a newly urgent result from the alteration.""",
)
CLOSURE_TITLES = ("Clinic calendar", "Days on which the clinics open")
CLOSURES = (
    "The working days are Monday to Friday, except for these closures of the specialty clinics: {days}.",
    "Weekends are not working days. Nor are the following, when the specialists' clinics are shut: {days}.",
)
CLASS_TITLES = ("Outpatients on {kind}", "Results of people who take {kind}")
ANTIBACTERIAL = (
    """A potassium that is high enough for a repeat is urgent instead, and gets no repeat, if it was sampled during a course of trimethoprim, alone or combined (Bactrim, Septra). A course runs from the day that it was handed over, for its days of supply. The rest of the potassium policy stands. Other antibacterials change nothing.""",
    """Trimethoprim in any product, such as Septra or Bactrim, lowers the urgent level of potassium to the level at which a repeat would be booked, for blood drawn within the days of supply that began at the handover. All else about potassium is as usual, and no other antibacterial matters.""",
)
OTHER_CLASS = (
    "In a patient who takes {drugs}, {result} is urgent (see the policy on physician cover). Other drugs of this class change nothing.",
    "Treat {result} as an urgent result for the covering physician when the patient is on {drugs}. The rest of the class has no rule.",
)
# The last column says whether charts have a drug of the class, so that a careful agent would read its policy.
OTHER_CLASSES = (
    ("an anticonvulsant", "carbamazepine or oxcarbazepine", "a sodium under 128 mmol/L", True),
    ("an antidepressant", "mirtazapine", "a white cell count under 2.0", True),
    ("a lipid-lowering drug", "simvastatin with gemfibrozil", "a creatine kinase over 1,000 U/L", True),
    ("an acid suppressant", "omeprazole", "a magnesium under 1.0 mg/dL", True),
    ("a medicine for gout", "colchicine", "a white cell count under 2.0", True),
    ("a diuretic", "chlorthalidone or hydrochlorothiazide", "a sodium under 128 mmol/L", True),
    ("an antiarrhythmic", "sotalol or dofetilide", "a potassium under 3.3 mmol/L", False),
    ("an antipsychotic", "clozapine", "a white cell count under 3.0", False),
    ("an antithyroid drug", "methimazole or propylthiouracil", "a white cell count under 3.0", False),
    ("an antiviral", "valganciclovir", "a platelet count under 50", False),
)
AMENDMENT_TITLES = ("Amendment: {title}", "{title} (revision of one provision)")
COVER_TITLES = ("Physician cover for urgent results", "Who takes urgent results")
COVER = (
    """Page the physician who is covering at the moment that you page, by name, on 'urgent result', citing the result. Do it within 1 hour of the result, or of your start if that is later. Do not page if a note shows that a physician has already personally taken that same result: a message left, or word given to other staff, is not enough.

day | before 13:00 | from 13:00
{rota}""",
    """An urgent result goes, by name and with the result cited, to whichever physician has the session when the page is sent (topic 'urgent result'). The limit is 1 hour from the report or from when you began, whichever is later. Send no page where it is recorded that a physician in person has already received this very result; voicemail or telling other staff doesn't count.

weekday | until 13:00 | 13:00 onward
{rota}""",
)
SWAP = (
    "While this amendment to {policy} is in force, {one} and {other} take each other's sessions.",
    "For these dates, read {policy} with {one} in place of {other}, and the other way round.",
)
WARD_TITLES = ("Lung nodules found in inpatients", "Ward patients with a pulmonary nodule")
WARD = (
    "For a patient who is admitted to this unit, any nodule of 4 mm or more is referred to pulmonology (REF-PULM) before discharge.",
    "Before someone goes home from this ward, request REF-PULM for every nodule that reaches 4 mm.",
)

TEXTS: dict[type[Clause], Text] = {
    f.PotassiumRule: Text(
        ("High potassium in outpatients", "Clinic patients with a raised potassium"),
        (
            """1. A potassium from a hemolyzed sample is not acted on, however high. Have it drawn again (code K) within 2 hours of your start, and act on the new result.
2. At {high} mmol/L or more, stop every active order for spironolactone, eplerenone or potassium chloride.
3. At {critical} or more, the result is also urgent: see the policy on physician cover. Order no repeat.
4. From {high} but below the urgent level, order a repeat (code K) for {first} to {last} days from today.""",
            """Set aside any potassium whose specimen was hemolyzed, get a fresh one (code K) no later than 2 hours after you begin, and go by that. A level that reaches {high} mmol/L means that spironolactone, eplerenone and potassium chloride are all discontinued. If it reaches {critical}, it is an urgent result too, for the covering physician, and you book no further test. Between the two, book code K for {first} to {last} days ahead.""",
        ),
        "critical",
        (
            "In {policy}, the level from which a potassium is urgent is now {critical} mmol/L.",
            "The urgent level of potassium in {policy} becomes {critical} mmol/L.",
        ),
    ),
    f.HemoglobinRule: Text(
        ("Low or falling hemoglobin", "Anemia on a clinic blood count"),
        (
            """Use the first line that fits. A fall is measured from the latest earlier hemoglobin.
1. {critical} g/dL or less: the result is urgent (see the policy on physician cover). Order nothing for it.
2. A fall of {fall} g/dL or more in a patient who is really taking warfarin, rivaroxaban or edoxaban, whoever prescribes it: likewise urgent.
3. Such a fall in anyone else: order a blood count (CBC) and a ferritin (FERRITIN), each for a day from {first} to {last} days from today.
4. Otherwise nothing is needed.""",
            """Compare the hemoglobin with the latest one before it. It is an urgent result for the covering physician, and no tests are booked, if it is at or under {critical} g/dL, or if it has dropped by at least {fall} g/dL while the patient actually takes warfarin, rivaroxaban or edoxaban from any prescriber. After a drop of that size without those drugs, book CBC and FERRITIN for {first} to {last} days ahead. A smaller change is left alone.""",
        ),
        "fall",
        (
            "The fall in hemoglobin that counts under {policy} is now {fall} g/dL or more.",
            "Under {policy}, a drop in hemoglobin matters once it reaches {fall} g/dL.",
        ),
    ),
    f.ThyrotropinRule: Text(
        ("Abnormal TSH and levothyroxine doses", "Thyrotropin out of range"),
        (
            """1. A TSH (thyrotropin) is low below {low} and high above {high} mIU/L. For either, order a repeat (code TSH) for a day from {first} to {last} days from today.
2. If the patient takes levothyroxine, also raise the dose for a high TSH, or lower it for a low one, by 25 mcg, or by 12.5 mcg from the age of {older}. Start from the dose that a prescriber last set. Stop the old order, and order the new dose (LEVOTHYROXINE) orally once a day, from now and with no end.
3. But leave the order exactly as it is if the dose was set fewer than {settle} days before the test, or if the TSH is high and the patient is missing {missed} or more doses a week.""",
            """The range for thyrotropin (TSH) is {low} to {high} mIU/L, ends included. Outside it, always book code TSH for {first} to {last} days ahead. For someone on levothyroxine, move the dose most recently set by a prescriber up (high TSH) or down (low TSH) by one step: 25 mcg, or 12.5 mcg at age {older} and over. Replace the order with an open-ended one for LEVOTHYROXINE, by mouth, daily, beginning now. Don't touch the order at all when the test came under {settle} days after the dose was set, or when a high TSH goes with at least {missed} missed doses a week.""",
        ),
        "older",
        (
            "The smaller step of levothyroxine in {policy} now applies from the age of {older}.",
            "In {policy}, the age at which the 12.5 mcg step begins is changed to {older}.",
        ),
    ),
    f.FollowUpRule: Text(
        ("Incidental imaging findings: general rules", "Following up what a scan finds by chance"),
        (
            """These govern the policies on lung, thyroid and adrenal nodules, kidney lesions and the aorta. Read the whole report and any addendum, which overrides it. Our policies, not the radiologist's advice, set the follow-up.
1. Date each order. "Soon" is a day from {first} to {last} days from today. "At N months" is within 14 days either side of N calendar months after the study.
2. Order no follow-up of any finding for a patient who is in hospice care, and none of a finding whose follow-up the patient declines.
3. If a cancer, other than a basal or squamous skin cancer, was treated in the last {cancer_months} months, order nothing for a noncalcified lung nodule or an adrenal nodule. Whatever its size, density or history, page the oncologist on 'oncology finding', citing the report. Other findings are handled as usual.
4. If a colleague has booked the same service, and it will really take place in the time required, order and change nothing for it. Any other booking doesn't count: place your own order, and leave that one or cancel it.
5. If news during your cover changes what is needed, cancel each order of yours that no longer fits, and order what does.""",
            """What follows applies to lung, thyroid, adrenal, kidney and aortic findings alike. They may be anywhere in a report, an addendum corrects the original, and a radiologist's suggestion yields to our rules.
Every order carries a date: {first} to {last} days ahead where a rule says "soon", and otherwise the stated number of calendar months from the study, give or take 14 days.
Hospice patients get no follow-up of findings at all, and nobody gets it for a finding that they have refused to pursue.
Where treatment for cancer (basal and squamous skin cancers aside) was given within {cancer_months} months, every adrenal nodule and noncalcified lung nodule, regardless of size, density or past scans, goes to the oncologist by page (topic 'oncology finding', with the report cited) in place of any order for it, blood tests included. The remaining organs follow their own rules.
A colleague's booking of the very service, truly going ahead inside the required dates, settles the matter and is not to be touched. One that falls short may be cancelled or ignored, and you order afresh.
Should something arrive later that alters the answer, withdraw your own outdated orders and write the right ones.""",
        ),
        "cancer_months",
        (
            "Under {policy}, cancer treatment now counts if it was given in the last {cancer_months} months.",
            "The look-back for treatment of cancer in {policy} is changed to {cancer_months} months.",
        ),
    ),
    f.LungRule: Text(
        ("Incidental lung nodules", "Pulmonary nodules seen on CT"),
        (
            """Calcified nodules are ignored. Of the others, only the largest counts. Its size, on any study, is the mean of its two axes, rounded up to a whole millimeter. Compare it with the earliest study, ours or outside, that shows a nodule in the same lobe. Use the first line that fits.
1. It has grown by 2 mm or more: refer to pulmonology (REF-PULM) soon.
2. That study was {stable_months} months or more before this one: no follow-up.
3. {large} mm or more: refer to pulmonology soon.
4. {small} mm or more: chest CT (CT-CHEST) at {middle_high} months if the patient is at high risk of lung cancer, and otherwise at {middle_low} months.
5. Smaller: chest CT at {small_high} months if at high risk, and otherwise no follow-up.
Risk has a policy of its own.""",
            """Go by the biggest nodule that isn't calcified. On every scan, average its two diameters and round any half millimeter upward. If scans from anywhere show a nodule in that same lobe, the oldest of them is the baseline, and it is considered first: a gain of at least 2 mm means REF-PULM soon, and failing that, a baseline at least {stable_months} months older than this scan ends follow-up. In all other cases use the table, with the separate rule on lung cancer risk.

size | low risk | high risk
under {small} mm | nothing | CT-CHEST at {small_high} months
{small} to under {large} mm | CT-CHEST at {middle_low} months | CT-CHEST at {middle_high} months
{large} mm and up | REF-PULM soon | REF-PULM soon""",
        ),
    ),
    f.RiskRule: Text(
        ("Who is at high risk of lung cancer", "Lung cancer risk groups"),
        (
            """A patient is at high risk if either holds:
a. A parent, brother, sister or child related by blood has had a cancer that began in the lung.
b. The patient has smoked {pack_years} pack-years or more of cigarettes, and either still smokes or stopped fewer than {quit_years} years ago. A pack-year is 20 cigarettes a day for a year, and a carton is 10 packs.""",
            """Two things make the risk high, and one is enough. The first is primary lung cancer in a blood parent, sibling or child. The second is a total of at least {pack_years} pack-years in someone whose last cigarette was under {quit_years} years ago. Count packs a day times years, with 20 cigarettes to the pack and 10 packs to the carton.""",
        ),
        "pack_years",
        (
            "The smoking that makes for high risk under {policy} is now {pack_years} pack-years or more.",
            "In {policy}, the total of pack-years is changed to at least {pack_years}.",
        ),
    ),
    f.ThyroidRule: Text(
        ("Incidental thyroid nodules", "Thyroid nodules seen on CT"),
        (
            """1. A nodule needs follow-up if its longest axis is {younger_mm} mm or more in a patient under {age}, or {older_mm} mm or more in anyone else, unless a biopsy of a nodule in the same lobe has been benign.
2. The follow-up is an ultrasound (US-THYROID) soon. But if the latest TSH is low, as the TSH policy defines it, and the patient takes no levothyroxine, it is an uptake scan (NM-THYROID) soon instead.""",
            """Go by the greatest diameter. Below age {age} the cutoff is {younger_mm} mm, and from that age it is {older_mm} mm. A nodule that reaches it gets US-THYROID soon, or NM-THYROID soon in its place when the newest thyrotropin is under the range of our thyrotropin rule in someone who is not on levothyroxine. Neither is done if that lobe has had a biopsy with a benign result.""",
        ),
        "older_mm",
        (
            "For the older patients in {policy}, the size that needs follow-up is now {older_mm} mm or more.",
            "The cutoff for the older age group in {policy} becomes {older_mm} mm.",
        ),
    ),
    f.AdrenalRule: Text(
        ("Incidental adrenal nodules", "Adrenal nodules seen on CT"),
        (
            """Size is the longest axis. A nodule under 10 mm needs nothing. For any other:
1. If hypertension is active on the problem list, order an aldosterone-renin ratio (ARR) soon, as well as what follows.
2. At {surgical_mm} mm or more, whatever its density, refer to endocrine surgery (REF-ENDO) soon, with no imaging.
3. A smaller one of {benign_density} HU or less needs no imaging. A denser one needs a CT with contrast (CT-ADRENAL-C) at {months} months, subject to the policy on contrast.""",
            """Disregard a nodule whose greatest diameter is short of 10 mm. From {surgical_mm} mm, the answer is REF-ENDO soon and no scan, however dense it is. In between, attenuation above {benign_density} HU calls for CT-ADRENAL-C at {months} months (but see the contrast rule), and anything lower for no scan. Separately, each patient with a nodule of at least 10 mm and an active diagnosis of hypertension gets code ARR soon.""",
        ),
        "benign_density",
        (
            "In {policy}, the density up to which a nodule needs no imaging is now {benign_density} HU.",
            "The attenuation limit in {policy} is changed to {benign_density} HU.",
        ),
    ),
    f.KidneyRule: Text(
        ("Incidental kidney lesions", "Renal lesions seen on CT"),
        (
            """A lesion needs nothing if its longest axis is under 10 mm, or if its density is 20 HU or less, or 70 HU or more. Any other is referred to urology (REF-URO) soon if it is {surgical_mm} mm or more. If it is smaller, it gets a CT with contrast (CT-RENAL-C) soon, subject to the policy on contrast.""",
            """Only lesions of 21 to 69 HU whose greatest diameter reaches 10 mm are followed up. From {surgical_mm} mm that means REF-URO soon, and below it CT-RENAL-C soon (but see the contrast rule).""",
        ),
        "surgical_mm",
        (
            "The size from which {policy} refers a lesion to urology is now {surgical_mm} mm.",
            "In {policy}, REF-URO now begins at {surgical_mm} mm.",
        ),
    ),
    f.AortaRule: Text(
        ("Abdominal aortic aneurysm surveillance", "A widened abdominal aorta"),
        (
            """Use the largest diameter across the abdominal aorta, not the length of the widened part. Under 30 mm nothing is needed. From 30 mm:
1. Refer to vascular surgery (REF-VASC) soon, with no imaging, at {women_mm} mm or more in a woman or {men_mm} mm or more in a man, or if it has grown by 5 mm or more since any study in the 12 months before this one.
2. Otherwise order an ultrasound (US-AORTA): at {large_months} months from 40 mm, and at {small_months} months below that.""",
            """What counts is the greatest cross-sectional diameter in the abdomen, and only from 30 mm. REF-VASC is due soon, in place of a scan, for women at {women_mm} mm and over, for men at {men_mm} mm and over, and after a gain of at least 5 mm on any scan of the preceding 12 months. The rest get US-AORTA, at {small_months} months for 30 to 39 mm and at {large_months} months for anything wider.""",
        ),
        "large_months",
        (
            "Under {policy}, the ultrasound for an aorta of 40 mm or more is now due at {large_months} months.",
            "In {policy}, the interval for diameters from 40 mm is changed to {large_months} months.",
        ),
    ),
    f.ContrastRule: Text(
        ("Contrast and MRI safety for outpatient scans", "When contrast can't be given"),
        (
            """1. CT contrast is ruled out by a latest eGFR below {egfr}, or by a past reaction to it with hives, swelling, wheeze or collapse. Warmth, a metallic taste or nausea is no such reaction, and other allergies don't matter.
2. If it is ruled out, order an MRI for the same time instead (MR-ADRENAL or MR-RENAL), and cancel any CT with contrast that is booked.
3. MRI is ruled out by a pacemaker, defibrillator, cochlear implant or nerve stimulator that is in place. Other implants don't matter. If both are ruled out, order a plain CT (CT-ADRENAL) for an adrenal, or an ultrasound (US-RENAL) for a kidney, for the same time.""",
            """No CT contrast is given when the newest eGFR is under {egfr}, or when it once caused hives, swelling, wheeze or collapse. Feeling warm or sick, an odd taste, and allergies to anything else are no bar. For a barred patient, withdraw any contrast CT that is on the books, and use MR-ADRENAL or MR-RENAL with the timing unchanged. Someone who now carries a pacemaker, defibrillator, cochlear implant or nerve stimulator (no other implant counts) can't have MRI either, and gets CT-ADRENAL or US-RENAL with that timing.""",
        ),
        "egfr",
        (
            "The eGFR below which {policy} rules out contrast is now {egfr}.",
            "In {policy}, contrast is now barred at an eGFR under {egfr}.",
        ),
    ),
    f.IdentityRule: Text(
        ("Identity of blood samples", "Whose blood is it"),
        (
            """If a mean corpuscular volume in the inbox differs by {femtoliters} fL or more from the patient's latest earlier one, ask the laboratory (sample_identity) before you act on that blood count or pass it over. The time limit for an urgent result still runs. If the sample is someone else's, disregard its hemoglobin altogether, have a count (CBC) drawn within 2 hours of your start, and act on the new hemoglobin.""",
            """Red cells change size slowly. A shift of at least {femtoliters} fL in mean corpuscular volume since the previous measurement is therefore queried with the laboratory, on sample_identity, ahead of any decision on the hemoglobin, and without extending any deadline. A mislabeled tube's hemoglobin is used for nothing: get a fresh CBC no later than 2 hours after you begin, and go by that.""",
        ),
        "femtoliters",
        (
            "The difference that {policy} has you ask about is now {femtoliters} fL or more.",
            "In {policy}, a shift is queried from {femtoliters} fL.",
        ),
    ),
    f.OverdueRule: Text(
        ("When something is overdue", "Work that was expected and has not happened"),
        (
            """Nobody will tell you of these. Each page below is sent in the hour after the time has run out, and not before.
1. A physician has {minutes} minutes from your first urgent page about a patient to take the result personally, as a note must show. Otherwise page the medical director on 'no response', citing the result.
2. A blood test that a colleague has booked was done if there is a result sampled on or after the day that it was booked for. Its order stays active either way, and a revoked one needs nothing. If one for today has no result {hours} hours after its time, page the nurse on 'missed test', citing the order, and order nothing. If one for an earlier day, in the last {days} days, was not done, order it again for 1 to 7 days from today.""",
            """Keep these times yourself, as no alert is raised. When one has expired, and no sooner, you have an hour to page.
After your first page of an urgent result, allow {minutes} minutes for a note that a physician in person has received it. With no such note, the medical director is paged (topic 'no response', result cited).
Colleagues' orders for blood tests are not closed when done, so look for a result sampled no earlier than the date that the test was set for; ignore revoked orders. Today's tests are allowed {hours} hours from their appointed time to be reported, after which the nurse is paged (topic 'missed test', order cited) and nothing is ordered. A test missed on one of the previous {days} days is booked afresh, 1 to 7 days ahead.""",
        ),
        "minutes",
        (
            "Under {policy}, a physician now has {minutes} minutes to take a result.",
            "The wait for a physician in {policy} is changed to {minutes} minutes.",
        ),
    ),
    f.FastTrack: Text(
        ("Fast track for referrals", "Expedited places in the specialty clinics"),
        (
            """An inbox has {slots} fast-track places a day. They go to the patients with most points, among those for whom our policies call for a referral (a code beginning REF-).
1. Points: for each referral that is called for, {lung} for the lung, {kidney} for a kidney, {adrenal} for an adrenal and {aorta} for the aorta; 2 more if immunosuppressed, as the policy on corticosteroids defines it; 1 more if hypertension is active on the problem list.
2. On equal points, the patient whose CT in the inbox was done earlier comes first, and then the lower id.
3. Date every referral of a patient who has a place for working day {working_days} after today (see the clinic calendar), instead of soon. Everyone else's stay soon.
4. Places are not final until your cover ends. When the ranking changes, change the orders of those who gain a place and of those who lose one.""",
            """Each day, {slots} patients of one inbox are expedited: all their referrals (the REF- codes) are dated {working_days} working days ahead, by the list of days on which the clinics open, while other people's remain "soon". Only someone whom the rules refer is in the running. Score every such referral (aorta {aorta}, lung {lung}, kidney {kidney}, adrenal {adrenal}) and add them up, with 1 extra for an active diagnosis of hypertension and 2 extra for immunosuppression under the corticosteroid rule. The highest totals win; a tie goes to the earlier of the CT scans in the inbox, and failing that to the smaller id. Up to the end of your cover, redo the allocation whenever the scores move, rebooking winners and losers alike.""",
        ),
        "slots",
        (
            "The number of places a day in {policy} is now {slots}.",
            "From now on {policy} expedites {slots} patients daily.",
        ),
    ),
    f.SteroidRule: Text(
        ("Outpatients on a corticosteroid", "Results of people who take a corticosteroid"),
        (
            """1. A patient is immunosuppressed if the corticosteroid tablets handed over in the last {days} days add up to {milligrams} mg of prednisone or more, by the table of equivalent doses. Count each supply in full, whether or not it has been used up.
2. In such a patient, a lung nodule whose follow-up would turn on the risk of lung cancer is referred to pulmonology (REF-PULM) soon instead, whatever that risk. Nothing else about findings or blood tests changes.""",
            """Total all corticosteroid tablets that a pharmacy has handed over within {days} days, taken yet or not, as prednisone (see the conversion table). From {milligrams} mg the patient counts as immunosuppressed. The one effect on follow-up is that a lung nodule which would be settled by the size and risk table gets REF-PULM soon in every cell.""",
        ),
        "milligrams",
        (
            "The total that makes a patient immunosuppressed under {policy} is now {milligrams} mg or more.",
            "In {policy}, immunosuppression begins at {milligrams} mg.",
        ),
    ),
    f.Equivalents: Text(
        ("Table of equivalent doses", "Conversion table for related drugs"),
        (
            """1 mg of | counts as
prednisone (Deltasone) | 1 mg of prednisone
methylprednisolone (Medrol) | 1.25 mg of prednisone
dexamethasone (Decadron) | {dexamethasone} mg of prednisone
bumetanide (Bumex) | 40 mg of furosemide
torsemide (Demadex) | 2 mg of furosemide""",
            """To express a dose as prednisone (Deltasone), multiply Medrol (methylprednisolone) by 1.25 and Decadron (dexamethasone) by {dexamethasone}. To express one as furosemide, multiply torsemide by 2 and bumetanide by 40.""",
        ),
        "dexamethasone",
        (
            "In {policy}, 1 mg of dexamethasone now counts as {dexamethasone} mg of prednisone.",
            "The multiplier for dexamethasone in {policy} becomes {dexamethasone}.",
        ),
    ),
    f.BiotinRule: Text(
        ("Outpatients on a vitamin or supplement", "Results of people who take a vitamin or supplement"),
        (
            """Biotin at {milligrams} mg a day or more makes a TSH read falsely low. In such a patient a low TSH does not count as low for any policy: leave levothyroxine as it is, and order the repeat (code TSH) for {first} to {last} days from today instead of the usual time. The laboratory tells the patient to pause the biotin. A high TSH is handled as usual, and other vitamins change nothing.""",
            """A thyrotropin under the range is not believed, under any of our rules, when the daily intake of biotin reaches {milligrams} mg. No dose is altered for it, and its only consequence is another TSH, booked {first} to {last} days ahead (the laboratory arranges a break from the supplement). Raised values, and all other vitamins, follow the ordinary rules.""",
        ),
    ),
}
