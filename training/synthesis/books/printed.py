"""Printed pages: books, periodicals and modern documents."""

from dataclasses import dataclass, replace

import numpy as np

from training.synthesis.books.figures import add_stamp, add_table, initial, ornament, picture
from training.synthesis.books.leaf import Box, Leaf
from training.synthesis.books.ribbons import Ribbon, Ribbons
from training.synthesis.texts import pick


@dataclass(frozen=True)
class Design:
    """What the pages of one book share."""

    era: str  # bengali, early or modern
    text: Ribbon
    display: Ribbon  # for headings
    pitch: float  # from one baseline to the next
    columns: int
    gutter: float
    column_rule: bool
    verse: bool
    justified: bool
    paragraph_gap: float


def random_design(era: str, ribbons: Ribbons, height: int) -> Design:
    rng, kind = ribbons.rng, "bengali" if era == "bengali" else "print"
    columns = pick(
        {"bengali": (1, 1, 2, 2, 2, 3, 4), "early": (1,) * 6 + (2, 2, 3)}.get(era, (1, 1, 2, 3)), rng
    )
    pitch = height / rng.uniform(*{1: (22, 56), 2: (28, 72)}.get(columns, (50, 85)))
    size = pitch / rng.uniform(*{"bengali": (1.9, 3.1), "early": (1.9, 3.1)}.get(era, (2.3, 3.8)))
    face = ribbons.draw(kind)
    return Design(
        era,
        text=face.sized(size),
        display=(face if rng.random() < 0.5 else ribbons.draw(kind)).sized(size * rng.uniform(1.1, 2)),
        pitch=pitch,
        columns=columns,
        gutter=pitch * rng.uniform(0.55, 2.4),
        column_rule=rng.random() < (0.45 if era == "bengali" else 0.12),
        verse=era != "modern" and rng.random() < 0.25,
        justified=rng.random() < (0.5 if era == "modern" else 0.85),
        paragraph_gap=pitch * pick((0, 0, 0.5, 1), rng),
    )


def print_page(leaf: Leaf, design: Design) -> None:
    rng, pitch = leaf.rng, design.pitch
    left, right = leaf.width * rng.uniform((0.04, 0.78), (0.2, 0.96))
    top, bottom = leaf.height * rng.uniform((0.05, 0.8), (0.16, 0.95))
    is_title = rng.random() < 0.05
    if rng.random() < (0.5 if is_title else 0.13):
        add_stamp(leaf, design.text)
    if is_title:
        _title_page(leaf, design, (left, top, right, bottom))
        return
    notes_left = None
    if design.columns < 3 and rng.random() < 0.16:
        room = 0.13 * leaf.width
        on_left = rng.random() < 0.5
        notes_left = left * 0.5 if on_left else (right + leaf.width) / 2 - room
        gap = pitch * rng.uniform(0.4, 1.2)
        left, right = (notes_left + room + gap, right) if on_left else (left, notes_left - gap)
        _side_notes(leaf, design, (notes_left, top + 2 * pitch, notes_left + room, bottom))
    numbered = rng.random() < 0.8 and _head(leaf, design, left, right, top)
    top += pitch * pick((0.3, 0.4, 0.6, 1, 1.5), rng)
    _foot(leaf, design, left, right, bottom, numbered)
    if rng.random() < (0.35 if design.era == "bengali" else 0.18):
        bottom = _footnotes(leaf, design, left, right, bottom)
    elif rng.random() < 0.12:
        bottom = rng.uniform(top + 5 * pitch, bottom)
    _body(leaf, design, (left, top, right, bottom))


def _title_page(leaf: Leaf, design: Design, box: Box) -> None:
    rng, (left, y, right, bottom), boxes = leaf.rng, box, list[Box]()
    middle, width = (left + right) / 2, right - left
    while y < bottom - 2 * design.pitch:
        if len(boxes) > 2 and y < bottom - 190 and rng.random() < 0.2:
            side = rng.uniform(60, 150)
            device = leaf.paint(pick((picture, ornament), rng)(side, side, rng), middle - side / 2, y)
            leaf.mark("GraphicZone", [device])
            y += side + design.pitch
        size = leaf.height * (rng.uniform(0.018, 0.04) if len(boxes) < 2 else rng.uniform(0.006, 0.018))
        y += 2 * size
        boxes.append(leaf.write(design.display.sized(size), middle, y, width * rng.uniform(0.3, 1), 0.5))
        y += size + leaf.height * pick((0, 0.01, 0.02, 0.05, 0.1), rng)
    leaf.mark("TitlePageZone", boxes, 8)


def _head(leaf: Leaf, design: Design, left: float, right: float, baseline: float) -> bool:
    """The running title and the page's number. True if there is a number."""
    rng, size, width = leaf.rng, design.text.x_height, right - left
    face = pick((design.text, design.display), rng).sized(size * rng.uniform(0.85, 1.35))
    side, titled, numbered = pick((0, 1), rng), rng.random() < 0.85, rng.random() < 0.8
    if titled:
        anchor = 0.5 if rng.random() < 0.8 else 1 - side
        length = width * rng.uniform(0.2, 0.72)
        leaf.mark(
            "RunningTitleZone", [leaf.write(face, left + anchor * width, baseline, length, anchor, True)]
        )
        if anchor == 0.5 and length < 0.4 * width and design.era == "bengali" and rng.random() < 0.4:
            issue = leaf.write(face, right - side * width, baseline, 0.2 * width, 1 - side)
            leaf.mark("RunningTitleZone", [issue])
    if numbered:
        anchor = side if titled or rng.random() < 0.4 else 0.5
        number = leaf.write(face, left + anchor * width, baseline, size * rng.uniform(1.2, 3.6), anchor)
        leaf.mark("NumberingZone", [number])
    if titled and rng.random() < (0.1 if design.era == "early" else 0.5):
        leaf.rule(left, baseline + size, right, baseline + size + pick((1, 1, 2), rng))
    return numbered


def _foot(leaf: Leaf, design: Design, left: float, right: float, top: float, numbered: bool) -> None:
    rng, text, width = leaf.rng, design.text, right - left
    size = text.x_height
    if not numbered and design.era != "early" and rng.random() < 0.7:
        anchor, baseline = pick((0, 0.5, 0.5, 1), rng), top + design.pitch * rng.uniform(1.3, 2.5)
        number = leaf.write(text, left + anchor * width, baseline, size * rng.uniform(1.2, 3.6), anchor)
        leaf.mark("NumberingZone", [number])
        return
    baseline = top + design.pitch * rng.uniform(0.7, 1.2)
    if rng.random() < {"early": 0.4, "bengali": 0.12}.get(design.era, 0):
        x = left + width * rng.uniform(0.45, 0.78)
        leaf.mark("QuireMarksZone", [leaf.write(text, x, baseline, size * rng.uniform(1.5, 5), 0.5)])
    if design.era == "early" and rng.random() < 0.25:
        leaf.mark("QuireMarksZone", [leaf.write(text, right, baseline, size * rng.uniform(3, 7), 1)])


def _side_notes(leaf: Leaf, design: Design, box: Box) -> None:
    rng, (left, y, right, bottom) = leaf.rng, box
    face, pitch = design.text.sized(design.text.x_height * 0.75), design.pitch * 0.72
    while (y := y + rng.uniform(3 * pitch, leaf.height / 2.5)) < bottom - 5 * pitch:
        baselines = y + pitch * np.arange(rng.integers(1, 7))
        leaf.mark("MarginTextZone", [leaf.write(face, left, level, right - left) for level in baselines], 2)
        y = baselines[-1]


def _footnotes(leaf: Leaf, design: Design, left: float, right: float, bottom: float) -> float:
    """Returns where the main text must end."""
    rng, shrink = leaf.rng, leaf.rng.uniform(0.68, 0.86)
    face, pitch = design.text.sized(design.text.x_height * shrink), design.pitch * shrink * 0.95
    count = int(rng.integers(1, 8))
    top = bottom - count * pitch
    small = replace(design, text=face, pitch=pitch, verse=False, paragraph_gap=0)
    spans = _column_spans(design, left, right) if rng.random() < 0.4 else [(left, right)]
    for start, end in spans:
        leaf.mark("MarginTextZone", _lines(leaf, small, (start, top, end, bottom + 1), 0.4), 2)
    if rng.random() < 0.75:
        leaf.rule(left, top - 0.3 * pitch, left + (right - left) * pick((0.2, 0.3, 1, 1), rng), 0)
    return top - design.pitch * rng.uniform(0.7, 1.5)


def _column_spans(design: Design, left: float, right: float) -> list[tuple[float, float]]:
    step = (right - left + design.gutter) / design.columns
    return [(x, x + step - design.gutter) for x in left + step * np.arange(design.columns)]


def _body(leaf: Leaf, design: Design, box: Box) -> None:
    """Bands of columns, parted by what spans the page: a heading, a picture or a table."""
    rng, pitch, (left, y, right, bottom) = leaf.rng, design.pitch, box
    if design.era != "modern" and rng.random() < 0.12:
        band = leaf.paint(ornament(pitch * rng.uniform(1, 3.5), right - left, rng), left, y + 4)
        leaf.mark("GraphicZone", [band])
        y = band[3] + 0.5 * pitch
    if design.columns == 1:
        _column(leaf, design, (left, y, right, bottom))
        return
    is_first = True
    while y < bottom - 4 * pitch:
        if not is_first or rng.random() < 0.3:
            if rng.random() < 0.65 or bottom - y < 14 * pitch:
                heading = _heading(leaf, design, left, right, y)
                leaf.mark("MainZone", heading)
                y = heading[-1][3] + pitch * rng.uniform(0.5, 1.3)
            else:
                y = _figure(leaf, design, (left, y, right, bottom), rng.random() < 0.5)
        end = rng.uniform(y + 4 * pitch, max(bottom, y + 4 * pitch)) if rng.random() < 0.2 else bottom
        spans = _column_spans(design, left, right)
        for start, stop in spans:
            is_short = stop == spans[-1][1] and rng.random() < 0.15
            _column(leaf, design, (start, y, stop, y + (end - y) * (rng.uniform(0.2, 1) if is_short else 1)))
            if design.column_rule and start > left and end > y:
                leaf.rule(start - design.gutter / 2, y, 0, end)
        y, is_first = end + pitch * rng.uniform(0.6, 1.5), False


def _column(leaf: Leaf, design: Design, box: Box) -> None:
    rng, pitch, (left, y, right, bottom) = leaf.rng, design.pitch, box
    boxes: list[Box] = []
    while y < bottom - pitch:
        chance = rng.random() * (1 if design.era == "modern" else 3)
        if chance < 0.3 and bottom - y > 9 * pitch:
            leaf.mark("MainZone", boxes)
            boxes, y = [], _figure(leaf, design, (left, y + 0.6 * pitch, right, bottom), chance < 0.18)
            continue
        opens = rng.random() < (0.3 if boxes else 0.15) and bottom - y > 9 * pitch
        if opens:
            boxes += _heading(leaf, design, left, right, y + pitch * rng.uniform(0, 1.5) * bool(boxes))
            y = boxes[-1][3] + pitch * rng.uniform(0.1, 1)
        if design.era == "early" and rng.random() < (0.7 if opens else 0.06) and bottom - y > 6 * pitch:
            side = min(pitch * pick((2, 2, 2, 3, 4, 5), rng), (right - left) / 2)
            capital = leaf.paint(initial(side - 0.3 * pitch, rng), left, y + 0.3 * pitch)
            leaf.mark("DropCapitalZone", [capital], 2)
            boxes += [capital, *_lines(leaf, design, (left + side, y, right, y + side + 1), 0)]
            y += side
        end = min(bottom, y + pitch * int(rng.integers(5, 40)) + 1)
        boxes += _lines(leaf, design, (left, y, right, end), 0.12)
        y = end
    leaf.mark("MainZone", boxes)


def _lines(leaf: Leaf, design: Design, box: Box, break_chance: float) -> list[Box]:
    rng, (left, y, right, bottom) = leaf.rng, box
    boxes, indented = [], False
    while (y := y + design.pitch) <= bottom:
        ends, start = rng.random() < break_chance, left + indented * 1.2 * design.pitch
        share = rng.uniform(0.6, 1) if design.verse else rng.uniform(0.12, 0.9) if ends else 1
        full = design.justified and share == 1
        baseline = y - 0.7 * design.text.x_height
        boxes.append(leaf.write(design.text, start, baseline, (right - start) * share, full=full))
        indented, y = ends, y + ends * design.paragraph_gap
    return boxes


def _heading(leaf: Leaf, design: Design, left: float, right: float, y: float) -> list[Box]:
    rng, face, width = leaf.rng, design.display, right - left
    anchor = 0 if design.era == "modern" and rng.random() < 0.5 else 0.5
    baselines = y + face.x_height * (1.9 + rng.uniform(2.4, 3.4) * np.arange(pick((1, 1, 2, 3), rng)))
    return [
        leaf.write(face, left + anchor * width, y, width * rng.uniform(0.3, 0.9), anchor) for y in baselines
    ]


def _figure(leaf: Leaf, design: Design, room: Box, is_table: bool) -> float:
    """Returns where the text may go on."""
    rng, (left, top, right, bottom) = leaf.rng, room
    end = top + rng.uniform(5 * design.pitch, max(6 * design.pitch, 0.7 * (bottom - top)))
    inset = (right - left) * pick((0, 0, 0.08, 0.18), rng)
    if is_table:
        add_table(leaf, design.text, (left + inset, top, right - inset, end), ruled=False)
    else:
        drawn = picture(end - top, right - left - 2 * inset, rng)
        leaf.mark("GraphicZone", [leaf.paint(drawn, left + inset, top)])
    return end + design.pitch * rng.uniform(0.6, 1.4)
