"""Slow, obvious versions of the kernels, written from docs/method.md. They import nothing from the package."""

import itertools
import math
from collections import Counter
from functools import cache

import regex
import unicodedata2

WHITE_SPACE = r"\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"


@cache
def members(categories):
    """The inside of a regex class that lists the Unicode 16.0 characters of some general categories."""
    ranges = []
    for inside, run in itertools.groupby(
        range(0x110000), lambda code: unicodedata2.category(chr(code))[0] in categories
    ):
        if inside:
            codes = list(run)
            ranges.append(rf"\U{codes[0]:08x}-\U{codes[-1]:08x}")
    return "".join(ranges)


@cache
def llama3_rule(digits=3):
    letters, numbers, space = members("L"), members("N"), WHITE_SPACE
    return regex.compile(
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n{letters}{numbers}]?[{letters}]+|[{numbers}]{{1,{digits}}}"
        rf"| ?[^{space}{letters}{numbers}]+[\r\n]*|[{space}]*[\r\n]+|[{space}]+(?![^{space}])|[{space}]+"
    )


@cache
def andrea_rule(digits=3):
    letters, numbers, space = members("LM"), members("N"), WHITE_SPACE
    blank = space.replace(r"\t-\r", r"\t\x0b\x0c")
    return regex.compile(
        rf"[^\r\n{letters}{numbers}]?[{letters}]{{1,64}}|[{numbers}]{{1,{digits}}}"
        rf"| ?[^{space}{letters}{numbers}]{{1,64}}[\r\n]{{0,64}}|[\r\n]{{1,64}}"
        rf"|[{blank}]{{1,64}}(?![^{space}])|[{space}]"
    )


@cache
def marked_rule(digits=3):
    """Where the text is cut before it is marked. Python's capitals are ours only for the letters of `marked_bytes`."""
    letters, numbers, space = members("LM"), members("N"), WHITE_SPACE
    blank = space.replace(r"\t-\r", r"\t\x0b\x0c")
    capitals = "".join(c for c in map(chr, range(0x20000)) if c.istitle() and c.lower() != c and len(c.lower()) == 1)
    signs, blanks = rf" ?[^{space}{letters}{numbers}]{{1,64}}", rf"[{blank}]{{1,64}}"
    lead = rf"(?:{signs}|{blanks}) (?=[{capitals}])|{signs}|{blanks}(?<! )| "
    return regex.compile(rf"(?:{lead})?[{letters}]+|{andrea_rule(digits).pattern}")


def marked(data, folds):
    """A character at a time."""
    text = data.decode("utf-8", "surrogateescape")
    small_of = dict(map(tuple, folds))
    out = ""
    for place, character in enumerate(text):
        before, after = text[:place][-1:], text[place + 1 : place + 2]
        if character not in "".join(folds) or (before and unicodedata2.category(before)[0] in "LM"):
            out += {"\x10": "\x10\\", "\x11": "\x10^", "\x12": "\x10~"}.get(character, character)
            continue
        out = out[:-1] if before == " " else out + "\x12"
        out += f"\x11 {small_of[character]}" if character in small_of and after not in small_of else f" {character}"
    return out.encode("utf-8", "surrogateescape")


def split(data, digits=3, rule="andrea"):
    """The chunks. A byte that is not UTF-8 becomes a lone surrogate, which is punctuation to the rule."""
    text = data.decode("utf-8", "surrogateescape")
    pattern = {"andrea": andrea_rule, "llama3": llama3_rule, "marked": marked_rule}[rule](digits)
    return [chunk.encode("utf-8", "surrogateescape") for chunk in pattern.findall(text)]


def count(documents):
    return Counter(chunk for document in documents for chunk in split(document))


def successors(words, beginning):
    """What follows a beginning in the distinct words, and how often. The end of a word is ""."""
    return Counter(word[len(beginning) :][:1] for word in set(words) if word.startswith(beginning))


def entropy(counter):
    return -sum(n / counter.total() * math.log2(n / counter.total()) for n in counter.values())


def fewest_tokens(chunk, segments):
    return len(spell(chunk, dict.fromkeys([*segments, *(bytes([value]) for value in chunk)], 1)))


def spell(chunk, costs):
    """The cheapest pieces for a chunk; on a tie, the longest last piece. `costs` maps bytes to a cost."""
    best = [(0, [])]
    for end in range(1, len(chunk) + 1):
        ways = [(best[start][0] + costs[chunk[start:end]], start) for start in range(end) if chunk[start:end] in costs]
        cost, start = min(ways)
        best.append((cost, [*best[start][1], chunk[start:end]]))
    return best[-1][1]


def merge(chunk, ranks):
    """The pieces of a chunk under rank merging. `ranks` maps bytes to an id."""
    parts = [chunk] if chunk in ranks else [bytes([value]) for value in chunk]
    while joins := [(ranks[a + b], i) for i, (a, b) in enumerate(itertools.pairwise(parts)) if a + b in ranks]:
        _, i = min(joins)
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return parts


def encode(data, entries, rule="andrea"):
    """The ids of a text, given the "entries" of a vocabulary file."""
    rows = {
        bytes.fromhex(row["hex"]) if "hex" in row else row["text"].encode(): row
        for row in entries
        if row["kind"] != "special"
    }
    cut, key = (spell, "cost") if "cost" in entries[0] else (merge, "id")
    numbers = {piece: row[key] for piece, row in rows.items()}
    return [rows[piece]["id"] for chunk in split(data, rule=rule) for piece in cut(chunk, numbers)]


def chatml(messages, encode, ids):
    """Ids and mask by the manual's words. `ids` maps the special tokens' names."""
    pairs = [(ids["<|bos|>"], 0)]
    for message in messages:
        head, is_reply, done = f"{message['role']}\n", int(message["role"] == "assistant"), 0
        pairs.append((ids["<|im_start|>"], 0))
        for token, length in encode(head + message["content"]):
            done += length
            pairs.append((token, is_reply if done > len(head) else 0))
        pairs += [(ids["<|im_end|>"], is_reply), (10, 0)]
    return [token for token, _ in pairs], [flag for _, flag in pairs]


def bigram_bits(training, heldout, entries, scored, discount=0.8):
    """Interpolated Kneser-Ney, one held-out pair at a time. Only ids below `scored` count."""
    pairs = Counter(itertools.pairwise(training))
    uses = Counter(training[:-1])
    followers = Counter(first for first, _ in pairs)
    leaders = Counter(second for _, second in pairs)
    bits = 0
    for first, second in itertools.pairwise(heldout):
        chance = (max(leaders[second] - discount, 0) + discount * len(leaders) / entries) / len(pairs)
        if uses[first]:
            chance = (max(pairs[first, second] - discount, 0) + discount * followers[first] * chance) / uses[first]
        if second < scored:
            bits -= math.log2(chance)
    return bits
