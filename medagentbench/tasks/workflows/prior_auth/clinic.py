"""The clinic's patients, and what the plan has on file for them."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.tasks.authoring.workflow.kit import Case, Chart
from medagentbench.tasks.workflows.prior_auth import facts, history
from medagentbench.tasks.workflows.prior_auth.further_policies import HOSPITAL, IMAGING_CENTER
from medagentbench.tasks.workflows.prior_auth.orders import FIRST_LEVEL_WITH_NOTES, Order, days
from medagentbench.tasks.workflows.prior_auth.payer import member_source
from medagentbench.tasks.workflows.prior_auth.plots import Plot
from medagentbench.tasks.workflows.prior_auth.policies import Terms
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES

APPEAL_DAYS = 30
_PROVIDERS = [{"npi": HOSPITAL, "name": "Hospital radiology"}, {"npi": IMAGING_CENTER, "name": "Imaging center"}]


class Clinic:
    def __init__(self, case: Case, terms: Terms, clinicians: Sequence[str]) -> None:
        self.case, self.terms, self.clinicians = case, terms, clinicians
        self.today = case.now.date()
        self.orders: list[Order] = []
        self.members: list[dict[str, Any]] = []
        self.earlier_requests: list[dict[str, Any]] = []
        self.patients: dict[str, str] = {}  # By member id.

    def add_patient(self, plots: Sequence[Plot]) -> None:
        rng, terms = self.case.rng, self.terms
        chart = self.case.outpatient(ages=(28, 74))
        product = terms.products[0] if any(plot.coverage == "exempt" for plot in plots) else rng.choice(terms.products)
        source = next(each for each in self.orders if each.misfiled) if plots[0].radiographs == "refiled" else None
        if source:
            product = rng.choice(terms.products[1:])
        exempt = terms.differences.exempt.get(product, ())
        # Of two orders, one is for the spine and one for a joint, so that neither's records bear on the other.
        pairs = [
            studies[: len(plots)]
            for studies in ((one, other) for one in STUDIES.values() for other in STUDIES.values())
            if studies[0].is_spine != studies[1].is_spine and (source is None or studies[0] == source.study)
            if all(
                (study.cpt in exempt) == (plot.coverage == "exempt") and not (plot.is_two_sided and study.is_spine)
                for study, plot in zip(studies, plots, strict=False)
            )
        ]
        orders = [
            Order(self.case, terms, chart, plot, study, product, self._orderer(plot), source.site if source else None)
            for plot, study in zip(plots, rng.choice(pairs), strict=True)
        ]
        self.orders += orders
        member_id = self._enrol(chart, orders[0], product)
        for order in orders:
            self.earlier_requests += order.write(
                member_id,
                next(each["coverageEnd"] for each in self.members if each["memberId"] == member_id),
                [each.study for each in orders],
            )
        if source and source.misfiled:
            orders[0].report_late(*source.misfiled)
        if self.case.level == 5:
            self._write_history(chart, plots)

    def _orderer(self, plot: Plot) -> str:
        """It is always the covering clinician who opposes a study, so whose order it is decides."""
        possible = self.clinicians
        if cover := self.terms.cover:
            if plot.note == "opposed by cover":
                return cover.absent
            barred = {cover.absent, cover.covering} if plot.note == "opposed by another" else set()
            possible = [each for each in possible if each not in barred and not (plot.is_late and each == cover.absent)]
        return self.case.rng.choice(possible)

    def _write_history(self, chart: Chart, plots: Sequence[Plot]) -> None:
        rng = self.case.rng
        files_tomorrow = any(
            plot.news in ("postponed", "red flag") or plot.radiographs in ("reissued", "refiled") for plot in plots
        )
        if rng.chance(0.75 if files_tomorrow else 0.35):
            history.write_implant(chart)
        if rng.chance(0.4):
            # Before any therapy.
            history.write_encounter(chart, self.today - days(rng.integer(340, 410)), rng.choice((0, 3, 6)))

    def payer_config(self) -> PayerConfig:
        exempt = self.terms.differences.exempt
        plans = [
            {"id": product, "requiresAuth": [cpt for cpt in STUDIES if cpt not in exempt.get(product, ())]}
            for product in self.terms.products
        ]
        config = {
            "name": self.terms.payer,
            "plans": plans,
            "providers": _PROVIDERS if self.case.level == 5 else [],
            "members": sorted(self.members, key=lambda member: member["memberId"]),
            "priorAuths": sorted(self.earlier_requests, key=lambda request: request["id"]),
            "appealDays": APPEAL_DAYS if self.case.level >= FIRST_LEVEL_WITH_NOTES else None,
        }
        return PayerConfig.model_validate(config)

    def _enrol(self, chart: Chart, order: Order, product: str) -> str:
        """The id of the membership that covers the study, or else of the one that lapses."""
        rng, coverage = self.case.rng, order.plot.coverage
        first = self.today - days(rng.integer(400, 1500))
        last = self.today + days(rng.integer(45, 80)) if rng.chance(0.4) else None
        if coverage in ("lapses", "renewed"):
            earliest = order.ordered_for + days(1) if order.plot.note == "moved" else self.today - days(10)
            last = earliest + days(rng.integer(0, (order.day - earliest).days - 2))
        old_product = rng.choice(self.terms.products) if coverage == "renewed" else product
        member_id = self._add_member(chart, old_product, first, last)
        coverage_fields = {
            "status": "active",
            "subscriberId": member_id,
            "beneficiary": chart.subject,
            "payor": [{"display": self.terms.payer}],
        }
        chart.record("Coverage", coverage_fields, self.case.now - days(380))
        if self.case.level >= FIRST_LEVEL_WITH_NOTES and rng.chance(0.3):
            born = chart.person.birth_date + days(rng.choice((-1, 1)) * rng.integer(400, 3000))
            self._add_member(chart, rng.choice(self.terms.products), first, None, namesake_born=born)
        return self._add_member(chart, product, last + days(1), None) if last and coverage == "renewed" else member_id

    def _add_member(
        self, chart: Chart, product: str, first: date, last: date | None, namesake_born: date | None = None
    ) -> str:
        member_id = f"{self.terms.payer[0]}{self.case.new_number(1_000_000, 9_999_999)}"
        member = {
            "memberId": member_id,
            "name": chart.person.name,
            "birthDate": namesake_born or chart.person.birth_date,
            "planId": product,
            "coverageStart": first,
            "coverageEnd": last,
        }
        self.members.append(member)
        self.patients[member_id] = chart.id
        if namesake_born is None:
            sources = (member_source(member_id),) if self.case.level > 1 else ()
            chart.tell(facts.Membership(member_id, product, first, last, sources=sources))
        return member_id
