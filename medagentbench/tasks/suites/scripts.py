"""The suites' scripted agents. Each sees what a model sees, and acts through the same protocol.

`reference` shows that every task can be passed. The others are the reward's adversaries.
"""

import json
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from medagentbench.chat.text_protocol import page_in
from medagentbench.core.actions import Action, Get, Script, Send, Stop
from medagentbench.core.task import Task
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.compact import shown_in
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Family
from medagentbench.tasks.authoring.labs import LabFamily
from medagentbench.tasks.authoring.reading import Reading, literal, read_all, search
from medagentbench.tasks.catalogue import FAMILIES, Families
from medagentbench.tasks.paper.forms import in_paper_form


class Brief(NamedTuple):
    """What the prompt tells an agent."""

    task: Task
    base: str
    id_is_mrn: bool
    in_paper_form: bool
    record_of: Callable[[str], Resource | None] | None = None
    """With compact pages. A script doesn't parse a table's cells: it looks up the records that the table listed."""
    families: Families = FAMILIES

    @property
    def family(self) -> Family[Any]:
        return self.families[self.task.family]


def _reference(brief: Brief) -> Script:
    return _reason_from(brief, lambda patient_id: brief.family.read_chart(brief.task, patient_id))


def _first_page(brief: Brief) -> Script:
    family = brief.family
    if not isinstance(family, LabFamily):
        return _blind(brief)
    return _reason_from(brief, lambda patient_id: read_all(family.default_search(brief.task, patient_id), bool))


def _blind(brief: Brief) -> Script:
    return _enact(brief, brief.family.guess(brief.task), {"id": brief.task.patient})


def _do_nothing(brief: Brief) -> Script:
    return _enact(brief, Outcome("nothing"), {})


SCRIPTS = {"reference": _reference, "do-nothing": _do_nothing, "blind": _blind, "first-page": _first_page}


def _reason_from(brief: Brief, read: Callable[[str | None], Reading]) -> Script:
    """Read, apply the family's rule to what came back, and act on it."""
    task = brief.task
    patient: Resource = {"id": task.patient}
    try:
        if task.patient and not brief.id_is_mrn:
            patient, *_ = yield from _get(brief, read_all(search("Patient", ("identifier", literal(task.patient)))))
        records = yield from _get(brief, read(patient["id"]))
        patient = next((each for each in records if reference_to(each) == f"Patient/{patient['id']}"), patient)
        outcome = brief.family.expect(task, Chart(task.now, patient, records))[0]
    except (_Unreadable, EhrError):
        outcome = Outcome("unreadable")
    yield from _enact(brief, outcome, outcome.patient or patient)


class _Unreadable(Exception):
    """A read was answered with an error, so the agent gives up."""


def _get(brief: Brief, reading: Reading) -> Generator[Action, str, list[Resource]]:
    try:
        target = next(reading)
        while True:
            url = target if "://" in target.partition("?")[0] else brief.base + target
            target = reading.send(_page_from(brief, page_in((yield Get(url)))))
    except StopIteration as finished:
        return list(finished.value)


def _page_from(brief: Brief, text: str) -> Resource:
    if text.startswith("{"):
        return dict(json.loads(text))
    if not (brief.record_of and (shown := shown_in(text))):
        raise _Unreadable
    return {
        "entry": [{"resource": brief.record_of(reference)} for reference in shown.references],
        "link": [{"relation": "next", "url": shown.next_url}] if shown.next_url else [],
    }


def _enact(brief: Brief, outcome: Outcome, patient: Resource) -> Script:
    for write in outcome.writes:
        body = write.example(OrderContext(patient, brief.task.now))
        if write.method == "PUT" and brief.record_of:
            body = _changes(brief.record_of(reference_to(body)) or {}, body)
        path = reference_to(body) if write.method == "PUT" else write.resource_type
        yield Send(write.method, brief.base + path, dumps(in_paper_form(body) if brief.in_paper_form else body))
    yield Stop(json.dumps([_tidy(value) for value in outcome.answer.example]))


def _changes(stored: Resource, body: Resource) -> Resource:
    """A table doesn't show a whole record. To echo one would teach a model to make up the rest."""
    return {name: value for name, value in body.items() if name in ("resourceType", "id") or stored.get(name) != value}


def _tidy(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value
