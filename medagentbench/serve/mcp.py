"""The workbench over MCP on standard input and output. This is the only module that needs the `mcp` package."""

from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from medagentbench.fhir.codec import dumps
from medagentbench.workbench.tools import call_tool, tool_specs
from medagentbench.workbench.workbench import Workbench

_INSTRUCTIONS = (
    "Author and run benchmarks for healthcare agents. Create simulators, an environment and datasets, and link them. "
    "Add a benchmark, its tasks and their evals. Try the environment in a playground. Create a benchmark run and poll "
    "it, then read its task-runs and eval-runs to see why the agent passed or failed."
)


def mcp_server(bench: Workbench) -> Server[Any]:
    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=each.name, description=each.description, input_schema=dict(each.parameters))
            for each in tool_specs()
        ]
        return types.ListToolsResult(tools=tools)

    async def call(_context: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        body, is_error = await call_tool(bench, asked.name, asked.arguments or {})
        text = types.TextContent(text=dumps(body))
        return types.CallToolResult(content=[text], structured_content=body, is_error=is_error)

    return Server(
        "medagentbench",
        version=version("medagentbench"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call,
    )


async def serve_stdio(bench: Workbench) -> None:
    server = mcp_server(bench)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
