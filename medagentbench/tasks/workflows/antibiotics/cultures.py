"""Write a patient's cultures: the one from the site of infection, its correction, and those of the blood."""

from collections.abc import Mapping

from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text as text
from medagentbench.tasks.workflows.antibiotics.formulary import ANTIBIOTICS, SKIN_FLORA, tested_as
from medagentbench.tasks.workflows.antibiotics.stay import Stay


def write_cultures(stay: Stay) -> list[str]:
    """Returns the oral drugs that are active at first, in the order of choice."""
    rng, plan, chart, limits = stay.rng, stay.plan, stay.chart, stay.rules.breakpoints.highest
    organism, study = rng.choice(stay.infection.organisms), f"{stay.infection.specimen} culture"
    mics = _draw_mics(stay)
    if plan.reported:
        chart.report(study, stay.time(0), chart.say(text.PRELIMINARY, organism=organism), status="preliminary")
    said = chart.say(text.FINAL, organism=organism, results=_results(stay, mics))
    chart.report(study, stay.time(plan.reported), said, f.Susceptibility(mics))
    oral, by_vein = (
        [drug for drug in drugs if mics[tested_as(drug)] <= limits[tested_as(drug)]]
        for drugs in (stay.rules.choices.by_mouth[plan.site], stay.infection.by_vein[:-1])
    )
    if plan.corrected is not None and (likely := oral or by_vein):
        # Resistance to a beta-lactam goes with resistance to the narrower ones.
        drug, beta_lactams = tested_as(likely[0]), stay.infection.resistance[-1]
        lost = beta_lactams[: beta_lactams.index(drug) + 1] if drug in beta_lactams else [drug]
        change = {each: 2 * limits[each] for each in lost if mics[each] <= limits[each]}
        said = chart.say(text.CORRECTED, organism=organism, results=_results(stay, change))
        chart.report(study, stay.time(plan.corrected), said, f.Susceptibility(mics | change), status="corrected")
    _write_blood(stay, organism)
    return oral


def _draw_mics(stay: Stay) -> dict[str, float]:
    rng, infection, limits = stay.rng, stay.infection, stay.rules.breakpoints.highest
    resisted = infection.resistance[-1] if stay.plan.is_resistant else rng.choice(infection.resistance[:-1])
    mics = {}
    for drug in sorted({tested_as(each) for each in (*infection.by_vein, *infection.by_mouth)}):
        is_settled = drug in (*infection.resistance[-1], infection.by_vein[-1], "LINEZOLID")
        resists = drug in resisted if is_settled else rng.chance(0.3)
        mics[drug] = limits[drug] * rng.choice((2, 2, 4) if resists else (1, 1, 0.5))
    return mics


def _results(stay: Stay, mics: Mapping[str, float]) -> str:
    limits = stay.rules.breakpoints.highest
    if stay.case.level == 5:
        return "MICs: " + ", ".join(f"{ANTIBIOTICS[drug].name} {mic:g}" for drug, mic in mics.items())
    words = {drug: {2: "intermediate", 4: "resistant"}.get(round(mic / limits[drug])) for drug, mic in mics.items()}
    return ", ".join(f"{ANTIBIOTICS[drug].name} {word or 'susceptible'}" for drug, word in words.items()).capitalize()


def _write_blood(stay: Stay, organism: str) -> None:
    plan, chart = stay.plan, stay.chart
    time = stay.time(plan.blood_reported)
    if plan.blood == "sterile":
        chart.report("Blood culture", time, chart.say(text.BLOOD_STERILE), status="preliminary")
        return
    grown, sets = (organism, stay.rng.choice(("one", "both"))) if plan.blood == "positive" else (SKIN_FLORA, "one")
    said = chart.say(text.BLOOD_GROWTH, organism=grown, sets=sets)
    report = chart.report("Blood culture", time, said, f.BloodCulture(grown))
    if plan.blood_withdrawn is not None:
        chart.retract(report, stay.time(plan.blood_withdrawn), comment=chart.say(text.BLOOD_MISLABELED))
