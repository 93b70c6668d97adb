"""Ways to mark words, each as a rewriting of the text. They were tried before `--split marked` took one of them."""

import re
from typing import NamedTuple

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.native.strings import Strings

CAPITAL, NO_SPACE, ALL_CAPITALS = "\x11", "\x12", "\x13"
_WORD = re.compile(r"( ?)([^\W\d_]+)")


class Scheme(NamedTuple):
    keeps_names: bool = False  # a capital stays after a word or a comma
    marks_all_capitals: bool = False
    digits: int = 3

    def rewritten(self, text):
        return _WORD.sub(self._marked, text.decode()).encode()

    def _marked(self, match):
        space, word = match.groups()
        if word[0].lower() == word[0].upper():
            return match[0]
        before = match.string[match.start() - 1 : match.start()]
        is_name = space and (before.isalnum() or before == ",")
        marks = "" if space else NO_SPACE
        if self.marks_all_capitals and len(word) > 1 and word.isupper():
            return f"{marks}{ALL_CAPITALS} {word.lower()}"
        if word[0].isupper() and not word[1:2].isupper() and not (self.keeps_names and is_name):
            return f"{marks}{CAPITAL} {word[0].lower()}{word[1:]}"
        return f"{marks} {word}"


SCHEMES = {
    "a mark for a capital, and one for no space": Scheme(),
    "names keep their capital": Scheme(keeps_names=True),
    "a mark for all capitals too": Scheme(marks_all_capitals=True),
    "numbers in twos": Scheme(digits=2),
}


class Rewriting(OwnAdapter):
    """A `guided` vocabulary that is trained on the rewritten text, and rewrites what it encodes."""

    def __init__(self, scheme, texts, segments):
        rewritten = map(scheme.rewritten, texts)
        super().__init__(andrea_tok.train_from_iterator(rewritten, segments, digits=scheme.digits))
        self._scheme = scheme

    def encode(self, texts):
        return super().encode(Strings.of([self._scheme.rewritten(text) for text in texts.tolist()]))
