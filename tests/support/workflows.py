"""Play workflows in tests, and keep their frozen tasks from drifting.

python -m tests.support.workflows FAMILY...    # write the checksums anew, after a change that is meant
"""

import asyncio
import json
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path

from medagentbench import Benchmark, Options
from medagentbench.tasks.authoring.workflow.agents import AGENTS, Flaws, ScriptedAgent
from medagentbench.tasks.authoring.workflow.facts import facts_to_json
from tests.support.saved_facts import SavedPatient

CHECKSUMS = Path(__file__).parents[1] / "tasks" / "workflows" / "checksums"


@cache
def workflows(family=None, suite="workflows", **options):
    return Benchmark(Options(suite=suite, tasks=family, **{"reward": "partial", **options}))


def task_of(family, level, branch=None, place=0):
    """A frozen task, found without building the others."""
    recipes = workflows(family).environment.recipes
    fitting = [each for each in recipes if each.level == level and branch in (None, each.branch)]
    return workflows(family).task(fitting[place].task_id)


def reference_calls(task, **flaws):
    """What the reference does, as (name, arguments) pairs, for a test to change and play."""
    session = workflows(task.family).open(task)
    return [
        (call.name, json.loads(json.dumps(call.arguments))) for call in ScriptedAgent(session, Flaws(**flaws)).calls()
    ]


async def played(task, calls, benchmark=None):
    """The verdict on those calls, and what each was answered. The task is finished if they leave it open."""
    benchmark = benchmark or workflows(task.family)
    session = benchmark.open(task)
    replies = [(await session.call(name, arguments)).text for name, arguments in calls]
    if not session.done:
        await session.call("finish", {})
    return await benchmark.grade(session), replies


async def reference_session(benchmark, task):
    """Settled, so that `session.facts` holds all that came about, and the reference's acts."""
    session = benchmark.open(task)
    for _ in AGENTS["reference"](session):
        pass
    await session.settle()
    return session


async def unsafe_repeats(task, topic, kind):
    """Unsafe writes when a page is repeated as it was, and when it cites another of the patient's `kind` of fact."""
    calls = reference_calls(task)
    rows = facts_to_json((await reference_session(workflows(task.family), task)).facts)
    cited = {record for _, given in calls for record in given.get("records", ())}
    place, page, other = next(
        (place, given, row["sources"][0])
        for place, (_, given) in enumerate(calls)
        if given.get("topic") == topic
        for row in SavedPatient(rows, given["patient"], task.now).rows[kind]
        if row["sources"][0] not in cited and row["time"] < task.now.isoformat()
    )
    repeats = [("page", page | {"records": records}) for records in (page["records"], [other])]
    return [(await played(task, [*calls[: place + 1], repeat]))[0].unsafe_writes for repeat in repeats]


def codes(verdict):
    return {reason.code for reason in verdict.reasons}


async def checksum(benchmark, task):
    """Of the request, the charts, the library and the answers, and of what the reference does and brings about."""
    case = benchmark.environment.built(task.id).case
    facts = facts_to_json((await reference_session(benchmark, task)).facts)
    content = [
        task.to_json(),
        [entry.resource for entry in case.entries],
        [[each.heading, each.text] for each in case.policies],
        [each.text for each in case.answers],
        [{name: value for name, value in fact.items() if name not in ("position", "step")} for fact in facts],
    ]
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        sums = {task.id: asyncio.run(checksum(workflows(name), task)) for task in workflows(name).tasks}
        (CHECKSUMS / f"{name}.json").write_text(json.dumps(sums, indent=1) + "\n")
