"""Entities in the database."""

import asyncio
from collections.abc import Callable
from typing import Any

from pydantic.alias_generators import to_camel

from medagentbench.simulators.fields import Json, SimulatorError
from medagentbench.workbench.database import Database, Page
from medagentbench.workbench.entities import ENTITIES, Entity
from medagentbench.workbench.records import Stored

_RETRY_SECONDS = 1
_ENTITY_OF = {entity.record: entity for entity in ENTITIES}


class EntityStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.transaction = database.transaction
        self._unsaved: dict[str, Json] = {}  # Changes that a full disk refused, by id. Reads show them meanwhile.
        self._retries: dict[str, asyncio.TimerHandle] = {}

    def retry(self, entity_id: str, changes: Json, save: Callable[[], None]) -> None:
        """Show changes that could not be written, and call `save` a little later."""
        self.saved(entity_id)
        self._unsaved[entity_id] = {to_camel(name): value for name, value in changes.items()}
        self._retries[entity_id] = asyncio.get_running_loop().call_later(_RETRY_SECONDS, save)

    def saved(self, entity_id: str) -> None:
        if self._unsaved.pop(entity_id, None):
            self._retries.pop(entity_id).cancel()

    def close(self) -> None:
        for entity_id in list(self._unsaved):
            self.saved(entity_id)
        self.database.close()

    def save(self, record: Stored) -> Json:
        entity = _ENTITY_OF[type(record)]
        # What an author left out stays out, while a score that is not there yet shows as null.
        whole = record.as_json() if entity.written_as else record.model_dump()
        never_stored = ("token", "evidence", "evalRuns", "mcpUrl", "portalUrl")
        body = {name: value for name, value in whole.items() if name not in (*entity.bulky, *never_stored)}
        bulk = {name: whole[name] for name in entity.bulky if whole.get(name) is not None}
        parent = getattr(record, entity.parent.id_field) if entity.parent else None
        self.database.put(entity.prefix, parent, body, bulk if bulk or (entity.written_as and entity.bulky) else None)
        return body

    def amend(self, entity: Entity, entity_id: str, **changes: Any) -> Json:
        return self.save(entity.record.model_validate(self.get(entity, entity_id)).model_copy(update=changes))

    def get(self, entity: Entity, entity_id: str, whole: bool = False) -> Json:
        if (body := self.database.get(entity.prefix, entity_id)) is None:
            raise SimulatorError(
                "not_found",
                f"There is no {entity.noun} {entity_id}. List {entity.tool} to find its id",
            )
        body = self._as_it_stands(body)
        return body | self.database.bulk(entity_id) if whole else body

    def all(self, entity: Entity, parent_id: str | None = None) -> list[Json]:
        return list(map(self._as_it_stands, self.database.page(entity.prefix, parent_id).items))

    def page(self, entity: Entity, parent_id: str | None, after: int, limit: int) -> Page:
        page = self.database.page(entity.prefix, parent_id, after, limit)
        if entity.parent and parent_id and not page.items:
            self.get(entity.parent, parent_id)
        return page._replace(items=list(map(self._as_it_stands, page.items)))

    def _as_it_stands(self, body: Json) -> Json:
        return body | self._unsaved.get(body["id"], {})
