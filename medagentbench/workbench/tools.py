"""The actions as eleven tools, with schemas in the plain form that MCP clients and model providers all accept."""

from functools import cache

import jsonref  # type: ignore[import-untyped]
from pydantic.json_schema import GenerateJsonSchema

from medagentbench.core.simulator import ToolSpec
from medagentbench.fhir.codec import dumps, loads
from medagentbench.grading.criteria.evals import explain
from medagentbench.simulators.fields import Data, Json, SimulatorError
from medagentbench.workbench.actions import action_named, actions_of
from medagentbench.workbench.entities import ENTITIES, Entity
from medagentbench.workbench.workbench import Workbench


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


@cache
def schema_of(shape: type[Data]) -> Json:
    """With no references. Callers must not change it."""
    schema = shape.model_json_schema(schema_generator=_Untitled)
    inlined = jsonref.replace_refs(schema, merge_props=True, proxies=False)
    return {name: part for name, part in inlined.items() if name != "$defs"}


@cache
def tool_specs() -> list[ToolSpec]:
    return [ToolSpec(entity.tool, _description(entity), _schema(entity)) for entity in ENTITIES]


async def call_tool(bench: Workbench, tool: str, sent: Json) -> tuple[Json, bool]:
    """The result, and whether it is an error."""
    try:
        return await _perform(bench, tool, sent), False
    except SimulatorError as refusal:
        return refusal.body, True
    except Exception as fault:
        return {"error": "internal", "message": explain(fault)}, True


async def _perform(bench: Workbench, tool: str, sent: Json) -> Json:
    try:
        arguments = loads(dumps(sent))  # The same limits as a REST body has.
    except (ValueError, RecursionError) as error:
        raise SimulatorError("validation_error", f"The arguments are not plain JSON: {error}") from None
    action = action_named(tool, arguments.pop("action", None))
    # Some clients send null for each field of a tool that they have no use for.
    kept = {field.alias for field in action.arguments.model_fields.values()} if action.name == "update" else ()
    return await action.perform(
        bench, {key: item for key, item in arguments.items() if item is not None or key in kept}
    )


def _schema(entity: Entity) -> Json:
    """One object with the fields of all its actions, since providers refuse a choice of objects at the top."""
    actions = actions_of(entity)
    properties: Json = {"action": {"type": "string", "enum": [action.name for action in actions]}}
    for action in actions:
        for name, schema in schema_of(action.arguments)["properties"].items():
            # A default belongs to `create`. A client that filled it in would reset the field on `update`.
            properties.setdefault(name, {key: item for key, item in schema.items() if key != "default"})
    return {"type": "object", "properties": properties, "required": ["action"], "additionalProperties": False}


def _description(entity: Entity) -> str:
    lines = [entity.about, "", "Actions, with their fields (? is optional):"]
    for action in actions_of(entity):
        schema = schema_of(action.arguments)
        required = schema.get("required", [])
        fields = [*required, *(f"{name}?" for name in schema["properties"] if name not in required)]
        lines.append(f"- {action.name}({', '.join(fields)}): {action.summary}")
    return "\n".join(lines)
