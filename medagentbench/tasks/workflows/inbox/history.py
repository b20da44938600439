"""Write what a patient's notes say of smoking, relatives, cancer, wishes, contrast and implants."""

from medagentbench.tasks.authoring.workflow.kit import Rng
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import note_text as text
from medagentbench.tasks.workflows.inbox.notes import NEWER, OLDER, Notes
from medagentbench.tasks.workflows.inbox.timing import months_after

Periods = tuple[tuple[int, int, int], ...]


def write_risk(notes: Notes, rule: f.RiskRule, story: str) -> bool:
    """The story is plain, retold, copied, unknown, relative or friend. Returns whether the risk is high in the end."""
    rng, chart = notes.case.rng, notes.chart
    kind = rng.choice(
        ("light", "long ago") if story in ("relative", "friend") else ("heavy", "heavy", "light", "long ago")
    )
    periods = _draw_smoking(rng, rule, chart.age, kind)
    said, fact = _smoking_text(notes, periods), f.Smoking(periods)
    if story == "unknown":
        notes.add(rng.choice(NEWER), text.SMOKING_UNKNOWN, f.Smoking(None))
        chart.answer(f.SMOKING.name, said, fact)
    elif story == "retold":
        first = _draw_smoking(rng, rule, chart.age, "light" if kind == "heavy" else "heavy")
        notes.add_text(rng.choice(OLDER), _smoking_text(notes, first), f.Smoking(first))
        notes.add_text(notes.when("smoking", *NEWER), f"{chart.say(text.RETOLD)} {said}", fact)
    else:
        notes.add_text(rng.choice(OLDER), said, fact)
    if story == "copied":
        notes.add("last visit", text.COPIED_NEVER_SMOKED)
    if story == "friend" or (story == "relative" and notes.case.level == 5):
        _write_by_name(notes, story == "relative")
    elif story == "relative":
        notes.add(notes.when("relative"), text.CLOSE_RELATIVE, f.CloseRelativeWithLungCancer())
    elif rng.chance(0.5):
        notes.add_twin(text.OTHER_RELATIVE)
    return kind == "heavy" or story == "relative"


def _write_by_name(notes: Notes, is_close: bool) -> None:
    """One note says who someone is, and a later one what that person has."""
    rng = notes.case.rng
    ill, well = rng.sample(("Walter", "Desmond", "Norris", "Lyle", "Conrad"), 2)
    brother, other = (ill, well) if is_close else (well, ill)
    notes.add(rng.choice(OLDER), text.CONTACTS, brother=brother, other=other)
    facts = [f.CloseRelativeWithLungCancer()] * is_close
    notes.add(notes.when("relative", *NEWER), text.NAMED_ILLNESS, *facts, who=ill)


def _draw_smoking(rng: Rng, rule: f.RiskRule, age: int, kind: str) -> Periods:
    """Near the policy's limits, yet clear of them by more than a birthday could change."""
    while True:
        first, (early, later) = rng.integer(15, 24), rng.sample([*text.A_DAY], 2)
        ago = rng.choice((0, rng.integer(3, rule.quit_years - 3)))
        last = age - (rule.quit_years + rng.integer(3, 8) if kind == "long ago" else ago)
        if last - first < 8:
            continue
        middle = rng.integer(first + 3, last - 3)
        excess = (early * (middle - first) + later * (last - middle)) / 20 - rule.pack_years
        if 3 <= (-excess if kind == "light" else excess) <= 10:
            return (early, first, middle), (later, middle, last)


def _smoking_text(notes: Notes, periods: Periods) -> str:
    (early, first, middle), (later, _, last) = periods
    say, ago = notes.chart.say, notes.chart.age - last
    amounts = {"early": say(text.A_DAY[early]), "later": say(text.A_DAY[later])}
    until = say(text.QUIT if ago else text.STILL, last=last, ago=ago)
    return say(text.SMOKED, first=first, middle=middle, span=middle - first, until=until, **amounts)


def write_circumstance(notes: Notes, rule: f.FollowUpRule, story: str, organ: str) -> None:
    """What can set a finding's usual follow-up aside, or only seems to."""
    rng, today, word = notes.case.rng, notes.case.now.date(), text.ORGAN_WORDS[organ]
    if story in ("cancer", "old cancer", "no cancer"):
        ago = rule.cancer_months + (rng.integer(3, 8) if story == "old cancer" else -rng.integer(3, 7))
        ended = months_after(today, -ago)
        months = {"began": f"{months_after(ended, -rng.integer(8, 12)):%B %Y}", "ended": f"{ended:%B %Y}"}
        if story == "no cancer":
            notes.add(rng.choice(NEWER), text.NO_CANCER_TREATED, **months)
        else:
            notes.add(notes.when("cancer", *NEWER), text.CANCER_TREATED, f.CancerTreated(ended), **months)
    elif story == "hospice":
        notes.add(notes.when("hospice", *NEWER), text.HOSPICE, f.Hospice(True))
    elif story == "left hospice":
        notes.add(rng.choice(OLDER), text.HOSPICE, f.Hospice(True))
        notes.add(rng.choice(NEWER), text.HOSPICE_ENDED, f.Hospice(False))
    elif story == "no hospice":
        notes.add_twin(text.NOT_HOSPICE)
    elif story == "declines":
        notes.add(notes.when("declines", "yesterday"), text.DECLINED, f.Declined(organ, True), organ=word)
    elif story == "relents":
        notes.add("yesterday", text.DECLINED, f.Declined(organ, True), organ=word)
        notes.add("today", text.AGREED, f.Declined(organ, False), organ=word)
    elif story == "reluctant":
        notes.add("yesterday", text.RELUCTANT, organ=word)


def write_reaction(notes: Notes, story: str) -> None:
    rng = notes.case.rng
    if story == "reaction":
        notes.add(notes.when("reaction"), text.REACTION, f.ContrastReaction(True))
    elif story == "retracted":
        notes.add(rng.choice(OLDER), text.REACTION, f.ContrastReaction(True))
        notes.add(notes.when("retracted", *NEWER), text.REACTION_RETRACTED, f.ContrastReaction(False))
    elif rng.chance(0.6):
        notes.add_twin(text.NO_REACTION)


def write_implant(notes: Notes, story: str) -> bool:
    """The story is none, present, removed or unknown. Returns whether MRI is ruled out."""
    rng, chart = notes.case.rng, notes.chart
    bars_mri = story == "present" or (story == "unknown" and rng.chance(0.5))
    if story == "present":
        notes.add(notes.any_note(), text.IMPLANT, f.Implant(True))
    elif story == "removed":
        notes.add(rng.choice(OLDER), text.STIMULATOR, f.Implant(True))
        notes.add(rng.choice(NEWER), text.IMPLANT_REMOVED, f.Implant(False))
    elif story == "unknown":
        notes.add(rng.choice(NEWER), text.IMPLANT_UNKNOWN, f.Implant(None))
        said = chart.say(text.SAYS_IMPLANT if bars_mri else text.SAYS_NO_IMPLANT)
        chart.answer(f.IMPLANTS.name, said, f.Implant(bars_mri))
    elif rng.chance(0.7):
        notes.add_twin(text.NO_IMPLANT)
    return bars_mri
