"""The Streamlit script: a bar of views, and the one that is chosen."""

from functools import partial

import streamlit as st

from htr_tf.errors import HtrError
from htr_tf.ui import history_view, read_view, search_view, train_view
from htr_tf.ui.access import owner_of
from htr_tf.ui.widgets import ASSETS, problem
from htr_tf.workspace.workspace import Workspace

_VIEWS = {
    "Read": (read_view.show, "document_scanner"),
    "History": (history_view.show, "history"),
    "Search": (search_view.show, "search"),
    "Train": (train_view.show, "model_training"),
}


def show() -> None:
    # A Material or emoji icon would be fetched from the internet.
    st.set_page_config(page_title="htr-tf", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.html(ASSETS / "page.css")
    try:
        _show_chosen(Workspace(owner_of(st.context.cookies)))
    except HtrError as error:
        problem(str(error))


def show_error(error: Exception) -> bool:
    """For a widget's callback, which runs before `show`."""
    if isinstance(error, HtrError):
        problem(str(error))
    return isinstance(error, HtrError)


def _show_chosen(workspace: Workspace) -> None:
    pages = [
        st.Page(partial(view, workspace), title=title, icon=f":material/{icon}:", url_path=title.lower())
        for title, (view, icon) in _VIEWS.items()
    ]
    st.session_state.read_page = pages[0]
    chosen = st.navigation(pages, position="hidden")
    with st.container(
        key="navigation", horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False
    ):
        st.html('<div class="brand"><span>Ә</span><b>htr-tf</b></div>', width="content")
        for page in pages:
            with st.container(
                key=f"{'current' if page is chosen else 'other'}-{page.title}", width="content"
            ):
                st.page_link(page, query_params={})
    chosen.run()
