"""An agent is anything that gives an episode its next reply."""

from collections.abc import Awaitable, Callable

from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Reply
from medagentbench.errors import ContextLimitError, InfrastructureError

Agent = Callable[[Episode], Awaitable[Reply]]


async def play(episode: Episode, agent: Agent) -> None:
    """Run an episode to its end. A `UsageError`, such as a wrong key, is left to stop the whole run."""
    while not episode.done:
        try:
            reply = await agent(episode)
        except ContextLimitError as overflow:
            episode.end("context_limit", str(overflow) or None)
        except InfrastructureError as fault:
            episode.fail(fault)
        else:
            await episode.step(reply)
