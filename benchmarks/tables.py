"""The share of cells that come out in the right place, on synthetic tables."""

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.table_pages import TablePage, TablePages
from htr_tf import Page, Reader, Region
from htr_tf.evaluation import error_rates
from htr_tf.layout import DEFAULT_SEGMENTER


def rightly_placed(truth: TablePage, page: Page) -> list[bool]:
    """For each true cell, whether the table has one of its row, column and spans, with just its words.

    Words count by where they lie, so a misread word may be in the right place; a cell read as empty is not.
    """
    found = {
        (cell.row, cell.column, cell.row_span, cell.column_span): {
            word.id for line in lines for word in line.words
        }
        for cell, lines in _largest_table(page).filled_cells
    }
    middles = {word.id: np.mean(word.polygon, axis=0).tolist() for word in page.words}
    verdicts = []
    for cell, corners in truth.cells:
        outline = corners.astype(np.float32)
        inside = {
            name for name, middle in middles.items() if cv2.pointPolygonTest(outline, middle, False) >= 0
        }
        words = found.get((cell.row, cell.column, cell.row_span, cell.column_span))
        verdicts.append(words == inside and bool(inside) == bool(cell.lines))
    return verdicts


def _largest_table(page: Page) -> Region:
    return max(page.regions, key=lambda region: len(region.cells), default=Region("", "", []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, for its fonts and text")
    parser.add_argument("--tables", type=int, default=64)
    parser.add_argument(
        "--first-seed", type=int, default=5000, help="the rules were tuned on seeds below 1000"
    )
    parser.add_argument("--segmenter", default=DEFAULT_SEGMENTER)
    arguments = parser.parse_args()
    reader, pages = Reader(segmenter=arguments.segmenter), TablePages(arguments.data)
    groups: dict[str, list[list[bool]]] = defaultdict(list)
    truths, readings = [], []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.tables):
        truth = pages.draw(seed)
        page = reader.read(truth.image).pages[0]
        verdicts, rows = rightly_placed(truth, page), _largest_table(page).rows
        for group in ("all", f"ruling: {truth.ruling}", f"hand: {truth.hand}"):
            groups[group].append(verdicts)
        for (cell, _), is_right in zip(truth.cells, verdicts, strict=True):
            if is_right and cell.lines:
                truths.append(cell.text)
                readings.append(rows[cell.row][cell.column])
        if np.mean(verdicts) < 0.9:
            print(f"seed {seed}: {sum(verdicts)} of {len(verdicts)} cells")
    for group, tables in sorted(groups.items()):
        cells = np.concatenate(tables)
        flawless = f"{sum(map(all, tables))} of {len(tables)} tables flawless"
        print(f"{group:18} {cells.mean():6.1%} of {len(cells):4} cells, {flawless}")
    print(f"CER in those cells: {error_rates(truths, readings).cer:.1%}")


if __name__ == "__main__":
    main()
