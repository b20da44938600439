"""JSON Schemas of the actions, in the plain form that MCP clients and model providers all accept."""

from functools import cache
from typing import Any

from medagentbench.simulators.exchange import Json
from medagentbench.simulators.fields import Data
from medagentbench.workbench.actions import actions_of
from medagentbench.workbench.entities import Entity


@cache
def schema_of(shape: type[Data]) -> Json:
    """With no references and no titles. Callers must not change it."""
    schema = shape.model_json_schema()
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(inline, node))
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            node = definitions[node["$ref"].rpartition("/")[2]] | {key: node[key] for key in node if key != "$ref"}
        return {key: inline(item) for key, item in node.items() if not (key == "title" and isinstance(item, str))}

    plain: Json = inline(schema)
    return plain


def tool_schema(entity: Entity) -> Json:
    """One object with the fields of all its actions, since providers refuse a choice of objects at the top."""
    actions = actions_of(entity)
    properties: Json = {"action": {"type": "string", "enum": [action.name for action in actions]}}
    for action in actions:
        for name, schema in schema_of(action.arguments)["properties"].items():
            # A default belongs to `create`. A client that filled it in would reset the field on `update`.
            properties.setdefault(name, {key: item for key, item in schema.items() if key != "default"})
    return {"type": "object", "properties": properties, "required": ["action"], "additionalProperties": False}


def tool_description(entity: Entity) -> str:
    lines = [entity.about, "", "Actions, with their fields (? is optional):"]
    for action in actions_of(entity):
        schema = schema_of(action.arguments)
        required = schema.get("required", [])
        fields = [*required, *(f"{name}?" for name in schema["properties"] if name not in required)]
        lines.append(f"- {action.name}({', '.join(fields)}): {action.summary}")
    return "\n".join(lines)
