"""Trim two public models to the dialogues, and compare their size, speed and replies before and after."""

import sys
import tempfile
from pathlib import Path

import torch
from common import MB, THREADS, argument_parser, interleaved, print_heading, print_row, timer
from corpora import records, required_dataset
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, AutoTokenizer

import andrea_tok

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
HELD_OUT_ONE_IN = 10
PROMPTS = 20
PROMPT_MESSAGES = 3  # the user's, the assistant's, and the user's again
REPLY_TOKENS = 24
TIMED_TOKENS = 64


class ChatModel:
    """A model and its tokenizer, loaded by `transformers`."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def ids(self, messages, is_prompt=False):
        """Encode a conversation. A model with no template reads one message a line, as `trim` does."""
        if self.tokenizer.chat_template:
            return self.tokenizer.apply_chat_template(messages, add_generation_prompt=is_prompt)["input_ids"]
        text = "\n".join(message["content"] for message in messages)
        if is_prompt:
            text += "\n"
        return self.tokenizer(text).input_ids

    def count_tokens(self, conversations):
        return sum(len(self.ids(messages)) for messages in conversations)

    def reply(self, messages, min_tokens=0, max_tokens=REPLY_TOKENS):
        """Return the greedy reply."""
        prompt = torch.tensor([self.ids(messages, is_prompt=True)])
        (ids,) = self.model.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            do_sample=False,
            min_new_tokens=min_tokens,
            max_new_tokens=max_tokens,
        )
        return self.tokenizer.decode(ids[prompt.shape[1] :])

    def decoding_timer(self, messages):
        return timer(self.reply, messages, min_tokens=TIMED_TOKENS, max_tokens=TIMED_TOKENS)

    @torch.no_grad()
    def logits(self, messages):
        return self.model(torch.tensor([self.ids(messages)])).logits[0]


def largest_logit_change(original, trimmed, kept_ids, conversations):
    changes = []
    for messages in conversations:
        difference = original.logits(messages)[:, kept_ids] - trimmed.logits(messages)
        changes.append(difference.abs().max())
    return max(changes)


def reply_pairs(name, original, trimmed, heldout):
    """Return both models' replies to prompts that are spread evenly over the held-out conversations."""
    step = len(heldout) // PROMPTS
    prompts = [messages[:PROMPT_MESSAGES] for messages in heldout[::step][:PROMPTS]]
    pairs = [(original.reply(prompt), trimmed.reply(prompt)) for prompt in prompts]
    example_question = prompts[1][-1]["content"]
    print(name, example_question, *map(repr, pairs[1]), sep="\n  ", file=sys.stderr)
    return pairs


def measure(name, training, heldout, folder, rounds):
    """Trim one model into `folder`, and return its column of the table, by the rows' labels."""
    result = andrea_tok.trim(name, andrea_tok.Texts({"messages": messages} for messages in training), folder)
    original = ChatModel(name)
    trimmed = ChatModel(folder)
    kept_ids = torch.tensor(result.kept_ids)  # the old id of each new one

    cut_as_before = sum(kept_ids[trimmed.ids(messages)].tolist() == original.ids(messages) for messages in training)
    logit_change = largest_logit_change(original, trimmed, kept_ids, training[:PROMPTS])
    token_growth = trimmed.count_tokens(heldout) / original.count_tokens(heldout) - 1
    pairs = reply_pairs(name, original, trimmed, heldout)
    same_replies = sum(before == after for before, after in pairs)

    opening = training[0][:1]
    old_seconds, new_seconds = interleaved(rounds, original.decoding_timer(opening), trimmed.decoding_timer(opening))
    old_bytes = Path(hf_hub_download(name, "model.safetensors")).stat().st_size
    new_bytes = (folder / "model.safetensors").stat().st_size
    old_parameters = original.model.num_parameters()
    new_parameters = trimmed.model.num_parameters()
    return {
        "entries": f"{result.old_size:,} to {len(kept_ids):,}",
        "kept, though never emitted": f"{result.unused_kept:,}",
        "parameters, millions": f"{old_parameters / 1e6:.1f} to {new_parameters / 1e6:.1f}",
        "weights, MB": f"{old_bytes / MB:.0f} to {new_bytes / MB:.0f}",
        "decoding, tokens a second": f"{TIMED_TOKENS / old_seconds:.1f} to {TIMED_TOKENS / new_seconds:.1f}",
        "decoding speed": f"{old_seconds / new_seconds:.2f}x",
        "dialogues cut as before": f"{cut_as_before:,} of {len(training):,}",
        "largest change in a kept logit": f"{logit_change:.1g}",
        "tokens in the held-out dialogues": f"{token_growth:+.2%}",
        "the same greedy reply": f"{same_replies} of {len(pairs)}",
    }


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    torch.set_num_threads(THREADS)
    folder = required_dataset(args, "dialogues")
    conversations = [record["messages"] for record in records(folder / "train")]
    heldout = conversations[::HELD_OUT_ONE_IN]
    training = [messages for number, messages in enumerate(conversations) if number % HELD_OUT_ONE_IN != 0]
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure(name, training, heldout, Path(scratch, name), args.rounds) for name in MODELS]
    print_heading("", *MODELS)
    for label in columns[0]:
        print_row(label, *(column[label] for column in columns))


if __name__ == "__main__":
    main()
