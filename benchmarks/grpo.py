"""A few real steps of TRL's `GRPOTrainer` on the CPU, to show that our rewards reach it. It shows no learning.

    pip install trl
    python -m benchmarks.grpo --protocol text
    python -m benchmarks.grpo --protocol tools

`text` plays the paper's protocol through a `rollout_func`. The default model solves no task, so the reference agent
writes the first rollout of each group: then the rewards differ, and the gradient is not zero.

`tools` goes through `environment_factory`. The default model's own template can't make tool calls, so it is given
Qwen 2.5's, which has the same special tokens.
"""

import argparse
import asyncio
import sys
from tempfile import TemporaryDirectory
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template, supports_tool_calling

from medagentbench import Benchmark, Episode, Options, Task, trl_environment
from medagentbench.agents.scripted import scripted_agent

GROUP = 2
REPLY_TOKENS = 24
OPTIONS: dict[str, Any] = {"suite": "train", "tasks": ["task2"], "train_size": 8}


class TextRollouts:
    """A `rollout_func`. Tokens are only ever appended, and `env_mask` keeps the pages out of the loss."""

    def __init__(self, tokenizer: Any) -> None:
        self.benchmark = Benchmark(Options(**OPTIONS))
        self.rows = Dataset.from_list([{"prompt": self.benchmark.prompt(task)} for task in self.benchmark.tasks])
        self._tasks = {self.benchmark.prompt(task)[-1]["content"]: task for task in self.benchmark.tasks}
        self._tokenizer = tokenizer

    def __call__(self, prompts: list[Any], trainer: GRPOTrainer) -> dict[str, Any]:
        tasks = [self._tasks[prompt[-1]["content"]] for prompt in prompts]
        rollouts = [asyncio.run(self._play(task, trainer.model, n % GROUP == 0)) for n, task in enumerate(tasks)]
        return {name: [rollout[name] for rollout in rollouts] for name in rollouts[0]} | {"logprobs": None}

    async def _play(self, task: Task, model: Any, by_reference: bool) -> dict[str, Any]:
        episode, reference = self.benchmark.start(task), scripted_agent("reference", self.benchmark)
        prompt, completion, mask = self._encode(self._render(episode)), [], []
        while not episode.done:
            if by_reference:
                reply = [*self._encode(await reference(episode)), self._tokenizer.eos_token_id]
            else:
                reply = self._sample(model, prompt + completion)
            completion += reply
            mask += [1] * len(reply)
            before, text = self._render(episode), self._tokenizer.decode(reply, skip_special_tokens=True)
            await episode.step(text)
            if not episode.done:
                said = before + self._tokenizer.decode(reply)
                page = self._encode(self._render(episode).removeprefix(said))
                completion += page
                mask += [0] * len(page)
                if len(prompt + completion) + REPLY_TOKENS > model.config.max_position_embeddings:
                    episode.end("context_limit")
                    del completion[-len(page) :], mask[-len(page) :]
        reward = (await self.benchmark.grade(episode)).reward
        return {"prompt_ids": prompt, "completion_ids": completion, "env_mask": mask, "verdict": reward}

    def _sample(self, model: Any, tokens: list[int]) -> list[int]:
        model.eval()
        sampled = model.generate(torch.tensor([tokens]), max_new_tokens=REPLY_TOKENS, do_sample=True, use_cache=True)
        model.train()
        return sampled[0, len(tokens) :].tolist()

    def _render(self, episode: Episode) -> str:
        return self._tokenizer.apply_chat_template(episode.messages, add_generation_prompt=True, tokenize=False)

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False)


def medagent_bench_reward(verdict: list[float | None], **_: Any) -> list[float | None]:
    return verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--protocol", choices=["text", "tools"], default="text")
    parser.add_argument("--steps", type=int, default=3)
    given = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(given.model)
    model = AutoModelForCausalLM.from_pretrained(given.model, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-1].requires_grad_(True)  # Training one layer keeps a step short.
    if given.protocol == "text":
        rollouts = TextRollouts(tokenizer)
        parts = {"train_dataset": rollouts.rows, "rollout_func": rollouts, "reward_funcs": medagent_bench_reward}
        logged = "rewards/medagent_bench_reward/mean"
    else:
        if not supports_tool_calling(tokenizer):
            tokenizer.chat_template = qwen2_5_chat_template
        factory = trl_environment(**OPTIONS)
        parts = {"train_dataset": factory.dataset, "environment_factory": factory}
        logged = "rewards/MedAgentBench/mean"
    with TemporaryDirectory() as folder:
        config = GRPOConfig(
            folder,
            use_cpu=True,
            bf16=False,
            activation_checkpointing=False,
            max_steps=given.steps,
            num_generations=GROUP,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=GROUP,
            max_completion_length=REPLY_TOKENS,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        trainer = GRPOTrainer(model, args=config, processing_class=tokenizer, **parts)
        trainer.train()
    steps = [entry for entry in trainer.state.log_history if entry.get(logged) is not None]
    for entry in steps:
        print(f"{given.protocol}, step {entry['step']}: mean reward {entry[logged]}, gradient {entry['grad_norm']:.3g}")
    sys.exit(len(steps) != given.steps)


if __name__ == "__main__":
    main()
