"""Lays a transcription, once it is aligned with the ink, over the lines of a sheet."""

import secrets
from collections import defaultdict

from htr_tf.document import Page, Word
from htr_tf.evaluation import WILDCARD
from htr_tf.workspace.corrections.geometry import place_along, shape
from htr_tf.workspace.corrections.sheet import Sheet


def lay_transcription(sheet: Sheet, aligned: Page) -> None:
    """Ink that the text lacks keeps its reading. What the user typed differently is kept beside the new."""
    lines = [line for line in sheet.base.lines if not sheet.edit_of(line).deleted]
    areas = [shape(line.polygon) for line in lines]
    placed: dict[int, list[Word]] = defaultdict(list)
    for word in aligned.words:
        box = shape(word.polygon)
        shares = [area.intersection(box).area for area in areas]
        if word.text != WILDCARD and any(shares):
            placed[shares.index(max(shares))].append(word)
    for place, words in placed.items():
        line, boxes = lines[place], [shape(word.polygon) for word in words]
        for own in line.words:
            box = shape(own.polygon)
            if not any(box.intersection(other).area > min(box.area, other.area) / 2 for other in boxes):
                words.append(own)
        words.sort(key=lambda word: place_along(line, word.polygon))
        sheet.write(line.id, " ".join(word.text for word in words), secrets.token_hex(4), after=())
