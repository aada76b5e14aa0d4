"""Lays words and lines side by side in rows, so that little of a batch is padding."""

import numpy as np

from htr_tf.recognition.inputs import MARGIN

GAP = 12  # columns between two crops, besides their margins


def packed(
    images: np.ndarray, widths: np.ndarray, labels: np.ndarray, counts: np.ndarray, space: int, width: int
) -> tuple[np.ndarray, ...]:
    """First fit, the widest first. One that is wider than a row has a row of its own width."""
    inked = images.max(axis=(1, 3)) > 0
    used = np.minimum(inked.shape[1] - inked[:, ::-1].argmax(axis=1) + MARGIN, widths)
    used = np.where(used < 8 * counts, widths, used)  # or its label might lack frames
    rows: list[list[int]] = []
    for example in np.argsort(-used, kind="stable").tolist():
        row = next((row for row in rows if used[row].sum() + GAP * len(row) + used[example] <= width), [])
        rows += [row] * (not row)
        row.append(example)
    row_widths = np.array([max(width, widths[row].max()) for row in rows], np.int32)
    row_counts = np.array([counts[row].sum() + len(row) - 1 for row in rows], np.int32)
    pictures = np.zeros((len(rows), images.shape[1], row_widths.max(), 1), np.uint8)
    texts = np.full((len(rows), row_counts.max()), space, np.int32)
    for picture, text, row in zip(pictures, texts, rows, strict=True):
        column = place = 0
        for example in sorted(row):
            picture[:, column : column + used[example]] = images[example, :, : used[example]]
            text[place : place + counts[example]] = labels[example, : counts[example]]
            column, place = column + used[example] + GAP, place + counts[example] + 1
    return pictures, row_widths, texts, row_counts
