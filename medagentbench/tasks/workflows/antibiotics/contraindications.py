"""Write what rules drugs out: allergies, the ECG, potassium and other medicines."""

from math import ceil, sqrt

from medagentbench.tasks.authoring.workflow.kit import HOUR, MINUTE
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text as text
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS, INTERACTING
from medagentbench.tasks.workflows.antibiotics.stay import DAYS, Stay


def write_allergy(stay: Stay) -> bool:
    """Returns whether the allergy list kept the admitting doctor from a cephalosporin."""
    rng, chart, story = stay.rng, stay.chart, stay.plan.allergy
    group = "sulfonamide" if story == "sulfa" else "penicillin"
    drug = rng.choice(text.CULPRITS[group])

    def what(severity: str) -> str:
        return chart.say(text.REACTIONS[severity], drug=drug)

    listed = {"listed": rng.choice(("mild", "severe")), "worse": "mild", "disproved": "severe", "tolerated": "severe"}
    severity = listed.get(story)
    if severity or story == "unknown":
        chart.allergy("Penicillin", text.LISTED_AS[severity], f.Reaction(group, severity))
    if story in ("disclosed", "worse", "sulfa"):
        told = "severe" if story == "worse" else rng.choice(("severe", "severe", "mild", "mild", "none"))
        stay.progress(stay.plan.turn, text.HISTORY, f.Reaction(group, told), what=what(told))
    elif story == "unknown":
        told = rng.choice(("severe", "severe", "mild", "none"))
        stay.history(text.REACTION_UNKNOWN, note="admission")
        chart.answer(f.ALLERGY_HISTORY.name, f"I have traced it: {what(told)}.", f.Reaction(group, told))
    elif story == "disproved":
        stay.progress(stay.plan.turn, text.DISPROVED, f.Reaction(group, "none"), drug=drug)
    elif story == "tolerated":
        stay.history(text.TOLERATED, f.ToleratedCephalosporin(), note="pharmacy")
    elif story == "listed" and stay.has_prose:
        stay.history(rng.choice((text.NOT_TOLERATED, text.NOT_DISPROVED)), note="pharmacy", drug=drug)
    elif stay.has_prose and rng.chance(0.4):
        stay.history(text.IN_A_RELATIVE, drug=drug)
    return severity == "severe"


def write_cautions(stay: Stay, active_orals: list[str]) -> list[float]:
    """The caution bears on the first oral drug that has one. Returns each morning's potassium."""
    rng, plan, rule = stay.rng, stay.plan, stay.rules.cautions
    groups = [group for drug in active_orals if (group := ANTIBIOTICS[drug].group) in INTERACTING]
    group = groups[0] if groups else rng.choice([*INTERACTING])
    is_by_test = bool(plan.caution) and group != "oxazolidinone" and rng.chance(0.6)
    before, after = plan.caution in ("present", "ends"), plan.caution in ("present", "arises")

    def qtc(is_long: bool) -> int:
        return rule.qtc + (rng.integer(0, 14) if is_long else -rng.integer(2, 45))

    is_by_ecg = is_by_test and group == "quinolone"
    _write_ecg(stay, None, qtc(is_by_ecg and before))
    if (is_by_ecg and before != after) or (len(stay.days) > 1 and rng.chance(0.15)):
        _write_ecg(stay, plan.turn, qtc(is_by_ecg and after))
    if plan.caution and not is_by_test:
        _write_other_drug(stay, group, before, after)
    elif stay.has_prose and rng.chance(0.25):
        stay.progress(rng.choice(stay.days), text.DRUG_CONSIDERED, drug=INTERACTING[group][0].name)
    is_high = [is_by_test and group == "sulfonamide" and (after if day >= ceil(plan.turn) else before) for day in DAYS]
    return [rule.potassium + (rng.integer(0, 2) if each else -rng.integer(1, 10)) / 10 for each in is_high]


def _write_ecg(stay: Stay, review: float | None, qtc: int) -> None:
    rate, time = stay.rng.integer(68, 98), stay.admitted + HOUR if review is None else stay.time(review)
    said = stay.chart.say(text.ECG, rate=rate, qtc=qtc, qt=round(qtc * sqrt(60 / rate)))
    stay.chart.report("Electrocardiogram", time, said, f.Qtc(qtc))


def _write_other_drug(stay: Stay, group: str, before: bool, after: bool) -> None:
    """A change is in both the orders and a note, and either shows it."""
    (drug, dose), chart, turn = INTERACTING[group], stay.chart, stay.plan.turn
    name = stay.rng.choice((drug.name, *drug.aliases))
    time = stay.admitted + stay.rng.integer(30, 90) * MINUTE if before else stay.time(turn)
    order = chart.order(drug, dose, "oral", time, *[f.Taking(drug.code, True)] * before, per_day=1, name=name)
    if before and not after:
        chart.stop(order, stay.time(turn), f.Taking(drug.code, False))
        stay.progress(turn, text.DRUG_STOPPED, f.Taking(drug.code, False), drug=drug.name)
    elif after and not before:
        stay.progress(turn, text.DRUG_STARTED, f.Taking(drug.code, True, sources=(order,)), drug=drug.name)
