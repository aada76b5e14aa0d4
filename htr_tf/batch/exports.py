"""The files that a run makes of what it has read."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from htr_tf import formats
from htr_tf.document import Document
from htr_tf.models import Model

BOXES, TEMPLATES = "boxes", "templates"
BOXES_SIDE = 2400  # enough to check boxes by, and a long book's pictures still fit in memory

# For each kind of result, its files' contents by the ending of their names.
Files = dict[str, dict[str, bytes]]


@dataclass(frozen=True)
class Wanted:
    formats: tuple[str, ...]
    boxes: bool = False
    templates: bool = False
    page_images: bool = False

    @property
    def kinds(self) -> list[str]:
        return [*map(self.kind_of, self.formats), *[BOXES] * self.boxes, *[TEMPLATES] * self.templates]

    def kind_of(self, format: str) -> str:
        return format + self._infix(format)

    def named(self, format: str, files: dict[str, bytes], stem: str) -> dict[str, bytes]:
        """By their endings."""
        suffix = formats.FORMATS[format].suffix
        endings = ((name.removeprefix(stem), content) for name, content in files.items())
        return {ending.replace(suffix, self._infix(format) + suffix): content for ending, content in endings}

    def _infix(self, format: str) -> str:
        """Formats that share a suffix get their names before it, but for plain text and Word."""
        sharing = [
            each for each in self.formats if formats.FORMATS[each].suffix == formats.FORMATS[format].suffix
        ]
        return f".{format}" if len(sharing) > 1 and format not in ("text", "docx") else ""


def of_one(
    document: Document, wanted: Wanted, stem: str, numbered: bool = False, model: Model | None = None
) -> Files:
    files = {
        wanted.kind_of(name): wanted.named(
            name, formats.export_files(document, name, stem, wanted.page_images, numbered), stem
        )
        for name in wanted.formats
    }
    if wanted.templates and model:
        from htr_tf.recognition.hmm.templates import template_files

        files[TEMPLATES] = template_files(document, model)
    return files | {BOXES: _drawn_pages(document)} if wanted.boxes else files


def of_all(documents: Sequence[Document], wanted: Wanted, stem: str) -> Files:
    from htr_tf.formats.page_images import image_files

    files = {}
    for name in wanted.formats:
        chosen, own, images = formats.FORMATS[name], dict[str, bytes](), []
        for place, document in enumerate(documents if chosen.names_images else (), 1):
            pictures, names = image_files(document, f"{stem}-{place:04}", document.is_paged)
            own |= pictures
            images.append(names)
        own[stem + chosen.suffix] = formats.export_combined(documents, name, stem, images)
        files[wanted.kind_of(name)] = wanted.named(name, own, stem)
    return files


def _drawn_pages(document: Document) -> dict[str, bytes]:
    from PIL import Image

    from htr_tf.drawing import draw_boxes
    from htr_tf.images import open_pages

    assert document.origin is not None
    files = {}
    with open_pages(document.origin) as images:
        for number, page in document.numbered_pages:
            if not page.failure:
                picture = Image.fromarray(draw_boxes(images[number - 1], page))
                picture.thumbnail((BOXES_SIDE, BOXES_SIDE))
                picture.save(content := io.BytesIO(), "JPEG", quality=85)
                files[f"-{number:04}.boxes.jpg" if document.is_paged else ".boxes.jpg"] = content.getvalue()
    return files
