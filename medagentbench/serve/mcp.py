"""The workbench as eleven MCP tools. This is the only module that needs the `mcp` package."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from medagentbench.fhir.codec import dumps, loads
from medagentbench.grading.criteria.evals import explain
from medagentbench.simulators.exchange import Json, SimulatorError
from medagentbench.workbench.actions import action_named
from medagentbench.workbench.entities import ENTITIES
from medagentbench.workbench.schemas import tool_description, tool_schema
from medagentbench.workbench.workbench import Workbench

_INSTRUCTIONS = (
    "Author and run benchmarks for healthcare agents. Create simulators, an environment and datasets, and link them. "
    "Add a benchmark, its tasks and their evals. Try the environment in a playground. Create a benchmark run and poll "
    "it, then read its task-runs and eval-runs to see why the agent passed or failed."
)


def mcp_server(bench: Workbench) -> Server[Any]:
    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=entity.tool, description=tool_description(entity), input_schema=tool_schema(entity))
                for entity in ENTITIES
            ]
        )

    async def call_tool(_context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            return _result(await _perform(bench, call.name, call.arguments or {}))
        except SimulatorError as refusal:
            return _result(refusal.reply.body, is_error=True)
        except Exception as fault:
            return _result({"error": "internal", "message": explain(fault)}, is_error=True)

    return Server(
        "medagentbench",
        version=version("medagentbench"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(bench: Workbench) -> None:
    server = mcp_server(bench)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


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


def _result(body: Json, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=dumps(body))], structured_content=body, is_error=is_error
    )
