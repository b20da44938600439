"""The environment under verifiers v1, in this process. It is imported late, since every worker imports every test."""

import asyncio


def env_config(agent=None, **options):
    from verifiers.v1.utils.loaders import resolve_env_config

    return resolve_env_config({"taskset": {"id": "medagentbench", **options}, "agent": agent or {}})


def taskset_for(**options):
    import verifiers.v1 as vf

    return vf.load_taskset(env_config(**options).taskset)


def context_for(model):
    import verifiers.v1 as vf

    client = vf.EvalClientConfig(base_url=model.url, api_key_var="MODEL_KEY")
    return vf.ModelContext(client=client, model="scripted", sampling=vf.SamplingConfig())


async def traces_of(config, model, count, rollouts=1, concurrency=128):
    from verifiers.v1.utils.loaders import load_environment

    env, gate = load_environment(config), asyncio.Semaphore(concurrency)
    slots = [slot for task in env.taskset.take(count) for slot in env.slots(task, rollouts)]
    async with env.serving():
        episodes = await asyncio.gather(*(env.run_slot(slot, context_for(model), gate) for slot in slots))
    return [trace for episode in episodes for trace in episode.traces]
