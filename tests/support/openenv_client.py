"""A trainer's loop on OpenEnv's own client: `python openenv_client.py SERVER MODEL_URL RESETS`. It prints outcomes."""

import asyncio
import json
import sys

from openai import AsyncOpenAI
from openenv import GenericEnvClient


async def rollout(server, model, reset):
    async with GenericEnvClient(base_url=server) as client:
        try:
            result = await client.reset(**reset)
            messages, tools = result.observation["messages"], result.observation["tools"]
            while not result.done:
                completion = await model.chat.completions.create(model="M", messages=messages, tools=tools)
                reply = completion.choices[0].message.model_dump()
                result = await client.step({"reply": reply})
                messages += [reply, *result.observation["messages"]]
        except RuntimeError as error:
            return str(error)
        return [result.observation["metadata"]["task_id"], result.reward]


async def main(server, model_url, resets):
    async with AsyncOpenAI(base_url=model_url, api_key="unused") as model:
        print(json.dumps(await asyncio.gather(*(rollout(server, model, reset) for reset in json.loads(resets)))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
