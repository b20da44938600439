"""A digest of all that an agent sees of a frozen task and of its verdict, through the public API alone."""

import hashlib
import json

AGENTS = ("reference", "blind", "do-nothing", "first-page")
VERDICT_FIELDS = ("status", "rules", "passed", "reward", "reasons", "expected", "actual", "unsafe_writes")


async def digest(benchmark, task, agents):
    seen = []
    for agent in agents:
        episode = benchmark.start(task)
        while not episode.done:
            await episode.step(await agent(episode))
        verdict = (await benchmark.grade(episode)).to_json()
        seen.append([episode.tools, episode.messages, [verdict[name] for name in VERDICT_FIELDS]])
    return hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()[:16]
