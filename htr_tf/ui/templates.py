"""A Kannada or Tamil page's lines beside their printed templates."""

import streamlit as st

from htr_tf.errors import UsageError
from htr_tf.models import Model
from htr_tf.recognition.hmm.templates import draw_templates
from htr_tf.ui.widgets import problem
from htr_tf.workspace.store import PageSummary
from htr_tf.workspace.workspace import Workspace


def templates_button(workspace: Workspace, page: PageSummary) -> None:
    model = workspace.models().get(page.file.model)
    if model and model.manifest.kind == "hmm" and st.button("Templates", icon=":material/compare:"):
        _show(workspace, page, model)


@st.dialog("The writing beside its printed template", width="large")
def _show(workspace: Workspace, page: PageSummary, model: Model) -> None:
    corrected = workspace.store.sheet(page.file.id, page.number).page
    try:
        st.image(draw_templates(workspace.image(page.file, page.number), corrected, model))
    except UsageError as error:
        problem(str(error))
