"""Finding the image that a label's file name means."""

import posixpath
import unicodedata
from collections.abc import Iterable

from htr_tf.images import SUFFIXES


def looks_like_image(reference: str) -> bool:
    return posixpath.splitext(reference)[1].lower() in SUFFIXES


class NameIndex:
    """Matches names as people write them: in any case, with a longer or shorter path, with no suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = {}
        for name in names:
            self._by_stem.setdefault(_bare(name.rpartition("/")[2]), []).append(name)

    def __contains__(self, reference: str) -> bool:
        return _bare(_tidy(reference).rpartition("/")[2]) in self._by_stem

    def find(self, reference: str, near: Iterable[str] = ()) -> list[str]:
        """The names that fit best: none, one, or several if it is ambiguous. `near` are folders to prefer."""
        reference = _tidy(reference)
        if reference not in self and f"{reference}.jpg" in self:  # scan.tif, converted to scan.tif.png
            reference += ".jpg"
        candidates = self._by_stem.get(_bare(reference.rpartition("/")[2]), [])
        for folder in (*near, ""):
            place = posixpath.normpath(posixpath.join(folder, reference))
            if place in candidates:
                return [place]
            if found := [name for name in candidates if _bare(name) == _bare(place)]:
                return found
        tail = "/" + _bare(reference)
        return [name for name in candidates if _share_tail("/" + _bare(name), tail)]


def _tidy(reference: str) -> str:
    return unicodedata.normalize("NFC", reference.strip()).replace("\\", "/").removeprefix("./")


def _bare(name: str) -> str:
    base, dot, ending = name.casefold().rpartition(".")
    return base if dot + ending in SUFFIXES else base + dot + ending


def _share_tail(first: str, second: str) -> bool:
    return first.endswith(second) or second.endswith(first)
