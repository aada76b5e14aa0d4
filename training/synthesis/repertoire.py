"""All the forms that a writer may choose from: our pen paths and, if given, traces from a tablet."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from training.synthesis.glyphs import NO_MARKS, Forms, Glyph, X, Y, derived_forms, drawn_forms

Trace = Sequence[Sequence[Sequence[float]]]  # strokes of points, y up

TRACED_SHARE = {"small": 0.3, "other": 0.7}  # of the weight of our own forms
ZONES = {
    **dict.fromkeys("бвһ", (0, 1.85)),
    **dict.fromkeys("друзфүұ", (-0.95, 1)),
    **dict.fromkeys("цщқң", (-0.5, 1)),
    **dict.fromkeys("йёі", (0, 1.55)),
    **dict.fromkeys("ЦЩҚҢ", (-0.45, 1.85)),
    **dict.fromkeys("ЙЁ", (0, 2.4)),
}


class Repertoire:
    def __init__(self, traces: Mapping[str, Sequence[Trace]] | None = None) -> None:
        self._forms: Forms = dict(drawn_forms())
        for character, samples in (traces or {}).items():
            if own := self._forms.get(character):
                share = TRACED_SHARE["small" if character.islower() else "other"]
                weight = share * sum(glyph.weight for glyph in own) / len(samples)
                self._forms[character] = own + [_traced(character, trace, weight) for trace in samples]
        self._complete: dict[str, tuple[list[Glyph], np.ndarray, np.ndarray]] = {}

    def forms(self, character: str) -> list[Glyph]:
        return self._forms.get(character, []) + derived_forms(character, self._forms)

    def commonest(self, character: str) -> Glyph:
        return max(self.forms(character), key=lambda glyph: (not glyph.block, glyph.weight))

    def choose(self, character: str, block_bias: float, rng: np.random.Generator) -> Glyph:
        """A form by weight; the weights of block letters are multiplied by `block_bias`."""
        if character not in self._complete:
            if not (forms := self.forms(character)):
                raise ValueError(f"There is no pen path for {character!r}.")
            weights = np.array([glyph.weight for glyph in forms])
            block = np.array([glyph.block for glyph in forms])
            self._complete[character] = forms, (weights * ~block).cumsum(), (weights * block).cumsum()
        forms, cursive, block = self._complete[character]
        total = cursive + block_bias * block
        return forms[total.searchsorted(rng.random() * total[-1], side="right")]


def zone(character: str) -> tuple[float, float]:
    """Bottom and top of a character, in x-heights."""
    return ZONES.get(character, (0, 1 if character.islower() else 1.85 if character.isupper() else 1.6))


def _traced(character: str, trace: Trace, weight: float) -> Glyph:
    """A trace as a pen path: upright, in its zone, and reduced to the points that give it its shape."""
    strokes = [np.array(stroke, np.float32) for stroke in trace]
    points = np.concatenate(strokes)
    bottom, top = zone(character)
    scale = (top - bottom) / max(float(np.ptp(points[:, Y])), 1)
    origin = points.min(0) - (0, bottom / scale)
    path = np.vstack([_knots((stroke - origin) * scale) for stroke in strokes])
    path[:, X] -= 0.2 * path[:, Y]
    usual = np.ptp(drawn_forms()[character][0].path[:, X])
    path[:, X] *= min(1, 1.25 * usual / (np.ptp(path[:, X]) + 1e-6))
    ends_low_right = path[-1, X] > path[:, X].max() - 0.2 and -0.2 < path[-1, Y] < 0.8
    starts_left = path[0, X] < path[:, X].min() + 0.6 and path[0, Y] < 1.1
    return Glyph(
        path, NO_MARKS, weight, character.islower() and starts_left, character.isalpha() and ends_low_right
    )


def _knots(stroke: np.ndarray) -> np.ndarray:
    steady = stroke.astype(np.float32)
    steady[1:-1] = (stroke[:-2] + stroke[1:-1] + stroke[2:]) / 3  # a tablet's points jitter
    points = cv2.approxPolyDP(steady, 0.05, False)[:, 0]
    if len(points) < 2:
        points = np.vstack([points, points + 0.03])
    steps = np.diff(points[:, X] + 1j * points[:, Y])
    knots = np.ones((len(points), 4))
    knots[:, :2] = points
    knots[1:-1, 2] = (steps[1:] * steps[:-1].conj()).real < -0.3 * np.abs(steps[1:] * steps[:-1])
    knots[0, 2:] = 0
    return knots
