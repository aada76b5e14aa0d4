"""A writer's own variants of a letter. Without them the network learns our few forms by heart."""

from dataclasses import replace

import numpy as np

from training.synthesis.glyphs import CORNER, DOWN, Glyph, X, Y

FEWEST_POINTS = 6  # a shorter path has none to spare


def with_quirk(glyph: Glyph, rng: np.random.Generator) -> Glyph:
    """The form with parts out of proportion, and perhaps one movement rounded, sharpened or left out."""
    path, chance = _out_of_proportion(glyph.path, rng), rng.random()
    inner = 1 + np.flatnonzero(path[1:-1, DOWN] * path[2:, DOWN])
    if len(path) >= FEWEST_POINTS and len(inner):
        point = rng.choice(inner)
        if chance < 0.3:
            path[point, CORNER] = 1 - path[point, CORNER]
        elif chance < 0.55:  # a corner cut short
            path[point, :2] += rng.uniform(0.3, 0.7) * (
                path[[point - 1, point + 1], :2].mean(0) - path[point, :2]
            )
        elif chance < 0.65:  # the pen skips
            path[point, DOWN] = rng.uniform(0, 0.4)
    if chance > 0.8 and len(lifts := 1 + np.flatnonzero(path[1:, DOWN] == 0)):
        path[rng.choice(lifts), DOWN] = rng.uniform(0.5, 1)  # or stays on the paper
    if glyph.joins_right and path[-1, DOWN] and path[-1, X] > path[-2, X]:
        stroke = path[-1, :2] - path[-2, :2]
        path[-1, :2] = path[-2, :2] + stroke * rng.uniform((0.4, 0.2), (1.5, 2.2 if stroke[Y] < 0.3 else 1.1))
    return replace(glyph, path=path)


def _out_of_proportion(path: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points drift along the path, so that loops open or close and strokes miss or cross each other."""
    path = path.copy()
    knots = rng.normal(0, (0.075, 0.085), (len(path) // 3 + 2, 2))
    along = np.linspace(0, len(knots) - 1, len(path))
    for axis in (X, Y):
        path[:, axis] += np.interp(along, np.arange(len(knots)), knots[:, axis])
    path[:, X] *= np.exp(rng.normal(0, 0.1))
    return path
