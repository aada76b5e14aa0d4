"""Past pages, to open, correct or delete."""

import streamlit as st

from htr_tf.ui.widgets import least_confident_first, page_cards, paged
from htr_tf.workspace.workspace import Workspace

CARDS_AT_A_TIME = 24
NEWEST, DOUBTFUL = "Newest files", "Least confident pages"


def show(workspace: Workspace) -> None:
    pages = workspace.store.pages()
    with st.container(key="narrow"):
        st.header("History", anchor=False)
        if not pages:
            st.write("The pages that you read will be kept here.")
            return
        order = st.segmented_control(
            "Order", [NEWEST, DOUBTFUL], default=NEWEST, required=True, label_visibility="collapsed"
        )
        by_page = order == DOUBTFUL
        listed = least_confident_first(pages) if by_page else [page for page in pages if page.number == 1]
        with paged(listed, CARDS_AT_A_TIME) as shown:
            page_cards(workspace, shown, by_page=by_page)
