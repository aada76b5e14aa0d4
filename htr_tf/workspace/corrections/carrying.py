"""Lays corrections over a new reading of their page, whose lines may be cut, joined and numbered otherwise.

A corrected line keeps its own box, and displaces the words that the new reading found in that place.
"""

from copy import deepcopy
from dataclasses import replace
from itertools import groupby

import shapely

from htr_tf.document import Line, Page, Region
from htr_tf.workspace.corrections.geometry import hull, part_of_line, shape
from htr_tf.workspace.corrections.sheet import Sheet, Zone, renamed, settle

# Of the smaller of two lines. Neighbours overlap less than this, through their ascenders and descenders.
SAME_LINE_OVERLAP = 0.4


def carry_corrections(old: Sheet, page: Page, reading: str) -> Sheet:
    new = Sheet(reading, deepcopy(page), zones=old.zones)
    for line in old.base.lines:
        if edit := old.edits.get(line.id):
            carried = renamed(line)
            new.edits[carried.id] = edit
            area = shape(line.polygon).union(shape(edit.former_box or line.polygon))
            if not _displace(new, carried, area):
                new.insert(carried)
    for number, zone in enumerate(new.zones):
        new.base.regions = [part for region in new.base.regions for part in _zoned(region, zone, number)]
    return new


def _displace(sheet: Sheet, carried: Line, area: shapely.Geometry) -> bool:
    """Puts a line where the first of the words in its area stood. False if there were none."""
    placed = False
    for region in list(sheet.base.regions):
        lines = []
        for line in region.lines:
            for part in [line] if line.id in sheet.edits else _cut(line, area):
                if part is not None:
                    lines.append(part)
                elif not placed:
                    lines.append(carried)
                    placed = True
        if region.lines and not lines:
            sheet.base.regions.remove(region)
        region.lines = lines
        if carried in lines:
            settle(region, carried)
    return placed


def _cut(line: Line, area: shapely.Geometry) -> list[Line | None]:
    """The line's stretches in order, with None for each that lies in the area."""
    outline = shape(line.polygon)
    if outline.intersection(area).area <= SAME_LINE_OVERLAP * min(outline.area, area.area):
        return [line]
    if not line.words:
        return [None]
    runs = [
        (inside, list(words))
        for inside, words in groupby(line.words, lambda word: area.covers(shape(word.polygon).centroid))
    ]
    if not any(inside for inside, _ in runs):
        return [line]
    return [None if inside else part_of_line(line, words) for inside, words in runs]


def _zoned(region: Region, zone: Zone, number: int) -> list[Region]:
    """The region with the zone's type, or in parts if only some of its lines lie in the zone."""
    area = shape(zone.polygon)
    runs = [
        (zone.type if inside else region.type, list(lines))
        for inside, lines in groupby(region.lines, lambda line: area.covers(shape(line.polygon).centroid))
    ]
    types = {zone_type for zone_type, _ in runs} or {region.type}
    if len(types) == 1:
        return [replace(region, type=types.pop())]
    if region.cells:  # a table stays whole
        return [region]
    return [
        Region(f"{region.id}_{number}_{part}", zone_type, hull(line.polygon for line in lines), lines)
        for part, (zone_type, lines) in enumerate(runs)
    ]
