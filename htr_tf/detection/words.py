"""Finds all the words of a cleaned page. A small pass gives scale and direction, and a full one the rest."""

from dataclasses import dataclass, field
from itertools import compress
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from htr_tf.detection.east_maps import STRIDE
from htr_tf.detection.ink_maps import BEST_HEIGHT, InkMaps, Map, Patch
from htr_tf.detection.morphology import morphology_steps, morphology_words
from htr_tf.detection.passes import MAX_SCALE, Detector, Pass
from htr_tf.errors import UsageError
from htr_tf.geometry.boxes import WordBox, text_angle, text_score, turn_of
from htr_tf.geometry.pixels import turned

SURVEY_PIXELS = 300_000
SURVEY_SCALES = (1 / 6, 1.0)  # the least and the greatest
SHARP_HEIGHT = 27.0  # is enough for writing that needs no enlarging
MIN_TILT = np.radians(3)
FAINT_WRITING = 0.15  # the full pass takes in whatever has this chance in the small one
MARGIN = 3  # text heights around that
RIGHT_SIZE = 1.45  # a pass at a scale that is off by more is made again
OTHER_SIZE = 1.9  # a part of the page whose writing differs by more gets a pass of its own
MISSED_SIZE = 1.25  # and so does one that is larger by this much, if it got no boxes
SURE_HEADING = 0.3
SURE_AXIS = 0.75  # lines of words give nearly 1; lone figures hardly show their tilt
LEAST_LENGTH = 1.2  # of such a part, in its own text heights
LEAST_HEIGHT = 7  # pixels
HEADLINE = 100  # pixels
MOST_PARTS = 12
LIKELY_WRITING = 0.7
SURE_WORDS = 0.7  # the detector's score


class TurnedPart(NamedTuple):
    """Writing that seems to run another way than its page."""

    words: list[WordBox]
    displaced: list[WordBox]  # what was found there when it was taken to run with the page


@dataclass(frozen=True, eq=False)
class Findings:
    page: np.ndarray  # upright
    rotation: int  # the clockwise turn that made it so
    maps: InkMaps
    boxes: list[WordBox]
    turned_parts: list[TurnedPart] = field(default_factory=list)
    is_direction_sure: bool = True
    missed: list[np.ndarray] = field(default_factory=list)  # outlines of large writing that gave no words

    @property
    def words(self) -> list[WordBox]:
        return self.boxes + [box for part in self.turned_parts for box in part.words]


class _Turn(NamedTuple):
    """The full pass over a page that was turned one way."""

    rotation: int
    page: np.ndarray
    survey: InkMaps  # turned with it
    full: Pass

    @property
    def lead(self) -> float:
        """From 1 if the writing is now surely upright, to -1 if it is surely upside down."""
        return self.full.maps.writing.heading.real if self.full.maps.writing else 1

    @property
    def likelihood(self) -> float:
        """Most pages come upright, and few upside down."""
        return self.lead + SURE_HEADING * float(np.cos(np.radians(self.rotation)))


class WordFinder:
    def __init__(
        self, detector: str = "east", east_graph: str | Path | None = None, threads: int | None = None
    ) -> None:
        if detector not in ("east", "morphology"):
            raise UsageError(f"the detector must be east or morphology, not {detector!r}")
        self.detector, self._is_east = Detector(east_graph, threads), detector == "east"

    def survey(self, page: np.ndarray) -> InkMaps:
        """The small pass. Writing that is too fine or too large for it gets a second one."""
        scale = float(np.clip((SURVEY_PIXELS / (page.size / 3)) ** 0.5, *SURVEY_SCALES))
        maps = self.detector.look(page, scale).maps
        for other in (min(2.5 * scale, 2), scale / 4):
            if not maps.writing:
                maps = self.detector.look(page, other).maps
        return maps

    def find(self, page: np.ndarray, rotation: int | None = None, survey: InkMaps | None = None) -> Findings:
        """With a `rotation`, the way up is not looked for."""
        survey, is_given = survey or self.survey(page), rotation is not None
        if not survey.writing:
            return Findings(turned(page, rotation or 0), rotation or 0, survey, [])
        rotation = _quarter_turn(survey.writing.heading) if rotation is None else rotation
        turn = self._full_pass(page, rotation, survey)
        if not is_given and turn.likelihood < 0:  # small writing hides its way up from the small pass
            turn = max(
                turn, self._full_pass(page, (rotation + 180) % 360, survey), key=attrgetter("likelihood")
            )
        (rotation, upright, seen, full), lead = turn, turn.lead
        boxes, turned_parts, missed = full.boxes, [], []
        for part in _other_parts(seen, full) if lead > 0 or not is_given else ():  # the user knows best
            if words := self._words_of(part, upright):
                found = shapely.union_all(
                    [shapely.Polygon(word.corners).buffer(word.x_height / 2) for word in words]
                )
                displaced = [box for box in boxes if shapely.contains_xy(found, *box.centre)]
                boxes = [box for box in boxes if box not in displaced]
                if abs(text_angle(words)) < np.pi / 4:
                    boxes += words
                else:
                    turned_parts.append(TurnedPart(words, displaced))
            elif part.cell > 2 * full.maps.cell and not any(part.holds(box.centre) for box in boxes):
                missed.append(part.outline)  # the full pass is too fine to see it, and so to report it
        boxes = boxes if self._is_east else morphology_words(upright, boxes)
        is_sure = is_given or lead > SURE_HEADING / 3
        return Findings(upright, rotation, full.maps, boxes, turned_parts, is_sure, missed)

    def steps(self, found: Findings) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see, by title."""
        full = self._look_at(found.page, found.maps)
        score, to_page = (full.score * 255).astype(np.uint8), full.to_page * [STRIDE, STRIDE, 1]
        pictures = {"Score map": cv2.warpAffine(score, to_page, found.page.shape[1::-1])}
        return pictures | morphology_steps(found.page, found.boxes)

    def _full_pass(self, page: np.ndarray, rotation: int, survey: InkMaps) -> _Turn:
        upright, seen = turned(page, rotation), survey.transformed(turn_of(page, rotation))
        full = self._look_at(upright, seen)
        if full.maps.writing and abs(np.log(_best_scale(full.maps.writing) / full.scale)) > np.log(
            RIGHT_SIZE
        ):
            full = self._look_at(upright, full.maps)
        return _Turn(rotation, upright, seen, full)

    def _look_at(self, page: np.ndarray, seen: InkMaps) -> Pass:
        if not (writing := seen.writing):
            return self.detector.look(page, 1 / seen.cell)
        is_sure = np.hypot(*writing.values[:, Map.AXIS_X : Map.WRITING].T).mean() > SURE_AXIS
        tilt = is_sure * float(np.angle(writing.heading**2)) / 2
        points = seen.patch(seen.values[..., Map.WRITING :].max(axis=-1) > FAINT_WRITING).points
        around = _widened(points, MARGIN * writing.height + seen.cell)
        return self.detector.look(
            page, _best_scale(writing), tilt * (MIN_TILT < abs(tilt) < np.pi / 4), around
        )

    def _words_of(self, part: Patch, page: np.ndarray) -> list[WordBox]:
        """None unless a look at its own scale and direction bears it out."""
        angle = float(np.angle(part.heading**2)) / 2
        is_level = abs(angle) < np.pi / 4
        if is_level and part.heading.real > -SURE_HEADING:
            return self._words_at(part, page, angle * (abs(angle) > MIN_TILT))[1]
        # The way up shows best from one of the two ways in which the lines are level.
        lead, words = self._words_at(part, page, first := float(np.angle(part.heading)))
        if lead < SURE_HEADING and not is_level:
            lead, words = max((lead, words), self._words_at(part, page, first + np.pi), key=itemgetter(0))
        return words if lead > SURE_HEADING * is_level else []

    def _words_at(self, part: Patch, page: np.ndarray, angle: float) -> tuple[float, list[WordBox]]:
        """How surely the part runs this way, from -1 to 1, and its words if it does."""
        around = _widened(part.points, 2 * part.height + part.cell)
        is_headline = angle == 0 and part.height > HEADLINE
        if is_headline:  # the small pass may have seen only some of its words
            around[:, 0] = 0, page.shape[1]
        own = self.detector.look(page, _best_scale(part), angle, around)
        values = own.maps.along(own.boxes).mean(axis=1)
        fits = np.abs(values[:, Map.SIZE] - np.log(part.height / BEST_HEIGHT)) < np.log(OTHER_SIZE)
        is_beside = [abs(box.centre[1] - around[:, 1].mean()) < part.height / 2 for box in own.boxes]
        is_held = [part.holds(box.centre) for box in own.boxes]
        fits &= np.array(is_held, bool) | (np.array(is_beside, bool) & is_headline)
        words = list(compress(own.boxes, fits))
        if not words or text_score(words) < SURE_WORDS:
            return -1, []
        leads = values[fits, Map.HEADING_X : Map.AXIS_X] @ (np.cos(angle), np.sin(angle))
        return float(np.average(leads, weights=[box.width for box in words])), words


def _quarter_turn(heading: complex) -> int:
    """Most pages are upright, so the small pass must be sure that one is upside down."""
    rotation = round(-np.angle(heading, deg=True) / 90) % 4 * 90
    return 0 if rotation == 180 and abs(heading) < SURE_HEADING else rotation


def _best_scale(writing: Patch) -> float:
    return min((BEST_HEIGHT if writing.height < SHARP_HEIGHT else SHARP_HEIGHT) / writing.height, MAX_SCALE)


def _widened(points: np.ndarray, margin: float) -> np.ndarray:
    return np.array([points.min(axis=0) - margin, points.max(axis=0) + margin])


def _other_parts(survey: InkMaps, full: Pass) -> list[Patch]:
    """Writing that is much larger or smaller than the full pass expects, or runs another way."""
    maps, usual = full.maps, -np.log(full.scale)
    size, heading, axis = (maps.smoothed(channel) for channel in (Map.SIZE, Map.HEADING_X, Map.AXIS_X))
    unboxed = ~maps.covered([box.corners for box in full.boxes])
    masks = [
        (axis > 0) & (size < usual - np.log(OTHER_SIZE)),
        (axis > 0) & (size > usual + np.log(MISSED_SIZE)) & unboxed,
        (axis > 0) & (heading < -SURE_HEADING),
        axis < 0,
    ]
    large = survey.patches(survey.is_text & (survey[Map.SIZE] > usual + np.log(OTHER_SIZE)), reach=2)
    parts = list(filter(_is_worth_a_pass, large))
    for part in (part for mask in masks for part in maps.patches(mask & maps.is_text, reach=4)):
        if _is_worth_a_pass(part) and not any(other.holds(part.points[len(part) // 2]) for other in parts):
            parts.append(part)
    return sorted(parts, key=lambda part: -part.length)[:MOST_PARTS]


def _is_worth_a_pass(part: Patch) -> bool:
    """The grain of a desk runs no one way, and what is too small to read is warned of later."""
    sure = part[part.values[:, Map.WRITING] > LIKELY_WRITING]
    if len(sure) < len(part) / 4 or sure.length < LEAST_LENGTH or part.height < LEAST_HEIGHT:
        return False
    return bool(np.hypot(*part.values[:, Map.AXIS_X : Map.WRITING].mean(axis=0)) > 0.4)
