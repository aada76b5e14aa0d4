"""Choosing how to read, handing files over, and watching them being read."""

import streamlit as st

from htr_tf.bundle import SAMPLES
from htr_tf.models import Model
from htr_tf.ui.widgets import counted, problem
from htr_tf.workspace.queue import ReadingQueue, queue_of
from htr_tf.workspace.store import StoredFile
from htr_tf.workspace.workspace import NO_DETECTOR, Workspace

SAMPLE_PAGE = SAMPLES / "notebook.jpg"
DETECTORS = {
    "east": "EAST, for most pages",
    "morphology": "Morphology, for plain paper",
    NO_DETECTOR: "None: the image is one line",
}
SEGMENTERS = {
    "trained": "Trained: notes, titles and pictures apart",
    "basic": "Basic: columns and paragraphs",
}


def uploader(workspace: Workspace) -> None:
    # A new key empties the widget, which would otherwise hold every file in memory.
    key = f"upload-{st.session_state.setdefault('uploads', 0)}"

    def hand_over() -> None:
        st.session_state.uploads += 1
        start_reading(workspace, [(file.name, file.getvalue()) for file in st.session_state[key]])

    st.file_uploader(
        "Photos, scans or PDFs",
        accept_multiple_files=True,
        key=key,
        on_change=hand_over,
        label_visibility="collapsed",
    )


def sample_button(workspace: Workspace) -> None:
    st.button(
        "Try a sample page",
        type="primary",
        icon=":material/draw:",
        help="Synthetic writing, neater than most real hands",
        on_click=lambda: start_reading(workspace, [(SAMPLE_PAGE.name, SAMPLE_PAGE.read_bytes())]),
    )


def options(workspace: Workspace) -> None:
    choice, models = workspace.choice, workspace.models()
    with st.popover("Options", icon=":material/tune:"):
        _choose(
            workspace, "model", choice.model, {name: model_label(model) for name, model in models.items()}
        )
        if workspace.reader().unit == "letter":
            st.caption("This model reads images that each hold one letter.")
        else:
            _choose(workspace, "detector", choice.detector, DETECTORS)
            if choice.detector != NO_DETECTOR:
                _choose(workspace, "segmenter", choice.segmenter, SEGMENTERS)


def model_label(model: Model) -> str:
    return f"{model.name}: {model.manifest.description}"


def start_reading(workspace: Workspace, files: list[tuple[str, bytes]]) -> None:
    st.session_state.update(problems=[], open_next=True)
    for name, content in files:
        queue_of(workspace).submit(workspace, name, content)


def read_again(workspace: Workspace, file: StoredFile) -> None:
    start_reading(workspace, [(file.name, workspace.store.upload_path(file).read_bytes())])


def collect_finished(workspace: Workspace) -> None:
    """Notes failures, and opens the first file of a batch once it is read."""
    for job in queue_of(workspace).take_finished():
        if job.error:
            st.session_state.setdefault("problems", []).append(job.error)
        elif job.file and st.session_state.get("open_next", "file" not in st.query_params):
            st.session_state.open_next = False
            if st.query_params.get("file") != job.file.id:
                st.query_params.from_dict({"file": job.file.id})


def has_news(workspace: Workspace) -> bool:
    return bool(queue_of(workspace).jobs or st.session_state.get("problems"))


def show_news(workspace: Workspace) -> None:
    if queue_of(workspace).jobs:
        _progress(queue_of(workspace))
    if problems := st.session_state.get("problems"):
        with st.container(horizontal=True, vertical_alignment="center"):
            problem("\n".join(problems))
            st.button("Dismiss", on_click=problems.clear)


@st.fragment(run_every=0.3)
def _progress(queue: ReadingQueue) -> None:
    jobs = queue.jobs
    if not jobs or jobs[0].future.done():
        st.rerun()
    job = jobs[0]
    status = f"Reading {job.name}"
    if job.page_count > 1:
        status += f": {job.pages_done} of {job.page_count} pages"
    if len(jobs) > 1:
        status += f" ({counted(len(jobs) - 1, 'more file')} to come)"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(status)
        st.progress(max(job.pages_done / job.page_count, 0.05))
        st.button("Stop", on_click=queue.cancel)


def _choose(workspace: Workspace, name: str, current: str, labels: dict[str, str]) -> None:
    """The store holds the choice, which another view or tab may change; so the key follows it."""
    key = f"{name}-{current}"
    st.selectbox(
        name.capitalize(),
        list(labels),
        list(labels).index(current),
        labels.__getitem__,
        key=key,
        on_change=lambda: workspace.choose(**{name: st.session_state[key]}),
        width=360,
    )
