"""Fine-tune a small model on the reference's transcripts, go on with GRPO, then score and compare all three models.

    pip install torch transformers matplotlib
    python examples/training/train.py --out outputs/training

The same command resumes. Give it more --rl-steps to train further. docs/training.md has the method and the result.
"""

import argparse
import asyncio
import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from aiohttp import web
from matplotlib.figure import Figure
from policy import Conversation, Policy

from medagentbench import Benchmark, Options, Task

CHEAP = {"prompt": "short", "pages": "compact"}
CLI = [sys.executable, "-m", "medagentbench"]
MAY_CHANGE = ("out", "device", "rl_steps", "port", "until")
STAGES = ("sft", "rl", "scores")

Record = dict[str, Any]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)

    def flag(name: str, default: Any, about: str, **more: Any) -> None:
        kind = {"nargs": "+"} if isinstance(default, list) else {"type": type(default)}
        parser.add_argument(name, default=default, help=f"{about}. Default: %(default)s", **kind, **more)

    flag("--out", Path("outputs/training"), "Where to save, or what to resume")
    flag("--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "A Hugging Face name or a folder")
    flag("--device", "cpu", "Such as cuda")
    flag("--families", ["task1", "task3", "task7"], "Those to train on, of task1 to task10")
    flag("--left-out", ["task4"], "Those that are only scored")
    flag("--doubled", ["task1", "task7"], "Those that GRPO draws twice as often")
    flag("--trained-share", 0.5, "The share of layers that learn, from the top")
    flag("--sft-steps", 32, "Updates of fine-tuning")
    flag("--sft-batch", 6, "Transcripts in each")
    flag("--sft-rate", 5e-4, "Its peak learning rate")
    flag("--rl-steps", 30, "Updates of GRPO")
    flag("--rl-batch", 6, "Tasks in each")
    flag("--group", 8, "Rollouts of each task")
    flag("--rl-rate", 5e-5, "Its learning rate")
    flag("--max-turns", 3, "Replies in an episode")
    flag("--max-tokens", 180, "Tokens in a reply")
    flag("--scored", 300, "Score at most this many frozen tasks")
    flag("--port", 8471, "Where each model is served while it is scored")
    flag("--until", STAGES[-1], "The last stage to run", choices=STAGES)
    return parser.parse_args()


def claim_folder(given: argparse.Namespace) -> None:
    """A checkpoint must not go on under other settings than it began with."""
    settings = {name: value for name, value in vars(given).items() if name not in MAY_CHANGE}
    file = given.out / "settings.json"
    if not file.exists():
        given.out.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings, indent=2))
    if changed := [name for name, value in json.loads(file.read_text()).items() if settings.get(name) != value]:
        sys.exit(f"{given.out} was begun with another --{changed[0].replace('_', '-')}. Give another --out.")


def flags(families: Iterable[str], **options: Any) -> list[str]:
    pairs = [*(("tasks", family) for family in families), *CHEAP.items(), *options.items()]
    return [f"--{name.replace('_', '-')}={value}" for name, value in pairs]


def train(
    stage: str, start: str, rates: list[float], learn: Callable[[Policy, int], Record], given: argparse.Namespace
) -> list[Record]:
    """One update for each rate, from the gradients that `learn` leaves. Saves the model, and returns each record."""
    policy, checkpoint = Policy(start, given.device), given.out / f"{stage}.pt"
    layers = policy.model.requires_grad_(False).model.layers
    trained = layers[-max(1, round(len(layers) * given.trained_share)) :].requires_grad_(True)
    optimizer = torch.optim.AdamW(trained.parameters(), betas=(0.9, 0.95), weight_decay=0, fused=True)
    records: list[Record] = []
    if checkpoint.exists():
        weights, moments, records = torch.load(checkpoint, map_location=given.device)
        trained.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    for step in range(len(records), len(rates)):
        began = time.perf_counter()
        torch.manual_seed(step)  # So that a resumed run samples what an unbroken one would.
        record = learn(policy, step)
        torch.nn.utils.clip_grad_norm_(trained.parameters(), 1.0)
        optimizer.param_groups[0]["lr"] = rates[step]
        optimizer.step()
        optimizer.zero_grad()
        records.append(record | {"seconds": round(time.perf_counter() - began)})
        if stage == "rl":
            shutil.rmtree(given.out / "scores" / stage, ignore_errors=True)  # They were an earlier model's.
        torch.save((trained.state_dict(), optimizer.state_dict(), records), checkpoint.with_suffix(".new"))
        checkpoint.with_suffix(".new").replace(checkpoint)
        print(f"{stage} {step + 1}/{len(rates)}: {json.dumps(records[-1])}", flush=True)
    policy.model.save_pretrained(given.out / stage)
    policy.tokenizer.save_pretrained(given.out / stage)
    return records


def fine_tune(given: argparse.Namespace) -> list[Record]:
    file, steps, size = given.out / "transcripts.jsonl", given.sft_steps, given.sft_batch
    if not file.exists():
        export = flags(given.families, suite="train", seed=0, num_tasks=steps * size, out=file)
        subprocess.run([*CLI, "export", *export], check=True)
    transcripts = [json.loads(line)["messages"] for line in file.read_text().splitlines()]

    def learn(policy: Policy, step: int) -> Record:
        batch = [as_conversation(policy, each) for each in transcripts[step * size : (step + 1) * size]]
        loss = policy.loss(batch, [1 / sum(len(each.said) for each in batch)] * len(batch))
        loss.backward()
        return {"loss": round(loss.item(), 4)}

    warm_up = 4
    rates = [given.sft_rate * min((step + 1) / warm_up, 2 * (1 - step / steps), 1) for step in range(steps)]
    return train("sft", given.model, rates, learn, given)


def as_conversation(policy: Policy, messages: list[Record]) -> Conversation:
    conversation = policy.open(messages[:1])
    for message in messages[1:]:
        if message["role"] == "assistant":
            conversation.say([*policy.encode(message["content"]), policy.tokenizer.eos_token_id])
        else:
            policy.show(conversation, [message])
    return conversation


def reinforce(given: argparse.Namespace) -> list[Record]:
    """GRPO with one update for each batch, which needs no clipping, and with no KL term."""
    weights = {family: 2 if family in given.doubled else 1 for family in given.families}
    options = Options(suite="train", seed=1, tasks=given.families, weights=weights, max_turns=given.max_turns, **CHEAP)
    benchmark = Benchmark(options)
    tasks = list(islice(benchmark.stream(), given.rl_steps * given.rl_batch))
    (folder := given.out / "rollouts").mkdir(exist_ok=True)

    def learn(policy: Policy, step: int) -> Record:
        batch = tasks[step * given.rl_batch : (step + 1) * given.rl_batch]
        repeated = [task for task in batch for _ in range(given.group)]
        conversations, rollouts = asyncio.run(play(policy, benchmark, repeated, given.max_tokens))
        (folder / f"{step + 1}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in rollouts))
        groups, learners, advantages = [], [], []
        for task in batch:
            # An outage has no reward, and stays out of its group.
            group = [n for n, each in enumerate(repeated) if each is task and rollouts[n]["reward"] is not None]
            rewards = [rollouts[n]["reward"] for n in group]
            groups.append([task.family, rewards])
            if len(set(rewards)) > 1:
                mean, spread = statistics.mean(rewards), statistics.stdev(rewards)
                learners += [conversations[n] for n in group]
                advantages += [(reward - mean) / spread for reward in rewards]
        if learners:
            tokens = sum(len(each.said) for each in conversations)
            policy.loss(learners, [advantage / tokens for advantage in advantages]).backward()
        return {"groups": groups}

    return train("rl", str(given.out / "sft"), [given.rl_rate] * given.rl_steps, learn, given)


async def play(
    policy: Policy, benchmark: Benchmark, tasks: list[Task], max_tokens: int
) -> tuple[list[Conversation], list[Record]]:
    """One episode of each task, all in step."""
    episodes = [benchmark.start(task) for task in tasks]
    conversations = [policy.open(episode.messages) for episode in episodes]
    while playing := [pair for pair in zip(episodes, conversations, strict=True) if not pair[0].done]:
        replies = policy.sample([conversation for _, conversation in playing], max_tokens)
        for (episode, conversation), reply in zip(playing, replies, strict=True):
            conversation.say(reply)
            policy.show(conversation, await episode.step(policy.decode(reply)))
            if not episode.done and not policy.has_room(conversation, max_tokens):
                episode.end("context_limit")
    rewards = [(await benchmark.grade(episode)).reward for episode in episodes]
    return conversations, [
        {"task_id": episode.task.id, "reward": reward, "messages": episode.messages}
        for episode, reward in zip(episodes, rewards, strict=True)
    ]


async def score(name: str, model: str, given: argparse.Namespace) -> None:
    """Serve the model on loopback, so that `medagentbench run` scores it as it would any other."""
    policy = Policy(model, given.device)
    waiting: list[tuple[Conversation, asyncio.Future[list[int]]]] = []

    async def complete(request: web.Request) -> web.Response:
        conversation = policy.open((await request.json())["messages"])
        if not policy.has_room(conversation, given.max_tokens):
            return web.json_response({"error": {"message": "Too long", "code": "context_length_exceeded"}}, status=400)
        waiting.append((conversation, answer := asyncio.Future()))
        await asyncio.sleep(1)  # Those that arrive meanwhile are sampled as one batch.
        if not answer.done():
            replies = policy.sample([each for each, _ in waiting], given.max_tokens, greedy=True)
            for reply in replies:
                waiting.pop(0)[1].set_result(reply)
        reply = answer.result()
        ending = "stop" if reply[-1] == policy.tokenizer.eos_token_id else "length"
        choice = {"message": {"role": "assistant", "content": policy.decode(reply)}, "finish_reason": ending}
        usage = {"prompt_tokens": len(conversation.tokens), "completion_tokens": len(reply)}
        return web.json_response({"choices": [choice], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    server = web.AppRunner(app)
    await server.setup()
    await web.TCPSite(server, "127.0.0.1", given.port).start()
    run = flags(
        given.families + given.left_out,
        suite="builtin",
        model=name,
        base_url=f"http://127.0.0.1:{given.port}/v1",
        max_turns=given.max_turns,
        max_tokens=given.max_tokens,
        num_tasks=given.scored,
        timeout=3600,
        out=given.out / "scores" / name,
    )
    await asyncio.to_thread(subprocess.run, [*CLI, "run", *run], check=True)
    await server.cleanup()


def plot(sft: list[Record], rl: list[Record], file: Path, window: int = 5) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    left.semilogy(range(1, len(sft) + 1), [record["loss"] for record in sft], color="black")
    left.set(title="Fine-tuning", xlabel="Update", ylabel="Loss on new transcripts")
    for family in [*sorted({family for record in rl for family, _ in record["groups"]}), "all"]:
        points = []
        for end in range(min(window, len(rl)), len(rl) + 1):
            groups = [group for record in rl[max(0, end - window) : end] for group in record["groups"]]
            if rewards := [reward for name, group in groups if family in (name, "all") for reward in group]:
                points.append((end, statistics.mean(rewards)))
        style = {"color": "black", "linewidth": 2.5} if family == "all" else {}
        right.plot(*zip(*points, strict=True), label=family, **style)
    right.set(title="GRPO", xlabel="Update", ylabel=f"Reward on new tasks, last {window} updates", ylim=(0, 1.02))
    right.legend(loc="lower left", ncols=4)
    figure.savefig(file, dpi=100)


def main() -> None:
    given = arguments()
    claim_folder(given)
    sft = fine_tune(given)
    if given.until == "sft":
        return
    rl = reinforce(given)
    plot(sft, rl, given.out / "curve.png")
    is_mixed = [len(set(rewards)) > 1 for record in rl for _, rewards in record["groups"]]
    print(f"{sum(is_mixed)} of {len(is_mixed)} groups had mixed rewards. The curve is in {given.out / 'curve.png'}.")
    if given.until == "rl":
        return
    for name, model in {"sft": given.out / "sft", "rl": given.out / "rl", "untrained": given.model}.items():
        asyncio.run(score(name, str(model), given))
    for pair in (("untrained", "rl"), ("sft", "rl"), ("untrained", "sft", "rl")):
        subprocess.run([*CLI, "compare", *(given.out / "scores" / name for name in pair)], check=True)


if __name__ == "__main__":
    main()
