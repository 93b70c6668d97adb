"""Slow, obvious versions of the kernels, written from docs/method.md. They import nothing from the package."""

import itertools
import math
import re
from collections import Counter
from functools import cache

import unicodedata2

CODE_POINTS = 0x110000
BLANKS = r"\t\x0b\x0c \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
WHITE_SPACE = BLANKS + r"\r\n"
ESCAPED = {"\x10": "\x10\\", "\x11": "\x10^", "\x12": "\x10~"}
CAPITAL = "\x11"
NO_SPACE = "\x12"


@cache
def categories():
    """The general category of every code point in Unicode 16.0, such as "Lu"."""
    return list(map(unicodedata2.category, map(chr, range(CODE_POINTS))))


@cache
def assigned_characters():
    """Every character but the unassigned and the private ones."""
    return [chr(code) for code, category in enumerate(categories()) if category not in ("Cn", "Co")]


@cache
def members(initials):
    """The inside of a regex class that lists the characters whose category starts with one of some letters."""
    initial_of_each = "".join(categories())[::2]
    runs = re.finditer(f"[{initials}]+", initial_of_each)
    return "".join(rf"\U{run.start():08x}-\U{run.end() - 1:08x}" for run in runs)


@cache
def llama3_rule(digits=3):
    letters = members("L")
    numbers = members("N")
    alternatives = [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        rf"[^\r\n{letters}{numbers}]?[{letters}]+",
        rf"[{numbers}]{{1,{digits}}}",
        rf" ?[^{WHITE_SPACE}{letters}{numbers}]+[\r\n]*",
        rf"[{WHITE_SPACE}]*[\r\n]+",
        rf"[{WHITE_SPACE}]+(?![^{WHITE_SPACE}])",
        rf"[{WHITE_SPACE}]+",
    ]
    return re.compile("|".join(alternatives))


@cache
def andrea_rule(digits=3):
    letters = members("LM")
    numbers = members("N")
    alternatives = [
        rf"[^\r\n{letters}{numbers}]?[{letters}]{{1,64}}",
        rf"[{numbers}]{{1,{digits}}}",
        rf" ?[^{WHITE_SPACE}{letters}{numbers}]{{1,64}}[\r\n]{{0,64}}",
        r"[\r\n]{1,64}",
        rf"[{BLANKS}]{{1,64}}(?![^{WHITE_SPACE}])",
        rf"[{WHITE_SPACE}]",
    ]
    return re.compile("|".join(alternatives))


@cache
def marked_rule(digits=3):
    """Where the text is cut before it is marked. Python's capitals are ours only for the letters of `marked_bytes`."""
    letters = members("LM")
    numbers = members("N")
    capitals = "".join(c for c in assigned_characters() if c.istitle() and c.lower() != c and len(c.lower()) == 1)
    signs = rf" ?[^{WHITE_SPACE}{letters}{numbers}]{{1,64}}"
    blanks = rf"[{BLANKS}]{{1,64}}"
    lead = rf"(?:{signs}|{blanks}) (?=[{capitals}])|{signs}|{blanks}(?<! )| "
    return re.compile(rf"(?:{lead})?[{letters}]+|{andrea_rule(digits).pattern}")


RULES = {"andrea": andrea_rule, "llama3": llama3_rule, "marked": marked_rule}


def marked(data, folds):
    """The text with its marks, written a character at a time."""
    text = data.decode("utf-8", "surrogateescape")
    small_of = dict(map(tuple, folds))
    out = ""
    for place, character in enumerate(text):
        before = text[place - 1] if place else ""
        after = text[place + 1 : place + 2]
        is_inside_a_word = before and unicodedata2.category(before).startswith(("L", "M"))
        if is_inside_a_word or character not in "".join(folds):
            out += ESCAPED.get(character, character)
            continue
        if before == " ":
            out = out.removesuffix(" ")
        else:
            out += NO_SPACE
        if character in small_of and after not in small_of:
            out += f"{CAPITAL} {small_of[character]}"
        else:
            out += f" {character}"
    return out.encode("utf-8", "surrogateescape")


def split(data, digits=3, rule="andrea"):
    """The chunks. A byte that is not UTF-8 becomes a lone surrogate, which is punctuation to the rule."""
    text = data.decode("utf-8", "surrogateescape")
    pattern = RULES[rule](digits)
    return [chunk.encode("utf-8", "surrogateescape") for chunk in pattern.findall(text)]


def count(documents):
    return Counter(chunk for document in documents for chunk in split(document))


def successors(words, beginning):
    """What follows a beginning in the distinct words, and how often. The end of a word is ""."""
    return Counter(word[len(beginning) :][:1] for word in set(words) if word.startswith(beginning))


def entropy(counter):
    return -sum(n / counter.total() * math.log2(n / counter.total()) for n in counter.values())


def fewest_tokens(chunk, segments):
    single_bytes = [bytes([value]) for value in chunk]
    costs = dict.fromkeys([*segments, *single_bytes], 1)
    return len(spell(chunk, costs))


def spell(chunk, costs):
    """The cheapest pieces for a chunk; on a tie, the longest last piece. `costs` maps bytes to a cost."""
    least_costs = [0]  # of each beginning of the chunk
    spellings = [[]]
    for end in range(1, len(chunk) + 1):
        starts = [start for start in range(end) if chunk[start:end] in costs]
        cost, start = min((least_costs[start] + costs[chunk[start:end]], start) for start in starts)
        least_costs.append(cost)
        spellings.append([*spellings[start], chunk[start:end]])
    return spellings[-1]


def merge(chunk, ranks):
    """The pieces of a chunk under rank merging. `ranks` maps bytes to an id."""
    if chunk in ranks:
        return [chunk]
    parts = [bytes([value]) for value in chunk]
    while True:
        pairs = [left + right for left, right in itertools.pairwise(parts)]
        joins = [(ranks[pair], i) for i, pair in enumerate(pairs) if pair in ranks]
        if not joins:
            return parts
        _, i = min(joins)
        parts[i : i + 2] = [pairs[i]]


def encode(data, entries, rule="andrea"):
    """The ids of a text, given the "entries" of a vocabulary file."""
    rows = {bytes_of(row): row for row in entries if row["kind"] != "special"}
    ids = {piece: row["id"] for piece, row in rows.items()}
    costs = {piece: row["cost"] for piece, row in rows.items() if "cost" in row}
    encoded = []
    for chunk in split(data, rule=rule):
        pieces = spell(chunk, costs) if costs else merge(chunk, ids)
        encoded += [ids[piece] for piece in pieces]
    return encoded


def bytes_of(entry):
    return bytes.fromhex(entry["hex"]) if "hex" in entry else entry["text"].encode()


def chatml(messages, encode, ids):
    """Ids and mask by the manual's words. `ids` maps the special tokens' names."""
    pairs = [(ids["<|bos|>"], 0)]
    for message in messages:
        head = f"{message['role']}\n"
        is_reply = int(message["role"] == "assistant")
        done = 0
        pairs.append((ids["<|im_start|>"], 0))
        for token, length in encode(head + message["content"]):
            done += length
            pairs.append((token, is_reply if done > len(head) else 0))
        pairs += [(ids["<|im_end|>"], is_reply), (ord("\n"), 0)]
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
