"""Options in; tasks, episodes and verdicts out.

benchmark = Benchmark(Options(tasks=["task9"]))
episode = benchmark.start(benchmark.tasks[0])
while not episode.done:
    await episode.step(await model(episode.messages))
verdict = await benchmark.grade(episode)
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from medagentbench.chat.episode import Episode, TurnTaker
from medagentbench.chat.reply import Message
from medagentbench.chat.text_protocol import TextProtocol
from medagentbench.chat.tools_protocol import ToolsProtocol
from medagentbench.core.environment import Setup
from medagentbench.core.events import Finish, Said
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.errors import EhrError, UsageError
from medagentbench.grading.clinical import Attempt
from medagentbench.options import Options, Rules
from medagentbench.simulators.ehr.dialect import ClinicalDialect
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.simulators.ehr.tools import fhir_tools
from medagentbench.tasks.authoring.family import DEFAULT_MAX_TURNS
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.paper.dialect import PaperDialect
from medagentbench.tasks.suites.chart_location import ChartLocation
from medagentbench.tasks.suites.choice import choose_rules, choose_suite
from medagentbench.tasks.suites.fact_cache import FactCache
from medagentbench.tasks.suites.grading import Evidence, load_facts
from medagentbench.tasks.suites.prompts import Prompter, write_methods

__all__ = ["Benchmark"]

_MAX_OBSERVATION_CHARS = 100_000
_PAPER_TASKS = 300


class Benchmark:
    """Making one checks the options and the charts, and raises `UsageError` before any model is called."""

    def __init__(self, options: Options | None = None, *, _prompted: bool = True) -> None:
        """A replay shows no prompt to anyone, so with `_prompted` off the published one is not needed."""
        self.options = options = options or Options()
        if options.benchmark:
            raise UsageError("Benchmark runs suites. Give benchmark=FILE to `run` or to a harness")
        self._site = site = ChartLocation(options)
        choice = choose_suite(options, site.served_suite)
        self._suite = suite = choice.suite
        self._rules, self.rule_sets = choose_rules(options, choice)
        self._prompter = Prompter(suite.name, options, site.base) if _prompted else None
        warnings = site.admit(suite)
        for_paper = "paper" in self.rule_sets
        self._facts = FactCache(lambda task: load_facts(task, site.ehr_for(task), for_paper, site.is_generated))
        self.setup = Setup(
            suite.name, suite.version, self._rules, site.description, site.software, self._departures(), warnings
        )

    @property
    def tasks(self) -> Sequence[Task]:
        """The selected tasks, interleaved by family. For `train`, the first `train_size`, made on demand."""
        return self._suite.tasks

    def stream(self) -> Iterator[Task]:
        """The same tasks; for `train`, without end."""
        return self._suite.stream()

    def task(self, task_id: str) -> Task:
        return self._suite.task(task_id)

    def prompt(self, task: Task) -> list[Message]:
        return [{"role": "user", "content": self._prompter(task) if self._prompter else task.instruction}]

    def start(self, task: Task) -> Episode:
        """A new episode, with its own overlay and event log."""
        if self._site.is_remote:
            self._facts.prefetch(task)
        as_paper, limit = self._rules == "paper", self.options.max_observation_chars
        desk = EhrSimulator(
            self._site.ehr_for(task).overlay(task.now),
            PaperDialect() if as_paper else ClinicalDialect(),
            task.now,
            self._site.patient_id(task),
            _MAX_OBSERVATION_CHARS if limit is None and not as_paper else limit,
        )
        taker: TurnTaker = TextProtocol(desk, write_methods(self._suite.name))
        if self.options.protocol == "tools":
            taker = ToolsProtocol(fhir_tools(desk))
        max_turns = self.options.max_turns or FAMILIES[task.family].max_turns
        return Episode(task, self.prompt(task), taker, max_turns, self.options.use_think)

    async def grade(self, episode: Episode, rules: Rules | None = None) -> Verdict:
        """A fault is not raised: it ends the episode as `error`, and the verdict has no reward."""
        evidence = await self._evidence(episode)
        try:
            return evidence.verdict(rules)
        except UsageError:
            raise
        except Exception as fault:
            if rules in (None, self._rules):
                episode.fail(fault)
            return Verdict.error(rules or self._rules, f"{type(fault).__name__}: {fault}")

    async def evidence(self, episode: Episode) -> dict[str, Any]:
        """JSON from which the episode can be graded again, with no model and no server."""
        saved = (await self._evidence(episode)).to_json()
        return saved | {"facts": json.loads(json.dumps(saved["facts"]))}  # A plain copy: the cache's own is shared.

    async def close(self) -> None:
        """Let go of a remote server's connections."""
        self._facts.cancel()
        await self._site.close()

    async def _evidence(self, episode: Episode) -> Evidence:
        if episode.status is None:
            raise RuntimeError(f"The episode of {episode.task.id} has not ended, so it can't be graded yet")
        facts = None
        if episode.status != "error":
            try:
                facts = await self._facts.get(episode.task)
            except Exception as fault:
                episode.fail(fault)
        played = Attempt(episode.task, episode.status, episode.log, episode.detail)
        return Evidence(played, facts, self._rules, self.rule_sets, self.options.reward == "partial", self._site.base)

    def _departures(self) -> tuple[str, ...]:
        """Every way in which this differs from what the paper ran."""
        options, site = self.options, self._site
        if self._suite.name != "official":
            return ("these are not the published tasks",)
        departures = {
            "the charts are not those of the paper's server": not site.may_be_the_papers,
            f"{len(self.tasks)} of the {_PAPER_TASKS} tasks are selected": len(self.tasks) != _PAPER_TASKS,
            "the rules are not the paper's": self._rules != "paper",
            f"max_turns is not {DEFAULT_MAX_TURNS}": options.max_turns not in (None, DEFAULT_MAX_TURNS),
            "max_observation_chars is set": bool(options.max_observation_chars),
        }
        in_prompt = self._prompter.departures if self._prompter else ()
        return (*(reason for reason, holds in departures.items() if holds), *in_prompt)


def regrade(evidence: Mapping[str, Any], rules: Rules | None = None) -> Verdict:
    """The verdict on a saved episode. Raises `UsageError` if those rules don't apply to it."""
    return _verdict_on(Evidence.from_json(evidence), rules)


def do_nothing_verdict(evidence: Mapping[str, Any], rules: Rules | None = None) -> Verdict:
    """What finishing at once with an empty answer would have got on a saved episode's task."""
    saved = Evidence.from_json(evidence)
    idle = Attempt(saved.played.task, "completed", [Said("FINISH([])"), Finish("[]")])
    return _verdict_on(replace(saved, played=idle), rules)


def _verdict_on(evidence: Evidence, rules: Rules | None) -> Verdict:
    try:
        return evidence.verdict(rules)
    except EhrError as fault:
        return Verdict.error(rules or evidence.rules, str(fault))
