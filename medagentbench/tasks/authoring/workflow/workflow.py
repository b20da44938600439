"""A family of workflows. An author writes `build`, `rule` and `searches`; the kit derives the grader and the agents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from medagentbench.core.actions import Call
from medagentbench.core.simulator import Simulator
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.simulators.staff.directory import Topic
from medagentbench.tasks.authoring.workflow import background, labs
from medagentbench.tasks.authoring.workflow.case import Case
from medagentbench.tasks.authoring.workflow.catalogue import Analyte, Catalogue, Drug, Service
from medagentbench.tasks.authoring.workflow.chart import Chart
from medagentbench.tasks.authoring.workflow.duties import Duty
from medagentbench.tasks.authoring.workflow.facts import (
    DrugOrder,
    Fact,
    Lapsed,
    Paged,
    Registered,
    Retracted,
    ServiceOrder,
    Stopped,
)
from medagentbench.tasks.authoring.workflow.view import View

SPARE_TESTS = 3
Outcome = Literal["as ordered", "filed", "never"] | datetime


class Level(NamedTuple):
    """What is the same for every task of a level. From level 2 there is a policy library."""

    calls: int  # The most that the reference makes, `finish` included. The turn limit is twice that.
    branches: Sequence[str] = ("usual",)  # Kinds of task, dealt evenly. `build` reads `case.branch`.
    waits: bool = False  # Whether `wait` is offered. Without it, a test that is ordered brings no result.
    pages: bool = False  # Whether `page` is offered.
    looks_every: int = 0  # Minutes. Where records arrive quietly, the reference looks so often, and after each move.


class Workflow(ABC):
    name: ClassVar[str]
    title: ClassVar[str] = ""  # For reports, in 24 characters at most.
    levels: ClassVar[Mapping[int, Level]]
    held_out: ClassVar[bool] = False  # Kept out of the training stream.

    drugs: ClassVar[Sequence[Drug]] = ()  # All that it writes or orders. The background prescribes none of them.
    services: ClassVar[Sequence[Service]] = ()  # Beside the usual tests in `labs`.
    topics: ClassVar[Sequence[Topic]] = ()
    avoids: ClassVar[Collection[str | Analyte]] = ()  # Tags in `background`, "drugs", "allergy", and analytes.
    other_writes: ClassVar[Collection[str]] = ()  # Resource types that may be written beside orders.
    shared: ClassVar[Collection[type[Fact]]] = ()  # Classes of fact that a rule may know of other patients too.
    policy_queries: ClassVar[Sequence[str]] = ("",)  # How the reference finds the policies. This lists them all.

    @abstractmethod
    def build(self, case: Case) -> None:
        """Write the policies, the patients and `case.request`, for `case.level` and `case.branch`."""

    @abstractmethod
    def rule(self, view: View) -> Iterable[Duty]:
        """What is called for now, for one patient. It is asked again whenever something happens to that patient.

        A duty that it stops yielding before its time is up is withdrawn. One that was answered stays answered.
        """

    @abstractmethod
    def searches(self, case: Case) -> Iterable[str | Call]:
        """What a careful agent reads at the start. It must depend on the level and the patients' ids alone."""

    def news(self, case: Case) -> Iterable[str | Call]:
        """Where it looks when something new has arrived. The kit narrows each search to what is new."""
        return ("Observation", "DocumentReference")

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        """The patient model: the value of a test that is drawn at `view.now`. With None, about what it last was."""
        return None

    def carry_out(self, chart: Chart, view: View, order: DrugOrder | ServiceOrder) -> Outcome:
        """What becomes of the agent's single dose or test, now that it is due. The view has the hidden facts too.

        With "filed" the order is completed, and the family has filed the dose or the results itself. With "never" it
        stays active and nothing is filed. With a later time it is put off, and this is asked again then.
        """
        return "as ordered"

    def react(self, chart: Chart, view: View, act: Fact) -> None:  # noqa: B027
        """File what follows from an act, at `view.now` or later. The kit itself gives doses and reports tests."""

    def is_harmless(self, view: View, act: Fact, spare: Sequence[Fact]) -> bool:
        """Whether an act that no duty calls for is let pass. `spare` holds those let pass for this patient so far."""
        if isinstance(act, Paged):
            return not act.is_escalation
        if isinstance(act, ServiceOrder) and self.service_catalogue.by_code[act.service].harmless:
            return sum(isinstance(each, ServiceOrder) and each.service == act.service for each in spare) < SPARE_TESTS
        if not isinstance(act, Stopped):
            return False
        is_own_test = any(each.reference == act.reference for each in view.acts(ServiceOrder))
        return is_own_test or any(each.reference == act.reference for each in view.all(Lapsed))

    def simulators(self, case: Case, ehr: EhrSimulator, view_of: Callable[[str], View]) -> Sequence[Simulator]:
        """More systems for one session, such as a payer. Their coroutines must never really suspend.

        They report what the agent did there by `chart.tell(act, origin="act")`.
        """
        return ()

    @cached_property
    def shared_kinds(self) -> frozenset[type[Fact]]:
        return frozenset((*self.shared, Registered, Retracted) if self.shared else ())

    @cached_property
    def drug_catalogue(self) -> Catalogue[Drug]:
        return Catalogue((*background.DRUGS, *self.drugs))

    @cached_property
    def service_catalogue(self) -> Catalogue[Service]:
        return Catalogue((*labs.SERVICES, *self.services))
