"""One page under correction: what the model read, and what the user did to it, kept apart."""

import secrets
import unicodedata
from dataclasses import dataclass, field, replace
from statistics import fmean

from htr_tf.document import Line, Page, Polygon, Region, Word
from htr_tf.errors import InputError
from htr_tf.formats.words import matching_words
from htr_tf.workspace.corrections.geometry import comes_before, hull, shape


@dataclass
class Edit:
    text: str | None = None  # None while the model's reading stands
    checked: bool = False  # the user says that the whole line is right
    deleted: bool = False
    former_box: Polygon | None = None  # set once the user has drawn the box: where the line first stood

    @property
    def is_empty(self) -> bool:
        return self == Edit()


@dataclass
class Zone:
    """An area to which the user gave a region type."""

    type: str
    polygon: Polygon


@dataclass
class Sheet:
    reading: str  # the fingerprint of the reader, without which the ids of lines mean nothing
    base: Page  # the model's text, in the boxes as the user left them; deleted lines stay, for undoing
    edits: dict[str, Edit] = field(default_factory=dict)  # by line id
    zones: list[Zone] = field(default_factory=list)

    @property
    def page(self) -> Page:
        """With every correction applied."""
        regions = []
        for region in self.base.regions:
            lines = [self.corrected(line) for line in region.lines if not self.edit_of(line).deleted]
            if region.cells and not region.type.startswith("TableZone"):  # the user says that it is none
                region, lines = replace(region, cells=[]), [replace(line, cell=None) for line in lines]
            if lines or not region.lines:
                regions.append(replace(region, lines=lines))
        return replace(self.base, regions=regions)

    @property
    def corrected_lines(self) -> list[Line]:
        """The lines whose text the user typed or confirmed: material for training."""
        return [line for line in self.page.lines if self.edit_of(line).text]

    @property
    def open_confidence(self) -> float | None:
        """The mean confidence of the lines still to be corrected; None if there are none."""
        remaining = [line.confidence or 0.0 for line in self.page.lines if self.edit_of(line).text is None]
        return fmean(remaining) if remaining else None

    def edit_of(self, line: Line) -> Edit:
        return self.edits.get(line.id, Edit())

    def corrected(self, line: Line) -> Line:
        edit = self.edit_of(line)
        if edit.text is None:
            return line
        as_read = {(word.text, tuple(word.polygon)) for word in line.words}
        words = [
            word if (word.text, tuple(word.polygon)) in as_read and not edit.checked else _certain(word)
            for word in matching_words(replace(line, text=edit.text))
        ]
        confidence = fmean(word.confidence or 0.0 for word in words) if words else 1.0
        return replace(line, text=edit.text, words=words, confidence=confidence)

    def set_text(self, line_id: str, text: str | None, *, checked: bool = False) -> None:
        """None brings the model's reading back."""
        line = self._find(line_id)[1]
        if text is not None:
            text = unicodedata.normalize("NFC", " ".join(text.split()))
        if text == line.text and not checked:
            text = None  # typed and taken back, which says nothing about the rest of the line
        self._keep(line_id, replace(self.edit_of(line), text=text, checked=checked and text is not None))

    def set_deleted(self, line_id: str, deleted: bool) -> None:
        self._keep(line_id, replace(self.edit_of(self._find(line_id)[1]), deleted=deleted))

    def set_box(self, line_id: str, read_in_box: Line) -> None:
        """Puts a fresh reading in a line's place. Text that the user typed there stays."""
        region, line = self._find(line_id)
        region.lines[region.lines.index(line)] = fresh = renamed(read_in_box, line_id)
        fresh.starts_paragraph = line.starts_paragraph
        settle(region, fresh)
        edit = self.edit_of(line)
        self._keep(line_id, replace(edit, former_box=edit.former_box or line.polygon))

    def add_line(self, read_in_box: Line) -> str:
        """Adds a line that the detector missed, and returns its id."""
        line = renamed(read_in_box)
        self.insert(line)
        self._keep(line.id, Edit(former_box=line.polygon))
        return line.id

    def set_region_type(self, line_id: str, zone_type: str) -> None:
        """For the region that holds the line."""
        region = self._find(line_id)[0]
        region.type = zone_type
        self.zones = [zone for zone in self.zones if zone.polygon != region.polygon]
        self.zones.append(Zone(zone_type, region.polygon))

    def insert(self, line: Line) -> None:
        """Next to the nearest line, in reading order, or in the table that it lies in."""
        area = shape(line.polygon)
        tables = [
            each for each in self.base.regions if each.cells and shape(each.polygon).covers(area.centroid)
        ]
        neighbours = [(region, other) for region in tables or self.base.regions for other in region.lines]
        own = Region(f"{line.id}_region", "MainZone", line.polygon, [line])
        if not neighbours:
            self.base.regions.append(own)
            settle(own, line)
            return
        region, nearest = min(neighbours, key=lambda pair: shape(pair[1].polygon).distance(area.centroid))
        follows = not comes_before(line, nearest)
        if region.cells and not tables:  # a caption, say
            self.base.regions.insert(self.base.regions.index(region) + follows, region := own)
        else:
            region.lines.insert(region.lines.index(nearest) + follows, line)
        settle(region, line)

    def _keep(self, line_id: str, edit: Edit) -> None:
        self.edits[line_id] = edit
        if edit.is_empty:
            del self.edits[line_id]

    def _find(self, line_id: str) -> tuple[Region, Line]:
        for region in self.base.regions:
            for line in region.lines:
                if line.id == line_id:
                    return region, line
        raise InputError("that line is no longer on the page; reload it")


def renamed(line: Line, line_id: str | None = None) -> Line:
    """Under the given id, or else one that no reading will ever use."""
    line_id = line_id or f"line_{secrets.token_hex(6)}"
    words = [replace(word, id=f"{line_id}_w{number}") for number, word in enumerate(line.words, 1)]
    return replace(line, id=line_id, words=words)


def settle(region: Region, line: Line) -> None:
    """Makes room for a line that has come into the region. In a table, it joins the cell that it lies in."""
    line.cell = None
    if region.cells:
        middle = shape(line.polygon).centroid
        cell = min(region.cells, key=lambda cell: shape(cell.polygon).distance(middle))
        line.cell = (cell.row, cell.column)
        region.lines.sort(key=lambda line: line.cell or (0, 0))
    if not shape(region.polygon).covers(shape(line.polygon)):
        region.polygon = hull([region.polygon, line.polygon])


def _certain(word: Word) -> Word:
    return replace(word, confidence=1.0, alternatives=[])
