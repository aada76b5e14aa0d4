"""The parts that run in the browser on their own: each is a module in assets/."""

from functools import cache
from typing import Any

import streamlit as st

from htr_tf.ui import ASSETS, language, names
from htr_tf.ui.routes.answering import page_url
from htr_tf.ui.routes.uploads import MAX_UPLOAD_MEGABYTES
from htr_tf.workspace.records import PageSummary


def editor(page: PageSummary) -> None:
    wishes = {name: st.query_params.get(name) for name in ("mode", "line", "word")}
    _mount("editor", page_url(page), {"url": page_url(page), "zones": names.zones(), **wishes})


def uploader(folder_id: str | None) -> dict[str, Any] | None:
    """With no folder it makes one. When all files have arrived, it returns their ids and the folder's."""
    data = {"folder": folder_id, "megabytes": MAX_UPLOAD_MEGABYTES}
    return _mount("uploader", str(folder_id), data, on_added_change=lambda: None).added


def downloads(key: str, links: dict[str, str], advanced: dict[str, str] | None = None) -> None:
    """By label, the address of each. The advanced part can also narrow them to some types of region."""
    zones = names.zones()
    _mount(
        "downloads",
        key,
        {"links": list(links.items()), "advanced": list((advanced or {}).items()), "zones": zones},
    )


def picture(url: str, description: str) -> None:
    """For one that takes a while to make, or may be refused."""
    _mount("figure", url, {"url": url, "description": description})


def _mount(module: str, key: str, data: dict[str, Any], **callbacks: Any) -> Any:
    style = _asset("controls.css") + (_asset("editor.css") if module == "editor" else "")
    component = st.components.v2.component(
        module, html="<div data-root></div>", css=style, js=_asset("mount.js")
    )
    data = data | {"module": module, "language": language.current.get()}
    return component(key=f"{module}-{key}-{data['language']}", data=data, **callbacks)


@cache
def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
