"""Character n-gram models, one for each language, stored as tries in plain arrays.

A trie's first node is the empty context; the others are n-grams, shortest first, with each node's children
side by side. The tries follow one another. They see folded text, in which a line's ends are spaces.
"""

import zipfile
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from htr_tf.errors import ModelError
from htr_tf.system.files import file_digest

FORMAT_VERSION = 2  # version 1 held one trie, of text in small letters
TRIE_ARRAYS = {"symbols": "u4", "children": "u2", "suffix_steps": "i4", "cost": "u1", "backoff": "u1"}
UNSEEN = -12.0  # log probability of a character that the text never held
CHUNK = 1 << 15  # nodes, which fit in the processor's cache
BLOCK = 16  # keys, which one fetch from memory brings
COST_BITS = 31
MEMO_SLOTS = 262_139  # a prime
STEP = 1 / 16  # log probabilities are stored as bytes, in steps of this size
PRIOR_WORDS = 2  # the weight of the model's own shares against a page's words

_ZEROS = "\u09e6\u0be6\u0ce6"  # Bengali, Tamil and Kannada
_FOLDED = str.maketrans("«»“”„–;ёЁ☑23456789¹³⁰⁴⁵⁶⁷⁸⁹", '"""""—,еЕ☐11111111²²²²²²²²²') | {
    ord(zero) + digit: ord(zero) for zero in _ZEROS for digit in range(1, 10)
}
_COMMONER = str.maketrans("₸₽€$§[]_@×±•²1", "%%%%№()--++—00")


def fold(text: str) -> str:
    """Leaves to the ink: digits from 1 to 9, the dots of ё and ;, kinds of quotation mark, a box's tick."""
    return text.translate(_FOLDED)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.int64)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """TRIE_ARRAYS, and each trie's `languages`, `sizes` and `shares`."""
    with np.load(path, allow_pickle=False) as stored:
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path}: its format is newer than this release; upgrade htr-tf")
        arrays = dict(stored)
    return {
        "languages": np.array([""]),
        "sizes": np.array([len(arrays["cost"])]),
        "shares": np.ones(1),
    } | arrays


def shared_language_model(path: Path) -> "LanguageModel":
    """Loaded once for all readers, for as long as the file stays the same."""
    return _loaded(path, file_digest(path))


@lru_cache(maxsize=4)
def _loaded(path: Path, _digest: str) -> "LanguageModel":
    return LanguageModel(path)


class LanguageModel:
    def __init__(self, path: Path) -> None:
        try:
            self._load(read_arrays(path))
        except (
            *(OSError, ValueError, KeyError, TypeError, IndexError, AttributeError, EOFError),
            *(RuntimeError, MemoryError, OverflowError, zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ModelError(f"{path}: damaged ({error})") from error
        # A page is searched several times, so recent answers are kept. Each is stored beside its key XOR
        # itself, so that a row which another thread has half written matches no key.
        self._memo = np.tile([-1, 0], (MEMO_SLOTS, 1))
        self.starts = self.steps(self.roots, self.codes(" ")[0])[1]

    def _load(self, arrays: dict[str, np.ndarray]) -> None:
        """The arrays are changed in place, since fresh memory takes longer to get than they take to read."""
        self.languages: list[str] = arrays["languages"].tolist()
        self.shares, sizes = arrays["shares"] / arrays["shares"].sum(), arrays["sizes"]
        if {arrays[name].shape for name in TRIE_ARRAYS} != {(sizes.sum(),)} or not np.all(self.shares > 0):
            raise ValueError("its arrays differ in length")
        symbols, children, self._suffix, self._cost, self._backoff = (
            arrays[name].astype(kind, casting="safe", copy=False) for name, kind in TRIE_ARRAYS.items()
        )
        self.roots, self._is_context = np.cumsum(sizes) - sizes, np.logical_or(children, self._backoff)
        held = [symbols[root + 1 :][: children[root]].tolist() for root in self.roots]
        codes = {point: code for code, point in enumerate(sorted(set().union(*held)), 1)}
        self._codes = [{chr(point): codes[point] for point in own} for own in held]
        self._code_count = len(codes) + 2  # with the roots' 0, and a last one for any other character
        by_point = np.zeros(max(codes) + 1, np.uint32)
        by_point[list(codes)] = list(codes.values())
        key_type = np.promote_types(np.min_scalar_type(len(symbols) * self._code_count), np.uint32)
        self._keys = symbols.astype(key_type, copy=False)
        for _, _, root, size in zip(self.languages, self.shares, self.roots, sizes, strict=True):
            self._index(int(root), children[root : root + size], by_point)
        if np.any(self._keys[1:] <= self._keys[:-1]):
            raise ValueError("its n-grams are out of order")
        self._blocks = sliding_window_view(self._keys, min(BLOCK, len(self._keys)))
        self._block_ends = self._keys[BLOCK - 1 :: BLOCK].copy()

    def _index(self, root: int, children: np.ndarray, codes: np.ndarray) -> None:
        """Gives each node of a trie its suffix, and a key that is made of its parent and its code."""
        suffix, first = self._suffix[root:][: len(children)], root + 1
        suffix[0], self._keys[root] = root, root * self._code_count
        np.cumsum(suffix, out=suffix)
        for start in range(0, len(children), CHUNK):
            counts, shorter = children[start:][:CHUNK], suffix[start:][:CHUNK]
            nodes = np.arange(len(counts), dtype=self._keys.dtype) + (root + start)
            if shorter.min() < root or np.any(shorter >= nodes.clip(root + 1)):
                raise ValueError("its contexts form a loop")
            parents = np.repeat(nodes * self._code_count, counts)
            keys, first = self._keys[first:][: len(parents)], first + len(parents)
            keys[:] = parents + codes.take(keys)

    def codes(self, characters: Sequence[str]) -> np.ndarray:
        """(characters, languages). One that a language never held stands for its small or commoner form."""
        rows, unseen = [], self._code_count - 1
        for character in map(fold, characters):
            own, other = (form[:1] or " " for form in (character, character.lower().translate(_COMMONER)))
            rows.append([codes.get(own) or codes.get(other, unseen) for codes in self._codes])
        return np.array(rows, np.int64).reshape(len(characters), len(self._codes))

    def steps(self, states: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log probability of each code in its state, and the state after it."""
        wanted = states.astype(np.int64) * self._code_count + codes
        slots = wanted % len(self._memo)
        checks, answers = self._memo.take(slots, axis=0).T
        if len(new := np.flatnonzero(checks ^ answers != wanted)):
            # Prefixes that end alike ask the same, and sorted questions are answered far sooner.
            distinct, asked = np.unique(wanted[new], return_inverse=True)
            answers[new] = found = self._answers(distinct)[asked]
            self._memo[slots[new]] = np.column_stack([wanted[new] ^ found, found])
        return -STEP * (answers & (1 << COST_BITS) - 1), answers >> COST_BITS

    def _answers(self, wanted: np.ndarray) -> np.ndarray:
        """For each key, the next state and the cost in one number."""
        states, codes = np.divmod(wanted, self._code_count)
        places, spent, nodes = np.arange(len(wanted)), np.zeros_like(wanted), states.copy()
        while len(places):
            nodes[places] = found = self._places_of(wanted.astype(self._keys.dtype))
            left = (self._keys[found] != wanted).nonzero()[0]
            places, longer = places[left], states[left]
            spent[places] += self._backoff[longer]
            states = self._suffix[longer].astype(np.int64)
            codes[places[states == longer]] = 0  # what a root lacks leads back to that root
            wanted = states * self._code_count + codes[places]
        costs = np.where(codes, spent + self._cost[nodes], round(-UNSEEN / STEP))
        return np.where(self._is_context[nodes], nodes, self._suffix[nodes]) << COST_BITS | costs

    def _places_of(self, keys: np.ndarray) -> np.ndarray:
        """Right for those that it holds. A plain binary search would wait for memory at most of its steps."""
        starts = np.minimum(self._block_ends.searchsorted(keys) * BLOCK, len(self._blocks) - 1)
        return starts + (self._blocks[starts] == keys[:, None]).argmax(axis=1)

    def follow(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """(texts, languages): each text's log probability after a space, and the state after it."""
        characters, places = np.unique(code_points("".join(texts)), return_inverse=True)
        codes, lengths = self.codes(list(map(chr, characters)))[places], np.array(list(map(len, texts)), int)
        states, firsts = np.tile(self.starts, (len(texts), 1)), np.cumsum(lengths) - lengths
        totals = np.zeros(states.shape)
        for place in range(lengths.max(initial=0)):
            some = np.flatnonzero(lengths > place)
            logs, nodes = self.steps(states[some].ravel(), codes[firsts[some] + place].ravel())
            totals[some] += logs.reshape(len(some), -1)
            states[some] = nodes.reshape(len(some), -1)
        return totals, states

    def log_probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """Of each text, in whichever language."""
        return np.logaddexp.reduce(self.follow(texts)[0] + np.log(self.shares), axis=1)

    def shares_among(self, words: Sequence[str], prior: np.ndarray) -> np.ndarray:
        """How much of a page is in each language, by expectation-maximisation."""
        logs, shares = self.follow([f"{word} " for word in words if len(word) > 2])[0], prior
        likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
        for _ in range(6):
            posteriors = likelihoods * shares
            counts = (posteriors / posteriors.sum(axis=1, keepdims=True)).sum(axis=0) + PRIOR_WORDS * prior
            shares = counts / counts.sum()
        return shares
