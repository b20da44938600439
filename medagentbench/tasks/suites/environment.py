"""A suite of task families, as a source of tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from medagentbench.core.actions import Method, Script
from medagentbench.core.environment import ChatRules, Environment, Message, Setup
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.grading.clinical import Attempt
from medagentbench.grading.forms import answer_refusal
from medagentbench.grading.orders.review import order_rule
from medagentbench.grading.outcome import Outcome
from medagentbench.options import Options
from medagentbench.simulators.ehr.dialect import ClinicalDialect
from medagentbench.simulators.ehr.simulator import EhrSettings, EhrSimulator, WriteRule
from medagentbench.simulators.ehr.write_checks import about_a_patient
from medagentbench.tasks.authoring.family import DEFAULT_MAX_TURNS
from medagentbench.tasks.catalogue import Families
from medagentbench.tasks.finish import FINISH
from medagentbench.tasks.paper.dialect import PaperDialect
from medagentbench.tasks.suites.chart_location import ChartLocation
from medagentbench.tasks.suites.choice import choose_rules, choose_suite, clinical_choice
from medagentbench.tasks.suites.fact_cache import FactCache
from medagentbench.tasks.suites.grading import Facts, SuiteEvidence, load_facts
from medagentbench.tasks.suites.prompts import Prompter
from medagentbench.tasks.suites.scripts import SCRIPTS, Brief
from medagentbench.tasks.suites.suite import Suite
from medagentbench.tasks.suites.terms import TURNS_FOR_REFUSALS, offers_moves, rules_version, terms_of
from medagentbench.tasks.suites.train import TrainSuite

_MAX_OBSERVATION_CHARS = 100_000
_PAPER_TASKS = 300


class SuiteEnvironment(Environment):
    scripted_agents = tuple(SCRIPTS)

    def __init__(self, options: Options, prompted: bool = True, outside: Suite | None = None) -> None:
        """`outside` is the suite of another package, in place of one that the options choose."""
        self._named_suite = outside.name if outside else None
        self.options = options
        self._charts = charts = ChartLocation(options)
        choice = clinical_choice(outside) if outside else choose_suite(options, charts.served_suite)
        self._suite = suite = choice.suite
        self._rules, self._rule_sets = choose_rules(options, choice)
        self.rule_sets = self._rule_sets
        if options.pages == "compact" and self._rules == "paper":
            raise UsageError("pages=compact allows only clinical rules. Give rules=clinical")
        self._version = rules_version(suite)
        self._refuses = self._version > 1
        self._prompter = Prompter(suite.name, options, charts.base, self._refuses) if prompted else None
        warnings = charts.admit(suite)
        self._facts = FactCache(partial(_load, charts, suite.families, "paper" in self.rule_sets), charts.is_remote)
        self.setup = Setup(
            suite.name, suite.version, self._rules, charts.description, charts.software, self._departures(), warnings
        )
        is_stream = isinstance(suite, TrainSuite)
        self.is_endless = is_stream and len(suite.tasks) == options.train_size and not charts.is_remote
        self.is_held_out = suite.name in ("builtin", "official", "extended")

    @property
    def tasks(self) -> Sequence[Task]:
        return self._suite.tasks

    def stream(self) -> Iterator[Task]:
        return self._suite.stream()

    def task(self, task_id: str) -> Task:
        return self._suite.task(task_id)

    def branch(self, task: Task) -> str | None:
        """Only the suite's own charts are known to hold the case that was drawn."""
        return self._suite.branch(task.id) if self._charts.is_generated else None

    def prompt(self, task: Task) -> list[Message]:
        return [{"role": "user", "content": self._prompter(task) if self._prompter else task.instruction}]

    def chat_rules(self, task: Task) -> ChatRules:
        family = self._suite.families[task.family]
        turns = self.options.max_turns or family.max_turns + TURNS_FOR_REFUSALS * self._refuses
        methods: tuple[Method, ...] = ("POST", "PUT") if offers_moves(self._suite.name) else ("POST",)
        return ChatRules(turns, methods, retries_format=self._refuses)

    def open(self, task: Task) -> Session:
        if self._charts.is_remote:
            self._facts.prefetch(task)
        as_paper, limit = self._rules == "paper", self.options.max_observation_chars
        rules: list[WriteRule] = [partial(about_a_patient, self._charts.base)]
        finish = FINISH
        if self._refuses:
            terms = terms_of(task, self._version, offers_moves(self._suite.name), families=self._suite.families)
            rules.append(order_rule(terms.told))
            finish = FINISH._replace(refusal_of=partial(answer_refusal, terms.forms))
        settings = EhrSettings(
            dialect=PaperDialect() if as_paper else ClinicalDialect(),
            rules=rules,
            compact=self.options.pages == "compact",
            known_patient=self._charts.patient_id(task),
            max_chars=_MAX_OBSERVATION_CHARS if limit is None and not as_paper else limit,
        )
        return Session(task, [EhrSimulator(self._charts.ehr_for(task).overlay(task.now), settings)], finish)

    async def evidence(self, session: Session) -> SuiteEvidence:
        facts: Facts | None = None
        outcomes: list[Outcome] = []
        if session.status != "error":
            try:
                facts, outcomes = await self._facts.get(session.task)
            except Exception as fault:
                session.fail(fault)
        assert session.status
        attempt = Attempt(session.task, session.status, session.log, session.detail)
        is_partial = self.options.reward == "partial"
        return SuiteEvidence(
            attempt,
            facts,
            self._rules,
            self._rule_sets,
            is_partial,
            self._charts.base,
            self._version,
            self._suite.families,
            self._named_suite,
            outcomes,
        )

    def script(self, agent: str, task: Task) -> Script:
        is_named = "birth_date" not in task.params  # Otherwise the agent must find the patient for itself.
        told = replace(
            task,
            patient=task.patient if is_named else None,
            params={key: value for key, value in task.params.items() if key != "sol"},
        )
        id_is_mrn = self._charts.patient_id(told) == told.patient
        record_of = self._charts.record_lookup(task) if self.options.pages == "compact" else None
        in_paper_form = "paper" in self.rule_sets
        return SCRIPTS[agent](Brief(told, self._charts.base, id_is_mrn, in_paper_form, record_of, self._suite.families))

    async def close(self) -> None:
        self._facts.cancel()
        await self._charts.close()

    def _departures(self) -> tuple[str, ...]:
        """Every way in which this differs from what the paper ran."""
        options, charts = self.options, self._charts
        if self._suite.name != "official":
            return ("these are not the published tasks",)
        departures = {
            "the charts are not those of the paper's server": not charts.may_be_the_papers,
            f"{len(self.tasks)} of the {_PAPER_TASKS} tasks are selected": len(self.tasks) != _PAPER_TASKS,
            "the rules are not the paper's": self._rules != "paper",
            f"max_turns is not {DEFAULT_MAX_TURNS}": options.max_turns not in (None, DEFAULT_MAX_TURNS),
            "the pages are compact": options.pages == "compact",
            "max_observation_chars is set": bool(options.max_observation_chars),
        }
        in_prompt = self._prompter.departures if self._prompter else ()
        return (*(reason for reason, holds in departures.items() if holds), *in_prompt)


async def _load(charts: ChartLocation, families: Families, for_paper: bool, task: Task) -> tuple[Facts, list[Outcome]]:
    """The facts, with the list in which the task's first verdict leaves its outcomes."""
    return await load_facts(task, charts.ehr_for(task), for_paper, charts.is_generated, families), []
