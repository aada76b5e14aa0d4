"""The main view: upload, and then the page beside its text."""

from functools import partial
from html import escape
from pathlib import Path

import streamlit as st

from htr_tf.formats import FORMATS
from htr_tf.formats.zones import ZONES
from htr_tf.ui import uploading
from htr_tf.ui.access import is_shared
from htr_tf.ui.editor_routes import page_url
from htr_tf.ui.templates import templates_button
from htr_tf.ui.widgets import asset, confidence_note, page_cards, problem
from htr_tf.workspace.queue import queue_of
from htr_tf.workspace.store import NotStoredError, PageSummary, StoredFile
from htr_tf.workspace.workspace import Workspace

RECENT_FILES = 4
DOWNLOADS = {
    "docx": "Word document",
    "text": "Text, line by line",
    "flowing": "Text, in paragraphs",
    "pdf": "Searchable PDF",
    "xlsx": "Tables, for Excel",
    "csv": "Tables, as CSV",
    "alto": "ALTO XML",
    "page": "PAGE XML",
    "tei": "TEI XML",
    "json": "JSON",
}


def show(workspace: Workspace) -> None:
    # Fixed places: otherwise a message that comes or goes would rebuild the editor under the caret.
    top, messages, body = st.container(), st.empty(), st.container()
    uploading.collect_finished(workspace)
    pages = workspace.store.pages()
    wanted = st.query_params.get("file"), st.query_params.get("page", "1")
    page = next((page for page in pages if (page.file.id, str(page.number)) == wanted), None)
    if page is None:
        with top, st.container(key="narrow"):
            if wanted[0]:
                problem(str(NotStoredError()))
            _welcome(workspace, pages)
        return
    with top:
        show_steps = _file_bar(workspace, page, pages)
    if uploading.has_news(workspace):
        with messages.container():
            uploading.show_news(workspace)
    with body:
        _editor(page)
    if show_steps:
        _detector_steps(workspace, page)


def _welcome(workspace: Workspace, pages: list[PageSummary]) -> None:
    with st.container(key="welcome"):
        st.title("Turn handwriting into text", anchor=False)
        where = "the computer that serves this page" if is_shared() else "this computer"
        st.write(
            f"Drop in photos, scans or PDFs in Kazakh or Russian. They are read on {where} and stay there. "
            "For Bengali print, Kannada or Tamil, choose the model under Options."
        )
        uploading.uploader(workspace)
        with st.container(horizontal=True):
            uploading.sample_button(workspace)
            uploading.options(workspace)
        uploading.show_news(workspace)
    if recent := [page for page in pages if page.number == 1][:RECENT_FILES]:
        st.subheader("Recent", anchor=False)
        page_cards(workspace, recent)


def _file_bar(workspace: Workspace, page: PageSummary, pages: list[PageSummary]) -> bool:
    """Returns whether the detector's steps are wanted."""
    file = page.file
    with st.container(key="file-bar", horizontal=True, vertical_alignment="center", gap="xsmall"):
        _go_to("File", page, {other.file.id: other.file.name for other in pages}, width=230)
        if file.page_count > 1:
            own = [other for other in pages if other.file.id == file.id]
            labels = {str(other.number): f"Page {other.number}, {confidence_note(other)}" for other in own}
            _go_to("Page", page, labels, width=215)
        _downloads(workspace, file, page.number)
        with st.popover("Add files", icon=":material/add:", key=f"add-{st.session_state.get('uploads')}"):
            uploading.uploader(workspace)
        uploading.options(workspace)
        show_steps = st.button("Detector steps", icon=":material/blur_on:")
        templates_button(workspace, page)
        if workspace.reader().fingerprint != file.reading and not queue_of(workspace).jobs:
            st.button(
                "Read again",
                icon=":material/refresh:",
                help="With what is now chosen under Options. Your corrections stay.",
                on_click=uploading.read_again,
                args=(workspace, file),
            )
        st.html(f'<span class="card-note">Read by {escape(file.model)}</span>', width="content")
    return show_steps


def _go_to(what: str, page: PageSummary, labels: dict[str, str], width: int) -> None:
    here = {"file": page.file.id, "page": str(page.number)}
    name, key = what.lower(), f"{what}-{page.file.id}-{page.number}"
    st.selectbox(
        what,
        list(labels),
        list(labels).index(here[name]),
        labels.__getitem__,
        key=key,
        on_change=lambda: st.query_params.from_dict(here | {"page": "1", name: st.session_state[key]}),
        label_visibility="collapsed",
        width=width,
    )


def _downloads(workspace: Workspace, file: StoredFile, number: int) -> None:
    """Each is made when it is clicked, so it has every correction up to that moment."""
    stem = Path(file.name).stem
    button = partial(st.download_button, on_click="ignore", type="tertiary")
    with st.popover("Download", icon=":material/download:", type="primary"), st.container(gap=None):
        regions = st.multiselect(
            "Only these regions", ZONES, placeholder="All", key=f"regions-{file.id}", width=260
        )
        if regions:
            st.caption("The other regions are left out of the text.")
        for name, label in DOWNLOADS.items():
            chosen = FORMATS[name]
            ending, media_type = chosen.suffix, chosen.media_type.partition(";")[0]
            if chosen.one_page and file.page_count > 1:
                ending, media_type = ".zip", "application/zip"
            button(label, partial(workspace.export, file, name, regions), stem + ending, media_type)
        drawn = partial(workspace.drawn, file, number)
        button("Picture with boxes", drawn, f"{stem}-{number}-boxes.jpg", "image/jpeg")


def _editor(page: PageSummary) -> None:
    editor = st.components.v2.component(
        "editor", html=asset("editor.html"), css=asset("editor.css"), js=asset("mount.js")
    )
    editor(
        key=f"editor-{page.file.id}-{page.number}-{page.file.reading}",
        data={
            "url": page_url(page.file, page.number),
            "zones": ZONES,
            "mode": "correct" if st.query_params.get("mode") == "correct" else None,
            "line": st.query_params.get("line"),
            "word": st.query_params.get("word"),
        },
    )


@st.dialog("What the detector sees", width="large")
def _detector_steps(workspace: Workspace, page: PageSummary) -> None:
    with st.spinner("Looking at the page"):
        steps = workspace.reader().detector_steps(workspace.image(page.file, page.number))
    with st.grid(3, min_column_width=280):
        for title, picture in steps.items():
            st.image(picture, caption=title, width="stretch")
