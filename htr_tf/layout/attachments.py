"""Writing that is read by itself and then joins a line: an inserted word, an initial."""

import numpy as np

from htr_tf.geometry.boxes import Initial, text_height
from htr_tf.geometry.chains import Chain, core_at, span

INTERLINEAR = 0.68  # of the step from line to line
LONGEST_INSERTION = 0.45  # of its line


def with_initial(lines: list[Chain], initial: Initial) -> list[Chain]:
    """With the initial as a line before the first that starts beside it, if any does."""
    for place, line in enumerate(lines):
        across, down = line[0].start - initial.end
        if -line[0].height < across < 2 * line[0].height and -initial.above < down < initial.below:
            return [*lines[:place], [initial], *lines[place:]]
    return lines


def hosts(lines: list[Chain]) -> dict[int, int]:
    """For each line that is an initial or an insertion, the line that it joins."""
    joins = {place: place + 1 for place, line in enumerate(lines[:-1]) if isinstance(line[0], Initial)}
    spans = np.array([span(line) for line in lines]).reshape(-1, 2)
    lengths = spans[:, 1] - spans[:, 0]
    is_long = lengths > LONGEST_INSERTION * lengths.max(initial=0)
    full = np.flatnonzero(is_long)
    if len(full) < 2:
        return joins
    x, height = float(spans[full].mean()), text_height([box for place in full for box in lines[place]])
    # On a title page or a form, most long lines are not neighbours.
    pitch = float(np.quantile(np.diff([core_at(lines[place], x) for place in full]), 0.25, method="nearest"))
    for place in np.flatnonzero(~is_long[:-1]).tolist():
        host = next((other for other in range(place + 1, len(lines)) if is_long[other]), place)
        x, (left, right) = spans[place].mean(), spans[host]
        if place in joins or not left + height < x < right or host == place:
            continue
        level = core_at(lines[place], x)
        rise = core_at(lines[host], x) - level
        drop = min((level - core_at(lines[other], x) for other in full[full < place][-1:]), default=pitch)
        is_between = rise + drop < 1.4 * pitch or rise < 0.55 * pitch
        is_small = text_height(lines[place]) < 1.25 * height and spans[place, 0] > left + height / 2
        if 0 < rise < min(INTERLINEAR * pitch, 1.7 * height) and is_between and is_small:
            joins[place] = host
    return joins
