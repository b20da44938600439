"""A script for `ModelServer` that plays back the reference's replies, which is quick however long the episode."""

import asyncio

from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from tests.support.known_subset import request_in


def played_back(benchmark, tasks):
    replies = {}

    async def record():
        for task in tasks:
            await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
            replies[request_in(episode.messages)] = [each for each in episode.messages if each["role"] == "assistant"]

    def script(request):
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        return replies.get(request_in(request["messages"]), ["Ready."])[turn]

    asyncio.run(record())
    return script
