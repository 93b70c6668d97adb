"""Packing conversations beside batched `apply_chat_template`, after checking that ids and masks are the same."""

import itertools
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from common import CLI, arguments, heading, row, run

BATCH = 1000


def conversations(args):
    """The dialogues of the data folder, which may still be in their archive."""
    if (folder := args.data / "dialogues/train").is_dir():
        return b"".join(path.read_bytes() for path in sorted(folder.glob("*.jsonl")))
    with tarfile.open(args.data / "dialogues.tar.xz") as tar:
        return b"".join(tar.extractfile(member).read() for member in tar if member.name.endswith(".jsonl"))


def peer(tokenizer_folder, source, output):
    """The same job with `transformers`: read, apply the template, and write the ids and the mask."""
    from transformers import AutoTokenizer

    tokenizer, output = AutoTokenizer.from_pretrained(tokenizer_folder), Path(output)
    output.mkdir(exist_ok=True)
    with (
        open(source, "rb") as lines,
        open(output / "train.bin", "wb") as ids,
        open(output / "train.mask", "wb") as mask,
    ):
        while batch := [json.loads(line)["messages"] for line in itertools.islice(lines, BATCH)]:
            out = tokenizer.apply_chat_template(batch, return_assistant_tokens_mask=True)
            np.fromiter(itertools.chain.from_iterable(out["input_ids"]), "<u2").tofile(ids)
            np.fromiter(itertools.chain.from_iterable(out["assistant_masks"]), np.uint8).tofile(mask)


def main():
    import andrea_tok

    parser = arguments(__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        scratch, text = Path(name), conversations(args)
        (scratch / "once.jsonl").write_bytes(text)
        text *= 1 + args.megabytes * 10**6 // len(text)
        (scratch / "all.jsonl").write_bytes(text[: text.index(b"\n", args.megabytes * 10**6 - 1) + 1])
        tokenizer = andrea_tok.train(scratch / "once.jsonl", 4096, chat="chatml")
        tokenizer.save(scratch / "v.json")
        andrea_tok.export(tokenizer, scratch / "hf")
        pack = [*CLI, "pack", scratch / "v.json", "-o", scratch / "ours", "--format", "nanogpt"]
        small_peak = min(run(*pack, scratch / "once.jsonl")[1] for _ in range(2))  # the first run may compile
        commands = {
            "`pack`": [*pack, scratch / "all.jsonl"],
            "`apply_chat_template`": [
                sys.executable,
                __file__,
                "peer",
                *(scratch / n for n in ("hf", "all.jsonl", "theirs")),
            ],
        }
        runs = np.median([[run(*command) for command in commands.values()] for _ in range(args.rounds)], axis=0)
        for file in ("train.bin", "train.mask"):
            if (scratch / "ours" / file).read_bytes() != (scratch / "theirs" / file).read_bytes():
                sys.exit(f"{file} differs")
    heading(f"{args.megabytes} MB of conversations", "time", "speed", "peak")
    for label, (elapsed, peak) in zip(commands, runs, strict=True):
        row(label, f"{elapsed:.1f} s", f"{runs[1][0] / elapsed:.1f}x", f"{peak:.0f} MB")
    print(f"\nThe ids and masks are identical. On one copy of the dialogues, `pack` peaks at {small_peak:.0f} MB.")


if __name__ == "__main__":
    peer(*sys.argv[2:]) if sys.argv[1:2] == ["peer"] else main()
