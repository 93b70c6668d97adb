import itertools

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import PREFIXES, STEMS, SUFFIXES, prose

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.gold import score_tokenizer
from andrea_tok.native.lanes import LANES
from andrea_tok.native.strings import Strings
from andrea_tok.splitting.rules import ANDREA
from andrea_tok.training.candidates import find_candidates
from andrea_tok.training.costs import count_uses
from andrea_tok.training.lattice import Lattice
from andrea_tok.training.utility import measure_utility

weighted_chunks = st.dictionaries(
    st.text("abc", min_size=1, max_size=10).map(str.encode), st.integers(1, 50), min_size=1, max_size=12
)


def lattice_of(chunks):
    strings, weights = Strings.of(list(chunks)), np.array(list(chunks.values()))
    found = find_candidates(strings, weights, 10_000, 0, Strings.of([]), ANDREA)
    zeros, penalties = np.zeros_like(weights), np.zeros(len(strings.data), np.int32)
    tokens = found.substring_at, found.candidate_of, found.shorter, found.lengths
    return found, Lattice(strings.bounds[:-1], strings.bounds[1:], weights, zeros, zeros, penalties, *tokens)


def segments_of(tok):
    return [tok.token_bytes(token) for token in range(256, tok.bos_id)]


@given(weighted_chunks)
def test_candidates_are_the_substrings_that_vary_at_both_ends(chunks):
    contexts, weights = {}, {}
    for chunk, weight in chunks.items():
        for i, j in itertools.combinations(range(len(chunk) + 1), 2):
            contexts.setdefault(chunk[i:j], []).append((chunk[:i][-1:], chunk[j:][:1]))
            weights[chunk[i:j]] = weights.get(chunk[i:j], 0) + weight
    expected = [
        piece
        for piece, pairs in contexts.items()
        if len(piece) > 1 and all(b"" in side or len(set(side)) > 1 for side in zip(*pairs, strict=True))
    ]
    found, _ = lattice_of(chunks)
    assert found.strings.tolist()[256:] == sorted(expected, key=lambda piece: (len(piece), piece))
    assert found.weights.tolist()[256:] == [weights[piece] for piece in found.strings.tolist()[256:]]


@given(weighted_chunks, st.randoms(use_true_random=False))
def test_losses_are_exact_and_gains_never_too_high(chunks, random):
    found, lattice = lattice_of(chunks)
    pieces = found.strings.tolist()
    chosen = np.array([len(piece) == 1 or random.random() < 0.6 for piece in pieces])
    inside = set(itertools.compress(pieces[256:], chosen[256:]))

    def worth(piece, chunk):
        saved = abs(naive.fewest_tokens(chunk, inside ^ {piece}) - naive.fewest_tokens(chunk, inside))
        return saved and 1 + (saved - 1) * 5 / 8

    for piece, value in zip(pieces[256:], measure_utility(lattice, chosen, 2)[0][256:], strict=True):
        change = sum(int(weight * worth(piece, chunk)) for chunk, weight in chunks.items())
        is_exact = piece in inside or all(chunk.find(piece) == chunk.rfind(piece) for chunk in chunks)
        assert value == change if is_exact else 0 <= value <= change


@given(weighted_chunks, st.randoms(use_true_random=False))
def test_uses_are_those_of_the_encoder(chunks, random):
    found, lattice = lattice_of(chunks)
    costs = {piece: 1024 + random.randrange(3) if len(piece) > 1 else 1024 for piece in found.strings.tolist()}
    expected = dict.fromkeys(costs, 0)
    for chunk, weight in chunks.items():
        for piece in naive.spell(chunk, costs):
            expected[piece] += weight
    assert count_uses(lattice, np.array(list(costs.values())), 2)[0].tolist() == list(expected.values())


def test_full_sheets_with_penalties_equal_trying_every_spelling():
    draw = np.random.default_rng(0)
    chunks = {bytes(draw.choice(list(b"abc"), draw.integers(1, 8)).tolist()): 256 for _ in range(1500)}
    found, lattice = lattice_of(chunks)
    assert len(chunks) > 12 * LANES  # so that each share of the work has several sheets
    penalties = draw.integers(-190, 64, len(lattice.penalties), dtype=np.int32)
    penalties[lattice.ends - 1] = 0
    spreads = 1 << np.arange(len(chunks)) % 32
    lattice = lattice._replace(penalties=penalties, penalty_weights=lattice.weights, spreads=spreads)
    pieces = found.strings.tolist()
    chosen = (draw.random(len(pieces)) < 0.3) | (found.lengths == 1)
    inside = set(itertools.compress(pieces, chosen))

    values, helps = dict.fromkeys(pieces, 0), dict.fromkeys(pieces, 0)
    uses = dict.fromkeys(pieces, 0)
    costs = dict(zip(pieces, draw.integers(1024, 2048, len(pieces)).tolist(), strict=True))
    for chunk, start, spread in zip(chunks, lattice.starts, spreads, strict=True):
        ways = []  # the tokens, the penalty and the parts of each
        for flags in itertools.product([0, 1], repeat=len(chunk) - 1):
            cuts = [0, *itertools.compress(range(1, len(chunk)), flags), len(chunk)]
            parts = [chunk[i:j] for i, j in itertools.pairwise(cuts)]
            if all(part in costs for part in parts):
                ways.append((len(parts), sum(int(penalties[start + cut - 1]) for cut in cuts[1:]), parts))
        best = min(way for way in ways if inside.issuperset(way[2]))
        for piece in {part for part in best[2] if len(part) > 1}:
            without = min(way for way in ways if inside.issuperset(way[2]) and piece not in way[2])
            saved = without[0] - best[0]
            values[piece] += (saved and 256 + (saved - 1) * 160) + without[1] - best[1]
            helps[piece] |= spread * (saved > 0)
        for piece in min(ways, key=lambda way: sum(map(costs.get, way[2])) + 2 * way[1])[2]:
            uses[piece] += 256

    measured = measure_utility(lattice, chosen, 2)
    for got, wanted in zip(measured, (values, helps), strict=True):
        assert got[chosen].tolist() == [wanted[piece] for piece in itertools.compress(pieces, chosen)]
    assert count_uses(lattice, np.array(list(costs.values())), 2, (0, 2))[1].tolist() == list(uses.values())


def test_classic_keeps_the_commonest_pieces_between_peaks():
    text = " walk walks walked walking talk talks talked talking" * 3 + " walking"
    assert segments_of(andrea_tok.train_from_iterator([text], 4, "classic")) == [b" walk", b" talk", b"ing", b"ed"]


def test_a_burst_loses_to_a_word_that_is_spread_out():
    texts = [f"{number} often" * 5 for number in range(40)] + [" Zebedee" * 600]
    tok = andrea_tok.train_from_iterator([text.replace(" ", "\n ") for text in texts], 1)
    assert segments_of(tok) == [b" often"]


def test_morphology_trades_compression_for_boundaries(documents):
    gold = [[part for part in parts if part] for parts in itertools.product(PREFIXES[3:], STEMS, SUFFIXES[1:])]
    blind, keen = (andrea_tok.train_from_iterator(documents, 300, morphology=m) for m in (0, 8))
    assert score_tokenizer(OwnAdapter(keen), gold).f1 > score_tokenizer(OwnAdapter(blind), gold).f1 + 3
    assert keen.training["bytes_per_token"] < blind.training["bytes_per_token"]


def test_guided_compresses_better_than_classic(documents):
    guided, classic = (andrea_tok.train_from_iterator(documents, 200, method) for method in ("guided", "classic"))
    text = prose(77, 20_000)
    assert len(guided.encode(text)) < 0.97 * len(classic.encode(text))


def test_min_count():
    text = " common common common seldom"
    assert segments_of(andrea_tok.train_from_iterator([text], 1, min_count=2)) == [b" common"]
    with pytest.raises(andrea_tok.Error, match="at most 1 segments"):
        andrea_tok.train_from_iterator([text], 2, min_count=2)
    with pytest.raises(andrea_tok.Error, match="lower --min-count"):
        andrea_tok.train_from_iterator([text], 1, min_count=4)
