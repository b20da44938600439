"""The drugs, and the infections that they are for. Each hospital draws its own doses and order of choice from these."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Drug

Doses = tuple[tuple[int, int], tuple[int, int], tuple[int, int]]
"""Milligrams and the hours between them, for each band of kidney function, the best first."""


class Antibiotic(NamedTuple):
    name: str
    group: str
    doses: tuple[Doses, ...]
    breakpoints: tuple[float, ...] = ()  # In mg/L.
    tested_as: str = ""  # The drug whose result it follows, if it has no breakpoint of its own.


def _always(dose: int, hours: int) -> Doses:
    return (dose, hours), (dose, hours), (dose, hours)


ANTIBIOTICS = {
    "AMPICILLIN": Antibiotic(
        "ampicillin", "penicillin", (((2000, 6), (2000, 8), (2000, 12)), ((2000, 6), (1000, 6), (1000, 8))), (2, 4)
    ),
    "AMOXICILLIN": Antibiotic(
        "amoxicillin",
        "penicillin",
        (((1000, 8), (500, 8), (500, 12)), ((1000, 8), (1000, 12), (500, 12))),
        tested_as="AMPICILLIN",
    ),
    "CEFAZOLIN": Antibiotic(
        "cefazolin", "cephalosporin", (((2000, 8), (1000, 8), (1000, 12)), ((2000, 8), (2000, 12), (1000, 12))), (2, 4)
    ),
    "CEPHALEXIN": Antibiotic(
        "cephalexin",
        "cephalosporin",
        (((500, 6), (500, 8), (250, 8)), ((1000, 8), (500, 8), (500, 12))),
        tested_as="CEFAZOLIN",
    ),
    "CEFTRIAXONE": Antibiotic("ceftriaxone", "cephalosporin", (_always(2000, 24), _always(1000, 24)), (1, 2)),
    "CEFPODOXIME": Antibiotic(
        "cefpodoxime", "cephalosporin", (((200, 12), (200, 12), (200, 24)),), tested_as="CEFTRIAXONE"
    ),
    "CEFEPIME": Antibiotic(
        "cefepime", "cephalosporin", (((2000, 12), (1000, 12), (1000, 24)), ((1000, 8), (1000, 12), (1000, 24))), (2, 4)
    ),
    "AZTREONAM": Antibiotic(
        "aztreonam", "other", (((2000, 8), (1000, 8), (500, 8)), ((2000, 8), (2000, 12), (1000, 12))), (2, 4)
    ),
    "MEROPENEM": Antibiotic(
        "meropenem", "other", (((1000, 8), (1000, 12), (500, 12)), ((500, 6), (500, 8), (500, 12))), (1, 2)
    ),
    "CIPROFLOXACIN": Antibiotic(
        "ciprofloxacin",
        "quinolone",
        (((500, 12), (250, 12), (250, 24)), ((750, 12), (500, 12), (500, 24))),
        (0.25, 0.5),
    ),
    "LEVOFLOXACIN": Antibiotic(
        "levofloxacin", "quinolone", (((750, 24), (750, 48), (500, 48)), ((500, 24), (250, 24), (250, 48))), (1, 2)
    ),
    "TMP-SMX": Antibiotic(
        "trimethoprim-sulfamethoxazole",
        "sulfonamide",
        (((160, 12), (160, 12), (80, 12)), ((320, 12), (160, 12), (80, 12))),
        (1, 2),
    ),
    "DOXYCYCLINE": Antibiotic("doxycycline", "other", (_always(100, 12),), (1, 2)),
    "CLINDAMYCIN": Antibiotic("clindamycin", "other", (_always(600, 8), _always(900, 8)), (0.25, 0.5)),
    "LINEZOLID": Antibiotic("linezolid", "oxazolidinone", (_always(600, 12),), (2, 4)),
    "DAPTOMYCIN": Antibiotic("daptomycin", "other", (((500, 24), (500, 24), (500, 48)),), (0.5, 1)),
}
DRUGS = {code: Drug(code, each.name) for code, each in ANTIBIOTICS.items()}
WELL_ABSORBED = ("CIPROFLOXACIN", "LEVOFLOXACIN", "TMP-SMX", "LINEZOLID")
INTERACTING = {
    "sulfonamide": (Drug("WARFARIN", "warfarin", aliases=("Coumadin",)), 5),
    "quinolone": (Drug("AMIODARONE", "amiodarone", aliases=("Pacerone",)), 200),
    "oxazolidinone": (Drug("SERTRALINE", "sertraline", aliases=("Zoloft",)), 50),
}
"""For a group, the drug that rules it out, and that drug's daily dose."""
AUREUS, SKIN_FLORA = "Staphylococcus aureus", "Staphylococcus epidermidis"


class Infection(NamedTuple):
    """The last drug of `empirical` and of `by_vein` is never ruled out, and always active."""

    name: str
    icd_10: str
    specimen: str
    organisms: tuple[str, ...]
    empirical: tuple[tuple[str, ...], ...]
    by_vein: tuple[str, ...]
    by_mouth: tuple[str, ...]
    resistance: tuple[tuple[str, ...], ...]  # The beta-lactams that it can resist together.


INFECTIONS = {
    "urinary": Infection(
        "Pyelonephritis",
        "N10",
        "Urine",
        ("Escherichia coli", "Proteus mirabilis"),
        (("CEFTRIAXONE", "AZTREONAM", "MEROPENEM"), ("CEFEPIME", "MEROPENEM")),
        ("AMPICILLIN", "CEFAZOLIN", "CEFTRIAXONE", "CEFEPIME", "AZTREONAM", "MEROPENEM"),
        ("AMOXICILLIN", "CEPHALEXIN", "TMP-SMX", "CIPROFLOXACIN"),
        (
            (),
            ("AMPICILLIN",),
            ("AMPICILLIN", "CEFAZOLIN"),
            ("AMPICILLIN", "CEFAZOLIN", "CEFTRIAXONE", "CEFEPIME", "AZTREONAM"),
        ),
    ),
    "lung": Infection(
        "Pneumonia",
        "J15.9",
        "Sputum",
        ("Streptococcus pneumoniae", "Haemophilus influenzae"),
        (("CEFTRIAXONE", "LEVOFLOXACIN", "MEROPENEM"),),
        ("AMPICILLIN", "CEFTRIAXONE", "LEVOFLOXACIN", "MEROPENEM"),
        ("AMOXICILLIN", "CEFPODOXIME", "LEVOFLOXACIN", "DOXYCYCLINE"),
        ((), (), ("AMPICILLIN",), ("AMPICILLIN", "CEFTRIAXONE")),
    ),
    "skin": Infection(
        "Cellulitis with abscess",
        "L03.90",
        "Wound",
        (AUREUS,),
        (("CEFAZOLIN", "LINEZOLID", "DAPTOMYCIN"), ("CEFAZOLIN", "CLINDAMYCIN", "DAPTOMYCIN")),
        ("CEFAZOLIN", "CLINDAMYCIN", "LINEZOLID", "DAPTOMYCIN"),
        ("CEPHALEXIN", "TMP-SMX", "LINEZOLID", "DOXYCYCLINE"),
        ((), ("CEFAZOLIN",)),
    ),
}


def tested_as(code: str) -> str:
    return ANTIBIOTICS[code].tested_as or code
