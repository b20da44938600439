"""A suite of workflows, as a source of tasks."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import overload

from medagentbench.core.actions import Script
from medagentbench.core.environment import ChatRules, Environment, Message, Setup
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.simulators.ehr.simulator import EhrSettings
from medagentbench.tasks.authoring.workflow.agents import AGENTS, script_of
from medagentbench.tasks.authoring.workflow.built import BuiltTask
from medagentbench.tasks.authoring.workflow.grading import RULES, Expected, WorkflowEvidence, may_have_dodged_work
from medagentbench.tasks.authoring.workflow.prompt import prompt_for
from medagentbench.tasks.authoring.workflow.session import WorkflowSession, run_now
from medagentbench.tasks.authoring.workflow.task_list import Recipe, TaskList

_MAX_OBSERVATION_CHARS = 100_000
_TASKS_KEPT = 32
_NOT_FOR_WORKFLOWS = ("fhir_api_base", "funcs_path", "test_data_path", "ehr", "prompt", "judge_model", "judge_base_url")


class WorkflowEnvironment(Environment):
    scripted_agents = tuple(AGENTS)
    rule_sets = (RULES,)

    def __init__(self, suite: TaskList, options: Options) -> None:
        _check(suite, options)
        self.suite = suite
        self.options = options.model_copy(update={"protocol": "tools"})
        self.setup = Setup(
            suite.name, suite.version, RULES, "generated charts", None, ("these are not the published tasks",)
        )
        limit = options.max_observation_chars
        self._settings = EhrSettings(
            max_chars=_MAX_OBSERVATION_CHARS if limit is None else limit, compact=options.pages != "full"
        )
        self.built = lru_cache(_TASKS_KEPT)(lambda task_id: BuiltTask(*suite.recipe(task_id)))
        self._expected = lru_cache(_TASKS_KEPT)(self._acts_of_the_reference)
        self.is_endless = suite.endless and any(
            name.strip() in suite.families for name in options.tasks or suite.families
        )
        self.is_held_out = not suite.endless
        self.recipes = list(islice(self._selected(), options.train_size if suite.endless else None))

    @property
    def tasks(self) -> Sequence[Task]:
        return _Tasks(self)

    def stream(self) -> Iterator[Task]:
        return (self.task(recipe.task_id) for recipe in self._selected())

    def task(self, task_id: str) -> Task:
        return self.built(task_id).task

    def branch(self, task: Task) -> str:
        return str(task.params["branch"])

    def prompt(self, task: Task) -> list[Message]:
        return [{"role": "user", "content": prompt_for(self.built(task.id), self.chat_rules(task).max_turns)}]

    def chat_rules(self, task: Task) -> ChatRules:
        calls = self.suite.families[task.family].levels[task.params["level"]].calls
        return ChatRules(self.options.max_turns or 2 * calls, retries_format=True)

    def open(self, task: Task) -> WorkflowSession:
        return WorkflowSession(self.built(task.id), self._settings)

    async def evidence(self, session: Session) -> WorkflowEvidence:
        evidence = self._evidence(session)
        try:
            if evidence.partial and session.status != "error" and any(map(may_have_dodged_work, evidence.progress)):
                return evidence.expecting(self._expected(session.task))
        except Exception as fault:
            session.fail(fault)
            return self._evidence(session)
        return evidence

    def script(self, agent: str, task: Task) -> Script:
        return script_of(AGENTS[agent](self.open(task)))

    def _selected(self) -> Iterator[Recipe]:
        return self.suite.selected(
            self.options.tasks, self.options.level, self.options.seed, self.options.weights or {}
        )

    def _evidence(self, session: Session) -> WorkflowEvidence:
        assert isinstance(session, WorkflowSession) and session.status
        return WorkflowEvidence(
            session.workflow,
            self.suite.name,
            session.task,
            session.status,
            session.detail,
            session.log,
            session.facts,
            self.options.reward == "partial",
        )

    def _acts_of_the_reference(self, task: Task) -> list[Expected]:
        session = WorkflowSession(self.built(task.id), EhrSettings(compact=True))
        for _ in AGENTS["reference"](session):
            pass
        run_now(session.settle())
        return self._evidence(session).acts_called_for()


def _check(suite: TaskList, options: Options) -> None:
    if given := [name for name in _NOT_FOR_WORKFLOWS if getattr(options, name)]:
        raise UsageError(
            f"Suite {suite.name} brings its own hospitals, tools and prompt, so {given[0]} can't go with it. Drop it"
        )
    if options.rules not in (None, RULES):
        raise UsageError(f"The {options.rules} rules can't grade suite {suite.name}. Give rules={RULES}")
    if options.suite_version and str(options.suite_version) != suite.version:
        raise UsageError(f"Suite {suite.name} has only version {suite.version}. Drop suite_version")


class _Tasks(Sequence[Task]):
    """Each is built when it is asked for."""

    def __init__(self, environment: WorkflowEnvironment) -> None:
        self._environment = environment

    def __len__(self) -> int:
        return len(self._environment.recipes)

    @overload
    def __getitem__(self, index: int) -> Task: ...
    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...
    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        if isinstance(index, slice):
            return [self._environment.task(each.task_id) for each in self._environment.recipes[index]]
        return self._environment.task(self._environment.recipes[index].task_id)
