"""Decision support, over the playground's chart. Once a service is registered, the task's triggers are fired at it."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import field_validator

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.r4_types import ANY, well_typed, with_typed_resources
from medagentbench.simulators.cds.chart import Chart
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.exchange import Json
from medagentbench.tasks.files.sandboxes.fhir import FhirSandbox
from medagentbench.tasks.files.sandboxes.sandbox import Answer, Call, SimulatorSandbox

if TYPE_CHECKING:
    from medagentbench.tasks.files.playground import Playground

TRIGGER = "trigger"
"""The actor of a hook that the task fired."""


def _typed_if_sound(resource: Json) -> Any:
    try:
        return well_typed(resource, ANY, "resource")
    except ValueError:
        return resource  # A card may suggest something invalid on purpose.


class CdsSettings(CdsConfig):
    @field_validator("cards")
    @classmethod
    def _bare_codes_are_text(cls, cards: Json) -> Any:
        """Or else no agent could accept a suggestion with `code: 8591`."""
        return with_typed_resources(cards, _typed_if_sound)


class CdsSandbox(SimulatorSandbox):
    type = "CDS"
    route = "cds"
    config_model = CdsSettings

    def __init__(self, playground: "Playground", config: CdsConfig) -> None:
        from medagentbench.simulators.cds.simulator import Cds  # Its HTTP client is slow to import.

        super().__init__(playground, config)
        fhir = playground.sandbox(FhirSandbox)
        chart = Chart(fhir.api, lambda: fhir.url, partial(playground.site.grant, fhir)) if fhir else None
        self.simulator = Cds(config, chart, playground.site.allowed_hosts)
        self._firing = asyncio.Lock()
        self._under_way: set[asyncio.Event] = set()

    async def send(self, call: Call) -> Answer:
        self._under_way.add(done := asyncio.Event())
        try:
            answer = await super().send(call)
            if answer.details and "registered" in answer.details:
                # Services read the chart over HTTP. Until there is one, nothing needs a port.
                await self.playground.site.listen()
                await self._fire_triggers()
            return answer
        finally:
            self._under_way.remove(done)
            done.set()

    async def finish(self) -> None:
        """A request that is still waiting for a service may have changed the chart, and is not yet evidence."""
        for done in list(self._under_way):
            await done.wait()

    async def _fire_triggers(self) -> None:
        # One at a time, so that a service with a single thread is not timed out by its own queue.
        async with self._firing:
            for trigger in self.playground.task.triggers if self.playground.task else ():
                body = dumps({"context": trigger.context}).encode()
                await super().send(Call("POST", f"hooks/{trigger.hook}", body, actor=TRIGGER))
