"""The OpenAPI document of the REST routes."""

from functools import cache
from importlib.metadata import version

from pydantic.json_schema import models_json_schema

from medagentbench.simulators.exchange import Json
from medagentbench.simulators.fields import Data
from medagentbench.workbench.actions import ACTIONS, Action
from medagentbench.workbench.entities import ENTITIES
from medagentbench.workbench.schemas import schema_of

_REFERENCE = "#/components/schemas/{model}"
_REFUSALS = {
    "400": "validation_error",
    "401": "unauthorized: no credential, or one that has ended",
    "403": "forbidden: beyond a run's token",
    "404": "not_found",
    "409": "conflict",
}


class Error(Data):
    error: str
    message: str


@cache
def openapi_document() -> Json:
    shapes: dict[type[Data], None] = dict.fromkeys([Error, *map(_returned, ACTIONS)])
    references, schemas = models_json_schema([(shape, "serialization") for shape in shapes], ref_template=_REFERENCE)

    def reply(description: str, shape: type[Data]) -> Json:
        return {
            "description": description,
            "content": {"application/json": {"schema": references[shape, "serialization"]}},
        }

    refusals = {status: reply(meaning, Error) for status, meaning in _REFUSALS.items()}
    paths: dict[str, Json] = {}
    for action in ACTIONS:
        paths.setdefault(action.path, {})[action.method.lower()] = {
            "operationId": f"{action.entity.tool}.{action.name}",
            "tags": [action.entity.tool],
            "summary": action.summary,
            **_inputs(action),
            "responses": {str(action.status): reply("Done", _returned(action)), **refusals},
        }
    return {
        "openapi": "3.1.0",
        "info": {"title": "MedAgentBench workbench", "version": version("medagentbench")},
        "tags": [{"name": entity.tool, "description": entity.about} for entity in ENTITIES],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _returned(action: Action) -> type[Data]:
    return action.returns or action.entity.record


def _inputs(action: Action) -> Json:
    schema = schema_of(action.arguments)
    parameters, in_body = [], {}
    for name, field in schema["properties"].items():
        if f"{{{name}}}" in action.path:
            parameters.append({"name": name, "in": "path", "required": True, "schema": field})
        elif action.method == "GET":
            parameters.append({"name": name, "in": "query", "schema": field.get("anyOf", [field])[0]})
        else:
            in_body[name] = field
    if not in_body:
        return {"parameters": parameters}
    required = [name for name in schema.get("required", ()) if name in in_body]
    content = {"application/json": {"schema": schema | {"properties": in_body, "required": required}}}
    return {"parameters": parameters, "requestBody": {"required": bool(required), "content": content}}
