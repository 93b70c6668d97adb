import naive
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import ranked

from andrea_tok import Tokenizer
from andrea_tok.splitting.rules import LLAMA3
from andrea_tok.tokenizer import as_codec
from andrea_tok.vocabulary.entries import Vocabulary


def cut(tok, text):
    return [tok.token_bytes(token) for token in tok.encode(text)]


def test_by_hand():
    tok = ranked("bc", "ab", "cd", "abcd", "aa")
    assert cut(tok, "abcde") == [b"a", b"bc", b"d", b"e"]  # the lowest rank first
    assert cut(tok, "abcd") == [b"abcd"]  # a whole chunk needs no merges
    assert cut(tok, "aaa") == [b"aa", b"a"]  # the leftmost on a tie
    assert cut(ranked("abc", "bc"), "abcx") == [b"abc", b"x"]  # a token may outrank its parts


@settings(max_examples=500)
@given(st.sampled_from(["a", "ab", "ab", "abc"]), st.randoms(use_true_random=True))
def test_any_order_of_ranks_equals_merging(letters, draw):
    def word(longest):
        return "".join(draw.choices(letters, k=draw.randint(2, longest))).encode()

    tok = ranked(*dict.fromkeys(word(draw.choice([2, 3, 5, 9])) for _ in range(draw.randint(1, 80))))
    ranks = as_codec(tok).vocabulary.ranks
    for text in (word(longest) for longest in (4, 9, 9, 20, 20, 20, 60)):
        assert cut(tok, text) == naive.merge(text, ranks)


@settings(max_examples=30)
@given(st.randoms(use_true_random=True))
def test_the_cheapest_path_through_a_long_chunk(draw):
    segments = list(dict.fromkeys(bytes(draw.choices(b"ab", k=draw.randint(2, 6))) for _ in range(20)))
    pieces = [*(bytes([value]) for value in range(256)), *segments, b"a" * 255]
    vocabulary = Vocabulary.assemble(pieces, [draw.choice([1024, 1500]) for _ in pieces], rule=LLAMA3)
    text = bytes(draw.choices(b"ab", k=draw.randint(60, 80))) + b"a" * 256 + bytes(draw.choices(b"ab", k=9))
    costs = {entry.data: entry.cost for entry in vocabulary.entries}
    assert cut(Tokenizer(vocabulary), text) == naive.spell(text, costs)
