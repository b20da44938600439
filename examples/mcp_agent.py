"""An agent on the OpenAI Agents SDK, which works a task through MCP.

pip install openai-agents
medagentbench run -n 10 --agent-command "python $PWD/examples/mcp_agent.py gpt-4o"

The SDK reads OPENAI_API_KEY, and OPENAI_BASE_URL for a server of your own.
"""

import asyncio
import os
import sys

from agents import Agent, MaxTurnsExceeded, Runner, set_default_openai_api, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp


async def main(model: str) -> None:
    set_default_openai_api("chat_completions")
    set_tracing_disabled(True)  # Traces would carry the charts to OpenAI.
    address = {"url": os.environ["MEDAGENTBENCH_MCP_URL"]}
    async with MCPServerStreamableHttp(address, cache_tools_list=True, client_session_timeout_seconds=60) as ehr:
        agent = Agent(name="Assistant", model=model, mcp_servers=[ehr])
        try:
            print((await Runner.run(agent, sys.stdin.read(), max_turns=100)).final_output)
        except MaxTurnsExceeded as limit:
            print(limit)  # The agent's own failure must exit 0, to be scored. A crash is an error, and is not.


asyncio.run(main(sys.argv[1]))
