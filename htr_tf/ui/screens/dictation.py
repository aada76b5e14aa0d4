"""A folder as a class's dictation: the text, the commonest mistakes, and each pupil's differences."""

from html import escape

import streamlit as st

from htr_tf.matching.dictation import Difference
from htr_tf.matching.dictation.reports import common_mistakes
from htr_tf.ui.language import _, translate
from htr_tf.ui.routes.answering import page_url
from htr_tf.ui.screens import components
from htr_tf.ui.screens.folder_parts import open_folder, queue_line
from htr_tf.ui.screens.page import pager
from htr_tf.ui.screens.widgets import address_of, card, doing, link, notice, opening, table
from htr_tf.workspace.dictations import PupilPage, decide, key_of, pupil_pages, set_dictation
from htr_tf.workspace.records import Folder
from htr_tf.workspace.workspace import Workspace

MISTAKES_SHOWN = 15


def show(workspace: Workspace) -> None:
    with st.container(key="wide" if "file" in st.query_params else "narrow"):
        folder = open_folder(workspace, "dictation")
        pages = pupil_pages(workspace.store, folder)
        for page in pages:
            if address_of(page.stored).items() <= st.query_params.to_dict().items():
                _pupil(workspace, folder, page, pages)
                return
        count = len(workspace.store.pages(folder.id))
        queue_line(
            workspace, folder, _("Pages checked: {checked} of {count}", checked=len(pages), count=count)
        )
        _text(workspace, folder, is_checked=0 < count == len(pages))
        if pages:
            _class(folder, pages)


def _text(workspace: Workspace, folder: Folder, is_checked: bool) -> None:
    key = f"dictation-{folder.id}"

    def save() -> None:
        set_dictation(workspace.store, folder, st.session_state[key])

    def check() -> None:
        set_dictation(workspace.store, folder, st.session_state[key], required=True)
        workspace.queue.read(workspace.store.files(folder.id))

    st.text_area(_("The text that you dictated"), folder.dictation, 140, key=key, on_change=doing(save))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button(_("Check the pages"), type="secondary" if is_checked else "primary", on_click=doing(check))
        with st.container(width="content"):
            components.uploader(folder.id)
    st.caption(_("Each file is one pupil's work, under the file's name. The app gives no grade."))


def _class(folder: Folder, pages: list[PupilPage]) -> None:
    st.subheader(_("Pupils"), anchor=False)
    with st.grid(2, min_column_width=300, gap="xsmall"):
        for place, page in enumerate(pages):
            alarm = " ".join(translate(warning.message) for warning in page.checked.warnings[:1])
            target = address_of(page.stored) | {"folder": folder.id}
            with st.container(border=True, key=f"row-{place}"), opening(str(place), "dictation", **target):
                card(page.checked.pupil, _tally(page), page.stored, alarm=alarm)
    st.subheader(_("The commonest mistakes"), anchor=False)
    if mistakes := common_mistakes([page.checked for page in pages])[:MISTAKES_SHOWN]:
        table(
            [_("Dictated"), _("Written"), _("Pupils")],
            [
                [one.expected or "—", ", ".join(filter(None, one.written)) or "—", len(one.pupils)]
                for one in mistakes
            ],
        )
    else:
        st.write(_("None so far."))
    url = f"htr/folders/{folder.id}/dictation"
    links = {
        _("The class's mistakes, for Excel"): f"{url}/workbook",
        _("A sheet to print for each pupil"): f"{url}/sheets",
    }
    components.downloads("class", links)


def _tally(page: PupilPage) -> list[str]:
    differences = page.checked.differences
    if not (differences or page.checked.covers):
        return []  # it was not checked, and a 0 would mean a faultless work
    undecided = sum(not one.sure and one.accepted is None for one in differences)
    return [
        _("Mistakes: {count}", count=sum(one.counts for one in differences)),
        _("To look at: {count}", count=undecided),
    ]


def _pupil(workspace: Workspace, folder: Folder, page: PupilPage, pages: list[PupilPage]) -> None:
    with st.container(key="way", horizontal=True, vertical_alignment="center", gap=None, wrap=False):
        link("dictation", _("Class"), "arrow_back", folder=folder.id)
        pager(page.stored, [each.stored for each in pages], "dictation", folder=folder.id)
    for warning in page.checked.warnings:
        notice(translate(warning.message), "warning")
    differences = page.checked.differences
    picture, listing = st.columns(2)
    verdicts = "".join(str(one.accepted)[0] for one in differences)  # so that the browser fetches it anew
    source, size = (
        f"{page_url(page.stored)}/marked.jpg?verdicts={verdicts}",
        workspace.store.sheet(page.stored.file.id, page.stored.number).base,
    )
    width, height = (size.height, size.width) if size.rotation % 180 else (size.width, size.height)
    picture.html(
        f'<img class="marked" style="aspect-ratio: {width} / {height}" src="{source}" '
        f'alt="{escape(_("The page with its differences marked"))}">'
    )
    with listing, st.container(gap="xsmall"):
        st.text(" · ".join(_tally(page)))
        for number, difference in enumerate(differences, 1):
            _difference(workspace, page, number, difference)


def _difference(workspace: Workspace, page: PupilPage, number: int, difference: Difference) -> None:
    state = "counts" if difference.counts else "open" if difference.accepted is None else "dismissed"
    notes = [translate(difference.label), _("sure") if difference.sure else _("look at it")]
    with st.container(
        border=True, horizontal=True, vertical_alignment="center", gap="xsmall", key=f"difference-{number}"
    ):
        st.html(
            f'<div class="difference {state}"><b>{number}</b>'
            f'<img alt="" loading="lazy" src="{page_url(page.stored)}/differences/{key_of(difference)}.jpg">'
            f"<div><p><span>{escape(difference.written or '—')}</span> → "
            f"{escape(difference.expected or '—')}</p>"
            f'<div class="card-note">{escape(" · ".join(notes))}</div></div></div>'
        )
        for label, accepted, is_so in (
            (_("Mistake"), True, state == "counts"),
            (_("No mistake"), False, state == "dismissed"),
        ):
            verdict = doing(decide, workspace.store, page.stored, difference, accepted)
            st.button(
                label,
                f"verdict-{number}-{accepted}",
                type="primary" if is_so else "secondary",
                on_click=verdict,
            )
