"""python -m training.recipes.kazakh DATA FOLDER: prepares what the kazakh model's card trains on.

It needs the package wordfreq, and the fonts that the card names.
"""

import argparse
import importlib
import random
import re
import shutil
import zipfile
from collections import Counter
from pathlib import Path

from htr_tf.corpora import open_corpus
from htr_tf.corpora.samples import Split
from htr_tf.errors import UsageError
from htr_tf.terminal import say
from training.synthesis import materials
from training.synthesis.passages import FULL_ALPHABET
from training.synthesis.spellings import before_1918, latin_1929, latin_2021
from training.train import exit_on_error
from training.words.aligned import Aligned, write_aligned

VALIDATED_HANDS = {"pineapple", "ege-14.3.2", "ege-17.2.1", "ege-19.1.1", "ege-18.3.4", "ege-16.4.3"}
TESTED_HANDS = {"ege-15.1.1", "phys-test1"}
LINE_SETS = ("french-copiste", "french-peraire", "german-dhsd", "russian-19c")
# Rarer letters have too few examples to learn, and would only compete with common ones.
KNOWN = frozenset(FULL_ALPHABET) | frozenset("éèêàâçîïôùûÉäöüß")
PLAIN_SIGNS = str.maketrans("’‘", "''")

SYSTEM_FONTS = Path("/usr/share/fonts")
# Debian's faces. The print benchmark's (Charis, Lato, Libertine, Vollkorn) must stay out.
PRINT_FACES = (
    "liberation2/Liberation*.ttf",
    "freefont/Free*.ttf",
    "paratype/PT*.ttf",
    "dejavu/DejaVuS*Bold.ttf",
    "dejavu/DejaVuSansMono.ttf",
    "dejavu/DejaVuS*Condensed.ttf",
    "urw-base35/[NCPU]*.otf",
    "cmu/cmun[rsbt][mtsx].ttf",
    "Carlito-*.ttf",
    "Roboto-[RB]*[rd].ttf",
    "OpenSans-[RB]*[rd].ttf",
    "GentiumPlus-Regular.ttf",
    "NotoS[ae][nr][si]-[RB]*[rd].ttf",
    "NotoSerif-[RB]*[rd].ttf",
    "NotoSansMono-Regular.ttf",
    "FiraCode-Regular.ttf",
    "JetBrainsMono-Regular.ttf",
    "Inter-Regular.otf",
    "Go-Mono.ttf",
    "OldStandard-Bold.ttf",
    "Cantarell-Regular.otf",
    "Play-Regular.otf",
)
ENGLISH_SENTENCES, RESPELT_SENTENCES, NAME_REPEATS = 8000, 5000, 3
LISTED_WORDS, RARE, MOST_REPEATS = 250_000, 3e-7, 12
RUSSIAN_LETTERS = str.maketrans("әғқңөұүһіӘҒҚҢӨҰҮҺІ", "агкноуухиАГКНОУУХИ")


def notes_split(hand: str) -> Split:
    return "test" if hand in TESTED_HANDS else "validation" if hand in VALIDATED_HANDS else "train"


def write_notes(data: Path, model: str, path: Path) -> None:
    notes, aligned = open_corpus(data / "pages/russian-notes.zip"), Aligned()
    for page in notes.samples:
        page.split = notes_split(page.group)
    write_aligned(notes, model, path, aligned)
    say(str(aligned))


def write_lines(source: Path, path: Path) -> None:
    """The same set, less the training lines that hold a character outside KNOWN."""
    with zipfile.ZipFile(source) as given, zipfile.ZipFile(path, "w") as kept:
        rows = [
            row.split("\t") for row in given.read("labels.tsv").decode().translate(PLAIN_SIGNS).splitlines()
        ]
        rows = [[name, text, split] for name, text, split in rows if split != "train" or set(text) <= KNOWN]
        kept.writestr("labels.tsv", "".join("\t".join(row) + "\n" for row in rows))
        for name, _, _ in rows:
            kept.writestr(name, given.read(name))


def write_materials(data: Path, folder: Path) -> None:
    for name in materials.FILES:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / name, folder / name)
    with zipfile.ZipFile(folder / materials.FONTS, "a") as fonts:
        for pattern in PRINT_FACES:
            if not (faces := sorted(SYSTEM_FONTS.rglob(pattern))):
                raise UsageError(f"no font {pattern} in {SYSTEM_FONTS}; install those in the kazakh card")
            for face in faces:
                fonts.write(face, f"print/debian-{face.name}")


def write_text(data: Path, path: Path) -> None:
    """For the language model. No page's transcription goes in, as the test pages repeat some of them."""
    kazakh, russian, english = materials.Materials(data).texts.values()
    names = Counter(word for word in re.findall(r"(?<=[^.!?\n] )\w{4,}", kazakh) if word.istitle())
    parts = [kazakh, russian, *english.splitlines()[:ENGLISH_SENTENCES]]
    # Russian writing in Kazakhstan spells Kazakh names in its own letters.
    parts += [
        name.translate(RUSSIAN_LETTERS) for name in names for _ in range(min(names[name], NAME_REPEATS))
    ]
    for respelt, text in ((latin_2021, kazakh), (latin_1929, kazakh), (before_1918, russian)):
        sentences = text.splitlines()
        parts += map(respelt, sentences[:: len(sentences) // RESPELT_SENTENCES + 1])
    path.write_text("\n".join([*parts, " ".join(listed_russian())]), "utf-8")


def listed_russian() -> list[str]:
    """The prose lacks technical words. Common ones are repeated, by the root of their frequency."""
    frequencies = importlib.import_module("wordfreq").get_frequency_dict("ru")
    words = [word for word in frequencies if re.fullmatch("[а-яё]{4,}", word)][:LISTED_WORDS]
    counts = (min(max(round((frequencies[word] / RARE) ** 0.5), 1), MOST_REPEATS) for word in words)
    repeated = [word for word, count in zip(words, counts, strict=True) for _ in range(count)]
    random.Random(0).shuffle(repeated)
    return repeated


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.recipes.kazakh", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--from", dest="start", default="kazakh", metavar="MODEL", help="it aligns the pages")
    arguments = parser.parse_args()
    data, folder = arguments.data, arguments.folder
    write_materials(data, folder / "materials")
    write_text(data, folder / "text.txt")
    for name in LINE_SETS:
        write_lines(data / f"lines/{name}.zip", folder / f"{name}.zip")
    write_notes(data, arguments.start, folder / "russian-notes.zip")


if __name__ == "__main__":
    with exit_on_error():
        main()
