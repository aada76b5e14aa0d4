"""Do other tools read our files as we mean them? kraken, dinglehopper and pdftotext, on real pages.

    python -m benchmarks.peers DATA PEERS/bin/python

The second argument is the Python of an environment that has kraken and dinglehopper.
"""

import argparse
import json
import subprocess
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from htr_tf import Reader, formats
from htr_tf.document import Document
from htr_tf.evaluation import error_rates
from htr_tf.formats.geometry import clipped
from htr_tf.formats.tables import CELL_ID
from htr_tf.formats.zones import segmonto_zone

XML_FORMATS = ("alto", "page", "page-2013")


def read_pages(archive: Path, folder: Path) -> dict[Path, Document]:
    """Unpacks the images and their truths, and writes each XML format beside them."""
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    reader = Reader()
    documents = {image: reader.read(image) for image in sorted(folder.glob("*.[jp][pn]g"))}
    for image, document in documents.items():
        for name in XML_FORMATS:
            image.with_suffix(f".{name}.xml").write_bytes(document.export(name))
    return documents


def ask_peers(python: Path, folder: Path) -> dict[str, Any]:
    script = Path(__file__).with_name("peers_view.py")
    return json.loads(subprocess.check_output([python, "-P", script, folder]))


def kraken_agrees(document: Document, seen: dict[str, Any]) -> bool:
    page = clipped(document.pages[0])
    expected = {
        "zones": [[region.id, segmonto_zone(region.type)] for region in page.regions],
        "lines": [[line.id, line.text, line.baseline, line.polygon] for line in page.lines],
    }
    zones = [zone for zone in seen["zones"] if not CELL_ID.fullmatch(zone[0])]
    return json.loads(json.dumps(expected)) == {"zones": zones, "lines": seen["lines"]}


def compare(documents: dict[Path, Document], views: dict[str, Any]) -> None:
    truths = [image.with_suffix(".txt").read_text("utf-8") for image in documents]
    ours = error_rates(truths, [document.text for document in documents.values()]).characters
    print(f"htr-tf: CER {ours.rate:.2%} ({ours.errors.sum()} of {ours.lengths.sum()})")
    for name in XML_FORMATS:
        seen = [views[f"{image.stem}.{name}.xml"] for image in documents]
        agreeing = sum(map(kraken_agrees, documents.values(), seen))
        cut, lines = sum(each["crops"] for each in seen), sum(len(each["lines"]) for each in seen)
        print(f"{name}, kraken: {agreeing} of {len(seen)} pages the same; {cut} of {lines} lines cut out")
        for measure in ("as it is", "on plain text"):
            errors, length = (sum(each[measure][index] for each in seen) for index in (0, 1))
            print(f"{name}, dinglehopper, {measure}: CER {errors / length:.2%} ({errors} of {length})")


def check_pdfs(title: str, documents: list[Document]) -> None:
    counts: Counter[str] = Counter()
    for document in documents:
        content = document.export("pdf")
        for mode, options in (("-raw", ["-raw"]), ("default", [])):
            copied = subprocess.check_output(["pdftotext", *options, "-", "-"], input=content).decode()
            counts[f"{mode}, equal"] += copied.split() == document.text.split()
            counts[f"{mode}, the same words"] += Counter(copied.split()) == Counter(document.text.split())
    for measure, count in counts.items():
        print(f"{title}, pdftotext {measure}: {count} of {len(documents)} pages")


def imported_pages(archive: Path, step: int) -> list[Document]:
    documents = []
    with zipfile.ZipFile(archive) as files:
        for name in sorted(name for name in files.namelist() if name.endswith(".xml"))[::step]:
            documents.append(formats.load(files.read(name)))
            documents[-1].origin = files.read(name.removesuffix(".xml") + ".jpg")
    return documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("python", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        documents = read_pages(arguments.data / "pages" / "cyrillic.zip", Path(folder))
        compare(documents, ask_peers(arguments.python, Path(folder)))
        check_pdfs("cyrillic", list(documents.values()))
    with tempfile.TemporaryDirectory() as folder:
        documents = read_pages(arguments.data / "pages" / "cyrillic-tables.zip", Path(folder))
        compare(documents, ask_peers(arguments.python, Path(folder)))
    check_pdfs("layout-segmonto", imported_pages(arguments.data / "pages" / "layout-segmonto.zip", step=7))


if __name__ == "__main__":
    main()
