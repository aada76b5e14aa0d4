"""The optional folder of outside material. Any of its files may be missing."""

import json
import lzma
import zipfile
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from htr_tf.errors import InputError, UsageError
from training.synthesis.fonts import Typeface, font_files
from training.synthesis.repertoire import Repertoire
from training.synthesis.scans import ScannedLetters, ScannedWords

TEXTS = {language: f"text/{language}.txt.xz" for language in ("kk", "ru", "en", "bn", "kn", "ta")}
TRACES, FONTS = "letters/russian-pen-strokes.json", "fonts.zip"
LETTERS, LATIN_WORDS = "letters/kazakh-qmnist.zip", "lines/german-dhsd.zip"
FILES = [*TEXTS.values(), TRACES, FONTS, LETTERS, LATIN_WORDS]

Content = TypeVar("Content")


class Materials:
    def __init__(self, folder: Path | None) -> None:
        self._files = {name: folder / name for name in FILES if (folder / name).is_file()} if folder else {}
        if folder and not self._files:
            raise UsageError(f"{folder}: holds no materials; expected any of {', '.join(FILES)}")

    def has(self, name: str) -> bool:
        return name in self._files

    def text(self, language: str) -> str:
        """One sentence a line, or nothing."""
        return self._read(TEXTS[language], _load_text, "")

    def fonts(self, family: str) -> dict[str, bytes]:
        """The files in one folder of fonts.zip, by name."""
        return self._read(FONTS, partial(font_files, folder=family), {})

    @cached_property
    def texts(self) -> dict[str, str]:
        """What Cyrillic hands write."""
        return {language: self.text(language) for language in ("kk", "ru", "en")}

    @cached_property
    def repertoire(self) -> Repertoire:
        return self._read(TRACES, _load_traces, Repertoire())

    @cached_property
    def typefaces(self) -> dict[str, list[Typeface]]:
        return {family: list(map(Typeface, self.fonts(family).values())) for family in ("hand", "print")}

    @cached_property
    def letters(self) -> ScannedLetters:
        return ScannedLetters(self._files[LETTERS])

    @cached_property
    def latin_words(self) -> ScannedWords:
        return ScannedWords(self._files[LATIN_WORDS])

    def _read(self, name: str, load: Callable[[Path], Content], otherwise: Content) -> Content:
        if not self.has(name):
            return otherwise
        try:
            return load(self._files[name])
        except (OSError, ValueError, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise InputError(f"{self._files[name]}: cannot be read ({error})") from error


def _load_text(path: Path) -> str:
    return lzma.decompress(path.read_bytes()).decode()


def _load_traces(path: Path) -> Repertoire:
    return Repertoire(json.loads(path.read_bytes()))
