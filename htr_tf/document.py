"""The result of reading: Document > Page > Region > Line > Word, each level in reading order.

Points are (x, y) in pixels of the image as a viewer shows it. Our own word and line polygons
start at the writing's top left corner and run clockwise, whichever way the page is turned.
"""

from collections.abc import Sized
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import mode

from htr_tf.text.hyphens import joined

Point = tuple[int, int]
Polygon = list[Point]

DOUBTFUL = 0.5  # words with a lower confidence are marked as doubtful
ERRORS_IN_DOUBT = 1.4  # a page's CER over its `doubt`, from benchmarks.confidence
UNREAD, HIDDEN = "unread_ink", "hidden_writing"  # the kinds of warning for writing that is missing
WRITTEN_SHARE = 0.4  # of the area that those outline
WILDCARD = "¤"  # in a transcription, a stretch that was not transcribed
FAILED = "failed"  # the kind of warning on a page that could not be read
LOOSE_LINE = "loose_line"  # the kind of warning for an imported line that is in no block


@dataclass
class Word:
    """A word, with its outline in the image's pixels."""

    id: str
    text: str
    polygon: Polygon
    confidence: float | None = None  # the probability that it is right; None if an imported file has none
    alternatives: list[str] = field(default_factory=list)  # the next-best readings, best first
    colour: str | None = None  # as #rrggbb, if its ink differs from the page's main ink
    chances: list[float] = field(default_factory=list)  # each alternative's probability, where known

    @property
    def is_doubtful(self) -> bool:
        """Whether its confidence is below 0.5."""
        return self.confidence is not None and self.confidence < DOUBTFUL


@dataclass
class Line:
    """A line of text, with its outline and baseline in the image's pixels."""

    id: str
    text: str
    polygon: Polygon
    baseline: list[Point] = field(default_factory=list)
    confidence: float | None = None
    words: list[Word] = field(default_factory=list)  # an imported line may have text and no words
    type: str = ""  # the line type from an imported file, such as HeadingLine
    cell: tuple[int, int] | None = None  # in a table, the row and column of its cell
    starts_paragraph: bool = False  # whether it begins a new paragraph within its region


@dataclass
class Cell:
    """The position of a cell in a table. `Region.filled_cells` gives its text."""

    row: int  # counted from 0, as is the column
    column: int
    polygon: Polygon
    row_span: int = 1
    column_span: int = 1


@dataclass
class Region:
    """A block of the page, such as a column of text, a margin note or a table."""

    id: str
    type: str  # a SegmOnto zone, such as MainZone or MainZone:column#1
    polygon: Polygon
    lines: list[Line] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)  # if it is a table, all its cells, row by row

    @property
    def filled_cells(self) -> list[tuple[Cell, list[Line]]]:
        """Each cell of a table, with its lines. A line with no `cell` joins the previous line's cell."""
        filled: list[tuple[Cell, list[Line]]] = [(cell, []) for cell in self.cells]
        places: dict[object, list[Line]] = {(cell.row, cell.column): lines for cell, lines in filled}
        current = filled[0][1] if filled else []
        for line in self.lines:
            current = places.get(line.cell, current)
            current.append(line)
        return filled

    @property
    def shape(self) -> tuple[int, int]:
        """A table's number of rows and number of columns."""
        return (
            max((cell.row + cell.row_span for cell in self.cells), default=0),
            max((cell.column + cell.column_span for cell in self.cells), default=0),
        )

    @property
    def rows(self) -> list[list[str]]:
        """A table's text, in rows of equal length. A spanning cell's text is in its top left position."""
        height, width = self.shape
        rows = [[""] * width for _ in range(height)]
        for cell, lines in self.filled_cells:
            rows[cell.row][cell.column] = _text(lines)
        return rows

    @property
    def text(self) -> str:
        """Its lines of text. A table is given row by row, with tabs between the cells."""
        if self.cells:
            rows = ([joined(text.split("\n")) for text in row] for row in self.rows if any(row))
            return "\n".join(map("\t".join, rows))
        return _text(self.lines)


@dataclass
class PageWarning:
    """A problem with a page, such as ink that was not read."""

    kind: str
    message: str
    polygon: Polygon | None = None  # where the problem is; None if it concerns the whole page


@dataclass
class Page:
    """One page of a document. `width` and `height` are in the image's pixels."""

    width: int
    height: int
    regions: list[Region] = field(default_factory=list)
    rotation: int = 0  # the clockwise turn that sets the writing upright: 0, 90, 180 or 270
    number: int | None = None  # its page number in the source file, from 1; if None, use its position
    model: str = ""  # the name of the model that read it
    warnings: list[PageWarning] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        """All its lines, in reading order."""
        return [line for region in self.regions for line in region.lines]

    @property
    def words(self) -> list[Word]:
        """All its words, in reading order."""
        return [word for line in self.lines for word in line.words]

    @property
    def text(self) -> str:
        """Its text, with the line breaks of the page."""
        return "\n".join(region.text for region in self.regions if region.text)

    @property
    def doubt(self) -> float | None:
        """How doubtful its words are, for each character; None if no word has a confidence.

        A word's errors grow about as the square of 1 less its confidence, and as the root of its length.
        """
        known = [word for word in self.words if word.confidence is not None]
        wrong = sum(len(word.text) ** 0.5 * (1 - (word.confidence or 0)) ** 2 for word in known)
        return wrong / max(sum(len(word.text) for word in self.words), 1) if known else None

    @property
    def expected_cer(self) -> float | None:
        """An estimate of its character error rate, from the words' confidence and the writing left unread."""
        if (doubt := self.doubt) is None:
            return None
        gaps = [warning.polygon or [] for warning in self.warnings if warning.kind in (UNREAD, HIDDEN)]
        unread = WRITTEN_SHARE * sum(map(_area, gaps))
        lost = unread and unread / (unread + sum(_area(word.polygon) for word in self.words))
        return round(lost + (1 - lost) * min(ERRORS_IN_DOUBT * doubt, 1), 4)

    @property
    def failure(self) -> str | None:
        """Why the page could not be read, or None. A failed page is empty, and one pixel in size."""
        return next((warning.message for warning in self.warnings if warning.kind == FAILED), None)

    def __repr__(self) -> str:
        if self.failure:
            return f"<Page: failed, {self.failure}>"
        counts = (_counted(self.lines, "line"), _counted(self.words, "word"))
        warnings = f", {_counted(self.warnings, 'warning')}" if self.warnings else ""
        return f"<Page {self.width} x {self.height}: {', '.join(counts)}{warnings}>"


@dataclass
class Document:
    """The result of reading one file."""

    source: str  # the name of the input file
    model: str
    pages: list[Page] = field(default_factory=list)
    # The input file's path or content, from which a PDF export gets the images. It is never serialised.
    origin: Path | bytes | None = field(default=None, repr=False, compare=False)

    def __repr__(self) -> str:
        words = [word for page in self.pages for word in page.words]
        failed = f", {len(self.failures)} failed" if self.failures else ""
        counts = f"{_counted(self.pages, 'page')}{failed}, {_counted(words, 'word')}"
        return f"<Document {self.source!r}: {counts}, model {self.model!r}>"

    def _repr_html_(self) -> str:
        from htr_tf.formats.notebook import as_html  # it imports this module

        return as_html(self)

    @property
    def numbered_pages(self) -> list[tuple[int, Page]]:
        """Each page with its number in the source file."""
        return [(page.number or place, page) for place, page in enumerate(self.pages, 1)]

    @property
    def is_paged(self) -> bool:
        """Whether the source file has several pages, even if only one of them was read."""
        return len(self.pages) > 1 or any(page.number for page in self.pages)

    @property
    def failures(self) -> dict[int, str]:
        """The cause for each page that could not be read, keyed by page number."""
        return {number: cause for number, page in self.numbered_pages if (cause := page.failure)}

    @property
    def main_model(self) -> str:
        """The model that read most of the pages."""
        return mode([page.model for page in self.pages if page.model] or [self.model])

    @property
    def text(self) -> str:
        """The text of all pages, with their line breaks, and an empty line between pages."""
        return "\n\n".join(gap_mark(page, number) or page.text for number, page in self.numbered_pages)

    @property
    def flowing_text(self) -> str:
        """The text with each paragraph on one line, and with words hyphenated across lines joined."""
        from htr_tf.formats import flowing  # it imports this module

        return flowing.text_of(self)

    def export(self, format: str) -> bytes:
        """Returns the content of a file in `format`, which is any name that `htr-tf read --format` takes."""
        from htr_tf import formats  # it imports this module

        return formats.export(self, format)


def gap_mark(page: Page, number: int) -> str:
    """The note that replaces the text of a page that could not be read. Empty for any other page."""
    return f"[page {number} could not be read: {page.failure}]" if page.failure else ""


def _area(polygon: Polygon) -> float:
    sides = pairwise(polygon + polygon[:1])
    return abs(sum(x * next_y - y * next_x for (x, y), (next_x, next_y) in sides)) / 2


def _counted(items: Sized, noun: str) -> str:
    return f"{len(items):,} {noun}{'' if len(items) == 1 else 's'}"


def _text(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines if line.text)
