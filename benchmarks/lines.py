"""Line F1 at IoU 0.5 of the default Reader, on pages with line polygons."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import htr_tf
from htr_tf.corpora.files import MAX_IMAGE_BYTES, ZipFiles, stem
from htr_tf.document import Line
from htr_tf.images import decode_image
from training.detector.annotated import read_outlines
from training.detector.scoring import Tally, matching_polygons

SETS = ["pages/layout-segmonto.zip", "pages/french-peraire.zip"]


def true_pages(path: Path, split: str, step: int) -> Iterator[tuple[str, np.ndarray, list[Line]]]:
    files = ZipFiles(path)
    labels = {stem(name): name for name in files.ending_in(".xml", ".json")}
    for name in sorted(name for name in files.images if split in name.split("/"))[::step]:
        image = decode_image(files.read(name, MAX_IMAGE_BYTES), name)
        yield name, image, [line for line in read_outlines(files, labels[stem(name)]).lines if line.polygon]


def drawn(image: np.ndarray, truth: list[Line], found: list[Line], pairs: dict[int, int]) -> np.ndarray:
    """Matched lines in green, missed ones in blue and false ones in red."""
    picture = image.copy()
    missed = [line for index, line in enumerate(truth) if index not in pairs]
    false = [line for index, line in enumerate(found) if index not in pairs.values()]
    for lines, colour in ((found, (0, 160, 0)), (missed, (0, 0, 255)), (false, (255, 0, 0))):
        outlines = [np.array(line.polygon, np.int32) for line in lines]
        cv2.polylines(picture, outlines, True, colour, 1 + len(image) // 1500)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--pages", nargs="+", default=SETS, help="zips within the data folder")
    parser.add_argument("--split", default="test")
    parser.add_argument("--step", type=int, default=1, help="take every so many pages")
    parser.add_argument("--east-graph", help="another detector's folder")
    parser.add_argument("--pictures", type=Path, help="a folder for the pages with their lines drawn")
    arguments = parser.parse_args()

    reader = htr_tf.Reader(east_graph=arguments.east_graph)
    for pages in arguments.pages:
        total, turned = Tally(), 0
        for name, image, truth in true_pages(arguments.data / pages, arguments.split, arguments.step):
            began = time.process_time()
            [page] = reader.read(image).pages
            pairs = matching_polygons([line.polygon for line in truth], [line.polygon for line in page.lines])
            result = Tally(len(truth), len(page.lines), len(pairs))
            total, turned = total + result, turned + bool(page.rotation)
            print(f"{name}: {result}, {time.process_time() - began:.1f} s of CPU", flush=True)
            if arguments.pictures:
                arguments.pictures.mkdir(parents=True, exist_ok=True)
                picture = Image.fromarray(drawn(image, truth, page.lines, pairs))
                picture.save(arguments.pictures / f"{Path(name).stem}.jpg")
        print(f"{pages}: {total}; {turned} pages turned")


if __name__ == "__main__":
    main()
