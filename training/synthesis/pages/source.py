"""An endless supply of synthetic pages."""

from pathlib import Path

from training.synthesis.pages.binding import bound
from training.synthesis.pages.camera import viewed
from training.synthesis.pages.cells import table_sheet
from training.synthesis.pages.hands import Hands
from training.synthesis.pages.layout import written_sheet
from training.synthesis.pages.paper import on_paper
from training.synthesis.pages.sheet import LabelledPage

BEYOND_VIEW = (64, 160)  # rows and columns by which the sheet is larger than the picture
WHOLE_MARGIN = 24
TABLE_SHARE = 0.09
BOUND_SHARE = 0.2


class PageSource:
    """The same materials and seed give the same pages. Not for several threads at once."""

    def __init__(self, materials: Path | None, seed: int) -> None:
        self.hands = Hands(materials, seed)

    def draw(self, height: int, width: int, whole: bool = False) -> LabelledPage:
        """Part of a page, at about the scale at which the detector is run; or a small page, whole."""
        rng = self.hands.rng
        rows, columns = (-WHOLE_MARGIN, -WHOLE_MARGIN) if whole else BEYOND_VIEW
        fill = table_sheet if rng.random() < TABLE_SHARE else written_sheet
        writing = fill(self.hands, height + rows, width + columns)
        image = on_paper(writing, rng)
        sheet = LabelledPage(image, writing.boxes, writing.unsure, writing.areas, writing.is_letterpress)
        return viewed(
            bound(sheet, rng) if not whole and rng.random() < BOUND_SHARE else sheet, height, width, rng
        )
