"""Runs that go well are in test_teaching.py."""

import threading

import numpy as np
import pytest

from htr_tf.errors import UsageError
from htr_tf.models import load_model
from htr_tf.workspace.own_models import own_models
from htr_tf.workspace.retraining.lessons import ConfirmedLine, FromLines
from htr_tf.workspace.retraining.outcomes import Report, Score, last_outcome
from htr_tf.workspace.retraining.run import Retraining, clear_leftovers
from htr_tf.workspace.store import Store

LINE = ConfirmedLine(np.full((40, 200, 3), 255, np.uint8), "жол")
STEADY = Score(40, 0.10, 0.11)


def start(store, lines, **options):
    return Retraining(store, store.create_folder().id, load_model("kazakh"), FromLines(lines), **options)


@pytest.mark.parametrize(
    ("report", "objection"),
    [
        (Report(Score(9, 0.3, 0.1), STEADY, steps=40), None),
        (Report(Score(9, 0.3, 0.1), None, steps=90), None),
        (Report(Score(9, 0.3, 0.3), STEADY, steps=90), "no better"),
        (Report(Score(9, 0.3, 0.3), STEADY, steps=40, stopped_early=True), "no better"),
        (Report(Score(9, 0.3, 0.3), STEADY, steps=40), "time ran out"),
        (Report(Score(9, 0.0, 0.0), STEADY, steps=40), "no error"),
        (Report(None, STEADY, steps=90), "too few lines"),
        (Report(Score(9, 0.3, 0.1), Score(40, 0.10, 0.13), steps=90), "forgotten"),
    ],
)
def test_a_model_is_offered_only_if_better_and_not_forgetful_or_else_the_cause_is_named(report, objection):
    found = report.objection(planned_steps=90)
    assert objection in found if objection else found is None


def test_one_run_at_a_time_and_a_stopped_one_leaves_nothing(tmp_path):
    mine, theirs, written = Store(tmp_path, "me"), Store(tmp_path, "you"), threading.Event()

    def lines():
        yield from [LINE] * 9
        written.set()

    run = start(mine, lines())
    written.wait()
    with pytest.raises(UsageError, match="another model is being trained"):
        start(theirs, [LINE])
    clear_leftovers(tmp_path)
    assert len(list(tmp_path.rglob("*.gt.txt"))) == 9
    assert "shut down" in last_outcome(mine, run.folder_id).failure  # what a restart after a kill would find

    run.stop()
    assert last_outcome(mine, run.folder_id).failure == "it was stopped"
    assert last_outcome(theirs, run.folder_id) is None
    assert not list(tmp_path.rglob("*.gt.txt"))
    start(theirs, [LINE]).stop()


def test_the_trainer_s_refusal_reaches_the_user_in_one_line(tmp_path):
    store = Store(tmp_path)
    outcome = start(store, [LINE] * 9, minutes=0).wait()
    assert "--minutes" in outcome.failure and "\n" not in outcome.failure
    assert own_models(store) == []


def test_lines_in_another_models_script_are_not_trained_on(tmp_path):
    outcome = start(Store(tmp_path), [LINE] * 4 + [ConfirmedLine(LINE.image, "বাঙ্গালা")] * 9).wait()
    assert "fewer than 5 confirmed lines are in a script that kazakh reads" in outcome.failure
