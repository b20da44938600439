"""The plan's criteria and the clinic's procedure, drawn afresh for each clinic."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import Case, listed
from medagentbench.tasks.workflows.prior_auth import facts, policy_text
from medagentbench.tasks.workflows.prior_auth.further_policies import write_further_policies
from medagentbench.tasks.workflows.prior_auth.payer import MOST_ATTACHED
from medagentbench.tasks.workflows.prior_auth.rule import FIRST_LEVEL_WITH_PAGES, RADIOGRAPHS_AWAITED_DAYS
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES, Study

_PAYERS = ("Harbor Health", "Juniper Mutual", "Northgate Care", "Bluestem Health", "Alder Benefit", "Tidewater Plan")
_PRODUCTS = ("Choice", "Select", "Value", "Premier", "Basic", "Plus")


class Terms(NamedTuple):
    """What is in force."""

    payer: str
    products: list[str]
    differences: facts.Products
    criteria: dict[str, facts.Criteria]
    procedure: facts.Procedure
    title: str  # Of the procedure.
    cover: facts.Cover | None = None
    overdue: facts.Overdue | None = None


def draw_terms(case: Case, clinicians: Sequence[str]) -> Terms:
    rng = case.rng
    products = rng.sample(_PRODUCTS, 3)
    if case.level == 1:
        criteria = {cpt: study.criteria(rng.choice((4, 6, 8)), None) for cpt, study in STUDIES.items()}
        return Terms(
            rng.choice(_PAYERS), products, facts.Products({}, {}), criteria, facts.Procedure(8, None, 0, None), ""
        )
    criteria = {cpt: study.criteria(rng.choice((4, 6, 8)), rng.choice((60, 90, 120))) for cpt, study in STUDIES.items()}
    exempt = [
        rng.choice([cpt for cpt, study in STUDIES.items() if study.is_spine == is_spine]) for is_spine in (True, False)
    ]
    differences = facts.Products({products[0]: exempt}, {products[1]: 2} if case.level == 5 else {})
    procedure = facts.Procedure(
        rng.choice((4, 6)), rng.choice((7, 10)), rng.choice((30, 45, 60)), rng.choice((120, 180)), rng.choice((14, 21))
    )
    terms = Terms(
        rng.choice(_PAYERS), products, differences, criteria, procedure, case.say(policy_text.PROCEDURE_TITLES)
    )
    if case.level < 5:
        return terms
    absent, covering = rng.sample(clinicians, 2)
    return terms._replace(cover=facts.Cover(absent, covering), overdue=facts.Overdue(rng.choice((3, 4))))


def write_policies(case: Case, terms: Terms, studies: Sequence[Study], clinicians: Sequence[str]) -> None:
    _write_procedure(case, terms)
    amended = case.rng.sample(studies, 2) if case.level == 5 else []
    for study in studies:
        _write_criteria(case, terms, study, study in amended)
    _write_products(case, terms)
    if terms.cover:
        _write_cover(case, terms.cover, clinicians)
    if terms.overdue:
        write_further_policies(case, terms.payer, terms.overdue)


def _write_procedure(case: Case, terms: Terms) -> None:
    def write(clause: facts.Procedure, since: date, until: date | None = None) -> None:
        steps = policy_text.STEPS_WITHOUT
        if case.level >= FIRST_LEVEL_WITH_PAGES:
            figures = {
                "days": RADIOGRAPHS_AWAITED_DAYS,
                "hours": clause.hours,
                "gap": clause.gap_days,
                "most": MOST_ATTACHED,
            }
            steps = {name: case.say(wordings, **figures) for name, wordings in policy_text.STEPS_WITH_PAGES.items()}
        days = {name: getattr(clause, name) for name in ("approval_days", "urgent_days", "therapy_days")}
        text = case.say(policy_text.PROCEDURE, payer=terms.payer, most=MOST_ATTACHED, **steps, **days)
        text += case.say(policy_text.OTHER_POLICIES) if case.level == 5 else ""
        case.policy(terms.title, text, clause, since=since, until=until)

    write(now := terms.procedure, since := case.days_ago(60, 300))
    if case.level >= 4:
        old = replace(now, urgent_days=case.rng.choice((2, 21)), approval_days=now.approval_days + 30)
        write(old, since - timedelta(days=case.rng.integer(300, 700)), since - timedelta(days=1))


def _write_criteria(case: Case, terms: Terms, study: Study, is_amended: bool) -> None:
    rng, in_force = case.rng, terms.criteria[study.cpt]
    names = {"payer": terms.payer, "study": study.name, "cpt": study.cpt}
    title = case.say(policy_text.CRITERIA_TITLES, **names)

    def write(clause: facts.Criteria, since: date, until: date | None = None) -> None:
        text = case.say(
            policy_text.CRITERIA, weeks=clause.weeks, days=clause.radiograph_days, flag=study.red_flag, **names
        )
        case.policy(title, text, clause, since=since, until=until)

    def other() -> facts.Criteria:
        return replace(in_force, weeks=in_force.weeks + rng.choice((-2, 2)))

    write(other() if is_amended else in_force, since := case.days_ago(100, 350))
    if is_amended:
        text = case.say(policy_text.AMENDMENTS, weeks=in_force.weeks, **names)
        case.policy(case.say(policy_text.AMENDMENT_TITLES, **names), text, in_force, since=case.days_ago(20, 90))
    elif case.level >= 4 and rng.chance(0.25):
        later = other()
        text = case.say(policy_text.AMENDMENTS, weeks=later.weeks, **names)
        case.policy(case.say(policy_text.AMENDMENT_TITLES, **names), text, later, since=case.days_ago(-90, -50))
    if case.level >= 4:
        old = replace(other(), radiograph_days=(in_force.radiograph_days or 0) + rng.choice((-30, 60)))
        write(old, since - timedelta(days=rng.integer(300, 700)), since - timedelta(days=1))


def _write_products(case: Case, terms: Terms) -> None:
    text = "".join(
        [
            *(
                case.say(
                    policy_text.EXEMPT, product=product, studies=listed([STUDIES[cpt].name for cpt in exempt], "or")
                )
                for product, exempt in terms.differences.exempt.items()
            ),
            *(
                case.say(policy_text.STRICTER, product=name, weeks=weeks)
                for name, weeks in terms.differences.more_weeks.items()
            ),
        ]
    )
    case.policy(case.say(policy_text.PRODUCT_TITLES, payer=terms.payer), text, terms.differences)


def _write_cover(case: Case, cover: facts.Cover, clinicians: Sequence[str]) -> None:
    third = next(each for each in clinicians if each not in (cover.absent, cover.covering))
    title = case.say(policy_text.COVER_TITLES)
    for absent, covering, since, until in (
        (cover.absent, cover.covering, case.days_ago(4, 4), case.days_ago(-12, -4)),
        (third, cover.covering, case.days_ago(25, 40), case.days_ago(8, 15)),
    ):
        text = case.say(policy_text.COVER, absent=absent, covering=covering)
        case.policy(title, text, facts.Cover(absent, covering), since=since, until=until)
