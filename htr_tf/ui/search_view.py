"""Finds a word in the stored pages, and shows where it stands."""

from html import escape

import streamlit as st

from htr_tf.ui.editor_routes import page_url
from htr_tf.ui.widgets import counted, link_to_page, page_title, paged
from htr_tf.workspace.search import Match, search
from htr_tf.workspace.workspace import Workspace

MATCHES_AT_A_TIME = 15
MAX_QUERY_CHARACTERS = 200


def show(workspace: Workspace) -> None:
    with st.container(key="narrow"):
        st.header("Search", anchor=False)
        query = st.text_input(
            "Word to find",
            max_chars=MAX_QUERY_CHARACTERS,
            key="q",
            bind="query-params",
            placeholder="A word, or the start of one",
            icon=":material/search:",
            label_visibility="collapsed",
        )
        if not query.strip():
            st.caption("Similar words are found too, so Russian letters may stand for Kazakh ones.")
            return
        matches = search(workspace.store, query)
        exact = sum(match.is_exact for match in matches)
        summary = f"Found in {counted(exact, 'line')}." if exact else "Not found."
        if len(matches) > exact:
            summary += f" A similar word is in {counted(len(matches) - exact, 'line')}."
        st.caption(summary)
        with paged(matches, MATCHES_AT_A_TIME) as shown:
            for match in shown:
                _show_match(workspace, match)


def _show_match(workspace: Workspace, match: Match) -> None:
    line, words = match.locate(workspace.store)
    before, found, after = (
        escape(part)
        for part in (line.text[: match.start], line.text[match.start : match.end], line.text[match.end :])
    )
    picture = f"{page_url(match.page.file, match.page.number)}/lines/{line.id}.jpg"
    note = page_title(match.page) + ("" if match.is_exact else " · similar")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.html(
            f'<div class="found"><div class="card-note">{escape(note)}</div>'
            f'<img alt="" loading="lazy" src="{escape(picture)}">'
            f"<p>{before}<mark>{found}</mark>{after}</p></div>"
        )
        link_to_page(match.page, "Show on the page", line=line.id, word=words[0].id if words else "")
