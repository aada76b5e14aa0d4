"""The manner of one writer and pen. Lengths are in x-heights; the defaults are a neat school hand."""

from dataclasses import dataclass, replace

import numpy as np

FLUENT_SHARE = 0.3


@dataclass(frozen=True)
class Style:
    slant: float = 0.28  # sideways shift for a unit of height
    width: float = 1.0
    gap: float = 0.14  # between letters
    joining: float = 1.0  # the chance that two letters which can be joined are
    block_bias: float = 1e-6  # multiplies the weight of block letters
    ascent: float = 0.95  # scales what rises above the x-height
    descent: float = 0.9
    mess: float = 0.25  # scales every irregularity
    quirks: float = 0.0  # the share of letters that take a form of the writer's own
    unevenness: float = 0.0  # crowds some strokes and spreads others
    waist: float = 0.0  # raises what lies halfway up a small letter
    tail_bend: float = 0.0  # to the right, at one x-height below the baseline
    head_bend: float = 0.0
    roundness: float = 1.05  # below 1 curves turn angular
    haste: float = 0.3  # how many samples of the pen's motion run together
    lag: float = 0.0  # of the sideways motion behind the upright one, in samples
    curl: float = 0.0  # bows upstrokes right and downstrokes left: peaks become loops, arches garlands
    sag: float = 0.2  # how long a join stays low before it climbs
    hook: float = 0.3  # the height of the little peak before л, м and я
    drag: float = 0.0  # how much ink the pen leaves between the strokes of a letter
    flourish: float = 0.0  # the chance of a lead-in or a long exit stroke
    nib: float = 0.095
    flow: float = 1.35  # below 1 a stroke is grey, and darker where the pen passes twice
    shading: float = 0.15  # how much lighter upstrokes are than downstrokes
    skipping: float = 0.05  # unevenness of the ink along the line


def random_style(rng: np.random.Generator) -> Style:
    style = _any_style(rng)
    if style.block_bias > 1 or rng.random() > FLUENT_SHARE:
        return style
    # The practised school hand: regular, leaning and joined throughout, in even garlands.
    return replace(
        style,
        slant=rng.uniform(0.3, 0.85),
        width=rng.uniform(1.05, 1.55),
        gap=rng.uniform(0.02, 0.25),
        joining=1.0,
        block_bias=0.01,
        mess=rng.uniform(0.45, 0.95),
        haste=rng.uniform(0.7, 1.7),
        curl=rng.uniform(0.03, 0.16),
        nib=rng.uniform(0.08, 0.18),
    )


def _any_style(rng: np.random.Generator) -> Style:
    def spread(median: float, sigma: float) -> float:
        return median * float(np.exp(sigma * np.clip(rng.standard_normal(), -2.2, 2.2)))

    printing = rng.random() < 0.07
    slant = float(np.clip(rng.normal(0.1, 0.15) if printing else rng.normal(0.38, 0.3), -0.3, 1.15))
    width = spread(1.14, 0.21)
    return Style(
        slant=slant,
        width=width * (1 + slant**2) ** 0.4,  # leaning strokes need room to stay apart
        gap=spread(0.28, 0.45) - (0.05 if printing else 0.14),
        joining=0.1 if printing else rng.choice([0.3, 0.6, 0.8, 0.9, 0.95, 0.95, 1, 1]),
        block_bias=30 if printing else rng.choice([0.02, 0.05, 0.1, 0.5]),
        ascent=rng.uniform(0.5, 1.35),
        descent=rng.uniform(0.55, 1.4),
        mess=rng.uniform(0.45, 1.2),
        quirks=rng.uniform(0.3, 0.9),
        unevenness=rng.uniform(0.05, 0.26),
        waist=rng.normal(0, 0.085),
        tail_bend=rng.normal(-0.03, 0.2),
        head_bend=rng.normal(0, 0.13),
        roundness=rng.uniform(0.8, 1.3),
        haste=spread(0.9, 0.45) * (0.5 if printing else 1),
        lag=rng.normal(0, 0.4) * (not printing),
        curl=float(np.clip(rng.normal(0.065, 0.065), -0.05, 0.2)) * (not printing),
        sag=rng.uniform(0, 1.1),
        hook=rng.uniform(0.25, 0.95),
        drag=max(0, rng.uniform(-1, 0.8)),
        flourish=max(0, rng.uniform(-0.3, 0.7)) * (not printing),
        nib=spread(0.095, 0.27) * width,
        flow=rng.uniform(0.55, 1.4),
        shading=rng.uniform(0, 0.68),
        skipping=rng.uniform(0.03, 0.3),
    )
