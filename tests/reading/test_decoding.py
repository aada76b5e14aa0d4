import itertools
import subprocess
import sys
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import htr_tf
from htr_tf.corpora import open_corpus
from htr_tf.document import DOUBTFUL
from htr_tf.errors import UsageError
from htr_tf.evaluation import error_rates
from htr_tf.geometry.lines import line_crop
from htr_tf.models import LANGUAGE_FILE, load_model
from htr_tf.network import Output
from htr_tf.recognition.beam import BeamDecoder
from htr_tf.recognition.confidence import judged
from htr_tf.recognition.context import linked
from htr_tf.recognition.ctc import CtcRecogniser
from htr_tf.recognition.deslanting import Deslanted, slant_of
from htr_tf.recognition.emissions import Expected, Search
from htr_tf.recognition.greedy import GreedyDecoder
from htr_tf.recognition.language import LanguageModel
from htr_tf.recognition.lexicon import read_names
from htr_tf.recognition.scripts import NEUTRAL, script_of
from htr_tf.recognition.views import NONE, Views
from training.languages.n_grams import add_language, estimated, write_tries
from training.synthesis.ink import joined
from training.synthesis.words import WordSource

MODEL = load_model("kazakh")
ALPHABET = MODEL.manifest.alphabet
BEAM = BeamDecoder(ALPHABET, LanguageModel(MODEL.folder / LANGUAGE_FILE))
DECODERS = pytest.mark.parametrize("decoder", [BEAM, GreedyDecoder(ALPHABET)], ids=["beam", "greedy"])
CYRILLIC = [symbol for symbol in ALPHABET if symbol.isalpha() and "CYRILLIC" in unicodedata.name(symbol)]


def frames(*parts):
    """A string is clear ink; a dict is one doubtful character. A blank follows each character."""
    offers = [offer for part in parts for offer in ([part] if isinstance(part, dict) else part)]
    probabilities = np.full((2 * len(offers) + 1, len(ALPHABET) + 1), 1e-6)
    probabilities[::2, -1] = 1
    for index, offer in enumerate(offers):
        for symbol, share in offer.items() if isinstance(offer, dict) else [(offer, 1)]:
            probabilities[2 * index + 1, ALPHABET.index(symbol)] = share
    return probabilities / probabilities.sum(axis=1, keepdims=True)


def decoded(decoder, probabilities, **surroundings):
    if isinstance(decoder, GreedyDecoder):
        return decoder.decode(probabilities)
    return decoder.words([replace(decoder.emissions(probabilities), **surroundings)])[0]


def text(decoder, *parts, **surroundings):
    return " ".join(word.text for word in decoded(decoder, frames(*parts), **surroundings))


@DECODERS
def test_double_letters_survive(decoder):
    assert text(decoder, "аттар 1100 жаттығу") == "аттар 1100 жаттығу"


@DECODERS
@given(st.lists(st.text([*CYRILLIC, *"0123456789-,"], min_size=1, max_size=12), max_size=4))
def test_clear_ink_is_never_rewritten(decoder, words):
    assert text(decoder, " ".join(words)) == " ".join(words)


@DECODERS
def test_a_look_alike_takes_the_script_of_its_word(decoder):
    assert text(decoder, "ж", {"a": 0.8, "а": 0.2}, "қсы w", {"о": 0.8, "o": 0.2}, "rld") == "жақсы world"


@DECODERS
@given(st.integers(0, 10_000))
def test_no_word_mixes_scripts(decoder, seed):
    noise = np.random.default_rng(seed).dirichlet(np.full(len(ALPHABET) + 1, 0.004), 30)
    for word in decoded(decoder, noise):
        assert all(len(set(map(script_of, part)) - {NEUTRAL}) <= 1 for part in word.text.split("-"))
        assert 0 <= word.probability <= 1


def test_the_script_may_change_at_a_hyphen():
    assert text(BEAM, "SMS-хабар Wi-Fi") == "SMS-хабар Wi-Fi"


def test_a_misspelling_in_fairly_clear_ink_stays():
    assert text(BEAM, "ме", {"и": 0.85, "к": 0.15}, "теп") == "меитеп"


def test_language_settles_a_doubtful_letter_and_offers_the_other():
    [word] = decoded(BEAM, frames("ме", {"и": 0.6, "к": 0.4}, "теп"))
    assert word.text == "мектеп"
    [word] = decoded(BEAM, frames("ба", {"л": 0.5, "р": 0.5}, "а"))
    assert {word.text, next(iter(word.alternatives))} == {"бала", "бара"}
    assert word.probability < 0.99


def test_a_language_model_without_case_expects_no_capital_inside_a_word(tmp_path):
    """Those of 0.2.0 have none, and a user's short text lacks many capitals."""
    write_tries([estimated(["біздің мектеп үлкен"] * 3)], tmp_path / LANGUAGE_FILE)
    decoder = BeamDecoder(ALPHABET, LanguageModel(tmp_path / LANGUAGE_FILE))
    assert text(decoder, "ме", {"К": 0.7, "к": 0.3}, "теп") == "мектеп"
    assert text(decoder, {"М": 0.9, "м": 0.1}, "ектеп") == "Мектеп"


@pytest.mark.parametrize("weight", [0.01, 0.5, 2])
def test_a_kazakh_name_keeps_its_letters_however_much_russian_text_is_added(tmp_path, weight):
    added = estimated(["вчера к нам приехал старый друг"] * 3)
    add_language(MODEL.folder / LANGUAGE_FILE, added, tmp_path / LANGUAGE_FILE, weight)
    decoder = BeamDecoder(ALPHABET, LanguageModel(tmp_path / LANGUAGE_FILE))
    russian = np.where(np.array(decoder.language.languages) == "ru", 1, 1e-3)
    doubtful = {"ұ": 0.5, "у": 0.5}
    read = text(decoder, "это был Н", doubtful, "рс", doubtful, "лтан", languages=russian)
    assert read == "это был Нұрсұлтан"


def test_the_word_before_is_context():
    doubtful = {"о": 0.5, "а": 0.5}
    assert text(BEAM, "потому чт", doubtful) == "потому что"
    assert text(BEAM, "на этот р", doubtful, "з") == "на этот раз"


@pytest.mark.parametrize(
    ("ending", "hyphen", "following", "expected"),
    [
        ("он понимает", 0.7, "истину", "он понимает"),
        ("он пони", 0.3, "мает", "он пони-"),
        ("он понимает", 0.6, "", "он понимает"),
    ],
)
def test_the_next_line_tells_whether_a_doubtful_mark_is_a_hyphen(ending, hyphen, following, expected):
    probabilities = frames(ending, "-")
    probabilities[-2, [ALPHABET.index("-"), -1]] = hyphen, 1 - hyphen
    lines = [BEAM.emissions(own) for own in (probabilities, frames(following or "другая"))]
    words, _ = BEAM.words(linked(lines, [None, None] if following else ["a cell", "another"]))
    assert " ".join(word.text for word in words) == expected


class Dictated(CtcRecogniser):
    """The real search and adaptation, on outputs that a test makes up in place of the network's."""

    def read_lines(self, lines, columns=()):
        logits = [np.log(frames(*line)).astype(np.float32) for line in lines]
        self.made_up = [Output(own, own[:, :0]) for own in logits]
        crops = [np.full((48, 4 * len(own)), place, np.uint8) for place, own in enumerate(logits)]
        return [reading.text for reading in self.read_page(crops, columns)]

    def outputs(self, crops):
        return [self.made_up[crop[len(crop) // 2, crop.shape[1] // 2]] for crop in crops]

    def page_outputs(self, crops):
        return list(map(Deslanted, crops)), self.made_up


@cache
def dictated(language):
    return Dictated(MODEL, language=language, search=Search(adapts=False))


def page(*lines, language=None, columns=()):
    """The texts of one page's lines, each given as for `frames`."""
    with patch("htr_tf.recognition.ctc.FOR_PAGES", NONE), patch("htr_tf.recognition.ctc.FOR_CROPS", NONE):
        return dictated(language).read_lines(lines, columns)


@given(st.integers(0, 10_000))
def test_lines_searched_together_read_as_they_do_alone(seed):
    rng = np.random.default_rng(seed)
    lines = [rng.dirichlet(np.full(len(ALPHABET) + 1, 0.004), count) for count in rng.integers(1, 20, 3)]
    assert BEAM.words(list(map(BEAM.emissions, lines))) == [decoded(BEAM, line) for line in lines]


def test_a_page_tells_its_language_and_a_clear_kazakh_name_survives_a_russian_one():
    doubtful = [{"қ": 0.5, "к": 0.5}, {"ұ": 0.5, "у": 0.5}, "да"]
    russian, kazakh = ["мы долго ехали по степи и молчали"], ["біз ұзақ жүріп, үндемей келе жаттық"]
    assert page(doubtful, *[kazakh] * 6)[0] == "құда"
    assert page(doubtful, ["в Қарағанды"], *[russian] * 12)[:2] == ["куда", "в Қарағанды"]


def test_a_named_language_allows_only_its_letters():
    assert page(["Қарағанды i һәм"], language="ru-RU") == ["Караганды i хэм"]
    assert page([{"о": 1}, {"р": 1}, "en"], ["сор"], language="en") == ["open", "cop"]
    with pytest.raises(UsageError, match="it reads kk, ru"):
        htr_tf.Reader(language="fr")


def test_listed_names_are_expected_with_their_endings(tmp_path):
    (tmp_path / "names.txt").write_text("Иванов\r\nДолкинский\r\n", encoding="cp1251")
    listed = BeamDecoder(
        ALPHABET, LanguageModel(MODEL.folder / LANGUAGE_FILE), names=read_names(tmp_path / "names.txt")
    )
    for ending in ("ий", "ого,"):
        ink = ["Д", {"а": 0.79, "о": 0.21}, "л", {"к": 0.3, "н": 0.7}, "инск", ending]
        assert text(listed, *ink) == f"Долкинск{ending}" != text(BEAM, *ink)
    assert text(listed, "Далкинский") == "Далкинский"
    assert htr_tf.Reader(names=tmp_path / "names.txt").fingerprint != htr_tf.Reader().fingerprint


def test_a_term_that_a_page_shows_clearly_settles_its_doubtful_forms():
    doubtful = ["брам", {"з": 0.4, "д": 0.6}, "и", {"к": 0.4, "ф": 0.6}, "ом"]
    assert page(["область брамзика"], doubtful)[1] == "брамзиком" != page(["область памяти"], doubtful)[1]
    assert page(["область брамзика"], ["брамдифом"])[1] == "брамдифом"


def test_a_bilingual_page_reads_each_line_in_its_own_language():
    doubtful = {"қ": 0.5, "к": 0.5}
    lines = [
        ["мы долго ехали по степи ", doubtful, "аждый день"],
        ["біз ұзақ жүріп ", doubtful, "алаға жеттік"],
    ]
    assert page(*lines * 3) == ["мы долго ехали по степи каждый день", "біз ұзақ жүріп қалаға жеттік"] * 3


def test_a_line_reads_as_what_is_expected_of_it_unless_the_ink_is_clear():
    def read(expected, *ink):
        return text(BEAM, *ink, expected=Expected(expected, 0.9))

    code = ["12", {".": 0.7, "/": 0.3}, "05", {".": 0.7, "-": 0.3}, "1984"]
    assert read(("00/00-0000",), *code) == "12/05-1984" != text(BEAM, *code)
    assert read(("жен", "муж"), {"н": 0.7, "ж": 0.3}, "ен") == "жен"
    assert read(("жен", "муж"), "нет") == "нет"


def test_a_name_of_absurd_length_is_refused(tmp_path):
    (tmp_path / "names.txt").write_text("а" * 100_000, "utf-8")
    with pytest.raises(UsageError, match="up to 100 letters"):
        htr_tf.Reader(names=tmp_path / "names.txt")


def test_shorthand_and_signed_numbers_get_no_spaces_from_the_language():
    def joined_by_faint_space(left, right):
        probabilities = frames(left, " ", right)
        probabilities[2 * len(left) + 1, [ALPHABET.index(" "), -1]] = 0.25, 0.75
        probabilities[probabilities.argmax(axis=1) < len(ALPHABET), -1] += 0.05
        return " ".join(word.text for word in decoded(BEAM, probabilities))

    assert joined_by_faint_space("на пов", "-ти") == "на пов-ти"
    assert joined_by_faint_space("итого -", "6000") == "итого -6000"


@pytest.mark.parametrize("code", ["III", "XXX", "QWZ", "907"])
def test_the_language_does_not_pass_over_the_ink_of_a_code(code):
    probabilities = frames("века, том ", code)
    probabilities[-6::2] *= 0.9
    probabilities[-6::2, -1] = 0.1
    assert decoded(BEAM, probabilities)[-1].text == code


def test_the_dots_of_yo_are_left_to_the_ink():
    assert text(BEAM, "ещ", {"е": 0.6, "ё": 0.4}, " т", {"е": 0.4, "ё": 0.6}, "мных") == "еще тёмных"


def test_capitals_do_not_appear_at_random_inside_a_line():
    either = {"Л": 0.6, "л": 0.4}
    assert text(BEAM, "Можно ", either, "и") == "Можно ли"
    assert text(BEAM, either, "ето") == "Лето"
    assert text(BEAM, "Нет. ", either, "ето") == "Нет. Лето"
    assert text(BEAM, "ЖАРКОЕ ", either, "ЕТО") == "ЖАРКОЕ ЛЕТО"


def test_a_hyphen_may_end_a_line_anywhere_in_a_word():
    assert text(BEAM, "это не буде", {"т": 0.2, "-": 0.78, "г": 0.02}).endswith("буде-")
    assert text(BEAM, "это не буде", {"т": 0.2, "-": 0.78, "г": 0.02}, " так") == "это не будет так"


def test_doubtful_zeros_are_a_company_only_where_the_language_expects_one():
    rings = [{"0": 0.5, "О": 0.5}] * 3
    assert text(BEAM, "в ", *rings, " «Алней»") == "в ООО «Алней»"
    assert text(BEAM, "25 ", *rings, " Итого") == "25 000 Итого"
    assert text(BEAM, "код 000 Алматы") == "код 000 Алматы"


def test_look_alike_digits_and_letters_follow_their_word_and_their_column():
    assert text(BEAM, "2", {"О": 0.7, "0": 0.3}, "19 ", {"3": 0.7, "З": 0.3}, "акон") == "2019 Закон"
    three, letters = [{"З": 0.7, "3": 0.3}], [{"3": 0.7, "З": 0.3}]
    rows = [(["5"], ["З"]), (["4"], ["З"]), (three, letters), (["4"], ["З"]), (["2"], ["А"]), (["5"], ["А"])]
    cells = page(*(cell for row in rows for cell in row), columns=[0, 1] * len(rows))
    assert cells[4:6] == ["3", "З"]


@pytest.mark.parametrize(("others", "odd"), [("1234", "II"), ("5794", "Б"), ("нннн", "5")])
def test_a_column_never_rewrites_a_clear_cell(others, odd):
    cells = [*others, odd]
    assert page(*([cell] for cell in cells), columns=[0] * len(cells)) == cells


def test_a_word_in_which_the_language_overrules_legible_ink_is_doubtful():
    look = BEAM.emissions(frames("ме", {"и": 0.75, "к": 0.25}, "теп"))
    [[word]] = BEAM.words([look])
    confidence, alternatives = judged(word, MODEL.manifest.beam_calibration, [word], look.words)
    assert (word.text, next(iter(alternatives))) == ("мектеп", "меитеп")
    assert confidence < DOUBTFUL and 0 < sum(alternatives.values()) <= 1 - confidence


@given(st.integers(0, 10_000))
def test_without_a_language_model_the_beam_finds_the_likeliest_text(seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), 6)
    totals = Counter()
    for path in itertools.product(range(3), repeat=6):
        label = "".join("аб"[index] for index, _ in itertools.groupby(path) if index < 2)
        totals[label] += probabilities[range(6), path].prod()
    words = decoded(BeamDecoder("аб", None, Search(possible=0, width=200, least=0)), probabilities)
    assert totals["".join(word.text for word in words)] == pytest.approx(max(totals.values()), rel=0.01)


def test_a_trained_language_model_is_a_distribution_that_knows_its_text(tmp_path):
    (tmp_path / "text.txt").write_text("Ала ат, қара ат. Ат арбада тұр.\n" * 5, encoding="utf-16")
    command = ["language", "--data", tmp_path / "text.txt", "--output", tmp_path]
    subprocess.run([sys.executable, "-m", "training.train", *command], check=True)
    model = LanguageModel(tmp_path / LANGUAGE_FILE)
    for length in range(1, 18):
        before = "қара тал ат арбад"[:length]
        logs = model.log_probabilities([before, *(before + option for option in "аАлт,қр.бдұ ")])
        assert np.exp(logs[1:] - logs[0]).sum() == pytest.approx(1, abs=0.06)
    assert np.exp(logs[1] - logs[0]) > 0.6


def test_a_crop_reads_the_same_whatever_shares_its_batch(reader, notebook, upright):
    lines = [line_crop(notebook, line) for line in upright.lines]
    crops = [line[:, :width] for line in lines for width in (200, 210, 500)]
    for together, crop in zip(reader.read_crops(crops), crops, strict=True):
        [alone] = reader.read_crops([crop])
        assert (together.text, together.confidence) == (alone.text, pytest.approx(alone.confidence, abs=1e-4))


def test_other_views_mend_real_words(shared_data):
    corpus, recogniser = open_corpus(shared_data / "lines" / "russian-hkr.zip"), CtcRecogniser(MODEL)
    crops, truths = zip(*((corpus.image(sample), sample.text) for sample in corpus.samples), strict=True)
    first_looks = [" ".join(word.text for word in decoded(BEAM, p)) for p in recogniser.probabilities(crops)]
    second_looks = [reading.text for reading in recogniser.read(crops)]
    assert error_rates(truths, second_looks).cer < error_rates(truths, first_looks).cer - 0.01


@pytest.fixture(scope="module")
def drawn_lines_read(truth):
    source = WordSource(None, seed=3)
    lines = [
        joined(list(map(source.writer().write, line.split())), [30] * line.count(" ")) for line in truth * 8
    ]
    return CtcRecogniser(MODEL).read([255 - np.pad(line.ink, 2) for line in lines])


def test_our_own_drawn_hands_read_within_five_percent(truth, drawn_lines_read):
    assert error_rates(truth * 8, [reading.text for reading in drawn_lines_read]).cer < 0.05


def test_other_views_keep_words_in_place(truth, drawn_lines_read):
    counts = zip(truth * 8, drawn_lines_read, strict=True)
    assert np.mean([len(line.split()) == len(reading.words) for line, reading in counts]) >= 0.9
    for reading in drawn_lines_read:
        ends = [end for word in reading.words for end in word.span]
        assert ends == sorted(ends)
        assert all(word.text not in word.alternatives for word in reading.words)


@pytest.mark.parametrize(("first", "later"), ["бБ", "Бб"])
def test_other_views_mend_letters_but_leave_the_case_to_the_first(first, later):
    views = Views(lambda some: [frames(later, "арлық")] * len(some), BEAM, MODEL.manifest.input)
    doubtful = frames(first, "а", {"ф": 0.5, "ц": 0.5}, "л", {"ю": 0.5, "э": 0.5}, "қ")
    [[word]] = views.decode([np.full((48, 60), 255, np.uint8)], [BEAM.emissions(doubtful)])
    assert word.text == f"{first}арлық"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (48, 20), (900, 3), (200, 40_000)])
def test_scribbles_of_any_shape_are_read_without_fault(reader, shape):
    rng, scribble = np.random.default_rng(0), np.full(shape, 255, np.uint8)
    points = np.column_stack(
        [np.sort(rng.integers(min(shape[1], 900), size=30)), rng.integers(shape[0], size=30)]
    )
    [reading] = reader.read_crops([cv2.polylines(scribble, [points.astype(np.int32)], False, 0, 3)])
    assert 0 <= reading.confidence <= 1
    assert all(0 <= word.span[0] <= word.span[1] <= 1 for word in reading.words)


def test_a_line_reads_with_wide_margins_or_light_ink(notebook, upright, truth, assert_reads):
    reader = htr_tf.Reader(unit="line")
    line = line_crop(notebook, upright.lines[1])[..., 0]
    for image in (line, 255 - line, np.pad(line, 300, constant_values=int(np.median(line)))):
        assert_reads(reader.read(image).pages[0].lines, truth[1:2])


@pytest.mark.parametrize("slant", [-0.25, 0.05, 0.5, 1.1])
def test_the_slant_of_strokes_is_measured(slant):
    crop = np.full((48, 400), 255, np.uint8)
    for x in range(40, 340, 17):
        cv2.line(crop, (x, 38), (round(x + 28 * slant), 10), 0, 2, cv2.LINE_AA)
    assert slant_of([crop]) == pytest.approx(slant, abs=0.1)


def test_a_steep_hand_reads_as_an_upright_one_with_its_words_in_place(notebook, upright, truth):
    recogniser, crops = CtcRecogniser(MODEL), [line_crop(notebook, line) for line in upright.lines]
    crops = [np.pad(crop[..., 0], ((0, 0), (60, 60)), constant_values=int(np.median(crop))) for crop in crops]
    leaning = [
        cv2.warpAffine(crop, np.array([[1, -1, len(crop) / 2], [0, 1, 0]]), crop.shape[::-1], borderMode=1)
        for crop in crops
    ]
    plain, steep = recogniser.read_page(crops), recogniser.read_page(leaning)
    assert error_rates(truth, [reading.text for reading in steep]).cer < 0.03
    for one, other in zip(plain, steep, strict=True):
        ends = [(reading.words[0].span[0], reading.words[-1].span[1]) for reading in (one, other)]
        assert ends[0] == pytest.approx(ends[1], abs=0.015)


def test_only_flowing_text_joins_hyphenated_words():
    texts = ["басқарылатын айны-", "малылар, Усть-", "Каменогорск 1941-", "1945 жылы -", "соғыс"]
    region = htr_tf.Region("r", "MainZone", [], [htr_tf.Line("l", text, []) for text in texts])
    document = htr_tf.Document("page.jpg", "kazakh", [htr_tf.Page(1, 1, [region])])
    assert document.text == "\n".join(texts)
    assert document.flowing_text == "басқарылатын айнымалылар, Усть-Каменогорск 1941-1945 жылы - соғыс"


def test_a_line_masked_in_black_reads_as_a_clean_one(reader, notebook, upright):
    line = np.pad(line_crop(notebook, upright.lines[1])[..., 0], ((14, 14), (0, 0)), "edge")
    rows, columns = np.indices(line.shape)
    depth = 8 + 6 * np.sin(columns / 40)
    masked = np.where((rows < depth) | (rows > len(line) - depth), 0, line).astype(np.uint8)
    clean, dark = reader.read_crops([line, masked])
    assert error_rates([clean.text], [dark.text]).cer < 0.05
