import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from htr_tf.models import LANGUAGE_FILE, load_model
from htr_tf.recognition.language import LanguageModel
from training.language import write_language_model
from training.language_blend import blend_language_models

KAZAKH = ["менің атым айгүл", "мен мектепте оқимын", "менің мектебім үлкен"]
FRENCH = ["dans les casernes", "les vents me poussent dans la plaine"]


def models(folder, *texts):
    paths = [folder / f"{number}.npz" for number in range(3)]
    for lines, path in zip(texts, paths, strict=False):
        write_language_model(lines, folder)
        (folder / "language.npz").replace(path)
    blend_language_models(*paths)
    return [LanguageModel(path) for path in paths]


def walk(model, text):
    state, total = model.start, 0.0
    for character in text:
        log_probability, state = model.step(state, character)
        total += log_probability
    return total, state


def test_a_blend_knows_each_language_almost_as_its_own_model_does(tmp_path):
    kazakh, french, both = models(tmp_path, KAZAKH, FRENCH)
    for own, text in ((kazakh, "менің мектебім "), (french, "dans les vents ")):
        assert walk(both, text)[0] == pytest.approx(walk(own, text)[0], abs=0.2 * len(text))


@given(
    st.text("abc", min_size=1, max_size=30),
    st.text("bcd", min_size=1, max_size=30),
    st.text("abcd ", max_size=9),
)
def test_a_blend_is_a_distribution_after_any_context(tmp_path_factory, first, second, context):
    both = models(tmp_path_factory.mktemp("blend"), [first], [second])[2]
    state = walk(both, context)[1]
    total = sum(math.exp(both.step(state, character)[0]) for character in "abcd ")
    assert total == pytest.approx(1, abs=0.2)  # probabilities are stored in steps of 6%


def test_a_text_of_next_to_no_weight_changes_nothing(tmp_path):
    shipped = load_model("kazakh").folder / LANGUAGE_FILE
    write_language_model(KAZAKH, tmp_path)
    blend_language_models(shipped, tmp_path / LANGUAGE_FILE, tmp_path / "blend.npz", 1e-9)
    old, new = LanguageModel(shipped), LanguageModel(tmp_path / "blend.npz")
    for text in ("государствж ", "қазақстаъ республикаф ", "который жылы которыю "):
        assert walk(new, text)[0] == pytest.approx(walk(old, text)[0], abs=0.2)
