"""A chat model that samples and learns, and computes what its conversations have in common only once.

Every episode opens with the same rules, and the rollouts of a group mostly read the same pages. Running those tokens
once is what makes RL affordable on a CPU. The results are those of running each conversation alone.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile

import torch
from torch.nn.functional import cross_entropy, scaled_dot_product_attention
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

Message = dict[str, str]


@dataclass
class Conversation:
    """Tokens are only ever appended, so the model learns from exactly what it sampled."""

    tokens: list[int]
    said: list[int] = field(default_factory=list)  # The positions of the model's own tokens.

    def say(self, reply: list[int]) -> None:
        self.said += range(len(self.tokens), len(self.tokens) + len(reply))
        self.tokens += reply


@dataclass(eq=False)
class Segment:
    """Tokens that follow those of `parent`. Once run, it has each layer's keys and values, its ancestors' included."""

    tokens: list[int]
    parent: "Segment | None"
    start: int
    rows: list[int] = field(default_factory=list)  # Where its ancestors' tokens and its own are in the model's output.
    cache: dict[int, tuple[torch.Tensor, torch.Tensor]] = field(default_factory=dict)

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)


def prefix_tree(sequences: list[list[int]]) -> tuple[list[Segment], list[Segment]]:
    """All segments, parents first, and the one in which each sequence ends."""
    segments: list[Segment] = []
    ends: dict[int, Segment] = {}

    def branch(members: list[int], parent: Segment | None, start: int) -> None:
        by_next_token = defaultdict(list)
        for member in members:
            if len(sequences[member]) > start:
                by_next_token[sequences[member][start]].append(member)
            else:
                ends[member] = parent
        for alike in by_next_token.values():
            columns = zip(*(sequences[member][start:] for member in alike), strict=False)
            shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
            segment = Segment(shared, parent, start)
            first = segments[-1].rows[-1] + 1 if segments else 0
            segment.rows = [*(parent.rows if parent else ()), *range(first, first + len(segment.tokens))]
            segments.append(segment)
            branch(alike, segment, segment.end)

    branch(list(range(len(sequences))), None, 0)
    return segments, [ends[member] for member in range(len(sequences))]


def tree_attention(module, query, key, value, attention_mask, scaling, segments, **_):
    """Segments lie end to end in one row of the batch. Each attends to its ancestors and itself."""
    sizes, layer, outputs = [len(segment.tokens) for segment in segments], module.layer_idx, []
    pieces = (each.split(sizes, dim=2) for each in (query, key, value))
    for segment, queries, keys, values in zip(segments, *pieces, strict=True):
        if segment.parent:
            keys_before, values_before = segment.parent.cache[layer]
            keys, values = torch.cat([keys_before, keys], dim=2), torch.cat([values_before, values], dim=2)
        segment.cache[layer] = keys, values
        visible = queries.new_ones(len(segment.tokens), segment.end, dtype=torch.bool).tril(segment.start)
        outputs.append(scaled_dot_product_attention(queries, keys, values, visible, scale=scaling, enable_gqa=True))
    return torch.cat(outputs, dim=2).transpose(1, 2), None


AttentionInterface.register("tree", tree_attention)


class Policy:
    """For a decoder with plain causal attention, such as SmolLM2, Llama or Qwen 2.5."""

    def __init__(self, name: str, device: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation="tree")
        self.model.to(device)

    def open(self, messages: list[Message]) -> Conversation:
        return Conversation(self.encode(self._render(messages)))

    def show(self, conversation: Conversation, messages: list[Message]) -> None:
        """Close the model's turn, add what came back, and open its next turn."""
        mark = "\0"
        after_reply = self._render([{"role": "user", "content": ""}, {"role": "assistant", "content": mark}, *messages])
        tokens = self.encode(after_reply.partition(mark)[2])
        conversation.tokens += tokens[1:] if tokens[0] == conversation.tokens[-1] else tokens

    def has_room(self, conversation: Conversation, max_tokens: int) -> bool:
        return len(conversation.tokens) + max_tokens <= self.model.config.max_position_embeddings

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)

    def decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True)

    @torch.inference_mode()
    def sample(self, conversations: list[Conversation], max_tokens: int, greedy: bool = False) -> list[list[int]]:
        """The next reply in each. One that was not cut off ends with the end-of-turn token."""
        segments, ends = prefix_tree([conversation.tokens for conversation in conversations])
        states = self._run(segments)[[end.rows[-1] for end in ends]]
        replies: list[list[int]] = [[] for _ in conversations]
        speaking = dict(enumerate(ends))
        for _ in range(max_tokens):
            logits = self.model.lm_head(states)
            chosen = logits.argmax(-1) if greedy else logits.softmax(-1).multinomial(1)[:, 0]
            steps = {}
            for (number, segment), token in zip(speaking.items(), chosen.tolist(), strict=True):
                replies[number].append(token)
                if token != self.tokenizer.eos_token_id:
                    steps[number] = segment, token
            if not steps:
                break
            row_of = {step: row for row, step in enumerate(dict.fromkeys(steps.values()))}
            segments = [Segment([token], parent, parent.end) for parent, token in row_of]
            states = self._run(segments)[[row_of[step] for step in steps.values()]]
            for segment in segments:
                segment.parent = None  # Or every step's cache would be kept.
            speaking = {number: segments[row_of[step]] for number, step in steps.items()}
        return replies

    def loss(self, conversations: list[Conversation], weights: list[float]) -> torch.Tensor:
        """The negative log-probability of the model's own tokens, each weighted as its conversation, and summed."""
        segments, ends = prefix_tree([each.tokens[: each.said[-1]] for each in conversations])
        weight_of: dict[tuple[int, int], float] = defaultdict(float)
        for conversation, end, weight in zip(conversations, ends, weights, strict=True):
            for position in conversation.said:
                weight_of[end.rows[position - 1], conversation.tokens[position]] += weight
        rows, targets = torch.tensor(list(weight_of), device=self.model.device).T
        losses = cross_entropy(self.model.lm_head(self._run(segments)[rows]), targets, reduction="none")
        return losses @ losses.new_tensor(list(weight_of.values()))

    def _run(self, segments: list[Segment]) -> torch.Tensor:
        tokens = [token for segment in segments for token in segment.tokens]
        positions = [position for segment in segments for position in range(segment.start, segment.end)]
        ids, position_ids = torch.tensor([[tokens], [positions]], device=self.model.device)
        return self.model.model(ids, position_ids=position_ids, use_cache=False, segments=segments).last_hidden_state[0]

    def _render(self, messages: list[Message]) -> str:
        return self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
