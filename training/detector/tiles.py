"""What the detector learns from: parts of pages, at any size and in any direction, with flaws."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from training.detector.real_pages import RealPages
from training.synthesis.pages import flaws, marks
from training.synthesis.pages.sheet import LabelledPage, rectangle, turning
from training.synthesis.pages.source import PageSource
from training.synthesis.pages.textures import beside_texture
from training.synthesis.texts import pick

TILE = (256, 352)  # many small parts of pages teach more in a second than a few whole ones
ROTATIONS = {0: 0.62, 90: 0.07, 180: 0.24, 270: 0.07}
# The first pass sees writing at any size, and the second at the best one.
ZOOMS = {(0.72, 1.35): 0.68, (0.16, 0.72): 0.25, (1.35, 6.0): 0.07}
MARKS = {
    marks.struck_out: 0.42,
    marks.partly_in_colour: 0.07,
    marks.corrected: 0.1,
    marks.signed: 0.07,
    marks.stamped: 0.08,
}
FLAWS = {flaws.darkly_ruled: 0.06, flaws.partly_hidden: 0.08, flaws.softened: 0.16}
SHOW_THROUGH_SHARE, BLANK_FRONT_SHARE, PIECED_SHARE = 0.2, 0.2, 0.12
TEXTURE_SHARE = 0.13
SPARED_SHARE = 0.85  # of flawed pages get no strikes
LEAST_MARKED = 4  # the x-height, in pixels, of writing on which a mark can be seen


class Tiles:
    """The same pages, materials and seed give the same tiles."""

    def __init__(
        self, real: RealPages | None, synthetic_share: float, materials: Path | None, seed: int
    ) -> None:
        self._share = synthetic_share
        self._synthetic, self._rng = PageSource(materials, seed), np.random.default_rng([seed, 1])
        self._real = real.drawn(self._rng) if real else None
        self._recent: deque[LabelledPage] = deque(maxlen=12)
        self._backs: dict[tuple[int, int], LabelledPage] = {}

    def draw(self) -> LabelledPage:
        rng = self._rng
        rotation = int(rng.choice(list(ROTATIONS), p=list(ROTATIONS.values())))
        height, width = TILE[::-1] if rotation % 180 else TILE
        tile = self._disturbed(self._plain(height, width)).turned(rotation)
        self._recent.append(tile)
        return self._pieced(tile, pick(self._recent, rng)) if rng.random() < PIECED_SHARE else tile

    def _plain(self, height: int, width: int) -> LabelledPage:
        rng = self._rng
        zoom = float(
            np.exp(rng.uniform(*np.log(list(ZOOMS)[rng.choice(len(ZOOMS), p=list(ZOOMS.values()))])))
        )
        if self._real and rng.random() >= self._share:
            return next(self._real).part(height, width, zoom, rng)
        if 0.72 < zoom < 1.35:  # drawn pages vary that much by themselves
            return self._synthetic.draw(height, width)
        rows, columns = (int(np.clip(side / zoom, 160, 1.5 * side)) for side in (height, width))
        page = self._synthetic.draw(rows, columns, whole=zoom < 1).scaled(zoom)
        shift = rng.random(2) * np.subtract((width, height), page.image.shape[1::-1])
        page = page.seen_through(turning(0, *shift.round()), height, width)
        # Large writing is no more blurred than small, so an enlargement is sharpened.
        return (
            replace(page, image=cv2.addWeighted(page.image, 1.8, page.image, 0, -130)) if zoom > 2 else page
        )

    def _disturbed(self, page: LabelledPage) -> LabelledPage:
        rng, shape = self._rng, page.image.shape[:2]
        back, self._backs[shape] = self._backs.get(shape), page
        own_flaws = [flaw for flaw, share in FLAWS.items() if rng.random() < share]
        # Blur, dark ruling and Bengali's headline all mimic a strike. In such doubt a word is better read.
        is_spared = page.is_letterpress or (own_flaws and rng.random() < SPARED_SHARE)
        for mark, share in MARKS.items():
            if is_spared and mark is marks.struck_out:
                continue
            if rng.random() < share and page.boxes and page.boxes[0].x_height > LEAST_MARKED:
                page = mark(page, self._synthetic.hands)
        if back and rng.random() < SHOW_THROUGH_SHARE:
            if rng.random() < BLANK_FRONT_SHARE:
                top = int(rng.choice([0, int(rng.integers(shape[0]))])) - 99
                page = marks.cleared(page, rectangle(-999, top if top > 0 else -999, 9999, 9999))
            page = flaws.showing_through(page, back, rng)
        if rng.random() < TEXTURE_SHARE:
            page = beside_texture(page, rng)
        for flaw in own_flaws:
            page = flaw(page, rng) if page.boxes else page
        return page

    def _pieced(self, tile: LabelledPage, other: LabelledPage) -> LabelledPage:
        """Two sheets side by side, or writing of two sizes or directions on one."""
        if other is tile or tile.areas or other.areas:
            return tile
        first, second = np.array([[-999.0, -999], [9999, 9999]]), np.array([[-999.0, -999], [9999, 9999]])
        axis = self._rng.integers(2)
        first[1, axis] = second[0, axis] = self._rng.uniform(0.2, 0.8) * TILE[1 - axis]
        one, two = marks.cleared(tile, rectangle(*second.flat)), marks.cleared(other, rectangle(*first.flat))
        boxes = one.boxes + [replace(box, line=box.line + 10**6 * (box.line >= 0)) for box in two.boxes]
        return LabelledPage(cv2.min(one.image, two.image), boxes, one.unsure + two.unsure)
