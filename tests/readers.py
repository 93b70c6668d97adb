"""Readers of token files, written from the other tools' descriptions of their formats."""

import struct


def _numbers(code, data):
    return [number for (number,) in struct.iter_unpack(f"<{code}", data)]


def nanogpt(folder, split):
    return _numbers("H", (folder / f"{split}.bin").read_bytes())


def llmc(folder, split):
    ids = []
    for path in sorted(folder.glob(f"*_{split}_*.bin")):
        data = path.read_bytes()
        shard = _numbers("H", data[1024:])
        assert _numbers("i", data[:1024]) == [20240520, 1, len(shard)] + [0] * 253
        ids += shard
    return ids


def megatron_documents(folder, split):
    index, data = (folder / f"{split}.idx").read_bytes(), (folder / f"{split}.bin").read_bytes()
    magic, version, type_code, sequences, boundaries = struct.unpack("<9sQBQQ", index[:34])
    assert (magic, version) == (b"MMIDIDX\0\0", 1)
    code = {8: "H", 4: "i"}[type_code]
    lengths = _numbers("i", index[34 : 34 + 4 * sequences])
    offsets = _numbers("q", index[34 + 4 * sequences : 34 + 12 * sequences])
    assert _numbers("q", index[34 + 12 * sequences :]) == list(range(boundaries)) == list(range(sequences + 1))
    return [list(struct.unpack_from(f"<{n}{code}", data, at)) for n, at in zip(lengths, offsets, strict=True)]


def megatron(folder, split):
    return [token for document in megatron_documents(folder, split) for token in document]


READERS = {"nanogpt": nanogpt, "llmc": llmc, "megatron": megatron}


def masks(folder, split):
    return [flag for path in sorted(folder.glob(f"*{split}*.mask")) for flag in path.read_bytes()]
