"""What can be ordered for an infusion, what the policies lay down, and what the notes can say."""

from datetime import datetime
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Analyte, Clause, Drug, Fact, Topic, labs

HEPARIN = Drug("HEPARIN", "heparin", "unit", ("heparin sodium", "unfractionated heparin", "UFH"))
APIXABAN = Drug("APIXABAN", "apixaban", "mg", ("Eliquis",))
ENOXAPARIN = Drug("ENOXAPARIN", "enoxaparin", "mg", ("Lovenox",))
ASPIRIN = Drug("ASPIRIN", "aspirin", "mg", ("Ecotrin",))
P2Y12_INHIBITORS = (
    Drug("CLOPIDOGREL", "clopidogrel", "mg", ("Plavix",)),
    Drug("TICAGRELOR", "ticagrelor", "mg", ("Brilinta",)),
)
ANTI_INFLAMMATORIES = {  # With a usual dose, and how many are given in a day.
    Drug("CELECOXIB", "celecoxib", "mg", ("Celebrex",)): (200, 1),
    Drug("DICLOFENAC", "diclofenac", "mg", ("Voltaren",)): (50, 2),
    Drug("ETODOLAC", "etodolac", "mg", ("Lodine",)): (300, 2),
    Drug("MELOXICAM", "meloxicam", "mg", ("Mobic",)): (7.5, 1),
    Drug("NABUMETONE", "nabumetone", "mg", ("Relafen",)): (1000, 1),
    Drug("NAPROXEN", "naproxen", "mg", ("Naprosyn",)): (250, 2),
}

APTT = Analyte("aPTT", ("14979-9",), "s", (25, 35))
ANTI_XA = Analyte("Heparin anti-Xa", ("3274-8",), "[IU]/mL", (0, 0.1), 2)
APTT_TEST = labs.lab_test("APTT", "aPTT", APTT, aliases=("PTT", "activated partial thromboplastin time"))
ANTI_XA_TEST = labs.lab_test("ANTIXA", "anti-Xa", ANTI_XA, aliases=("heparin anti-Xa", "anti-factor Xa"))
PLATELET_TEST = labs.lab_test("PLT", "Platelet count", labs.PLATELETS, aliases=("platelets",))

BLEEDING = Topic("bleeding", "a patient on heparin has a major bleed")
PLATELET_FALL = Topic("platelet_fall", "platelets have fallen on heparin")
RATE_LIMIT = Topic("rate_limit", "the nomogram calls for more than the highest rate")
OUT_OF_RANGE = Topic("out_of_range", "several levels in a row have been out of range")
INFUSION = Topic("infusion_history", "how the infusion has really been running", ("nurse",))
TRUE_WEIGHT = Topic("weight", "what the patient really weighs", ("nurse",))
RESTART = Topic("restart_time", "when heparin may resume after a procedure", ("proceduralist",))


class Row(NamedTuple):
    """What to do at a level up to `aptt` seconds, or `anti_xa`. Amounts are for each kilogram."""

    aptt: int
    anti_xa: float
    bolus: int
    hold_minutes: int
    change: int


class Nomogram(Clause, frozen=True):
    first_bolus: int
    first_rate: int
    most_bolus: int
    rows: tuple[Row, ...]

    def row_for(self, analyte: str, value: float) -> Row:
        return next(row for row in self.rows if value <= (row.aptt if analyte == APTT.name else row.anti_xa))


class ClotNomogram(Nomogram, frozen=True):
    pass


class CoronaryNomogram(Nomogram, frozen=True):
    pass


class Timing(Clause, frozen=True):
    """A level is due so many hours after a change, or `when_stable` after the second in a row that is in range."""

    hours: int
    when_stable: int


class WeightRule(Clause, frozen=True):
    adjust_above: int | None  # Percent of the ideal weight.
    ask_above: int | None = None  # Percent by which a later weight differs from the first.


class BolusRule(Clause, frozen=True):
    days: int  # Since an operation or a stroke, within which none is given.


class NoBoluses(Clause, frozen=True):
    pass


class RateLimit(Clause, frozen=True):
    per_kilogram: int


class StopRule(Clause, frozen=True):
    platelet_fall: int  # Percent.
    platelet_floor: int
    bleeding_role: str
    hemoglobin_fall: float | None = None


class SwitchRule(Clause, frozen=True):
    hours: int


class ProcedureRule(Clause, frozen=True):
    """Hours before and after a procedure, for one of low risk and one of high."""

    before: tuple[int, int]
    after: tuple[int, int]


class AntiplateletRule(Clause, frozen=True):
    pass


class ReviewRule(Clause, frozen=True):
    in_a_row: int


class OralRule(Clause, frozen=True):
    """Two of these halve the dose for atrial fibrillation."""

    age: int
    kilograms: int
    creatinine: float


class FollowThrough(Clause, frozen=True):
    """Samples that were not drawn and levels that were corrected are made good."""


class BolusLimit(Clause, frozen=True):
    most: int  # Units in 24 hours.


class RiskRule(Clause, frozen=True):
    """Two of these lower the intensity: this age, a listed drug, and an ulcer within so many days."""

    age: int
    days: int


class RiskList(Clause, frozen=True):
    drugs: tuple[str, ...]


class Ulcer(Fact, frozen=True):
    pass


class Undrawn(Fact, frozen=True):
    """The first level that is due from then on will not be drawn."""

    since: datetime


class ToOral(Fact, frozen=True):
    pass


class Indication(Fact, frozen=True):
    coronary: bool
    fibrillation: bool = False


class Weight(Fact, frozen=True):
    """The dosing weight, where the request gives it, or a note or the nurse corrects the first one of the stay."""

    kilograms: float


class ToStart(Fact, frozen=True):
    pass


class Injury(Fact, frozen=True):
    """An operation or a stroke."""

    days_ago: int


class LupusAnticoagulant(Fact, frozen=True):
    present: bool


class Spoiled(Fact, frozen=True):
    analyte: str
    drawn: datetime


class Interrupted(Fact, frozen=True):
    """A break of over half an hour. `resumed` is None where the chart says that it isn't known."""

    resumed: datetime | None


class PumpRate(Fact, frozen=True):
    """What the order that was active at the start has really been running at."""

    rate: float


class DoseMissed(Fact, frozen=True):
    charted: datetime


class MajorBleed(Fact, frozen=True):
    pass


class Procedure(Fact, frozen=True):
    at: datetime
    is_high_risk: bool


class ProcedureDone(Fact, frozen=True):
    ended: datetime
    must_ask: bool


class RestartAt(Fact, frozen=True):
    at: datetime


class Physiology(Fact, frozen=True):
    """The rate that brings the aPTT to `target`, which `drift` multiplies over a day, and the true blood counts."""

    need: float
    target: float
    drift: float
    kilograms: float
    has_lupus_anticoagulant: bool
    platelets: tuple[float, float]  # Before the afternoon's count is drawn, and from then on.
    hemoglobin: tuple[float, float]
