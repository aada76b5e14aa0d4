"""Finds words with an EAST frozen graph, at the scale and tilt that the graph reads best."""

import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from htr_tf.detection.east_maps import STRIDE, decode_maps
from htr_tf.errors import ModelError
from htr_tf.geometry.boxes import WordBox, darkness, levelling, text_angle, text_height, text_score

OUTPUTS = ["feature_fusion/Conv_7/Sigmoid", "feature_fusion/concat_3"]
MEAN_RGB = (123.68, 116.78, 103.94)

BEST_HEIGHT = 30.0  # of a typical word box, in pixels of the graph's input
SHARP_HEIGHT = 27.0  # is enough for writing that needs no enlarging
PROBE_PIXELS = 450_000
MAX_PROBE_SCALE = 2.0  # writing that needs more to be seen is too small to read
MAX_SCALE = 3.3
MAX_PIXELS = 48_000_000
MAX_SIDE = 32_000  # OpenCV's warps stop at 32,767
TILE_PIXELS = 2_500_000  # bounds the network's memory
TILE_OVERLAP = 64  # rows
MIN_TILT = np.radians(3)
CERTAIN = 0.9  # no other scale would score much higher
WRITING = 0.88  # ornament and ruling, seen close up, score less
HOPELESS = 0.8  # writing scores higher than this at any fair scale
GOOD_INK, MAX_GAIN = 130, 2.5
BORDER = 16  # paper added around the image, so that words at its edge are whole


@dataclass(frozen=True)
class Pass:
    """One run of the graph. The boxes are in pixels of the original image."""

    boxes: list[WordBox]
    score: np.ndarray
    to_image: np.ndarray  # 2x3, from the graph's input
    scale: float

    @property
    def evidence(self) -> float:
        """The length of writing that the graph saw at a size it knows, if it was sure of it.

        Too coarse a pass finds a few blobs; too fine a one finds many pieces of strokes, but doubts them.
        """
        known = [box for box in self.boxes if box.height * self.scale < 2.5 * BEST_HEIGHT]
        return self.scale * sum(box.width for box in known) * text_score(known) ** 16 if known else 0.0


class EastDetector:
    def __init__(self, graph: Path) -> None:
        self._graph = graph
        self._lock = threading.Lock()  # a cv2 network holds its input
        try:
            self._network = cv2.dnn.readNetFromTensorflow(np.fromfile(graph, np.uint8))
        except (OSError, cv2.error) as error:
            raise ModelError(f"{graph}: missing, or not a frozen TensorFlow graph") from error
        if not set(OUTPUTS) <= set(self._network.getLayerNames()):
            raise ModelError(f"{graph}: not an EAST graph; expected the nodes {' and '.join(OUTPUTS)}")

    def detect(self, image: np.ndarray, height: float | None = None) -> list[WordBox]:
        """The words of the size that shows best, or those of about this height."""
        if height is None:
            return self._best_pass(image).boxes
        return self._run(image, min(BEST_HEIGHT / height, MAX_SCALE, largest_scale(image))).boxes

    def steps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        best = self._best_pass(image)
        to_image = best.to_image * [STRIDE, STRIDE, 1]
        return {
            "Score map": cv2.warpAffine((best.score * 255).astype(np.uint8), to_image, image.shape[1::-1])
        }

    def _best_pass(self, image: np.ndarray) -> Pass:
        best = self._probe(image)
        if (gain := _gain(best.boxes, image)) > 1.2:
            image = cv2.addWeighted(image, gain, image, 0, 255 * (1 - gain))
            best = self._run(image, _best_scale(best.boxes, image))
        # Heights measured far from the best scale are rough, so a second correction may follow.
        for attempt in range(3):
            if not best.boxes:
                break
            scale = _best_scale(best.boxes, image)
            angle, is_near = text_angle(best.boxes), 0.8 < scale / best.scale < 1.25
            if (
                (is_near or text_score(best.boxes) < HOPELESS)
                if attempt
                else (is_near and abs(angle) <= MIN_TILT)
            ):
                break
            best = self._run(image, scale, angle if abs(angle) > MIN_TILT else 0.0)
        return best

    def _probe(self, image: np.ndarray) -> Pass:
        """The scale at which writing shows best, from a coarse pyramid."""
        height, width = image.shape[:2]
        first = min((PROBE_PIXELS / (height * width)) ** 0.5, largest_scale(image), MAX_PROBE_SCALE)
        best = self._run(image, first)
        if len(best.boxes) >= 10 and text_score(best.boxes) > CERTAIN:
            return best
        scales = [first / step for step in (2.5, 6, 15) if min(height, width) * first / step > 20]
        best = max([best, *(self._run(image, scale) for scale in scales)], key=lambda found: found.evidence)
        is_doubtful = len(best.boxes) < 3 or text_score(best.boxes) < HOPELESS
        if is_doubtful and first < 1:  # perhaps the writing is too small to see
            closer = self._run(image, min(2.2 * first, largest_scale(image)))
            if len(best.boxes) < 3 or (closer.boxes and text_score(closer.boxes) > WRITING):
                best = max(best, closer, key=lambda found: found.evidence)
        return best

    def _run(self, image: np.ndarray, scale: float, angle: float = 0.0) -> Pass:
        canvas, to_image = levelled(image, scale, angle)
        maps = np.zeros((6, len(canvas) // STRIDE, canvas.shape[1] // STRIDE), np.float32)
        step = max(TILE_PIXELS // canvas.shape[1] // 32 * 32, 4 * TILE_OVERLAP)
        for top in range(0, len(canvas), step):
            first = max(top - TILE_OVERLAP, 0)
            band = self._maps(canvas[first : top + step + TILE_OVERLAP])[:, (top - first) // STRIDE :]
            maps[:, top // STRIDE : (top + step) // STRIDE] = band[:, : step // STRIDE]
        boxes = [box.transformed(to_image) for box in decode_maps(maps[0], maps[1:])]
        return Pass(boxes, maps[0], to_image, scale)

    def _maps(self, canvas: np.ndarray) -> np.ndarray:
        """The score, then the geometry."""
        with self._lock:
            self._network.setInput(cv2.dnn.blobFromImage(canvas, mean=MEAN_RGB))
            try:
                return np.concatenate([output[0] for output in self._network.forward(OUTPUTS)])
            except cv2.error as error:
                raise ModelError(f"{self._graph}: OpenCV cannot run this graph") from error


def _best_scale(boxes: list[WordBox], image: np.ndarray) -> float:
    """Dots and specks would ask for any enlargement."""
    boxes = [box for box in boxes if box.height > BEST_HEIGHT / MAX_SCALE] or boxes
    most = largest_scale(image, MAX_PIXELS if text_score(boxes) > HOPELESS else 2 * TILE_PIXELS)
    height = text_height(boxes)
    return min((BEST_HEIGHT if height < SHARP_HEIGHT else SHARP_HEIGHT) / height, MAX_SCALE, most)


def _gain(boxes: list[WordBox], image: np.ndarray) -> float:
    """By how much to darken faded ink or pencil. Not without sure words, or the back page would show."""
    words = [box for box in boxes if box.score > HOPELESS]
    if len(words) < 10:
        return 1.0
    ink = np.median([darkness(box, image) for box in words[:: len(words) // 10]])
    return min(GOOD_INK / max(float(ink), 1), MAX_GAIN)


def largest_scale(image: np.ndarray, pixels: int = MAX_PIXELS) -> float:
    height, width = image.shape[:2]
    return min((pixels / (height * width)) ** 0.5, MAX_SIDE / max(height, width))


def levelled(image: np.ndarray, scale: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """The image scaled and turned on paper whose sides are multiples of 32, and the 2x3 map back."""
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    scaled = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    height, width = scaled.shape[:2]
    matrix = levelling(angle)
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ matrix[:, :2].T
    matrix[:, 2] = BORDER - corners.min(axis=0)
    size = [int(-(-(side + 2 * BORDER) // 32) * 32) for side in np.ptp(corners, axis=0)]
    paper = np.median(scaled[::8, ::8].reshape(-1, 3), axis=0).tolist()
    canvas = cv2.warpAffine(scaled, matrix, size, borderValue=paper)
    shrinkage = [[image.shape[1] / width], [image.shape[0] / height]]
    return canvas, cv2.invertAffineTransform(matrix) * shrinkage
