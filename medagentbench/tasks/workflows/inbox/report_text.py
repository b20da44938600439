"""What the radiologists write. Wordings alternate between the frozen suite and the training stream."""
# ruff: noqa: E501

STUDY = "CT chest, abdomen and pelvis without contrast"
INDICATION = (
    "Indication: [fall with rib and flank pain|low-speed collision, soreness of the trunk|pain in the side after lifting].",
    "Reason for study: [tripped on stairs, bruised back|ache along the lower ribs|knocked over by a dog, tender trunk].",
)
IMPRESSION = (
    "Impression: [no fracture or other acute abnormality|nothing acute]. [Other findings as above|Incidental findings are described above|Routine follow-up at the clinician's discretion].",
    "Conclusion: [no injury is seen|no cause for the pain is found]. [See the text for chronic changes|Remainder as detailed|Correlate clinically].",
)
ADVICE = (
    "[Consider follow-up in 12 months|Follow-up per local protocol|Likely benign].",
    "[A repeat in a year could be considered|Manage by clinic policy|Probably of no consequence].",
)
FOUND = {
    "lung": (
        "[Solid|Noncalcified] nodule in the {site}, {size}.",
        "The {site} contains a {size} soft-tissue nodule.",
        "Mild dependent atelectasis, and a rounded {size} nodular opacity without calcium in the {site}.",
        "Airways are patent; an uncalcified nodule of {size} lies peripherally in the {site}.",
    ),
    "thyroid": (
        "Hypodense {size} nodule in the {site} lobe of the thyroid.",
        "The {site} thyroid lobe holds a nodule of {size}.",
        "At the thoracic inlet, the {site} thyroid lobe is expanded by a {size} nodule.",
        "Lower neck: a low-attenuation thyroid nodule on the {site}, {size}.",
    ),
    "adrenal": (
        "{Site} adrenal nodule, {size}, {density} HU.",
        "A {size} nodule arises from the {site} adrenal and averages {density} HU.",
        "The lateral limb of the {site} adrenal bears a nodule that measures {density} HU and {size}.",
        "Attenuation is {density} HU in an ovoid {site} adrenal nodule of {size}.",
    ),
    "kidney": (
        "Exophytic {size} lesion of the {site} kidney, {density} HU.",
        "The {site} kidney has a rounded lesion of {size} that averages {density} HU.",
        "No stone or hydronephrosis; a cortical focus at the {site} lower pole measures {density} HU and {size}.",
        "Attenuation is {density} HU in a {size} {site} renal lesion.",
    ),
    "aorta": (
        "The infrarenal aorta measures {size} across, over a length of {length} mm.",
        "Below the renal arteries, a {length} mm long stretch of aorta is {size} in cross-section.",
        "Calcified plaque along the abdominal aorta, with a fusiform segment {length} mm long and {size} in the axial plane.",
        "Abdominal aorta: axial diameters {size} at the widest, craniocaudal extent {length} mm.",
    ),
}
NOT_FOUND = {
    "lung": (
        "[Lungs are clear|No suspicious pulmonary nodule|Linear scarring at the bases, no nodule].",
        "[Both lungs are well aerated|No lung nodule or mass|A band of atelectasis, and no nodule].",
    ),
    "thyroid": (
        "[Thyroid is unremarkable|Thyroid is mildly heterogeneous with no discrete nodule].",
        "[Normal thyroid|The thyroid is a little coarse, without a nodule].",
    ),
    "adrenal": (
        "[Adrenals are normal|Slight adrenal thickening without a nodule].",
        "[Neither adrenal is enlarged|Plump adrenal limbs, no nodule].",
    ),
    "kidney": (
        "[Kidneys are unremarkable|Simple renal cyst of 4.2 cm, 6 HU|A 2 mm renal calculus, not obstructing].",
        "[No renal lesion|A 36 mm renal cyst measures 9 HU|Slight cortical scarring of one kidney].",
    ),
    "aorta": (
        "[Abdominal aorta is of normal caliber|Abdominal aorta is tortuous, at most 2.4 cm across].",
        "[No aortic aneurysm|Scattered plaque in an abdominal aorta of 22 mm].",
    ),
}
SMALLER_NODULE = (
    "Another of 3 x 2 mm is in the {site}.",
    "There is also a 3 x 3 mm nodule in the {site}.",
)
CALCIFIED = (
    "Densely calcified {size} nodule in the {site}.",
    "A nodule of {size} in the {site} is calcified throughout.",
)
OTHER = (
    (
        "[Heart size is normal|Mild coronary calcification]; no effusion.",
        "[No pleural or pericardial fluid|No enlarged mediastinal nodes].",
    ),
    (
        "[Liver, spleen and pancreas are unremarkable|A 9 mm hepatic cyst, 4 HU|An 11 mm splenule].",
        "[Upper abdominal organs look normal|Mild fatty liver|A 7 mm gallstone].",
    ),
    (
        "[Degenerative changes of the spine|Old healed rib fracture|Sigmoid diverticula without inflammation].",
        "[Bones are intact|Lumbar facet arthrosis|Bowel is of normal caliber].",
    ),
)
ADDENDUM = (
    "On second reading of the CT of {date}, the {organ} finding was misreported. It should read: {finding} The rest stands.",
    "Correction to the scan dated {date}, for the {organ} only. {finding} This replaces the first description.",
    "The {organ} finding on the study of {date} has been reviewed on thin sections, and is restated here. {finding}",
    "A dictation error affected the {organ} entry in the report of {date}. Corrected text follows. {finding}",
)
IDLE_ADDENDUM = (
    "On second reading of the CT of {date}, [an old rib fracture is also noted|the spine shows mild scoliosis]. All measurements stand.",
    "Addition to the scan dated {date}: [a small hiatal hernia|a bone island in the ilium]. Nothing else is altered.",
)
EARLIER = {
    "lung": (
        "Noncalcified {size} nodule in the {site}. No consolidation or effusion.",
        "No pneumonia. The {site} shows a solid nodule of {size}.",
    ),
    "aorta": (
        "Abdominal aorta is {size} at its widest. Iliac arteries are normal.",
        "Maximal aortic diameters of {size}. No free fluid.",
    ),
}
EARLIER_STUDY = {"lung": "CT chest without contrast", "aorta": "Ultrasound of the abdomen"}
OUTSIDE = {
    "lung": (
        "Records from {his} former practice include a chest CT of {date}, which describes a {size} solid nodule in the {site}.",
        "Another hospital scanned {his} chest on {date} and noted an uncalcified nodule, {size}, {site}.",
        "An emergency visit out of state on {date} included a CT; its report lists a noncalcified {site} nodule of {size}.",
        "We now hold an outside CT report dated {date}: solid nodule of the {site} measuring {size}.",
    ),
    "aorta": (
        "A screening ultrasound done elsewhere on {date} put the abdominal aorta at {size}.",
        "Another hospital measured {his} abdominal aorta as {size} on {date}.",
        "Records from {his} former practice include a scan of {date}, with an infrarenal aorta {size} across.",
        "We now hold an outside sonogram dated {date}: aortic diameters {size}.",
    ),
}
