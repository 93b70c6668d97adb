"""Time `pack` on conversations beside batched `apply_chat_template`, and check that ids and masks are the same."""

import itertools
import json
import sys
import tarfile
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import CLI, MB, argument_parser, interleaved, median_usage, print_heading, print_row, run_process

SEGMENTS = 4096
CONVERSATIONS_PER_BATCH = 1000


def read_dialogues(args):
    """Return the JSON Lines of the data folder's dialogues, which may still be in their archive."""
    folder = args.data / "dialogues/train"
    if folder.is_dir():
        return b"".join(path.read_bytes() for path in sorted(folder.glob("*.jsonl")))
    with tarfile.open(args.data / "dialogues.tar.xz") as tar:
        return b"".join(tar.extractfile(member).read() for member in tar if member.name.endswith(".jsonl"))


def repeated_to(size, lines):
    """Repeat the lines, and stop at the first line end that gives at least `size` bytes."""
    repeated = lines * (1 + size // len(lines))
    last_newline = repeated.index(b"\n", size - 1)
    return repeated[: last_newline + 1]


def pack_with_transformers(tokenizer_folder, source, output):
    """Do the job of `pack` with `transformers`: read, apply the template, and write the ids and the mask."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder)
    output = Path(output)
    output.mkdir(exist_ok=True)
    with (
        open(source, "rb") as lines,
        open(output / "train.bin", "wb") as ids,
        open(output / "train.mask", "wb") as mask,
    ):
        while batch := [json.loads(line)["messages"] for line in itertools.islice(lines, CONVERSATIONS_PER_BATCH)]:
            encoded = tokenizer.apply_chat_template(batch, return_assistant_tokens_mask=True)
            np.fromiter(itertools.chain.from_iterable(encoded["input_ids"]), "<u2").tofile(ids)
            np.fromiter(itertools.chain.from_iterable(encoded["assistant_masks"]), np.uint8).tofile(mask)


def prepare(args, scratch):
    """Write the dialogues, once and repeated, and a vocabulary for them, in our form and in Hugging Face's."""
    import andrea_tok  # not at the top, since the peer's timed process runs this file too

    dialogues = read_dialogues(args)
    (scratch / "once.jsonl").write_bytes(dialogues)
    (scratch / "all.jsonl").write_bytes(repeated_to(args.megabytes * MB, dialogues))
    tokenizer = andrea_tok.train(scratch / "once.jsonl", SEGMENTS, chat="chatml")
    tokenizer.save(scratch / "v.json")
    andrea_tok.export(tokenizer, scratch / "hf")


def compare_packing(args, scratch):
    pack = [*CLI, "pack", scratch / "v.json", "-o", scratch / "ours", "--format", "nanogpt"]
    peer = [sys.executable, __file__, "peer", scratch / "hf", scratch / "all.jsonl", scratch / "theirs"]
    small_runs = [run_process(*pack, scratch / "once.jsonl") for _ in range(2)]  # the first run may compile
    small_peak = min(usage.peak_mb for usage in small_runs)
    run_ours = partial(run_process, *pack, scratch / "all.jsonl")
    run_theirs = partial(run_process, *peer)
    ours, theirs = interleaved(args.rounds, run_ours, run_theirs, summary=median_usage)

    for file in ("train.bin", "train.mask"):
        if (scratch / "ours" / file).read_bytes() != (scratch / "theirs" / file).read_bytes():
            sys.exit(f"{file} differs")
    print_heading(f"{args.megabytes} MB of conversations", "time", "speed", "peak")
    for label, usage in (("`pack`", ours), ("`apply_chat_template`", theirs)):
        print_row(label, f"{usage.seconds:.1f} s", f"{theirs.seconds / usage.seconds:.1f}x", f"{usage.peak_mb:.0f} MB")
    print(f"\nThe ids and masks are identical. On one copy of the dialogues, `pack` peaks at {small_peak:.0f} MB.")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        prepare(args, Path(scratch))
        compare_packing(args, Path(scratch))


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        pack_with_transformers(*sys.argv[2:])
    else:
        main()
