"""CTC's sum over all paths, for a spelling and for every spelling one change away from it.

Spellings are lists of classes. Frames are (time, views, classes), with the blank last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FLOOR = 1e-4  # the network can be too sure that a letter is not there
TINY = 1e-300


class Changes(NamedTuple):
    """Logarithms, for each view."""

    own: np.ndarray
    replaced: np.ndarray  # (views, place, letter)
    inserted: np.ndarray  # (views, place, letter), before that place
    dropped: np.ndarray  # (views, place)


def stacked(views: Sequence[np.ndarray], letters: int = 0) -> np.ndarray:
    """Shorter views end in blank frames, and all in enough of them for so many letters and one more."""
    frames = np.zeros((max(*map(len, views), 2 * letters + 2), len(views), views[0].shape[1]))
    frames[..., -1] = 1
    for number, view in enumerate(views):
        frames[: len(view), number] = view
    return frames + FLOOR


def likelihood(spelling: Sequence[int], frames: np.ndarray) -> np.ndarray:
    """The logarithm, for each view."""
    in_letter, in_blank = _prefixes(spelling, frames)
    return np.log(in_letter[-1, :, -1] + in_blank[-1, :, -1] + TINY)


def changes(spelling: Sequence[int], frames: np.ndarray) -> Changes:
    """Each changed spelling is a prefix, one letter and a suffix, so the prefixes' sums serve them all."""
    ends_in_letter, ends_in_blank = _prefixes(spelling, frames)
    starts_in_letter, starts_in_blank = (
        sums[::-1, :, ::-1] for sums in _prefixes(spelling[::-1], frames[::-1])
    )
    letters = np.arange(frames.shape[2] - 1)
    # The same letter twice needs a blank between.
    before, after = (np.array(padded)[:, None] != letters for padded in ([-1, *spelling], [*spelling, -1]))
    extended = ends_in_blank[:-1, ..., None] + ends_in_letter[:-1, ..., None] * before
    running = np.zeros(extended.shape[1:])
    for time, frame in enumerate(frames):
        extended[time] = running = (running + extended[time]) * frame[:, None, :-1]
    rest = starts_in_blank[1:, ..., None] + starts_in_letter[1:, ..., None] * after
    inserted = np.einsum("tvpl,tvpl->vpl", extended, rest)
    replaced = np.einsum("tvpl,tvpl->vpl", extended[:, :, :-1], rest[:, :, 1:])
    places = np.arange(1, len(spelling))
    kept = np.array(spelling[:-1], int)
    dropped = np.column_stack(
        [
            starts_in_letter[0, :, 1] + starts_in_blank[0, :, 1],
            (extended[:, :, places - 1, kept] * rest[:, :, places + 1, kept]).sum(axis=0),
        ]
    )
    own = ends_in_letter[-1, :, -1] + ends_in_blank[-1, :, -1]
    return Changes(*(np.log(sums + TINY) for sums in (own, replaced, inserted, dropped)))


def _prefixes(spelling: Sequence[int], frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(frames used, views, letters spelt): the sums of the paths that end in a letter, and in a blank."""
    in_letter, in_blank = np.zeros((2, len(frames) + 1, frames.shape[1], len(spelling) + 1))
    in_blank[0, :, 0] = 1
    differs, own = np.diff(spelling, prepend=-1) != 0, frames[..., list(spelling)]
    for time, frame in enumerate(frames):
        letter, blank = in_letter[time], in_blank[time]
        in_blank[time + 1] = (letter + blank) * frame[:, -1:]
        in_letter[time + 1, :, 1:] = (letter[:, 1:] + blank[:, :-1] + letter[:, :-1] * differs) * own[time]
    return in_letter, in_blank
