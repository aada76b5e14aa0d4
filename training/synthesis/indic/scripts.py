"""What synthesis needs to know of Kannada and Tamil."""

import re
from dataclasses import dataclass
from functools import cached_property

SIGNS = "0123456789.,?!-:;()\"'%/"
NON_JOINER = "\u200c"  # after a virama, keeps the next consonant from being stacked


@dataclass(frozen=True)
class Script:
    language: str
    corpora: tuple[str, ...]  # of single letters, in the materials' letters/
    fonts: str  # a pattern for the names of font files
    plain: str  # a letter that spans the x-height and no more
    singles: str  # letters and digits that take no vowel sign
    consonants: str
    vowel_signs: str
    virama: str
    finals: str = ""  # follow a syllable, and stand beside it
    stacks: bool = False  # whether a consonant after a virama goes beneath the one before

    @property
    def letters(self) -> str:
        return self.singles + self.consonants + self.vowel_signs + self.virama + self.finals

    def writes(self, letter: str) -> bool:
        """Whether the letter is a syllable of this script."""
        return letter[0] not in SIGNS and bool(self.syllable.fullmatch(letter))

    @cached_property
    def syllables(self) -> list[str]:
        """Every one that has at most one consonant."""
        signs = ["", *self.vowel_signs, self.virama, *self.finals]
        return [*self.singles, *(consonant + sign for consonant in self.consonants for sign in signs)]

    @cached_property
    def syllable(self) -> re.Pattern[str]:
        """Matches a syllable, or a run of digits and punctuation."""
        consonant = f"[{self.consonants}]"
        stack = f"(?:{self.virama}{consonant})*" if self.stacks else ""
        body = f"(?:{consonant}{stack}[{self.vowel_signs}{self.virama}]?|[{self.singles}])"
        return re.compile(body + (f"[{self.finals}]?" if self.finals else "") + f"|[{re.escape(SIGNS)}]+")


KANNADA = Script(
    language="kn",
    corpora=("kannada.zip",),
    fonts="Kannada|Gubbi|Navilu",
    plain="ಬ",
    singles="ಅಆಇಈಉಊಋೠಎಏಐಒಓಔ೦೧೨೩೪೫೬೭೮೯",
    consonants="ಕಖಗಘಙಚಛಜಝಞಟಠಡಢಣತಥದಧನಪಫಬಭಮಯರಱಲಳೞವಶಷಸಹ",
    vowel_signs="\u0cbe\u0cbf\u0cc0\u0cc1\u0cc2\u0cc3\u0cc4\u0cc6\u0cc7\u0cc8\u0cca\u0ccb\u0ccc",
    virama="\u0ccd",
    finals="\u0c82\u0c83",
    stacks=True,
)
TAMIL = Script(
    language="ta",
    corpora=("tamil.zip", "tamil-vowels.zip"),
    fonts="Tamil(?!.*(Supplement|Classical))",
    plain="ப",
    singles="அஆஇஈஉஊஎஏஐஒஓஔஃ",
    consonants="கஙசஞடணதநபமயரலவழளறனஜஷஸஹ",
    vowel_signs="\u0bbe\u0bbf\u0bc0\u0bc1\u0bc2\u0bc6\u0bc7\u0bc8\u0bca\u0bcb\u0bcc",
    virama="\u0bcd",
)
SCRIPTS = {script.language: script for script in (KANNADA, TAMIL)}
