"""Tools over MCP's streamable HTTP, with no state: each POST is one JSON-RPC message, and gets plain JSON back.

The `mcp` package is not used, because the base install lacks it and its server costs more than a whole episode.
"""

import json
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from medagentbench.core.simulator import Request, Response, ToolResult, ToolSpec
from medagentbench.fhir.codec import loads

CallTool = Callable[[str, dict[str, Any]], Awaitable[ToolResult]]

_WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_WITHOUT_HANDSHAKE = "2026-07-28"
_CAPABILITIES: dict[str, Any] = {"tools": {}}
_NOT_SHARED = {"ttlMs": 0, "cacheScope": "private"}
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32700, -32600, -32601, -32602


async def answer_mcp(request: Request, tools: Sequence[ToolSpec], call: CallTool) -> Response:
    if request.method != "POST":
        return Response(405, "", {"Allow": "POST"})
    try:
        message = loads(request.body.decode("utf-8-sig"))
    except ValueError as error:
        return _error(None, _PARSE_ERROR, f"The body is not JSON: {error}", status=400)
    if not isinstance(message, dict):
        return _error(None, _INVALID_REQUEST, "Send one JSON-RPC message, as an object", status=400)
    if "id" not in message or "method" not in message:
        return Response(202, "")  # A notification, or a client's own reply.
    if not isinstance(params := message.get("params") or {}, dict):
        return _error(message["id"], _INVALID_PARAMS, "params must be an object")
    result: dict[str, Any]
    match message["method"]:
        case "initialize":
            asked = params.get("protocolVersion")
            agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[0]
            result = {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _server_info()}
        case "server/discover":
            versions = [_WITHOUT_HANDSHAKE, *_WITH_HANDSHAKE]
            result = {"supportedVersions": versions, "capabilities": _CAPABILITIES, **_NOT_SHARED}
        case "ping":
            result = {}
        case "tools/list":
            result = {"tools": list(map(_listed, tools)), **_NOT_SHARED}
        case "tools/call":
            name, arguments = params.get("name"), params.get("arguments") or {}
            if not isinstance(name, str) or not isinstance(arguments, dict):
                return _error(message["id"], _INVALID_PARAMS, "Give a tool's name, and its arguments as an object")
            text, is_error = await call(name, arguments)
            result = {"content": [{"type": "text", "text": text}], "isError": is_error}
        case _:
            return _error(message["id"], _NO_METHOD, "This server has only tools")
    if request.headers.get("mcp-protocol-version") == _WITHOUT_HANDSHAKE:
        result["resultType"] = "complete"
    return _reply(200, {"id": message["id"], "result": result})


def _listed(tool: ToolSpec) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "inputSchema": dict(tool.parameters)}


@cache
def _server_info() -> dict[str, str]:
    return {"name": "medagentbench", "version": version("medagentbench")}


def _error(request_id: object, code: int, message: str, status: int = 200) -> Response:
    return _reply(status, {"id": request_id, "error": {"code": code, "message": message}})


def _reply(status: int, body: dict[str, Any]) -> Response:
    return Response(status, json.dumps({"jsonrpc": "2.0", **body}), {"Content-Type": "application/json"})
