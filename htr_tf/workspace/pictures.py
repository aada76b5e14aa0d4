"""The pictures of stored pages."""

import io
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from htr_tf.drawing import draw_boxes
from htr_tf.images import open_pages
from htr_tf.paging.tasks import decode_page
from htr_tf.paging.workers import Workers
from htr_tf.workspace.records import StoredFile
from htr_tf.workspace.store import Store

PICTURE_SIDE = 2400

_decoding = threading.Lock()
_renderer = Workers()


def page_image(store: Store, file: StoredFile, number: int) -> np.ndarray:
    # A page's lines are asked for all at once, and must not each decode it.
    with _decoding:
        return _decoded(store.upload_path(file), file.name, number)


def draw(store: Store, file: StoredFile, number: int) -> None:
    page = store.sheet(file.id, number).page
    boxed = draw_boxes(page_image(store, file, number), page)
    store.save_drawn(file, number, jpeg(np.rot90(boxed, -page.rotation // 90)))


def drawn(store: Store, file: StoredFile, number: int) -> bytes:
    """The upright page with its boxes."""
    if not store.drawn_path(file, number).is_file():
        draw(store, file, number)
    return store.drawn_path(file, number).read_bytes()


def jpeg(pixels: np.ndarray, side: int = PICTURE_SIDE) -> bytes:
    picture, content = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


def forget_pictures() -> None:
    _decoded.cache_clear()


@lru_cache(maxsize=2)
def _decoded(path: Path, name: str, number: int) -> np.ndarray:
    if path.suffix == ".pdf":  # one that had its own text was read without being drawn, which may never end
        return _renderer.run(decode_page, path.absolute(), name, number)
    with open_pages(path, name) as pages:
        return pages[number - 1]
