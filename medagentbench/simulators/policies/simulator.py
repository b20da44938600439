"""The library as two tools. A search lists headings, so only `read_policy` shows what a policy says."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote

from medagentbench.core.simulator import Request, Response, Simulator, Tool, ToolResult, ToolSpec
from medagentbench.simulators.plain_tools import as_result, text_argument
from medagentbench.simulators.policies.library import Library

MAX_LISTED = 15

SEARCH_POLICIES = ToolSpec(
    "search_policies",
    "Search the hospital's policies for any of some words. Lists id, title, units and dates of effect, the best "
    "matches first. An empty query lists them all.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)
READ_POLICY = ToolSpec(
    "read_policy",
    "Read one policy.",
    {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
)


class PolicySimulator(Simulator):
    name = "POLICIES"

    def __init__(self, library: Library) -> None:
        self._library = library

    def tools(self) -> Sequence[Tool]:
        return [Tool(SEARCH_POLICIES, self._call_search), Tool(READ_POLICY, self._call_read)]

    async def respond(self, request: Request) -> Response:
        """`GET ?query=words` searches, and `GET P-123` reads."""
        if request.method != "GET":
            return Response(405, "Policies can only be read")
        path, _, query = request.target.partition("?")
        return self._read(unquote(path)) if path else self._search(unquote(query.removeprefix("query=")))

    def _search(self, query: str) -> Response:
        found = self._library.search(query)
        if not found:
            return Response(200, "No policy holds any of those words. An empty query lists them all.")
        listed = found if found is self._library.policies else found[:MAX_LISTED]
        lines = [policy.heading for policy in listed]
        if left_out := len(found) - len(listed):
            lines.append(f"{left_out} weaker matches are not listed. Use fewer words, or none to list all policies.")
        return Response(200, "\n".join(lines), details={"listed": [policy.id for policy in listed]})

    def _read(self, policy_id: str) -> Response:
        if (policy := self._library.get(policy_id)) is None:
            return Response(404, f"There is no policy {policy_id[:100]!r}. Give an id that search_policies lists")
        return Response(200, f"{policy.heading}\n\n{policy.text}", resources=[policy.id])

    async def _call_search(self, arguments: dict[str, Any]) -> ToolResult:
        query = quote(text_argument(arguments, "query"), errors="replace")
        return as_result(await self.send(Request("GET", f"?query={query}")))

    async def _call_read(self, arguments: dict[str, Any]) -> ToolResult:
        policy_id = quote(text_argument(arguments, "id"), safe="", errors="replace")
        return as_result(await self.send(Request("GET", policy_id or "%20")))
