"""Run with the training example's packages: save a tiny random chat model, and hold `Policy` to the plain one."""

import random
import sys

import torch
from policy import Conversation, Policy
from tokenizers import ByteLevelBPETokenizer, Tokenizer
from torch.nn.functional import cross_entropy
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

TEMPLATE = (
    "{% for each in messages %}{{ each.role }}: {{ each.content }}<end>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


def save(folder):
    byte_pairs = ByteLevelBPETokenizer()
    byte_pairs.train_from_iterator([__doc__], min_frequency=1, special_tokens=["<end>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(byte_pairs.to_str()), eos_token="<end>", chat_template=TEMPLATE
    )
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=2, max_position_embeddings=8192, initializer_range=0.3, **sizes
    )
    model = LlamaForCausalLM(config)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return model


def overlapping_conversations():
    """With two tokens to choose from, some are the same, some part late, and some begin others."""
    rng, conversations = random.Random(0), []
    for _ in range(40):
        conversations.append(conversation := Conversation([5, 6, 7]))
        for _ in range(rng.randint(1, 2)):
            conversation.tokens.append(rng.choice((8, 9)))
            conversation.say(rng.choices((8, 9), k=rng.randint(1, 3)))
    return conversations


def check_gradients(policy, plain, conversations):
    weights = torch.randn(len(conversations)).tolist()
    policy.loss(conversations, weights).backward()
    for conversation, weight in zip(conversations, weights, strict=True):
        tokens, said = torch.tensor(conversation.tokens), torch.tensor(conversation.said)
        (weight * cross_entropy(plain(tokens[None]).logits[0, said - 1], tokens[said], reduction="sum")).backward()
    for ours, theirs in zip(policy.model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-3, atol=1e-3)


def check_replies(policy, plain, conversations):
    for conversation, reply in zip(conversations, policy.sample(conversations, 6, greedy=True), strict=True):
        logits = plain(torch.tensor([conversation.tokens + reply])).logits[0]
        assert logits[-len(reply) - 1 : -1].argmax(-1).tolist() == reply


def check_turns(policy):
    asked, page = {"role": "user", "content": "Hi"}, {"role": "user", "content": "A page"}
    whole = policy.open([asked, {"role": "assistant", "content": "GET"}, page])
    for ending in ([policy.tokenizer.eos_token_id], []):
        conversation = policy.open([asked])
        conversation.say(policy.encode("GET") + ending)
        policy.show(conversation, [page])
        assert policy.tokenizer.decode(conversation.tokens) == policy.tokenizer.decode(whole.tokens)


if __name__ == "__main__":
    plain = save(sys.argv[1])
    policy = Policy(sys.argv[1], "cpu")
    check_gradients(policy, plain, overlapping_conversations())
    check_replies(policy, plain, overlapping_conversations())
    check_turns(policy)
