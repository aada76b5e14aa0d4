"""Pieces that several views share. Users' text goes through `html.escape`, never through Markdown."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TypeVar

import streamlit as st

from htr_tf.ui.editor_routes import page_url
from htr_tf.workspace.store import PageSummary
from htr_tf.workspace.workspace import Workspace

ASSETS = Path(__file__).parent / "assets"

_Item = TypeVar("_Item")


def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def problem(message: str) -> None:
    st.html(f'<div class="problem" role="alert">{escape(message)}</div>')


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def page_title(page: PageSummary) -> str:
    return page.file.name if page.file.page_count == 1 else f"{page.file.name}, page {page.number}"


def least_confident_first(pages: list[PageSummary]) -> list[PageSummary]:
    return sorted(pages, key=lambda page: (page.open_confidence is None, page.open_confidence or 0))


def confidence_note(page: PageSummary) -> str:
    if page.open_confidence is None:
        return "all corrected" if page.corrected_lines else "no writing"
    return f"{page.open_confidence:.0%} confident"


def link_to_page(page: PageSummary, label: str, **more: str) -> None:
    target = {"file": page.file.id, "page": str(page.number), **more}
    st.page_link(
        st.session_state.read_page, label=label, icon=":material/arrow_forward:", query_params=target
    )


def page_cards(workspace: Workspace, pages: list[PageSummary], *, by_page: bool = False) -> None:
    """A card for the file of each page or, `by_page`, for the page itself, to be corrected."""
    with st.grid(4, min_column_width=150):
        for page in pages:
            with st.container(border=True, gap="xsmall"):
                st.html(_card(page, by_page))
                with st.container(
                    horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", gap=None
                ):
                    if by_page:
                        link_to_page(page, "Correct", mode="correct")
                    else:
                        link_to_page(page, "Open")
                        _delete_button(workspace, page)


def _card(page: PageSummary, by_page: bool) -> str:
    file = page.file
    notes = [time.strftime("%d %b %Y", time.localtime(file.added))]
    is_about_page = by_page or file.page_count == 1
    notes.append(confidence_note(page) if is_about_page else counted(file.page_count, "page"))
    title = escape(page_title(page) if by_page else file.name)
    return (
        f'<img class="thumbnail" alt="" loading="lazy" src="{page_url(file, page.number)}/thumbnail.jpg">'
        f'<div class="card-title" title="{title}">{title}</div>'
        f'<div class="card-note">{" · ".join(notes)}</div>'
    )


def _delete_button(workspace: Workspace, page: PageSummary) -> None:
    with st.popover("Delete", type="tertiary", key=f"ask-{page.file.id}"):
        st.write("Its image, text and corrections will be gone for good.")
        st.button(
            "Delete for good",
            key=f"delete-{page.file.id}",
            type="primary",
            on_click=workspace.delete,
            args=(page.file.id,),
        )


@contextmanager
def paged(items: list[_Item], at_a_time: int) -> Iterator[list[_Item]]:
    """Gives the items to show now, and puts the means to reach the others below them."""
    above, count = st.container(), math.ceil(len(items) / at_a_time)
    start = (st.pagination(count) - 1) * at_a_time if count > 1 else 0
    with above:
        yield items[start : start + at_a_time]
