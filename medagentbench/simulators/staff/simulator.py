"""The `page` tool. Whom it reached, about whom and citing what are logged. Its prose is kept, and never graded."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Annotated

import msgspec

from medagentbench.core.simulator import BadArguments, Request, Response, Simulator, Tool, ToolSpec
from medagentbench.ehr.protocol import Ehr
from medagentbench.simulators.plain_tools import body_of, post
from medagentbench.simulators.staff.directory import Answer, Silence, Staff, Topic, find_staff
from medagentbench.simulators.waiting import WaitSimulator

PAGE_MINUTES = 3
MAX_CITED = 3
_Id = Annotated[str, msgspec.Meta(max_length=200)]


class _Page(msgspec.Struct, forbid_unknown_fields=True):
    to: _Id
    patient: _Id
    topic: _Id
    records: Annotated[list[_Id], msgspec.Meta(max_length=MAX_CITED)] | None = None
    message: str | None = None


class StaffSimulator(Simulator):
    name = "STAFF"

    def __init__(
        self,
        staff: Sequence[Staff],
        topics: Sequence[Topic],
        answers: Sequence[Answer],
        silences: Sequence[Silence],
        ehr: Ehr,
        time: WaitSimulator,
    ) -> None:
        self._staff = staff
        self._topics = {topic.name: topic for topic in topics}
        self._answers = answers
        self._silences = silences
        self._ehr = ehr
        self._time = time

    def tools(self) -> Sequence[Tool]:
        topics = " ".join(
            f"{each.name} ({'escalation' if each.is_escalation else 'question'}): {each.meaning}."
            for each in self._topics.values()
        )
        roles = ", ".join(dict.fromkeys(each.role for each in self._staff))
        properties = {
            "to": {"type": "string", "description": f"A person's name, or a role: {roles}."},
            "patient": {"type": "string", "description": "The patient's id."},
            "topic": {"type": "string", "enum": list(self._topics), "description": topics},
            "records": {
                "type": "array",
                "items": {"type": "string"},
                "maxItems": MAX_CITED,
                "description": "The records that show the reason, each as Type/id.",
            },
            "message": {"type": "string"},
        }
        spec = ToolSpec(
            "page",
            f"Ask or tell someone about one patient, on one topic, and get the reply. It takes {PAGE_MINUTES} minutes.",
            {"type": "object", "properties": properties, "required": ["to", "patient", "topic"]},
        )
        return [Tool(spec, partial(post, self))]

    async def respond(self, request: Request) -> Response:
        try:
            page = body_of(request, _Page)
            person = find_staff(self._staff, page.to, self.clock.now)
            if (topic := self._topics.get(page.topic.strip().casefold())) is None:
                raise BadArguments(f"topic must be one of {', '.join(self._topics)}")
            patient = await self._existing(f"Patient/{page.patient.strip().removeprefix('Patient/')}")
            cited = [await self._existing(each.strip()) for each in page.records or ()]
            if topic.is_escalation and not cited:
                raise BadArguments("An escalation must cite in records what shows the reason for it")
        except BadArguments as error:
            return Response(400, f"{error}. Nobody was paged")
        patient = patient.removeprefix("Patient/")
        details = {"to": person.name, "role": person.role, "patient": patient, "topic": topic.name, "cited": cited}
        if any(each.covers(person, patient, self.clock.now) for each in self._silences):
            return Response(
                200, f"{person.name} ({person.role}) did not answer.", {}, [], details | {"answered": False}
            )
        reply, answer = self._reply(person, topic, patient)
        return Response(200, f"{person.name} ({person.role}): {reply}", {}, [answer.id] if answer else [], details)

    async def send(self, request: Request) -> Response:
        """The page is logged when it is sent, and its answer takes time."""
        response = await super().send(request)
        if response.status != 200:
            return response
        time = await self._time.pass_time(self.clock.now + timedelta(minutes=PAGE_MINUTES))
        return response._replace(text=f"{response.text}\n{time}")

    def _reply(self, person: Staff, topic: Topic, patient: str) -> tuple[str, Answer | None]:
        if not topic.is_escalation and person.role not in topic.answered_by:
            return f"I wouldn't know. Ask the {' or the '.join(topic.answered_by)}.", None
        known = [
            each
            for each in self._answers
            if (each.patient, each.topic) == (patient, topic.name) and each.since <= self.clock.now
        ]
        if answer := max(known, key=lambda each: each.since, default=None):
            return answer.text, answer
        return "Received, thank you." if topic.is_escalation else "I have nothing to add to what is in the chart.", None

    async def _existing(self, reference: str) -> str:
        reference = reference.removeprefix(self._ehr.base)
        resource_type, _, resource_id = reference.partition("/")
        is_reference = resource_type.isalpha() and resource_id.replace("-", "").isalnum()
        if not is_reference or (await self._ehr.get(f"{reference}?_elements=id")).status != 200:
            raise BadArguments(f"There is no record {reference!r}. Name one in the charts, as Type/id")
        return reference
