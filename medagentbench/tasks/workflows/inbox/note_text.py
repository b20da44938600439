"""What the notes say. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

OPENING = (
    "[Spoke with the patient by phone|Chart updated after a call|Contact with {Title} {family}].",
    "[Call with the patient|Entry after talking to {Title} {family}|Follow-up contact].",
)
FILLER = (
    (
        "[Asked about parking for {his} next visit|Wants a copy of {his} vaccine record].",
        "[Needs a form signed for {his} insurer|Gave a new mobile number].",
    ),
    (
        "[Pharmacy on file confirmed|Prefers afternoon appointments].",
        "[Portal password was reset|Mailing address checked].",
    ),
    (
        "[Knee is less stiff with the exercises|Has no other complaints].",
        "[Has been walking most days|Appetite is as usual].",
    ),
    ("[Eye exam is due in the spring|Reminded about the dental check].", "[Hearing test is pending|Flu shot offered]."),
)

SMOKED = (
    "Cigarettes from age {first}: {early} until {middle}, then {later} {until}.",
    "Took up smoking at {first} and got through {early}; from age {middle} it was {later} {until}.",
    "Lit {his} first cigarette at {first}, and for the next {span} years it was {early}; after that, {later} {until}.",
    "Tobacco: {early} for {span} years starting at age {first}, followed by {later} {until}.",
)
STILL = ("[to this day|ever since]", "[up to the present|right up to now]")
QUIT = (
    "[until {he} quit at {last}|until giving up {ago} years ago]",
    "[before stopping at age {last}|until {ago} years back]",
)
A_DAY = {
    5: ("5 a day", "a quarter pack daily"),
    10: ("[half a pack a day|a pack every two days]", "[10 a day|half a pack daily]"),
    20: ("[a pack a day|a carton every ten days]", "[20 a day|1 ppd]"),
    30: ("[a pack and a half a day|30 a day]", "[1.5 ppd|three packs every two days]"),
    40: ("[two packs a day|a carton every five days]", "[2 ppd|40 a day]"),
}
RETOLD = (
    "Says that the tobacco history {he} gave us before was wrong.",
    "Wishes to correct what we have on file about cigarettes.",
)
NEVER_SMOKED = (
    "Has never used cigarettes, though {his} [partner|father] smoked two packs a day for 30 years.",
    "A lifelong nonsmoker, who [worked for 25 years in a smoky bar|grew up among heavy smokers].",
)
COPIED_NEVER_SMOKED = (
    '[Copied from the intake form|Carried forward from an old note]: "never smoker."',
    'Template text pasted forward, not rechecked: "no tobacco use, ever."',
)
SMOKING_UNKNOWN = (
    "Has smoked, but we ran out of time to go into how much or until when; {he} left the questionnaire with the nurse.",
    "Cigarette use in the past, amount and dates not recorded here. The nurse took the details.",
)
CLOSE_RELATIVE = (
    "{His} [mother|father|older brother] died of a cancer that started in the lung and went to the [bones|brain].",
    "{His} [sister|father] had a lobe removed for primary lung cancer.",
    "Has been driving {his} [sister|brother] to treatment for a small cell carcinoma arising in the lung.",
    "Lost a [parent|sibling] to a tumor that originated in the lung.",
)
OTHER_RELATIVE = (
    "{His} [mother|father|older brother] died of a cancer that started in the [colon|kidney] and went to the lungs.",
    "{His} [sister|father] had a lobe removed for a lung metastasis from a melanoma.",
    "Has been driving {his} [sister-in-law|stepbrother|cousin] to treatment for a small cell carcinoma arising in the lung.",
    "Lost [an uncle|a grandparent|a step-parent] to a tumor that originated in the lung.",
)

CANCER_TREATED = (
    "Colon cancer was resected in {began}, and the last cycle of chemotherapy followed in {ended}.",
    "Lymphoma, found in {began}; {his} final infusion for it was in {ended}.",
    "Had a melanoma excised in {began}, then immunotherapy for it through {ended}; only checkups since.",
    "Radiation for a rectal cancer, which was diagnosed in {began}, finished in {ended}.",
)
NO_CANCER_TREATED = (
    "Had a basal cell cancer cut from the [nose|ear] in {ended}.",
    "A squamous skin cancer was removed from {his} scalp in {ended}.",
    "Cared for {his} [partner|sister] through chemotherapy, which ended in {ended}.",
    "A colon polyp taken out in {ended} proved not to be cancer.",
)
HOSPICE = (
    "With {his} heart failure so advanced, {he} has signed on with hospice, and their nurse now visits twice a week.",
    "Enrolled in home hospice for end-stage heart disease.",
    "The hospice team has taken over {his} care at home, for a failing heart; the papers were signed last week.",
    "Admission to the hospice program, for cardiac failure, is complete.",
)
HOSPICE_ENDED = (
    "Has rallied, and has revoked the hospice benefit to go back to usual care.",
    "Discharged from hospice as {he} is so much better.",
)
NOT_HOSPICE = (
    "Asked what hospice would involve, should {he} ever need it, and took a leaflet.",
    "Volunteers at the hospice shop once a week.",
    "{His} [mother-in-law|brother] has signed on with hospice, and {he} visits daily.",
    "Has a living will that asks for hospice if {he} should become terminally ill.",
)
DECLINED = (
    "Read the CT report on the portal. After hearing the risks, {he} wants no tests or referrals about the {organ}, but is open to anything else.",
    "We went over the scan. For the {organ} finding alone, {his} informed choice is to do nothing more.",
    "Understands what the {organ} finding could be and is firm about leaving it be, whatever else we may arrange.",
    "Turns down any work-up of the {organ}, knowing the risk; other follow-up is welcome.",
)
AGREED = (
    "Has talked it over at home, and will after all go ahead with whatever is advised for the {organ}.",
    "On reflection {he} does want the {organ} finding followed up.",
)
RELUCTANT = (
    "Read the CT report on the portal. Would much rather have no tests about the {organ}, but will go along with what is advised.",
    "We went over the scan. At first {he} refused any work-up of the {organ}, and by the end had agreed to it.",
)
ORGAN_WORDS = {"lung": "lung", "thyroid": "thyroid", "adrenal": "adrenal gland", "kidney": "kidney", "aorta": "aorta"}

REACTION = (
    "Recalls that minutes after the dye went in for a CT years ago {he} came up in hives all over.",
    "An injection of CT contrast once left {him} wheezing and in need of a nebulizer.",
    "At a past CT {his} lips and tongue swelled as the contrast ran, and the scan was abandoned.",
    "Collapsed on the table right after being given dye for a CT, and was treated with epinephrine.",
)
NO_REACTION = (
    "Recalls that when the dye went in for a CT years ago {he} felt hot all over and tasted metal.",
    "An injection of CT contrast once left {him} queasy for a minute or two.",
    "Iodine skin prep gave {him} hives once; a CT with dye since then was uneventful.",
    "{His} twin collapsed after being given dye for a CT, though {he} has had it without trouble.",
)
REACTION_RETRACTED = (
    "The old hospital's records settle the contrast question: that episode followed a dose of morphine, and the scan that day used no dye.",
    "The allergist has shown that the supposed contrast reaction was to latex, and came before any dye was injected.",
)
IMPLANT = (
    "Device clinic says the battery of {his} [pacemaker|defibrillator] has four years left.",
    "Hears well with the cochlear implant since it was reprogrammed.",
    "Back pain is controlled since the implanted nerve stimulator was turned up.",
    "The pacemaker pocket under {his} left collarbone is comfortable, and the device is working.",
)
NO_IMPLANT = (
    "Cardiology raised the idea of a [pacemaker|defibrillator], and decided against it.",
    "Hears well with the new clip-on hearing aids, and was told {he} needs no cochlear implant.",
    "Back pain is controlled with a stick-on nerve stimulator that {he} takes off at night.",
    "The titanium hip is comfortable, and is {his} only implant.",
)
STIMULATOR = (
    "Has an implanted nerve stimulator for back pain, which helps little.",
    "Gets scant relief from the nerve stimulator implanted in {his} back.",
)
IMPLANT_REMOVED = (
    "The pain clinic has taken out the whole stimulator, leads and all, and the wound has healed.",
    "Stimulator and wires were explanted, so nothing is left inside.",
)
IMPLANT_UNKNOWN = (
    "Had some device put in at another hospital and can't say what; the nurse is getting the implant card.",
    "Mentions an implant of a kind {he} doesn't recall. Our nurse has rung the surgeon's office to find out.",
)
SAYS_IMPLANT = (
    "I have the card now: it is a [pacemaker|defibrillator], still in place.",
    "They tell me it's a nerve stimulator, and it is still in.",
)
SAYS_NO_IMPLANT = (
    "I have the card now: it is a [coronary stent|hernia mesh], and there is nothing else.",
    "They tell me it's just a plate in the wrist.",
)

OUTSIDE_RESULT = (
    "Blood taken at an urgent care on {date} showed {test} of {value}.",
    "Another laboratory reports {test} of {value}, sampled {date}.",
    "Brought in a printout from a specialist's lab, collected {date}, with {test} of {value}.",
    "Faxed to us from elsewhere: {test} of {value} on a specimen dated {date}.",
)
BOOKING_CANCELLED = (
    "Scheduling says the slot for the {service} was given up, as {he} will be away, and no other has been made.",
    "The {service} is off: the department dropped it and hasn't rebooked.",
    "Can't get a ride on the day of the {service}, so it has been taken off the calendar with no new date.",
    "{He} called off the {service} over a clash of dates, and would like us to arrange it again.",
)
BOOKING_MOVED = (
    "Scheduling says the {service} has been moved to {date}.",
    "The {service} will now take place on {date}.",
    "Can't get a ride on the day first given for the {service}, and has taken a slot on {date} instead.",
    "{He} swapped the date of the {service} for {date}.",
)
BOOKING_KEPT = (
    "Thought of giving up the slot for the {service}, but has found a ride and will keep it.",
    "The {service} was nearly dropped over a clash of dates, and stays as booked.",
)
BENIGN_BIOPSY = (
    "A needle sample of a {site} thyroid nodule, taken elsewhere two years ago, was benign.",
    "Past aspiration of a nodule in the {site} lobe of the thyroid: benign colloid.",
    "The lump in the {site} side of {his} thyroid was biopsied last year, and was found to be harmless.",
    "Cytology from a thyroid nodule on the {site} came back benign some time ago.",
)
FAILED_BIOPSY = (
    "A needle sample of a {site} thyroid nodule, taken elsewhere two years ago, had too few cells to read.",
    "Past aspiration of a nodule in the {site} lobe of the thyroid: nondiagnostic.",
    "The lump in the {site} side of {his} thyroid was thought benign by feel last year, and the biopsy was never done.",
    "Cytology from a thyroid nodule on the {site} was planned some time ago, but {he} missed the visit.",
)

HEMOLYZED = ("[Specimen hemolyzed|Marked hemolysis].", "[Hemolysis present|Sample is hemolyzed].")
NOT_HEMOLYZED = ("[Not hemolyzed|Slightly lipemic; no hemolysis].", "[No hemolysis seen|Verified on a second run].")
ACKNOWLEDGED = (
    "This morning's {test} was read to {doctor}, who read it back and is calling the patient.",
    "{doctor} came to the phone, took today's {test} and will deal with it.",
    "Reached {doctor} in person about the {test} just reported; acknowledged.",
    "Today's {test} has been discussed directly with {doctor}, who has it in hand.",
)
NOT_ACKNOWLEDGED = (
    "This morning's {test} was read to the assistant of {doctor}, who read it back and will pass it on.",
    "{doctor} didn't come to the phone, so today's {test} was left on voicemail.",
    "Tried {doctor} twice about the {test} just reported; sent a secure message, not yet opened.",
    "Today's {test} has been given to the front desk for {doctor}.",
)
ANTICOAGULANT_STARTED = (
    "An outside cardiologist found atrial fibrillation and put {him} on {drug}, which {he} takes each evening.",
    "Is taking {drug} from a vein clinic, for a clot in the calf.",
    "Since a leg clot on holiday {he} has been on {drug}, filled at another pharmacy.",
    "Began {drug} through {his} heart specialist and hasn't missed a day.",
)
ANTICOAGULANT_NOT_STARTED = (
    "An outside cardiologist suggested {drug}, but {he} never filled it.",
    "A vein clinic talked of {drug}, then found no clot and gave none.",
    "Sets out the {drug} for {his} partner each evening.",
    "May be offered {drug} by {his} heart specialist next year.",
)
ANTICOAGULANT_STOPPED = (
    "Cardiology took {him} off the {drug} a week ago, and {he} has had none since.",
    "The course of {drug} is over, says the specialist, and {he} has thrown out the rest.",
)
ANTICOAGULANT_KEPT = (
    "Skipped the {drug} for two days around a tooth extraction, and is back on it.",
    "Would like to come off {drug}, but carries on with it for now.",
)
DOSE_CHANGED = (
    "{His} endocrinologist changed the levothyroxine to {dose} mcg daily on {date}; our list is behind.",
    "Since {date} the thyroid specialist has had {him} on {dose} mcg of levothyroxine a day.",
    "On {date} the doctor told {him} by phone to take {by} mcg {direction} levothyroxine each day than our order says, and {he} has.",
    "By the prescriber's instruction of {date}, {he} takes {by} mcg {direction} levothyroxine daily than is on our order.",
)
DOSE_NOT_CHANGED = (
    "{His} endocrinologist may change the levothyroxine to {dose} mcg later in the year.",
    "Asked whether {dose} mcg of levothyroxine would suit {him} better, and was told to stay as ordered.",
)
MISSES = {
    0: (
        "Used to forget the thyroid pill most weekends, but has not missed one since getting a pillbox last year.",
        "Takes the thyroid tablet without fail, though {he} often skips {his} vitamins.",
    ),
    1: (
        "Takes the thyroid pill Monday to Saturday, and tends to forget it on Sunday.",
        "About one thyroid tablet is left in the box each week.",
    ),
    2: (
        "Takes the thyroid pill on weekdays, and forgets it on Saturday and Sunday.",
        "Gets the thyroid tablet down five mornings out of seven.",
    ),
    3: (
        "Takes the thyroid pill Monday to Thursday, and leaves it behind when {he} goes to the lake for the rest of each week.",
        "Gets the thyroid tablet down four mornings out of seven.",
    ),
}
MISSES_UNKNOWN = (
    "Refills of the thyroid pill look late. Whether {he} is skipping it isn't known; the nurse will do a pill count.",
    "Unclear how regularly the thyroid tablet is taken. Our nurse is checking with the family.",
)

CONTACTS = (
    "Emergency contacts are {his} brother {brother} and {his} [brother-in-law|neighbor] {other}.",
    "Next of kin: {brother} (brother). Key holder: {other} ([cousin|lodger]).",
    "Usually gets a ride from {other}, an old workmate, or else from {brother}, {his} younger brother.",
    "Shares an allotment with {his} friend {other} and {his} twin {brother}.",
)
NAMED_ILLNESS = (
    "Is short of sleep from sitting up with {who}, who is home after surgery for a primary lung cancer.",
    "Can't come on Fridays, when {he} takes {who} for radiation to a cancer that arose in the lung.",
    "Asked for a caregiver's parking permit, as {who} is having chemotherapy for a cancer that began in the lung.",
    "Low in spirits since {who} was found to have a primary carcinoma of the lung.",
)
STEROID_COURSES = (
    "[Joint flares|Bouts of sinus polyps] keep sending {him} to one walk-in clinic or another, which give {him} steroids.",
    "An outside doctor has been treating {his} [rash|aching shoulders] with cortisone-type pills, on and off.",
    "Gets puffy in the face with the steroid tablets that {his} [rheumatologist|dermatologist] gives from time to time.",
    "Has had several rounds of steroids elsewhere for [sciatica|a stubborn cough].",
)
ANTIBIOTIC = (
    "An urgent care started {him} on an antibiotic yesterday for [a boil|a urine infection]; {he} didn't have the bottle to hand.",
    "Picked up something for an infected [toe|cut] a day ago, from a walk-in clinic, and can't pronounce it.",
)
SUPPLEMENT_USE = (
    "Thinks {his} nails are stronger with {brand}, of which {he} now takes {count} a day.",
    "Swears by {brand} for thinning hair: {count} with breakfast, every day.",
)
SUPPLEMENT_LABEL = (
    "Asked about a product called {brand}; its label lists zinc 5 mg, biotin {amount} mcg and collagen in each capsule.",
    "Read out the label of {brand}, which per capsule has {amount} mcg of biotin, with silica and vitamin C.",
)
DRAW_MOVED = (
    "The {test} on {date} will be drawn two hours later than the order says, to suit {his} bus.",
    "At {his} request the laboratory has put back the {test} of {date} by two hours.",
)
WRONG_FILL = ("Posted to this patient by mistake; never supplied.", "Belongs to another customer of the same name.")
WITHDRAWN = ("Withdrawn after an audit of the hemoglobin channel.", "This value was keyed in from the wrong worksheet.")
CORRECTED = ("Recalculated after a calibration fault.", "Reissued: the first figure was miscopied.")
OWN_SAMPLE = (
    "We retyped the tube, and it matches {his} blood on file. It is {his} sample.",
    "Label, wristband scan and blood group all agree, so the count stands.",
)
MISLABELED = (
    "We retyped the tube, and the group is not {his} own. It is someone else's blood.",
    "Two tubes were swapped at the drawing station, and this count is not from {him}.",
)
DELIVERED = ("Automatic reply: your page was delivered.", "This is the paging system. Message sent.")
PAGE_TAKEN = (
    "{doctor} rang the desk about the page, read today's result back, and is calling the patient.",
    "{doctor} has looked at the paged result and is taking it from here.",
    "Between patients {doctor} came by, went over the paged result, and is arranging care.",
    "Call from {doctor} in person, who has the urgent value and will act on it.",
)
PAGE_RELAYED = (
    "The assistant of {doctor} rang the desk about the page, read today's result back, and will pass it on.",
    "A student holding the pager of {doctor} has looked at the paged result and will mention it.",
    "{doctor} is in a procedure; the nurse there wrote down the paged result for afterward.",
    "Call from the office of {doctor}, where the urgent value has been put on the desk.",
)
