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
