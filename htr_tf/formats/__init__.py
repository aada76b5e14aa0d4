"""Files in and out. Each format has a module of its name, which is imported when it is first used."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from htr_tf.document import Document
from htr_tf.errors import UsageError
from htr_tf.formats.characters import normalised

__all__ = ["FORMATS", "Format", "export", "export_files", "find_format", "find_image", "load"]


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str
    one_page: bool = False


FORMATS = {
    "text": Format(".txt", "text/plain; charset=utf-8"),
    "flowing": Format(".txt", "text/plain; charset=utf-8"),
    "json": Format(".json", "application/json"),
    "alto": Format(".xml", "application/xml", one_page=True),
    "page": Format(".xml", "application/xml", one_page=True),
    "tei": Format(".xml", "application/tei+xml"),
    "pdf": Format(".pdf", "application/pdf"),
    "docx": Format(".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    "csv": Format(".csv", "text/csv; charset=utf-8"),
    "xlsx": Format(".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}


def export(document: Document, name: str) -> bytes:
    """The content of one file. The same document always gives the same bytes."""
    if find_format(name).one_page and len(document.pages) != 1:
        raise UsageError(
            f"{document.source}: {name} holds one page a file and this has {len(document.pages)}; "
            "write to a folder (--output, or formats.export_files) or choose another format"
        )
    return import_module(f"{__name__}.{name}").write(normalised(document))


def export_files(document: Document, name: str, stem: str) -> dict[str, bytes]:
    """File names and contents: STEM.xml, or STEM-0001.xml... where the format holds one page of several."""
    chosen = find_format(name)
    if not chosen.one_page or len(document.pages) <= 1:
        return {stem + chosen.suffix: export(document, name)}
    files = {}
    for place, page in enumerate(document.pages, 1):
        single = replace(document, pages=[replace(page, number=page.number or place)])
        files[f"{stem}-{place:04}{chosen.suffix}"] = export(single, name)
    return files


def load(source: str | Path | bytes) -> Document:
    """Read our JSON, ALTO 2 to 4 or PAGE 2010 to 2019, whatever the file is called."""
    from htr_tf.formats import loading

    return loading.load(source)


def find_image(path: Path, document: Document) -> Path | None:
    """The image beside a transcription's file: the one that it names, or else one of the same stem."""
    from htr_tf.formats import loading

    return loading.find_image(path, document)


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"unknown format {name!r}: choose from {', '.join(FORMATS)}")
    return FORMATS[name]
