import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from PIL import ImageFont

from htr_tf import Reader
from htr_tf.errors import UsageError
from htr_tf.evaluation import error_rates
from htr_tf.models import load_model
from htr_tf.recognition.syllables import well_formed
from training.synthesis.letterpress.compositor import SYLLABLE
from training.synthesis.letterpress.faces import bengali_faces
from training.synthesis.letterpress.spelling import LITERARY, aged, doubled
from training.synthesis.letterpress.strips import BengaliStrips
from training.synthesis.letterpress.texts import ALPHABET, printable, tidied
from training.synthesis.materials import Materials


@pytest.fixture(scope="module")
def faces():
    try:
        return bengali_faces(Materials(None))
    except UsageError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("modern", "old"),
    [("ধর্ম", "ধর্ম্ম"), ("সর্বদা", "সর্ব্বদা"), ("অর্ধ", "অর্দ্ধ"), ("মূর্ছা", "মূর্চ্ছা"), ("কার্য", "কার্য্য"), ("অর্থ", "অর্থ")],
)
def test_a_consonant_after_a_reph_is_doubled_once(modern, old):
    assert doubled(modern) == doubled(old) == old


def test_verbs_and_pronouns_have_their_literary_forms():
    colloquial, literary = "করছে হয়েছিল রেখে গিয়েছে যাচ্ছি নিয়ে তাঁর", "করিতেছে হইয়াছিল রাখিয়া গিয়াছে যাইতেছি লইয়া তাঁহার"
    assert [LITERARY[word] for word in colloquial.split()] == literary.split()


@given(
    some.lists(some.sampled_from([*LITERARY, "পূর্ব", "স্টেশন", "ইংরেজি", "ভাঙা"]), max_size=8),
    some.integers(0, 99),
)
def test_aged_text_has_as_many_words_and_all_are_valid(words, seed):
    old = aged(" ".join(words), np.random.default_rng(seed)).split()
    assert len(old) == len(words)
    assert all(map(printable, old))


def test_text_is_tidied_to_one_spelling_of_what_is_printed():
    assert tidied('"হঠাত্\u200d কে এল ?" -- ক\'রে ।।') == "“হঠাৎ কে এল?” — ক’রে॥"


def test_conjuncts_are_shaped(faces):
    assert SYLLABLE.findall("সর্ব্বোচ্চ স্ত্রী") == ["স", "র্ব্বো", "চ্চ", " ", "স্ত্রী"]
    widths = [(face.sort("ক্ত"), face.sort("ক").advance + face.sort("ত").advance) for face in faces.values()]
    shaped = [conjunct.advance < 0.85 * apart for conjunct, apart in widths if conjunct]
    assert shaped
    assert all(shaped)


def test_without_shaping_nothing_is_drawn(monkeypatch):
    monkeypatch.setattr(ImageFont.core, "HAVE_RAQM", False)  # as in a Pillow that finds no FriBiDi
    with pytest.raises(UsageError, match="cannot shape Bengali"):
        BengaliStrips(None, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="hides the fonts through the XDG folders")
def test_without_fonts_the_command_says_so_in_one_line(tmp_path):
    command = [
        sys.executable,
        "-m",
        "training.synthesis",
        "--script",
        "bengali",
        "--output",
        tmp_path / "a.png",
    ]
    bare = os.environ | {"XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    result = subprocess.run(command, env=bare, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1
    assert "Bengali" in result.stderr


@pytest.mark.usefixtures("faces")
def test_strips_repeat_with_their_seed_and_show_their_labels():
    source, twin = BengaliStrips(None, 3), BengaliStrips(None, 3)
    inks, texts = zip(*(source.draw() for _ in range(25)), strict=True)
    assert np.array_equal(twin.draw()[0], inks[0])
    assert {(ink.shape, ink.dtype.name) for ink in inks} == {((48, 640), "uint8")}
    assert all(well_formed(text) == text for text in texts)
    assert set("".join(texts)) <= set(ALPHABET) == set(load_model("bengali").manifest.alphabet)
    readings = Reader("bengali", decoder="greedy").read_crops([255 - ink for ink in inks])
    assert error_rates(texts, [reading.text for reading in readings]).cer < 0.25
