"""A run that goes well is in test_whole_loop.py."""

import threading

import numpy as np
import pytest

from htr_tf.errors import UsageError
from htr_tf.models import load_model
from htr_tf.workspace.retraining import (
    CorrectedLine,
    Report,
    Retraining,
    Score,
    clear_leftovers,
    last_outcome,
    tuned_models,
)
from htr_tf.workspace.store import Store

LINE = CorrectedLine(np.full((40, 200, 3), 255, np.uint8), "жол")


@pytest.mark.parametrize(
    ("held_out", "other_hands", "objection"),
    [
        (Score(9, 0.3, 0.1), Score(40, 0.10, 0.11), None),
        (Score(9, 0.3, 0.3), Score(40, 0.10, 0.05), "no better"),
        (None, Score(40, 0.10, 0.10), "no better"),
        (Score(9, 0.3, 0.1), Score(40, 0.10, 0.13), "forgotten"),
        (Score(9, 0.3, 0.1), None, None),
    ],
)
def test_a_model_is_offered_only_if_better_and_not_forgetful(held_out, other_hands, objection):
    found = Report(held_out, other_hands).objection
    assert objection in found if objection else found is None


def test_one_run_at_a_time_and_a_stopped_one_leaves_nothing(tmp_path):
    mine, theirs, base = Store(tmp_path, "me"), Store(tmp_path, "you"), load_model("kazakh")
    written = threading.Event()

    def lines():
        yield from [LINE] * 9
        written.set()

    run = Retraining(mine, base, lines())
    written.wait()
    with pytest.raises(UsageError, match="another model is being trained"):
        Retraining(theirs, base, [LINE])
    clear_leftovers(tmp_path)
    assert len(list(tmp_path.rglob("*.gt.txt"))) == 9
    assert "shut down" in last_outcome(mine).failure  # what a restart after a kill would find

    run.stop()
    assert (last_outcome(mine).failure, last_outcome(theirs)) == ("it was stopped", None)
    assert not list(tmp_path.rglob("*.gt.txt"))
    Retraining(theirs, base, [LINE]).stop()


def test_the_trainer_s_refusal_reaches_the_user_in_one_line(tmp_path):
    store = Store(tmp_path)
    outcome = Retraining(store, load_model("kazakh"), [LINE] * 9, minutes=0).wait()
    assert "--minutes" in outcome.failure and "\n" not in outcome.failure
    assert tuned_models(store) == []


def test_lines_in_another_models_script_are_not_trained_on(tmp_path):
    lines = [LINE] * 4 + [CorrectedLine(LINE.image, "বাঙ্গালা")] * 9
    outcome = Retraining(Store(tmp_path, "me"), load_model("kazakh"), lines).wait()
    assert "fewer than 5 corrected lines are in a script that kazakh reads" in outcome.failure
