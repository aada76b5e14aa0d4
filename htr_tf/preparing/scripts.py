"""Which model suits a page: the one that is surest of a few of its lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from htr_tf.models import DEFAULT_MODEL, Model, shipped_models

Legibility = Callable[[Sequence[np.ndarray]], float]

# A model scores 0.85 or more on its own script, if the hand is fair, and up to 0.7 on any other.
OWN_SCRIPT = 0.78
CYRILLIC = 0.62  # kazakh has met real hands, and is less sure of itself than the other models
PLAINLY_UPRIGHT = 0.85  # such lines need not be tried the other way up
ONE_WAY = 0.15  # another script is about as illegible either way up
LEAD = 0.12
TRIED_LINES = 2
LEAST_LENGTH = 5  # in line heights; no model is sure enough of fewer letters


@dataclass(frozen=True)
class Trial:
    """How legible some lines are to a model."""

    model: Model
    upright: float
    flipped: float

    @property
    def best(self) -> float:
        return max(self.upright, self.flipped)


@cache
def script_models() -> list[Model]:
    """The shipped networks for words, one a script."""
    return [model for model in shipped_models() if model.manifest.kind == "words"]


def model_for_language(language: str | None) -> str:
    suited = [model.name for model in script_models() if language in model.manifest.languages]
    return suited[0] if suited and DEFAULT_MODEL not in suited else DEFAULT_MODEL


def best_trial(crops: Sequence[np.ndarray], usual: Model, legibility: Callable[[Model], Legibility]) -> Trial:
    """The usual model's, unless that of another script is clearly surer."""

    def trial(model: Model, lines: Sequence[np.ndarray]) -> Trial:
        if (upright := legibility(model)(lines)) > PLAINLY_UPRIGHT:
            return Trial(model, upright, 0.0)
        flipped = [np.ascontiguousarray(line[::-1, ::-1]) for line in lines]
        return Trial(model, upright, legibility(model)(flipped))

    own = trial(usual, crops)
    if own.best > OWN_SCRIPT or sum(crop.shape[1] / len(crop) for crop in crops) < LEAST_LENGTH:
        return own
    if usual.name == DEFAULT_MODEL and own.best > CYRILLIC and abs(own.upright - own.flipped) > ONE_WAY:
        return own
    others = [model for model in script_models() if not _share_a_language(model, usual)]
    for_cyrillic, for_others = max(own.best + LEAD / 2, CYRILLIC), max(own.best + LEAD, OWN_SCRIPT)
    rivals = [
        rival
        for rival in (trial(model, crops[:TRIED_LINES]) for model in others)
        if rival.best > (for_cyrillic if rival.model.name == DEFAULT_MODEL else for_others)
    ]
    return max(rivals, key=lambda rival: rival.best, default=own)


def _share_a_language(first: Model, second: Model) -> bool:
    return first.folder == second.folder or first.manifest.languages[0] in second.manifest.languages
