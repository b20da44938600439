"""Agents that need no model. Each sees what a model sees, and acts through the same protocol.

`reference` shows that every task can be passed. The others are the reward's adversaries.
"""

import json
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from medagentbench.agents.agent import Agent
from medagentbench.benchmark import Benchmark
from medagentbench.chat.actions import Action, Get, Send, Stop, spell_action
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Message, Reply, parse_reply
from medagentbench.chat.text_protocol import page_in
from medagentbench.core.task import Task
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.outcome import Outcome
from medagentbench.simulators.ehr.tools import call_for
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.labs import LabFamily
from medagentbench.tasks.authoring.reading import Reading, literal, read_all, search
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.paper.forms import in_paper_form


class _Brief(NamedTuple):
    """What the prompt tells an agent."""

    task: Task
    base: str
    id_is_mrn: bool
    in_paper_form: bool


_Script = Generator[Action, str, None]


def _reference(brief: _Brief) -> _Script:
    family = FAMILIES[brief.task.family]
    return _reason_from(brief, lambda patient_id: family.look(brief.task, patient_id))


def _first_page(brief: _Brief) -> _Script:
    family = FAMILIES[brief.task.family]
    if not isinstance(family, LabFamily):
        return _blind(brief)
    return _reason_from(brief, lambda patient_id: read_all(family.default_search(brief.task, patient_id), bool))


def _blind(brief: _Brief) -> _Script:
    return _enact(brief, FAMILIES[brief.task.family].guess(brief.task), {"id": brief.task.patient})


def _do_nothing(brief: _Brief) -> _Script:
    return _enact(brief, Outcome("nothing"), {})


_SCRIPTS = {"reference": _reference, "do-nothing": _do_nothing, "blind": _blind, "first-page": _first_page}
SCRIPTED_AGENTS = tuple(_SCRIPTS)


def scripted_agent(name: str, benchmark: Benchmark) -> Agent:
    playing: WeakKeyDictionary[Episode, _Script] = WeakKeyDictionary()

    async def reply(episode: Episode) -> Reply:
        if script := playing.get(episode):
            action = script.send(episode.messages[-1]["content"])
        else:
            playing[episode], action = _resumed(name, benchmark, episode.task, episode.messages)
        return _spelled(action, benchmark, episode.turns)

    return reply


def scripted_reply(name: str, benchmark: Benchmark, task: Task, messages: Sequence[Message]) -> Reply:
    """The agent's next reply, from the chat history alone."""
    _, action = _resumed(name, benchmark, task, messages)
    return _spelled(action, benchmark, sum(message["role"] == "assistant" for message in messages))


def _resumed(name: str, benchmark: Benchmark, task: Task, messages: Sequence[Message]) -> tuple[_Script, Action]:
    site = benchmark._site
    is_named = "birth_date" not in task.params  # Otherwise the agent must find the patient for itself.
    told = replace(
        task,
        patient=task.patient if is_named else None,
        params={key: value for key, value in task.params.items() if key != "sol"},
    )
    id_is_mrn = site.patient_id(told) == told.patient
    script = _SCRIPTS[name](_Brief(told, site.base, id_is_mrn, "paper" in benchmark.rule_sets))
    action = next(script)
    for before, message in pairwise(messages):
        if before["role"] == "assistant":
            action = script.send(parse_reply(message, use_think=False).text)
    return script, action


def _spelled(action: Action, benchmark: Benchmark, turn: int) -> Reply:
    if benchmark.options.protocol == "tools":
        return call_for(action, benchmark._site.base, f"call_{turn + 1}")
    return spell_action(action)


def _reason_from(brief: _Brief, look: Callable[[str | None], Reading]) -> _Script:
    """Read, apply the family's rule to what came back, and act on it."""
    task = brief.task
    patient: Resource = {"id": task.patient}
    try:
        if task.patient and not brief.id_is_mrn:
            patient, *_ = yield from _get(brief, read_all(search("Patient", ("identifier", literal(task.patient)))))
        records = yield from _get(brief, look(patient["id"]))
        patient = next((each for each in records if reference_to(each) == f"Patient/{patient['id']}"), patient)
        outcome = FAMILIES[task.family].expect(task, Chart(task.now, patient, records))[0]
    except (_Unreadable, EhrError):
        outcome = Outcome("unreadable")
    yield from _enact(brief, outcome, outcome.patient or patient)


class _Unreadable(Exception):
    """A read was answered with an error, so the agent gives up."""


def _get(brief: _Brief, reading: Reading) -> Generator[Action, str, list[Resource]]:
    try:
        target = next(reading)
        while True:
            url = target if "://" in target.partition("?")[0] else brief.base + target
            text = page_in((yield Get(url)))
            if not text.startswith("{"):
                raise _Unreadable
            target = reading.send(json.loads(text))
    except StopIteration as finished:
        return list(finished.value)


def _enact(brief: _Brief, outcome: Outcome, patient: Resource) -> _Script:
    for write in outcome.writes:
        body = write.example(OrderContext(patient, brief.task.now))
        path = reference_to(body) if write.method == "PUT" else write.resource_type
        yield Send(write.method, brief.base + path, dumps(in_paper_form(body) if brief.in_paper_form else body))
    yield Stop(json.dumps([_tidy(value) for value in outcome.answer.example]))


def _tidy(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
