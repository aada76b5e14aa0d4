"""Which of a model's letters a page uses: told by the user, or from how often the ink shows them clearly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from htr_tf.errors import UsageError
from htr_tf.models import Manifest
from htr_tf.recognition.scripts import CYRILLIC, LOOK_ALIKES, script_of

CLEAR = 0.9  # the network's probability of a letter that counts as seen
LEAST_ODDS = 1e-3  # a very clear letter still stands, as in a Kazakh name on a Russian page
LENT = 0.02  # of the odds, what a letter that is out of place lends its plain form
IN_LATIN = ("en", "kk-Latn")


@dataclass(frozen=True)
class Letters:
    """Those that only some pages use."""

    own: str
    plain: str  # what each is taken for on other pages
    languages: tuple[str, ...]
    share: float  # of all letters, from which a page clearly uses them
    trust: float  # a text of so few letters may use them without showing it clearly


GROUPS = (
    Letters("әғқңөұүһ", "эгкноуух", ("kk",), 0.025, 25),
    Letters("і", "и", ("kk", "ru-petr1708"), 0.008, 25),
    Letters("ѣѳѵ", "еои", ("ru-petr1708",), 0.004, 3),
    Letters("äçğıñöşūüʙəƣꞑɵ", "acginosuubegno", ("kk-Latn",), 0.02, 3),
    Letters("éèêàâîïôùûß", "eeeaaiiouus", (), 0.01, 3),
)


@dataclass(frozen=True, eq=False)
class Orthography:
    odds: np.ndarray  # of each class, against those that the network learned
    loans: list[tuple[int, int, float]]  # a letter, its plain form, and the share that it lends

    def applied(self, probabilities: np.ndarray) -> np.ndarray:
        changed = probabilities * self.odds
        for letter, plain, share in self.loans:
            changed[:, plain] += share * probabilities[:, letter] * self.odds[plain]
        changed[:, -1] += 1e-20
        return changed / changed.sum(axis=1, keepdims=True)


class Orthographies:
    """Those that one model can read."""

    def __init__(self, manifest: Manifest, language: str | None) -> None:
        place = {symbol: number for number, symbol in enumerate(manifest.alphabet)}
        self._scripts = np.array([script_of(symbol) for symbol in [*manifest.alphabet, ""]])
        self._look_alikes = [(place[a], place[b]) for a, b in LOOK_ALIKES.items() if {a, b} <= set(place)]
        self._groups: dict[Letters, list[tuple[int, int]]] = {}
        for group in GROUPS if "kk" in manifest.languages else GROUPS[:2]:
            pairs = [*zip(group.own, group.plain, strict=True)]
            pairs += [(own.upper(), plain.upper()) for own, plain in pairs if not own.upper().isascii()]
            if known := [(place[own], place[plain]) for own, plain in pairs if {own, plain} <= set(place)]:
                self._groups[group] = known
        offered = [*manifest.languages, *(name for group in self._groups for name in group.languages)]
        self.language = _chosen(language, [*dict.fromkeys(offered + ["en"] * ("w" in place))])

    def told(self, outputs: Sequence[np.ndarray]) -> Orthography:
        """From the network's outputs for all the lines of a page."""
        seen = np.zeros(len(self._scripts))
        for frames in outputs:
            seen += np.bincount(frames.argmax(axis=1)[frames.max(axis=1) > CLEAR], minlength=len(seen))
        letters, odds, loans = seen[self._scripts > 0].sum(), np.ones(len(seen), np.float32), []
        shown = {
            group: sum(seen[own] for own, _ in pairs) / group.share for group, pairs in self._groups.items()
        }
        for group, pairs in self._groups.items():
            own = [letter for letter, _ in pairs]
            if self.language:
                odds[own] = chance = float(self.language in group.languages)
            else:
                # Letters that fewer languages have speak for it too: қ or ѣ makes і likely.
                kin = [
                    other
                    for other in shown
                    if set(other.languages) < set(group.languages) and other.languages
                ]
                use = (sum(shown[other] for other in [group, *kin]) + group.trust) / (letters + group.trust)
                odds[own] = chance = min(max(use**3, LEAST_ODDS), 1.0)
            if chance < 1:
                loans += [(letter, plain, LENT * chance if chance else 1.0) for letter, plain in pairs]
        if self.language in IN_LATIN:
            odds[self._scripts == CYRILLIC] = 0
            loans += [(letter, twin, 1.0) for letter, twin in self._look_alikes if not odds[letter]]
        return Orthography(odds, loans)


def _chosen(language: str | None, offered: Sequence[str]) -> str | None:
    if not language:
        return None
    tags = {tag.lower(): tag for tag in offered}
    for given in (language.lower(), language.lower().partition("-")[0]):
        if given in tags:
            return tags[given]
    raise UsageError(f"this model does not read the language {language!r}; it reads {', '.join(offered)}")
