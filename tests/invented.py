"""Small invented languages, whose morphemes are known. Each seed gives other sounds, stems and affixes."""

import itertools
import random

KINDS = ("agglutinating", "fusional", "prefixing", "isolating")  # the last has no morphemes within a word
_HARMONY = str.maketrans("aou", "eöü")


def _zipf(size, head=1):
    """Running weights. A larger `head` makes the first few less dominant."""
    return list(itertools.accumulate(1 / (rank + head) for rank in range(size)))


class Language:
    def __init__(self, kind, seed=0, stems=4000):
        self._draw = draw = random.Random(f"{kind} {seed}")
        self._consonants = draw.sample("bcdfghjklmnprstvz", 16)
        self._vowels = draw.sample("aeiou", 5)
        self._clusters = [self._consonant() + self._consonant() for _ in range(14)]
        self._inflect = getattr(self, f"_{kind}")
        self._stems = [self._stem(ends_in_consonant=kind == "fusional") for _ in range(stems)]
        self._stem_weights = _zipf(stems, head=10)
        self._derivations = self._affixes(12, "VC", "VC", "VCC", "CVC")
        self._declensions = [self._affixes(9, "V", "V", "VC", "VC", "VCV", "VCC") for _ in range(4)]
        self._suffix_slots = [self._affixes(size, "VC", "CV", "CVC", "VCV") for size in (2, 6, 12)]
        self._prefix_slots = [self._affixes(size, "CV", "CV", "V", "CVC") for size in (10, 5, 8)]

    def words(self, count):
        """As in running text, so they repeat. A word is a list of its morphemes."""
        numbers = self._draw.choices(range(len(self._stems)), cum_weights=self._stem_weights, k=count)
        return [self._inflect(self._stems[number], number) for number in numbers]

    def distinct_words(self, count):
        """As in a word list, where a rare word is as likely as a common one."""
        words = {"".join(word): word for word in self.words(20 * count)}
        return self._draw.sample(list(words.values()), min(count, len(words)))

    def _agglutinating(self, stem, number):
        suffixes = self._derived(number) + self._filled(self._suffix_slots, chances=(0.3, 0.35, 0.7))
        has_front_vowels = "e" in stem or "i" in stem
        return [stem, *(suffix.translate(_HARMONY) if has_front_vowels else suffix for suffix in suffixes)]

    def _fusional(self, stem, number):
        """No stem is a word by itself."""
        return [stem, *self._derived(number), self._pick(self._declensions[number % len(self._declensions)])]

    def _prefixing(self, stem, _):
        return [*self._filled(self._prefix_slots, chances=(0.9, 0.5, 0.25)), stem]

    def _isolating(self, stem, _):
        return [stem]

    def _derived(self, number):
        """Each stem takes only two of the suffixes that make new words."""
        if self._draw.random() > 0.25:
            return []
        return [self._derivations[self._draw.choice((number, number // 7)) % len(self._derivations)]]

    def _filled(self, slots, chances):
        return [self._pick(slot) for slot, chance in zip(slots, chances, strict=True) if self._draw.random() < chance]

    def _stem(self, ends_in_consonant):
        syllables = self._draw.choices((1, 2, 3), (2, 6, 2))[0]
        ending = self._onset() if ends_in_consonant or syllables == 1 or self._draw.random() < 0.5 else ""
        return "".join(self._onset() + self._vowel() for _ in range(syllables)) + ending

    def _affixes(self, count, *shapes):
        found = {}
        while len(found) < count:
            shape = self._draw.choice(shapes)
            found["".join(self._vowel() if sound == "V" else self._consonant() for sound in shape)] = True
        return list(found)

    def _onset(self):
        return self._pick(self._clusters) if self._draw.random() < 0.25 else self._consonant()

    def _consonant(self):
        return self._pick(self._consonants)

    def _vowel(self):
        return self._pick(self._vowels)

    def _pick(self, items):
        return self._draw.choices(items, cum_weights=_zipf(len(items), head=3))[0]


def as_text(words):
    return " ".join("".join(word) for word in words)
