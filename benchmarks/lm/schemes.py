"""Ways to mark words, each as a rewriting of the text. `--split marked` does what the default Scheme does."""

import re
from typing import NamedTuple

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.native.strings import Strings

# The marks are control characters.
CAPITAL = "\x11"
NO_SPACE = "\x12"
ALL_CAPITALS = "\x13"
_SPACE_AND_WORD = re.compile(r"( ?)([^\W\d_]+)")


class Scheme(NamedTuple):
    """A way to mark words. With ^ for CAPITAL and ~ for NO_SPACE, the default rewrites "The cat" as "~^ the cat"."""

    keeps_names: bool = False  # a capital stays after a word or a comma
    marks_all_capitals: bool = False
    digits: int = 3

    def rewritten(self, text):
        return _SPACE_AND_WORD.sub(self._marked, text.decode()).encode()

    def _marked(self, match):
        space, word = match.groups()
        has_case = word[0].lower() != word[0].upper()
        if not has_case:
            return match.group()
        space_mark = "" if space else NO_SPACE
        if self.marks_all_capitals and len(word) > 1 and word.isupper():
            return f"{space_mark}{ALL_CAPITALS} {word.lower()}"
        previous = match.string[match.start() - 1 : match.start()]
        is_mid_sentence = space == " " and (previous.isalnum() or previous == ",")
        is_capitalised = word[0].isupper() and not word[1:2].isupper()
        if is_capitalised and not (self.keeps_names and is_mid_sentence):
            return f"{space_mark}{CAPITAL} {word[0].lower()}{word[1:]}"
        return f"{space_mark} {word}"


SCHEMES = {
    "a mark for a capital, and one for no space": Scheme(),
    "names keep their capital": Scheme(keeps_names=True),
    "a mark for all capitals too": Scheme(marks_all_capitals=True),
    "numbers in twos": Scheme(digits=2),
}


class RewritingAdapter(OwnAdapter):
    """A `guided` vocabulary that is trained on the rewritten text, and rewrites what it encodes."""

    def __init__(self, scheme, texts, segments):
        rewritten = map(scheme.rewritten, texts)
        super().__init__(andrea_tok.train_from_iterator(rewritten, segments, digits=scheme.digits))
        self._scheme = scheme

    def encode(self, texts):
        rewritten = [self._scheme.rewritten(text) for text in texts.tolist()]
        return super().encode(Strings.of(rewritten))
