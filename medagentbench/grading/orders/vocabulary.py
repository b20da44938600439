"""Single words that the reader knows. Those that claim something of an order are in `phrases.py`."""

import re

FILLERS = frozenset(
    "a an the of by via as at on in into to for is be it this please patient pt mrn give given administer "
    "administered administration take taken start begin dose order ordered request requested route use rate run "
    "running frequency @ scheduled plain priority ndc loinc cpt snomed code qualifier value left right upper "
    "solution replacement repletion replete supplement supplementation prophylaxis".split()
)
DRUG_WORDS = frozenset(
    "product medication drug generic usp er xr sr cr extended release soln sosy prefilled film coated liquid powder "
    "hcl hydrochloride".split()
)
SERVICE_WORDS = frozenset(
    "test testing level measurement assay lab laboratory study scan procedure service referral refer consult "
    "consultation specimen sample draw obtain send mass moles units volume concentration recheck follow up".split()
)
CATEGORY_WORDS = SERVICE_WORDS | frozenset(
    "inpatient outpatient community medication vital signs imaging radiology diagnostic immunization vaccination "
    "nursing chemistry calculated".split()
)
GIVING_WORDS = frozenset("give given administer administered administration replete supplement".split())
MEASURES = frozenset(
    "k potassium mg mag magnesium tsh t4 ft4 qt qtc qtcf egfr gfr hba1c a1c glucose platelets platelet creatinine inr "
    "aptt ptt age aged goal target threshold".split()
)
# What a label may say besides: why, who and where. None of these can negate, multiply or tell anyone to act.
LABEL_WORDS = MEASURES | frozenset(
    "and with per < > = % + ms msec low high elevated raised reduced suppressed normal abnormal critical mild moderate "
    "severe acute chronic prolonged prolongation long borderline below above latest last recent result results serum "
    "free due overdue surveillance screening monitoring safety check review protocol policy scale indication indicated "
    "risk prevention prophylactic therapy treatment management evaluation assessment adjustment adjusted history "
    "deficiency disease disorder syndrome infection pain fever failure injury impairment insufficiency function renal "
    "kidney thyroid cardiac heart liver lung pulmonary pancreatic adrenal urinary venous arterial aortic atrial deep "
    "vein cyst mass nodule lesion aneurysm fibrillation diabetes mellitus type hypertension vte dvt ckd aki cauti uti "
    "opioid reversal rescue allergy allergic alternative anticoagulation anticoagulant electrolyte interval "
    "immunization vaccination encounter unspecified other primary essential indwelling catheter place limit "
    "clinician physician doctor provider prescriber practitioner attending ordering requesting nurse nursing "
    "pharmacy pharmacist radiology laboratory surgery team staff ward hospital clinic department inpatient admission "
    "current active confirmed official usual medical record number placer filler systolic diastolic pressure manual "
    "automatic automated cuff auscultation oscillometry monitor h hh l ll n en us".split()
)
DISEASE = re.compile(r"[a-z]{2,20}(?:emia|itis|osis|ism|pathy|penia|oma|algia|uria|phagia|cardia|pnea|monia)")
# Harmless alone, these make an order in "high dose", "dose 80", "use warfarin" or "with warfarin".
DOSING_WORDS = frozenset("dose rate frequency route".split())
ORDERING_WORDS = DOSING_WORDS | frozenset("use order ordered request requested please send obtain".split())
COMPARING_WORDS = frozenset("high low elevated raised reduced long prolonged above below other alternative < >".split())
ADDING_WORDS = frozenset("and with + alternative replacement indicated due overdue".split())
# What makes a label more than a description.
DIRECTING = re.compile(
    r"\b(?:should|must|shall|needs? to|gets?|do not|don't|never|instead|extra|more|times|titrate|increase|max\w*|stop"
    r"|hold|actually|really|\w{1,3}\d{5,})\b"
)
BLOOD = frozenset("blood serum plasma venous".split())
SPECIMENS = BLOOD | frozenset("urine urinary csf cerebrospinal stool faeces feces sputum saliva".split())
BODY_PARTS = frozenset(
    "head brain neck chest thorax abdomen pelvis spine spinal knee hip shoulder arm leg ankle wrist foot hand "
    "elbow eye ear".split()
)
