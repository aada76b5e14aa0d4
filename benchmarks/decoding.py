"""What the language model gains on real words and what it costs on text that is not language.

The search's weights are fitted on the even-numbered crops of the development sets (`--fit` tries the
neighbours of the present ones); the odd-numbered ones are reported.
"""

import argparse
import lzma
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from htr_tf.corpora import open_corpus
from htr_tf.evaluation import Tally, error_rates
from htr_tf.models import LANGUAGE_FILE, load_model
from htr_tf.recognition.beam import BeamDecoder, Search
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.greedy import DecodedWord
from htr_tf.recognition.inputs import dark_on_light, without_margins
from htr_tf.recognition.language import LanguageModel
from training.synthesis.words import WordSource

Labelled = list[tuple[np.ndarray, str]]
SETS = ("kazakh-words", "russian-hkr")
LETTERS = list("аәбвгғдеёжзийкқлмнңоөпрстуұүфхһцчшщъыіьэюя")
NAMES = (
    "Айтжан Бекзат Гүлжайна Дәулетқали Еркежан Жұмабике Зәмзәгүл Қуанышбек Мөлдір Нұрсәуле Оразкүл Перизат "
    "Сырлыбай Тоқжан Ұлбосын Үмітай Шұғыла Ысқақ Әбдіғаппар Кенжеғұлов Цхай Пак Шварцкопф Джурабаев Оганесян "
    "Ющенко Гвоздь Кржижановский Мкртчян Хван Эсенбаев Фридрих Чжоу Щербина Вайс Лукьянчук Яхъя Ильхам"
)
CLEAR = 0.8  # the network's probability of a whole word
DRAWN = 300  # words of each kind


def real_crops(data: Path, name: str) -> Labelled:
    corpus = open_corpus(data / "lines" / f"{name}.zip")
    return [(without_margins(dark_on_light(corpus.image(sample))), sample.text) for sample in corpus.samples]


def not_language(data: Path) -> Iterator[tuple[str, Labelled]]:
    """Synthetic: each word in another drawn hand."""
    source = WordSource(None, seed=1)
    rng = source.rng
    text = lzma.decompress((data / "text" / "kk.txt.xz").read_bytes()).decode()[:50_000]
    common = [word for word in text.split() if len(word) > 4 and set(word) <= set(LETTERS)]

    def misspelt() -> str:
        word = list(rng.choice(common))
        word[rng.integers(len(word))] = rng.choice(LETTERS)
        return "".join(word)

    kinds: dict[str, Callable[[], str]] = {
        "names": lambda: str(rng.choice(NAMES.split())),
        "numbers": lambda: str(rng.integers(10 ** rng.integers(2, 9))),
        "misspellings": misspelt,
        "random strings": lambda: "".join(rng.choice(LETTERS, rng.integers(4, 10))),
    }
    for kind, make in kinds.items():
        words = [source.writer().write(make()) for _ in range(DRAWN)]
        yield kind, [(255 - np.pad(word.ink, 4), word.text) for word in words]


@dataclass(frozen=True)
class Seen:
    crop: np.ndarray
    frames: np.ndarray  # the network's output
    text: str


Decode = Callable[[list[np.ndarray], list[np.ndarray]], list[list[DecodedWord]]]


def errors(decode: Decode, seen: list[Seen]) -> Tally:
    lines = decode([item.crop for item in seen], [item.frames for item in seen])
    readings = [" ".join(word.text for word in line) for line in lines]
    return error_rates([item.text for item in seen], readings).characters


def compared(greedy: Decode, beam: Decode, seen: list[Seen]) -> str:
    before, after = errors(greedy, seen), errors(beam, seen)
    low, high = (after - before).interval()
    rates = f"{before.rate:.1%} greedy, {after.rate:.1%} beam"
    return f"{len(seen):4} crops, CER {rates} ({low:+.1%} to {high:+.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="kazakh")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    greedy, beam = CtcRecogniser(model, "greedy"), CtcRecogniser(model)
    language = LanguageModel(model.folder / LANGUAGE_FILE)

    def look(crops: Labelled) -> list[Seen]:
        images, texts = zip(*crops, strict=True)
        return list(map(Seen, images, greedy.probabilities(images), texts))

    def first_look(search: Search) -> Decode:
        decoder = BeamDecoder(model.manifest.alphabet, language, search)
        return lambda _, outputs: list(map(decoder.decode, outputs))

    real = {name: look(real_crops(arguments.data, name)) for name in SETS}
    if arguments.fit:
        fitting = [item for name in SETS for item in real[name][::2]]
        steps = {"weight": (0.8, 1.25), "bonus": (0.7, 1.4), "arbitrary": (0.1, 10), "possible": (0.3, 3)}
        print(f"{Search()}: {errors(first_look(Search()), fitting).rate:.2%}")
        for name, factors in steps.items():
            for value in (getattr(Search(), name) * factor for factor in factors):
                rate = errors(first_look(replace(Search(), **{name: value})), fitting).rate
                print(f"  {name} {value:.3g}: {rate:.2%}")
    for name in SETS:
        print(f"{name + ', odd half':28}{compared(greedy.decode, beam.decode, real[name][1::2])}")
        print(
            f"{'  without a second look':28}{compared(greedy.decode, first_look(Search()), real[name][1::2])}"
        )
    for kind, crops in not_language(arguments.data):
        drawn = look(crops)
        lines = greedy.decode([item.crop for item in drawn], [item.frames for item in drawn])
        clear = [
            item
            for item, line in zip(drawn, lines, strict=True)
            if min((word.probability for word in line), default=0) > CLEAR
        ]
        print(f"{kind:28}{compared(greedy.decode, beam.decode, drawn)}")
        print(f"{'  clear ink only':28}{compared(greedy.decode, beam.decode, clear)}")


if __name__ == "__main__":
    main()
