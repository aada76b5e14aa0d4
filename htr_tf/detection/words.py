"""The detection stage: all the words of a cleaned page."""

from pathlib import Path

import numpy as np

from htr_tf.detection.east import EastDetector
from htr_tf.detection.morphology import MorphologyDetector
from htr_tf.detection.sizes import with_other_sizes
from htr_tf.detection.writing import written
from htr_tf.errors import UsageError
from htr_tf.geometry.boxes import WordBox
from htr_tf.models import GRAPH_FILE, load_model


class WordFinder:
    def __init__(self, detector: str = "east", east_graph: str | Path | None = None) -> None:
        if detector not in ("east", "morphology"):
            raise UsageError(f"the detector must be east or morphology, not {detector!r}")
        graph = Path(east_graph) if east_graph else load_model("east").folder
        self.graph = graph / GRAPH_FILE if graph.is_dir() else graph
        self.east = EastDetector(self.graph)
        self._morphology = MorphologyDetector(self.east)
        self._is_east = detector == "east"

    def find(self, page: np.ndarray) -> list[WordBox]:
        """With whatever else looks like a word."""
        if not self._is_east:
            return self._morphology.detect(page)
        return with_other_sizes(self.east.detect(page), page, self.east)

    def written(self, boxes: list[WordBox], page: np.ndarray, ground: np.ndarray) -> list[WordBox]:
        return written(boxes, page, ground) if self._is_east else boxes  # the score knows EAST's boxes only

    def steps(self, page: np.ndarray) -> dict[str, np.ndarray]:
        """Grey pictures of what the detectors see, by title."""
        return self.east.steps(page) | self._morphology.steps(page)
