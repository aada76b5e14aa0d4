"""From the page that was read back to the image that the user gave."""

from dataclasses import dataclass

import numpy as np

from htr_tf.document import Polygon


@dataclass(frozen=True)
class Frame:
    """How the page that was read, cleaned and turned upright, lies in the original image."""

    size: tuple[int, int]  # of the original, (width, height)
    cleaned_size: tuple[int, int]  # before turning
    rotation: int = 0

    @classmethod
    def between(cls, original: np.ndarray, cleaned: np.ndarray, rotation: int = 0) -> "Frame":
        return cls((original.shape[1], original.shape[0]), (cleaned.shape[1], cleaned.shape[0]), rotation)

    def polygon(self, points: np.ndarray) -> Polygon:
        (x, y), (width, height) = points.T, self.cleaned_size
        x, y = {0: (x, y), 90: (y, height - x), 180: (width - x, height - y), 270: (width - y, x)}[
            self.rotation
        ]
        original = np.stack([x, y], axis=1) * self.size / self.cleaned_size
        return [(x, y) for x, y in np.clip(original.round(), 0, self.size).astype(int).tolist()]
