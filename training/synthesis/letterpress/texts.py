"""What the compositors set: running text, often aged, with numbers, English and invented words among it."""

import re
import unicodedata
from collections.abc import Iterator
from string import ascii_letters, digits

import numpy as np

from htr_tf.recognition.syllables import well_formed
from training.synthesis.letterpress.faces import HASANTA, ZWJ, ZWNJ
from training.synthesis.letterpress.spelling import LITERARY, aged
from training.synthesis.materials import Materials
from training.synthesis.texts import Texts, pick

VOWELS, VOWEL_SIGNS, DIGITS = "অআইঈউঊঋএঐওঔ", "ািীুূৃেৈোৌ", "০১২৩৪৫৬৭৮৯"
CONSONANTS = "কখগঘঙচছজঝঞটঠডঢণতথদধনপফবভমযরলশষসহ"
SIGNS = " ।॥,.;:?!-—‘’“”()[]*/&%=+"
ALPHABET = f"{SIGNS}{digits}{ascii_letters}{DIGITS}{VOWELS}{CONSONANTS}ৎ{VOWEL_SIGNS}ঁংঃ়{HASANTA}{ZWNJ}{ZWJ}"
BENGALI_DIGITS = str.maketrans(digits, DIGITS)
CONJUNCTS = """ক্ক ক্ট ক্ত ক্ব ক্ম ক্র ক্ল ক্ষ ক্ষ্ণ ক্ষ্ম ক্স গ্ধ গ্ন গ্ম গ্র গ্ল ঘ্ন ঘ্র ঙ্ক ঙ্ক্ষ ঙ্খ ঙ্গ ঙ্ঘ চ্চ চ্ছ
চ্ছ্ব জ্জ জ্জ্ব জ্ঞ জ্ব জ্র ঞ্চ ঞ্ছ ঞ্জ ঞ্ঝ ট্ট ট্র ড্ড ড্র ণ্ট ণ্ঠ ণ্ড ণ্ণ ণ্ব ত্ত ত্ত্ব ত্থ ত্ন ত্ব ত্ম ত্র দ্দ দ্ধ দ্ব দ্ভ
দ্ম দ্র ধ্ব ধ্র ন্ট ন্ড ন্ত ন্ত্ব ন্ত্র ন্থ ন্দ ন্দ্ব ন্দ্র ন্ধ ন্ন ন্ব ন্ম ন্স প্ট প্ত প্ন প্প প্র প্ল প্স ফ্র ফ্ল ব্জ ব্দ ব্ধ
ব্ব ব্র ব্ল ভ্র ম্ন ম্প ম্প্র ম্ফ ম্ব ম্ভ ম্ম ম্র ম্ল ল্ক ল্গ ল্ট ল্ড ল্প ল্ম ল্ল শ্চ শ্ন শ্ব শ্ম শ্র শ্ল ষ্ক ষ্ট ষ্ট্র ষ্ঠ ষ্ণ
ষ্প ষ্ফ ষ্ম স্ক স্খ স্ট স্ত স্ত্র স্থ স্ন স্প স্ফ স্ব স্ম স্র স্ল হ্ন হ্ব হ্ম হ্র হ্ল ড় ঢ় য়"""
NUMBER_SHAPES = [
    "{}",
    "{}",
    "{}",
    "{}।",
    "({})",
    "[{}]",
    "{}-{}",
    "{}।{}",
    "{}/{}",
    "{},",
    "{}.",
    "{}শে",
    "{}ই",
]
NUMBER_SHAPES += ["{}%", "{}+{}", "{}={}", "{}॥", "{}।{}।{}"]
WORD_SHAPES = ["{},", "{}।"] * 6 + ["“{}", "{}।”", "{}?”", "{}?", "{}!", "{};"] * 2 + ["{}!”", "{}”", "‘{}’"]
WORD_SHAPES += [
    "{}—{}",
    "{},—{}",
    "{}-{}",
    "{}-{}",
    "{}-",
    "({})",
    "{}:—",
    "{}*",
    "{}...",
    "{}॥",
    "{}ঃ",
    "{}’{}",
]
LONGEST_WORD = 24
_OLD_LIGATURES = ["সু", "দু", "নু", "ন্য", "স্য"]

_TIDIED = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in {
        f"ত{HASANTA}{ZWJ}{ZWNJ}?": "ৎ",
        f"র{ZWNJ}{HASANTA}য": f"র{ZWJ}{HASANTA}য",
        f"(?<!{HASANTA}){ZWNJ}|{ZWNJ}(?![ক-হ])|{ZWJ}(?!{HASANTA}য)": "",
        "ঁ([া-ৌ])": r"\1ঁ",
        "--+|–": "—",
        "।।": "॥",
        r'(^|(?<=[\s(—]))"': "“",
        r"(^|(?<=[\s(—]))['`]": "‘",
        '"': "”",
        "'": "’",
        " +(?=[।॥?!;:,])": "",
    }.items()
]


def tidied(text: str) -> str:
    """One spelling for what looks the same in print, and no space before a stop."""
    text = unicodedata.normalize("NFC", text).translate(
        str.maketrans({"ৰ": "র", "৷": "।", "‐": "-", "…": "..."})
    )
    for pattern, replacement in _TIDIED:
        text = pattern.sub(replacement, text)
    return unicodedata.normalize("NFC", text)


def printable(word: str) -> bool:
    return len(word) <= LONGEST_WORD and set(word) <= set(ALPHABET) and well_formed(word) == word


class BengaliTexts:
    def __init__(self, materials: Materials, rng: np.random.Generator) -> None:
        self._rng = rng
        self._sentences = materials.text("bn").splitlines()
        self._english = Texts({"en": materials.text("en")}, rng)
        self._verbs, self._conjuncts = [*LITERARY, *LITERARY.values()], CONJUNCTS.split()

    def endless(self) -> Iterator[str]:
        rng = self._rng
        while True:
            chance = rng.random()
            if chance < 0.07:
                words = self._english.words("en", int(rng.integers(1, 8)))
            elif chance < 0.92 and self._sentences:
                words = self._passage()
            else:
                words = [self._varied(self._filler()) for _ in range(4)]
            yield from filter(printable, tidied(" ".join(words)).split())

    def _passage(self) -> list[str]:
        rng = self._rng
        words = pick(self._sentences, rng).split()
        start = int(rng.integers(max(len(words) - 4, 1)))
        text = " ".join(words[start : start + 8])
        if rng.random() < 0.6:
            text = aged(text, rng).translate(BENGALI_DIGITS)
        return [self._varied(word) for word in text.split()]

    def _varied(self, word: str) -> str:
        rng = self._rng
        chance = rng.random()
        if chance < 0.035:
            number = pick(NUMBER_SHAPES, rng).format(*(rng.integers(10 ** rng.integers(1, 5)) for _ in "123"))
            return number.translate(BENGALI_DIGITS) if rng.random() < 0.88 else number
        if chance < 0.04:
            return pick("—*&=-", rng)
        if chance < 0.1:
            word = self._filler()
        if "ঁ" <= word[-1] <= "ৎ" and rng.random() < 0.13:
            return pick(WORD_SHAPES, rng).format(word, pick(self._verbs, rng))
        return word

    def _filler(self) -> str:
        """A verb, or an invented word in which rare letters and conjuncts get their turn."""
        rng = self._rng
        if rng.random() < 0.25:
            return pick(self._verbs, rng)
        word = pick(VOWELS, rng) if rng.random() < 0.3 else ""
        for _ in range(rng.integers(1, 4)):
            letter = pick(CONSONANTS, rng)
            shapes = (
                [letter] * 6 + [pick(self._conjuncts, rng)] * 4 + [f"{letter}্য", f"র্{letter}" * bool(word)]
            )
            word += (pick(shapes, rng) or letter) + pick([*VOWEL_SIGNS, *"ািেু", *[""] * 8], rng)
            word += pick(_OLD_LIGATURES, rng) * (rng.random() < 0.12)
            word += pick("ঁংঃৎ", rng) * (rng.random() < 0.08)
        return aged(word + HASANTA * (word[-1] in CONSONANTS and rng.random() < 0.15), rng)
