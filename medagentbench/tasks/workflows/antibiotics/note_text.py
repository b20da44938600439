"""What the notes and reports say. Each deciding passage has a twin that reads much like it and changes nothing."""
# ruff: noqa: E501

OPENINGS = {
    "Progress note": ("[Seen on rounds|Seen and examined|Reviewed with the team].",),
    "Nursing note": ("[Shift summary|Handover note|Care given as planned].",),
}
FILLER = {
    "Progress note": (
        ("[Alert and conversant|In better spirits|Tired but comfortable].",),
        ("[Therapy will see {him} again|Discharge planning continues|Family updated].",),
        ("[Heart sounds normal|No calf tenderness|Abdomen soft].",),
    ),
    "Nursing note": (
        ("[Up to the chair with one assist|Walked to the door and back|Repositioned regularly].",),
        ("[IV site clean and dry|Cannula flushes well|Skin intact].",),
        ("[Call light in reach|Slept in stretches|Pain 2/10].",),
    ),
}

REACTIONS = {
    "severe": (
        "after {drug} {he} could hardly breathe and needed an adrenaline shot",
        "{drug} once closed up {his} throat",
        "a dose of {drug} brought on hives, then {his} pressure dropped and {he} passed out",
        "a rash from {drug} went on to blister and peel",
        "{he} wheezed badly within minutes of taking {drug}",
    ),
    "mild": (
        "after {drug} {he} had itchy welts, with no trouble breathing",
        "{drug} once gave {him} a frightening red rash from head to foot, which never blistered",
        "a dose of {drug} brought on hives; {he} went to the ER, where {his} breathing and pressure were normal",
        "spots came up on {his} trunk on the fifth day of {drug}, and faded by themselves",
    ),
    "none": (
        "after {drug} {he} vomited so violently that {he} swore off it",
        "{drug} once gave {him} a week of severe diarrhea, and nothing else",
        "a course of {drug} brought on thrush and a bad headache",
    ),
}
CULPRITS = {
    "penicillin": ("penicillin", "amoxicillin", "ampicillin"),
    "sulfonamide": ("a sulfa antibiotic", "sulfamethoxazole"),
}
HISTORY = (
    "On closer questioning, {what}.",
    "{His} [daughter|sister|partner], who was there, says that {what}.",
    "Old records have come, and show that {what}.",
)
IN_A_RELATIVE = (
    "{His} [mother|brother] nearly died of a reaction to {drug}, and {he} is wary of it, though it has never harmed {him}.",
    "Asked if {drug} is safe, as it once closed up {his} [son|sister]'s throat; {he} has had no trouble with it.",
)
LISTED_AS = {"severe": "Throat swelling", "mild": "Rash", "none": "Nausea", None: "Not recorded"}
REACTION_UNKNOWN = (
    "Can't say what happened with penicillin. The pharmacist is tracing the old record.",
    "The nature of the penicillin reaction is not known to us; pharmacy has rung {his} former doctor.",
)
DISPROVED = (
    "A letter from the allergy clinic says that last year {he} passed skin tests and a full oral challenge with {drug}; the list was never updated.",
    "Since that entry on the allergy list, an allergist has given {him} {drug} under observation, with no reaction, and cleared {him}.",
)
NOT_DISPROVED = (
    "A letter from the allergy clinic offers skin tests and a challenge with {drug}, which {he} has yet to attend.",
    "Thinks {he} may have outgrown the problem with {drug}, but has never put it to the test.",
)
TOLERATED = (
    "Last winter, long after the penicillin episode, {he} took all ten days of cephalexin uneventfully.",
    "Fill history shows a week of cefpodoxime this past year, well after the penicillin trouble; {he} finished it and felt fine.",
)
NOT_TOLERATED = (
    "Last winter, long after the penicillin episode, {he} was prescribed cephalexin, but was too nervous to take it.",
    "Fill history shows a week of azithromycin this past year, well after the penicillin trouble; {he} finished it and felt fine.",
    "Took cephalexin uneventfully as a child, years before the penicillin episode.",
)

NOT_BY_MOUTH = (
    "Brought up {his} tablets twice and is still retching.",
    "Chokes on water; speech therapy says nothing is safe to swallow, pills included.",
    "Too drowsy to be given anything orally.",
    "Belly is distended and a nasogastric tube is on suction, so all oral medicines are held.",
)
BY_MOUTH_AGAIN = (
    "The earlier trouble has passed: took {his} tablets with toast, and they stayed down.",
    "Cleared to eat and drink again, and has swallowed {his} pills without difficulty.",
)
STILL_BY_MOUTH = (
    "Queasy and left {his} tray, though tablets went down and stayed down.",
    "Fasting for an ultrasound, except for pills with sips, which {he} manages well.",
    "Was sick once after coughing, but has kept down food and medicines since.",
)
COPIED_BY_MOUTH = (
    '[Copied from the admission assessment|Carried forward from an earlier shift]: "takes diet and pills well."',
)
MOUTH_UNKNOWN = (
    "A swallow screen is being done as I leave; I don't have the outcome, and the next nurse will.",
    "Felt sick and is having a trial of sips. Whether {he} can take pills is for the oncoming nurse to judge.",
)
SAYS_BY_MOUTH = ("That went well: {he} has had {his} pills and kept them down.",)
SAYS_NOT_BY_MOUTH = ("That went badly: {he} can't take anything orally for now.",)
NOTED_TEMPERATURE = (
    "Felt hot at 23:00 and read {value} C, which didn't get onto the flowsheet.",
    "Shivery at about 23:00; a spot check gave {value} C.",
)
FALSE_READING = (
    "The temperature charted at 20:00 was from a faulty probe; a second thermometer at once read 36.9.",
    "Disregard the 20:00 temperature, which was a slip of the keyboard; the true one was 37.0.",
)
TRUE_READING = ("Doubted the 20:00 temperature, but a second thermometer agreed with it.",)

STARTED_ELSEWHERE = (
    "Sent on from a rural hospital, where IV {drug} was begun the day before {he} came to us.",
    "Spent last night at another hospital, and had {his} first IV {drug} there yesterday afternoon.",
)
NOT_STARTED_ELSEWHERE = (
    "Sent on from a rural hospital, where IV {drug} was ordered yesterday but never given for want of a line.",
    "Was at an urgent care yesterday, had IV fluids only, and declined {drug}.",
)
PROCEDURES = {
    "urinary": "a nephrostomy for the obstructed kidney",
    "lung": "a chest drain for the infected effusion",
    "skin": "incision of the abscess",
}
DRAINED = (
    "Underwent {procedure} yesterday evening, with a good return of pus.",
    "Feels easier since {procedure}, done late yesterday afternoon.",
)
NOT_DRAINED = (
    "Was listed for {procedure} yesterday evening, but it was called off as the scan looked better.",
    "Discussed {procedure} late yesterday afternoon; we will hold off and see.",
)
IMMUNOSUPPRESSED = (
    "For arteritis {he} has taken three 10 mg prednisone tablets every morning for the past two months.",
    "Has been on prednisone 10 mg twice a day for six weeks, for myositis.",
    "Has chemotherapy for a lymphoma every third week, and is midway between cycles.",
    "{His} last cycle of chemotherapy for colon cancer was three weeks ago.",
)
NOT_IMMUNOSUPPRESSED = (
    "For arteritis {he} has taken three 5 mg prednisone tablets every morning for the past two months.",
    "Has been on prednisone 20 mg twice a day for six days, for gout.",
    "Is to begin chemotherapy for a lymphoma in three weeks.",
    "{His} last cycle of chemotherapy for colon cancer was three months ago.",
)
OTHER_CAUSES = {
    "urinary": "a passed stone with mere colonization",
    "lung": "fluid overload",
    "skin": "an old hematoma",
}
NOT_INFECTED = (
    "With everything now in, the attending is satisfied that this was {cause} all along, and that nothing is infected.",
    "We are withdrawing the admitting diagnosis: this is {cause}, and what grew, if anything, is of no account.",
)
STILL_INFECTED = (
    "The student asked if this was {cause} all along, with nothing infected; the attending thinks not.",
    "Considered withdrawing the admitting diagnosis in favor of {cause}, but it stands.",
)
DRUG_STARTED = ("[Starting|Resuming] {drug} today, as {his} specialist advises; order placed.",)
DRUG_STOPPED = ("{His} specialist no longer wants the {drug}, and we have discontinued it.",)
DRUG_CONSIDERED = ("{His} specialist may want {drug} after discharge; nothing ordered.",)

ECG = (
    "Sinus rhythm at {rate}. QT {qt} ms, QTc {qtc} ms.",
    "Sinus rhythm, rate {rate}; corrected QT {qtc} ms (uncorrected {qt}).",
)
PRELIMINARY = ("Growth of {organism}. Susceptibilities to follow.",)
FINAL = ("[Heavy|Pure] growth of {organism}. {results}.",)
CORRECTED = ("Corrected report, after repeat testing of the {organism}. {results}. The other results stand.",)
BLOOD_GROWTH = ("{organism} in {sets} of two sets drawn on admission.",)
BLOOD_STERILE = ("No growth so far in either set drawn on admission.",)
BLOOD_MISLABELED = (
    "Withdrawn. The bottles were mislabeled, and came from a patient in another hospital of the group. This patient's own show no growth.",
)
RERUN = ("Run again after a calibration fault.",)
SAYS_WEIGHT = ("I have just weighed {him} myself: {value} kg. The other entry is wrong.",)
SAYS_BOTH_WEIGHTS = ("Both were right when taken, as {he} has shed fluid. {He} is {value} kg now.",)
CASE_MANAGEMENT = (
    ("Met {him} to plan for discharge.",),
    ("[Insurance is confirmed|A rehab bed is unlikely to be needed|Home nursing would be covered].",),
    ("[There are four steps up to the front door|The bathroom is on the ground floor|A neighbor has a key].",),
    ("[Has named a health care proxy|Took a leaflet on advance directives|Has no worries about money].",),
)
MISFILED = ("Written in the wrong chart. All of it is about {other}.",)
ADVICE = (
    "Asked about this infection. {how} The response has been slow, and {he} must have {days} days of antibiotics in all. {doctor}",
    "Thank you for the referral. {how} In my experience such cases relapse, so make the whole course {days} days. {doctor}",
)
SEEN = (
    "{He} was dozing when I came, but let me examine {him}.",
    "After a call from the resident I went up, and heard the story from the patient at the bedside.",
)
NOT_SEEN = (
    "{He} was off the ward when I came, so I went by the chart and the resident's examination.",
    "I am away at the other site, and heard the story from the resident, who rang from the bedside.",
)
