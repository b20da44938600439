"""Verifiers' own pool of workers, which prime-rl trains through."""

import asyncio
import re
import threading
from contextlib import asynccontextmanager

import pytest

from medagentbench import Benchmark, Options
from medagentbench.runs.harness_record import HarnessRecord
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer
from tests.support.verifiers_v1 import context_for, env_config, taskset_for, traces_of

pytestmark = pytest.mark.slow

OPTIONS = {"suite": "train", "seed": 7, "train_size": 40}


@asynccontextmanager
async def two_workers(model):
    """The pool, and a function that runs a task on it."""
    from verifiers.v1.serve import EnvClient, env_config_data
    from verifiers.v1.serve.pool import EnvServerPool

    pool = EnvServerPool({"config_data": env_config_data(env_config(**OPTIONS))}, 2, "tcp://127.0.0.1:0", elastic=False)
    broker, client, context = asyncio.create_task(pool.run()), EnvClient(address=pool.address), context_for(model)

    async def run(task):
        episode = await client.run(context.client, context.model, context.sampling, task.data.model_dump(mode="json"))
        return episode.traces[0]

    try:
        await client.wait_for_server_startup()
        async with asyncio.timeout(180):
            yield pool, run
    finally:
        await client.close()
        broker.cancel()
        await broker


@pytest.fixture
def tasks():
    return list(taskset_for(**OPTIONS).take(40))


@pytest.fixture
def subset():
    return KnownSubset(Benchmark(Options(**OPTIONS)))


async def test_two_workers_give_the_verdicts_of_one_process(tasks, subset):
    with ModelServer(subset) as model:
        alone = await traces_of(env_config(**OPTIONS), model, 40)
        async with two_workers(model) as (_, run):
            pooled = await asyncio.gather(*map(run, tasks))

    def outcome(trace):
        return trace.reward, trace.metrics, HarnessRecord.from_info(trace.info)

    assert list(map(outcome, pooled)) == list(map(outcome, alone))
    assert [trace.reward for trace in pooled] == [subset.solves(task) for task in subset.benchmark.tasks]


async def test_a_lost_worker_is_named_and_gives_no_false_zero(tasks, subset, capfd):
    subset.solves = lambda task: True
    begun, killed = set(), threading.Event()

    async def script(request):
        begun.add(subset.task_of(request).id)
        while not killed.is_set():
            await asyncio.sleep(0.05)
        return subset(request)

    with ModelServer(script) as model:
        async with two_workers(model) as (pool, run):
            rollouts = {asyncio.create_task(run(task)): task for task in tasks}
            while len(begun) < len(tasks):
                await asyncio.sleep(0.05)
            lost = pool.workers[0]["active"]
            dead = pool.workers[0]["process"].pid
            pool.workers[0]["process"].kill()
            killed.set()
            while sum(rollout.done() for rollout in rollouts) < len(tasks) - lost:
                await asyncio.sleep(0.05)
            # The pool never answers for a dead worker, so a trainer times those rollouts out and asks again.
            unanswered = [rollout for rollout in rollouts if not rollout.done()]
            traces = [rollout.result() for rollout in rollouts if rollout.done()]
            for rollout in unanswered:
                rollout.cancel()
            await asyncio.wait(unanswered)
            traces += [await run(rollouts[rollout]) for rollout in unanswered]

    assert re.findall(r"process id (\d+) has died", capfd.readouterr().err) == [str(dead)]
    assert len(unanswered) == lost > 0
    assert [(trace.ok, trace.reward) for trace in traces] == [(True, 1)] * len(tasks)
