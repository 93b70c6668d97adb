"""Two public models, trimmed to the dialogues: their size and speed before and after, and whether they say the same."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import torch
from common import THREADS, arguments, dataset, heading, interleaved, row, seconds
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM, AutoTokenizer

import andrea_tok

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
HELD_OUT_ONE_IN = 10
PROMPTS, REPLY_TOKENS, TIMED_TOKENS = 20, 24, 64


class Loaded:
    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def ids(self, messages, is_prompt=False):
        """A model with no template reads a message a line, as `trim` does."""
        if self.tokenizer.chat_template:
            return self.tokenizer.apply_chat_template(messages, add_generation_prompt=is_prompt)["input_ids"]
        return self.tokenizer("\n".join(message["content"] for message in messages) + "\n" * is_prompt).input_ids

    def reply(self, messages, least=0, most=REPLY_TOKENS):
        prompt = torch.tensor([self.ids(messages, is_prompt=True)])
        lengths = {"min_new_tokens": least, "max_new_tokens": most}
        ids = self.model.generate(prompt, attention_mask=torch.ones_like(prompt), do_sample=False, **lengths)
        return self.tokenizer.decode(ids[0, prompt.shape[1] :])

    @torch.no_grad()
    def logits(self, messages):
        return self.model(torch.tensor([self.ids(messages)])).logits[0]


def measure(name, chats, heldout, folder, rounds):
    result = andrea_tok.trim(name, andrea_tok.Texts({"messages": chat} for chat in chats), folder)
    both = whole, small = Loaded(name), Loaded(folder)
    kept = torch.tensor(result.kept_ids)
    same_cut = sum(kept[small.ids(chat)].tolist() == whole.ids(chat) for chat in chats)
    gap = max((whole.logits(chat)[:, kept] - small.logits(chat)).abs().max() for chat in chats[:PROMPTS])
    before, after = (sum(len(each.ids(chat)) for chat in heldout) for each in both)
    prompts = [chat[:3] for chat in heldout[:: len(heldout) // PROMPTS][:PROMPTS]]
    replies = [[each.reply(prompt) for each in both] for prompt in prompts]
    print(name, prompts[1][-1]["content"], *map(repr, replies[1]), sep="\n  ", file=sys.stderr)
    timed = (partial(seconds, partial(each.reply, chats[0][:1], TIMED_TOKENS, TIMED_TOKENS)) for each in both)
    times = interleaved(rounds, *timed)
    files = Path(hf_hub_download(name, "model.safetensors")), folder / "model.safetensors"
    return {
        "entries": f"{result.old_size:,} to {len(kept):,}",
        "kept, though never emitted": f"{result.unused_kept:,}",
        "parameters, millions": " to ".join(f"{each.model.num_parameters() / 1e6:.1f}" for each in both),
        "weights, MB": " to ".join(f"{file.stat().st_size / 1e6:.0f}" for file in files),
        "decoding, tokens a second": " to ".join(f"{TIMED_TOKENS / time:.1f}" for time in times),
        "decoding speed": f"{times[0] / times[1]:.2f}x",
        "dialogues cut as before": f"{same_cut:,} of {len(chats):,}",
        "largest change in a kept logit": f"{gap:.1g}",
        "tokens in the held-out dialogues": f"{after / before - 1:+.2%}",
        "the same greedy reply": f"{sum(one == other for one, other in replies)} of {len(replies)}",
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    torch.set_num_threads(THREADS)
    folder = dataset(args, "dialogues") or sys.exit(f"{args.data} has no dialogues")
    chats = [json.loads(line)["messages"] for path in sorted((folder / "train").iterdir()) for line in path.open("rb")]
    heldout = chats[::HELD_OUT_ONE_IN]
    del chats[::HELD_OUT_ONE_IN]
    with tempfile.TemporaryDirectory() as scratch:
        columns = [measure(name, chats, heldout, Path(scratch, name), args.rounds) for name in MODELS]
    heading("", *MODELS)
    for label in columns[0]:
        row(label, *(column[label] for column in columns))


if __name__ == "__main__":
    main()
