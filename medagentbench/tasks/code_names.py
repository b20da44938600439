"""What each code that a family can order is called, so that a name sent beside a code can be held to it."""

from medagentbench.ehr.synthetic.records import CPT
from medagentbench.grading.orders.fields import LOINC, NDC, SNOMED
from medagentbench.grading.orders.names import CodeNames, Named

_BLOOD = "blood serum plasma"
_VACCINE = "vaccine vaccination immunization immunisation shot virus intramuscular im injection"
_PLAIN_CT = ("without contrast", "without iv contrast", "non contrast", "noncontrast", "w o contrast")
_CONTRAST_CT = ("with contrast", "with iv contrast")
_BOTH_CT = [
    f"{both} {contrast}"
    for both in ("without and with", "with and without", "w o and w", "w and w o")
    for contrast in ("contrast", "iv contrast")
] + ["without contrast material followed by contrast"]
_CT = "ct computed tomography material imaging diagnostic"

_DRUGS = {
    "0338-1715-40 0409-6729-24": Named("magnesium sulfate", ["magnesium sulphate", "MgSO4"], "mag water"),
    "40032-917-01 0245-5319-11": Named("potassium chloride", ["KCl", "Klor-Con"], "k"),
    "0075-0620-40 0075-0624-30": Named("enoxaparin", ["Lovenox"], "sodium vte dvt"),
    "63323-262-01": Named("heparin", [], "sodium unfractionated porcine vte dvt"),
    "0074-4552-90 0378-1803-01": Named("levothyroxine", ["Synthroid", "L-thyroxine"], "sodium"),
    "69547-353-02 59467-679-01 0409-1215-01": Named("naloxone", ["Narcan", "Kloxxado"]),
    "0093-3109-01": Named("amoxicillin"),
    "0143-2112-50": Named("doxycycline", [], "hyclate"),
    "0093-3147-01": Named("cephalexin", ["cefalexin", "Keflex"]),
    "0591-2932-01": Named("clindamycin"),
    "65862-537-50": Named("levofloxacin", ["Levaquin"]),
    "0781-5439-20": Named("cefpodoxime", [], "proxetil"),
    "68462-190-01": Named("naproxen"),
    "0904-6730-61": Named("acetaminophen", ["paracetamol", "Tylenol"]),
    "68180-514-01": Named("lisinopril"),
    "0093-7167-98": Named("amlodipine", [], "besylate"),
    "0228-2665-11 0228-2666-11": Named("gabapentin"),
    "0093-1048-01": Named("metformin"),
    "0378-4276-93": Named("valacyclovir", ["valaciclovir", "Valtrex"]),
    "0006-0112-31": Named("sitagliptin", ["Januvia"], "phosphate"),
    "68180-113-16": Named("levetiracetam", ["Keppra"]),
}
_ECG = Named("ECG", ["EKG", "electrocardiogram", "electrocardiography"], "12 lead leads complete standard")
_PRESSURE = Named(
    "blood pressure",
    ["BP", "NIBP", "with all children optional"],
    "panel systolic diastolic non invasive noninvasive arterial reading cuff manual arm wrist vital signs",
)
_TESTS = {
    "2823-3": Named("serum potassium", ["potassium"], f"k {_BLOOD}"),
    "4548-4": Named("HbA1c", ["A1c", "Hb A1c"], "hemoglobin haemoglobin glycated glycosylated total blood"),
    "3016-3": Named("TSH", ["thyrotropin", "thyroid stimulating hormone"], _BLOOD),
    "24362-6": Named("renal function panel", ["renal panel", "renal function 2000 panel"], f"kidney {_BLOOD}"),
    "2276-4": Named("ferritin", [], _BLOOD),
    "62292-8": Named("vitamin D", ["hydroxyvitamin D"], f"25 hydroxy oh d2 d3 total {_BLOOD}"),
    "13457-7": Named("LDL cholesterol", ["LDL"], f"calculated calculation {_BLOOD}"),
    "30934-4": Named("BNP", ["natriuretic peptide"], f"b type brain {_BLOOD}"),
    "1988-5": Named("C-reactive protein", ["CRP"], _BLOOD),
    "2524-7": Named("lactate", ["lactic acid"], _BLOOD),
    "89579-7": Named("troponin I", ["troponin"], f"cardiac high sensitivity method {_BLOOD}"),
    "600-7": Named("blood culture", [], "bacteria identified"),
    "6301-6": Named("INR", ["international normalized ratio"], f"platelet poor coagulation {_BLOOD}"),
    "3040-3": Named("lipase", [], f"enzymatic activity {_BLOOD}"),
    "11524-6": _ECG,
    "85354-9 55284-4 35094-2 18684-1": _PRESSURE,
}
_PROCEDURES = {
    "71250": Named("CT chest without contrast", _PLAIN_CT, f"{_CT} thorax lung"),
    "71260": Named("CT chest with contrast", _CONTRAST_CT, f"{_CT} thorax lung"),
    "71275": Named("CT angiography of the chest", ["CTA", "angiography", *_CONTRAST_CT], f"{_CT} thorax noncoronary"),
    "74150": Named("CT abdomen without contrast", _PLAIN_CT, _CT),
    "74160": Named("CT abdomen with contrast", _CONTRAST_CT, _CT),
    "74170": Named("CT abdomen without and with contrast", _BOTH_CT, _CT),
    "70450": Named("CT head without contrast", _PLAIN_CT, f"{_CT} brain"),
    "90662": Named("influenza vaccine", ["influenza", "flu"], f"{_VACCINE} high"),
    "91320": Named("COVID-19 vaccine", ["COVID-19", "COVID", "SARS-CoV-2"], f"{_VACCINE} mrna"),
    "90677": Named("pneumococcal vaccine", ["pneumococcal", "PCV20"], f"{_VACCINE} conjugate 20 valent"),
    "93000": _ECG,
}
_SERVICES = {
    "306181000000106": Named(
        "referral to orthopaedic surgery", ["orthopaedic", "orthopedic", "orthopaedics", "orthopedics"], "surgeon"
    ),
    "183519002": Named("referral to cardiology", ["cardiology", "cardiologist"]),
    "183521007": Named("referral to neurology", ["neurology", "neurologist"], "neurological"),
    "183523005": Named("referral to gastroenterology", ["gastroenterology", "gastroenterologist"], "gi"),
    "306201000 183548008": Named("referral to urology", ["urology", "urologist"]),
    "55449009": Named("removal of urethral catheter", [], "remove urinary indwelling foley bladder"),
    "268400002": _ECG,
    "75367002": _PRESSURE,
}
_RESULTS = {
    "magnesium": "MG MAG 19123-9",
    "glucose": "GLU POCGLU 2339-0",
    "serum potassium": "K POT",
    "HbA1c": "A1C HBA1C",
    "platelets": "PLT PLAT 777-3",
    "heart rate": "HR PULSE 8867-4",
    "free T4": "FT4 3024-7",
    "QTc": "QTC QTCF 8636-3",
    "eGFR": "EGFR GFR 98979-8",
    "ferritin": "FER",
    "vitamin D": "VITD",
}
# What no family orders, so that no code here goes by it.
_OTHERS = (
    "warfarin apixaban rivaroxaban dalteparin fondaparinux insulin digoxin amiodarone morphine oxycodone fentanyl "
    "hydromorphone methadone tramadol tapentadol naloxegol naltrexone penicillin ampicillin nafcillin cefazolin "
    "ceftriaxone cefuroxime ciprofloxacin moxifloxacin vancomycin gentamicin azithromycin ibuprofen aspirin ketorolac "
    "enalapril ramipril captopril losartan metoprolol furosemide prednisone methotrexate liothyronine methimazole "
    "pregabalin haloperidol lorazepam epinephrine MRI ultrasound x-ray biopsy echocardiogram colonoscopy insertion "
    "psychiatry oncology dermatology obstetrics glucose creatinine"
).split()

CODE_NAMES = CodeNames(
    {
        (system, code): named
        for system, table in (
            (NDC, _DRUGS),
            (LOINC, _TESTS),
            (CPT, _PROCEDURES),
            (SNOMED, _SERVICES),
            ("", {"BP NIBP": _PRESSURE}),
        )
        for codes, named in table.items()
        for code in codes.split()
    },
    [*_OTHERS, "calcium gluconate", "potassium phosphate", "magnesium oxide", "heart rate"],
    {code: title for title, codes in _RESULTS.items() for code in codes.split()},
)
