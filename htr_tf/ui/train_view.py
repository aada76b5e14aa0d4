"""Teaching the model a hand: the corrected lines, the button, and what came of it."""

import shutil

import streamlit as st

from htr_tf.models import Model
from htr_tf.ui.widgets import counted, least_confident_first, link_to_page, problem
from htr_tf.workspace.retraining import (
    DEFAULT_MINUTES,
    MIN_LINES,
    Outcome,
    Retraining,
    last_outcome,
    suits,
    tuned_models,
)
from htr_tf.workspace.workspace import Workspace, shipped_recognisers

ADVISED_LINES = 100

_runs: dict[str, Retraining] = {}  # by owner; a run outlives the tab that started it


def show(workspace: Workspace) -> None:
    with st.container(key="narrow"):
        st.header("Teach it a hand", anchor=False)
        line_count = _corrections(workspace)
        run = _runs.get(workspace.store.owner)
        if run and run.is_running:
            _progress(run)
        else:
            _start_button(workspace, line_count)
            if outcome := last_outcome(workspace.store):
                _show_outcome(outcome)
        _own_models(workspace)


def stop_all() -> None:
    for run in list(_runs.values()):
        run.stop()


def _corrections(workspace: Workspace) -> int:
    pages = workspace.store.pages()
    line_count = sum(page.corrected_lines for page in pages)
    st.write(
        f"You have corrected or confirmed **{counted(line_count, 'line')}**. Training takes at least "
        f"{MIN_LINES}, and works best from {ADVISED_LINES} or more by one writer."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        if pages and (worst := least_confident_first(pages)[0]).open_confidence is not None:
            link_to_page(worst, "Correct the least confident page", mode="correct")
        st.download_button(
            "Download the training set",
            workspace.training_set,
            "corrected-lines.zip",
            "application/zip",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            disabled=not line_count,
        )
    return line_count


def _start_button(workspace: Workspace, line_count: int) -> None:
    bases = {name: model for name, model in shipped_recognisers().items() if model.manifest.kind == "words"}
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        base = st.selectbox("Start from", list(bases), _likeliest(workspace, bases), width=160)
        minutes = st.number_input("Minutes, at most", 0.1, 120.0, DEFAULT_MINUTES, 1.0, "%g", width=160)
        if st.button("Train on my corrections", type="primary", disabled=line_count < MIN_LINES):
            run = Retraining(workspace.store, bases[base], workspace.corrected_lines(), minutes)
            _runs[workspace.store.owner] = run
            st.rerun()


def _likeliest(workspace: Workspace, bases: dict[str, Model]) -> int:
    """The place of the model whose script has most of the corrections."""
    pages = workspace.store.pages()
    counts = [
        sum(page.corrected_lines for page in pages if suits(base, page.text)) for base in bases.values()
    ]
    return counts.index(max(counts))


@st.fragment(run_every=2)
def _progress(run: Retraining) -> None:
    if not run.is_running:
        st.rerun()
    progress = run.progress
    status = "Getting ready"
    if progress.fraction >= 1:
        status = "Comparing the old model with the new"
    elif progress.fraction and progress.validation_cer is not None:
        status = f"Training: {progress.validation_cer:.1%} of characters wrong so far"
    with st.container(border=True):
        st.progress(min(progress.fraction, 1.0), status)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("It goes on if you close this tab.")
            st.button("Stop", on_click=run.stop)


def _show_outcome(outcome: Outcome) -> None:
    report = outcome.report
    if report is None:
        problem(f"The last training did not finish: {outcome.failure}")
        return
    if report.objection:
        st.warning(f"The new model was not kept: {report.objection}. Correct more lines and try again.")
    elif report.other_hands:
        st.success("The new model reads your lines better, and still reads other hands.")
    else:
        st.success("The new model reads your lines better. Other writing could not be checked here.")
    scores = {
        "Your lines, held out from training": report.held_out,
        "Other hands (synthetic)": report.other_hands,
    }
    st.table(
        [
            {
                "Characters wrong in": title,
                "Lines": str(score.count),
                "Old model": f"{score.old_cer:.1%}",
                "New model": f"{score.new_cer:.1%}",
            }
            for title, score in scores.items()
            if score
        ]
    )


def _own_models(workspace: Workspace) -> None:
    models = tuned_models(workspace.store)
    if models:
        st.subheader("Your models", anchor=False)
    for model in models:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.text(model.name, width="stretch")
            _model_buttons(workspace, model)
    if any(model.name == workspace.choice.model for model in models):
        st.caption("New uploads are read with it. On a stored page, press Read again; your corrections stay.")


def _model_buttons(workspace: Workspace, model: Model) -> None:
    if model.name == workspace.choice.model:
        st.badge("In use", icon=":material/check:", color="green")
    else:
        choice = {"model": model.name}
        st.button(
            "Read with this model",
            f"use-{model.name}",
            on_click=workspace.choose,
            kwargs=choice,
            type="primary",
        )
    with st.popover("Delete", type="tertiary", key=f"ask-{model.name}"):
        st.button(
            "Delete for good", f"delete-{model.name}", on_click=shutil.rmtree, args=(model.folder, True)
        )
