"""How many mistakes `htr-tf check` lists, and how many right words it blames.

There are no real dictations to measure on. Letters are changed in the true text of real pages instead, and
the unchanged ink is then a pupil's mistake.
"""

import argparse
import csv
import io
import random
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from htr_tf import Reader
from htr_tf.images import decode_image
from htr_tf.matching.dictation import Dictation
from htr_tf.matching.dictation.ink import PageInk
from htr_tf.matching.dictation.text import words_of

PLANTED, SHORTEST = 0.12, 4  # the share of the words of so many letters that are changed
RUSSIAN, KAZAKH = "абвгдежзийклмнопрстуфхцчшщыьэюя", "әғқңөұүі"
SLIPS = {"ru": "оа еи ея иы бп вф гк дт жш зс", "kk": "әа ғг қк ңн өо ұу үу ұү іи іы бп дт зс"}


def pages(data: Path) -> Iterator[tuple[str, str, bytes, str]]:
    """The row of the table, the language, the image and its text."""
    with zipfile.ZipFile(data / "pages/russian-strangers.zip") as archive:
        files = {Path(name).name: archive.read(name) for name in archive.namelist()}
    sources = list(csv.DictReader(io.StringIO(files["sources.tsv"].decode()), delimiter="\t"))
    hands = sorted({row["hand"] for row in sources})
    for row in sources:
        half = "Russian, the other hands" if hands.index(row["hand"]) % 2 else "Russian, hands tuned on"
        yield half, "ru", files[row["file"]], files[f"{Path(row['file']).stem}.txt"].decode()
    with zipfile.ZipFile(data / "pages/cyrillic.zip") as archive:
        for name in archive.namelist():
            if Path(name).name.startswith("kk_") and not name.endswith(".txt"):
                yield "Kazakh", "kk", archive.read(name), archive.read(f"{name[:-4]}.txt").decode()


def changed(word: str, language: str, chance: random.Random, is_slip: bool) -> str:
    """One letter: as pupils slip, or else any replaced, left out or added. The first letter stays."""
    if is_slip:
        pairs = [way for pair in SLIPS[language].split() for way in permutations(pair)]
        ways = [(at, new) for at in range(1, len(word)) for old, new in pairs if word[at] == old]
        place, new = chance.choice(ways or [(1, word[1])])
    else:
        place = chance.randrange(1, len(word))
        letter = chance.choice(RUSSIAN + KAZAKH * (language == "kk"))
        new = chance.choice([letter, letter, "", word[place] + letter])
    return word[:place] + new + word[place + 1 :]


def planted(truth: str, language: str, chance: random.Random) -> tuple[str, dict[int, str]]:
    """A text to dictate, and the kind of mistake in each word that the ink has otherwise."""
    text, kinds = "¤ " * truth.lstrip().startswith("¤"), {}
    for place, word in enumerate(words_of(truth)):
        spelt = word.text
        if len(spelt) >= SHORTEST and all(letter in RUSSIAN + KAZAKH for letter in spelt[1:]):
            kind = chance.choices(["slip", "any", ""], [PLANTED / 2, PLANTED / 2, 1 - PLANTED])[0]
            if kind and (spelt := changed(spelt, language, chance, kind == "slip")) != word.text:
                kinds[place] = kind
        text += spelt + word.after
    return text, kinds


def tally(ink: PageInk, reader: Reader, truth: str, language: str, seed: int) -> Counter[str]:
    """Every difference counts against a right word, be it of punctuation, a capital or an added word."""
    text, kinds = planted(truth, language, random.Random(f"{seed} {truth}"))
    differences = Dictation(text, reader).compare(ink).differences
    counts = Counter(kinds.values()) + Counter(right=len(words_of(text)) - len(kinds))
    found = {one.word for one in differences if one.word in kinds and one.is_of_spelling}
    counts.update(f"{kinds[place]} listed" for place in found)
    counts["sure"] = len({one.word for one in differences if one.word in found and one.sure})
    wrong = [one for one in differences if one.word not in kinds]
    counts["listed"] = len({(one.word, not one.expected) for one in wrong})
    counts["blamed"] = len({(one.word, not one.expected) for one in wrong if one.sure})
    return counts


def other_mistakes(ink: PageInk, reader: Reader, truth: str, seed: int) -> Counter[str]:
    """Changes every tenth word otherwise than in its letters, and counts those listed as what they are."""
    chance, words = random.Random(f"{seed} {truth}"), words_of(truth)
    text, wanted = "¤ " * truth.lstrip().startswith("¤"), []
    for place, word in enumerate(words):
        own, after, kind = word.text, word.after, ""
        if place % 10 == 5 + seed % 4 and own.isalpha() and own.islower() and "¤" not in after:
            ways = {
                "left out": (f"{chance.choice(['очень', 'уже', 'и', 'большой'])} {own}", after),
                "capital": (own.capitalize(), after),
                "punctuation": (own, after.replace(",", "") if "," in after else "," + after),
            }
            if len(own) > 4:
                ways["joined"] = (f"{own[:2]} {own[2:]}", after)
            if after == " ":
                ways |= {"added": ("", ""), "split": (own, "")}
            kind = chance.choice(sorted(ways))
            wanted.append((kind, len(words_of(text)) - (kind == "added")))
            own, after = ways[kind]
        text += own + after
    found = {(one.kind, one.word) for one in Dictation(text, reader).compare(ink).differences}
    return Counter(kind for kind, _ in wanted) + Counter(f"{one[0]} listed" for one in wanted if one in found)


def report(rows: dict[str, Counter[str]]) -> None:
    print("| Pages | Mistakes | Listed | Pupils' slips | Any letter | As sure ", end="")
    print("| Right words | Listed | Surely blamed |\n" + "|---" * 9 + "|")
    for title, counts in [*sorted(rows.items()), ("All", sum(rows.values(), Counter[str]()))]:
        total, right = counts["slip"] + counts["any"], counts["right"]
        cells = [
            total,
            f"{(counts['slip listed'] + counts['any listed']) / total:.1%}",
            *(f"{counts[f'{kind} listed'] / max(counts[kind], 1):.1%}" for kind in ("slip", "any")),
            f"{counts['sure'] / total:.0%}",
            right,
            *(f"{counts[name] / right:.1%}" for name in ("listed", "blamed")),
        ]
        print(f"| {title} | {' | '.join(map(str, cells))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--model", default="kazakh")
    parser.add_argument("--rounds", type=int, default=2, help="of planting, each with other mistakes")
    arguments = parser.parse_args()
    reader = Reader(arguments.model, decoder="greedy")
    rows: dict[str, Counter[str]] = {}
    others: Counter[str] = Counter()
    for title, language, image, truth in pages(arguments.data):
        ink = PageInk.of(decode_image(image), reader.pipeline)
        for seed in range(arguments.rounds):
            rows.setdefault(title, Counter()).update(tally(ink, reader, truth, language, seed))
            others += other_mistakes(ink, reader, truth, seed)
    report(rows)
    for kind in sorted(kind for kind in others if not kind.endswith(" listed")):
        print(f"{kind}: {others[f'{kind} listed']} of {others[kind]} listed")


if __name__ == "__main__":
    main()
