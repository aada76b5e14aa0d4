"""What surrounds the Streamlit script: routes, the gate, starting and stopping."""

import ipaddress
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil
import segno
import streamlit as st
from starlette.middleware import Middleware
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from htr_tf.addresses import is_loopback
from htr_tf.errors import HtrError
from htr_tf.folders import data_folder
from htr_tf.terminal import say
from htr_tf.ui import ASSETS
from htr_tf.ui.access import Gate, is_shared
from htr_tf.ui.routes import ROUTES
from htr_tf.ui.visitors import WORKSPACES
from htr_tf.workspace.store import LOCAL_OWNER


def _without_error_dialogs(app: ASGIApp) -> ASGIApp:
    """Streamlit's dialog for a lost connection would cover the editor, which carries on without one."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].endswith("/_stcore/host-config"):
            await JSONResponse({"allowedOrigins": [], "blockErrorDialogs": True})(scope, receive, send)
        else:
            await app(scope, receive, send)

    return answer


MIDDLEWARE = [Middleware(Gate), Middleware(_without_error_dialogs)]


def routes() -> list[BaseRoute]:
    return [Mount(f"{_base_path()}/htr", routes=[Mount("/assets", StaticFiles(directory=ASSETS)), *ROUTES])]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    threading.Thread(target=_welcome, daemon=True).start()
    try:
        yield
    finally:
        WORKSPACES.close()


def _welcome() -> None:
    address = st.get_option("server.address") or "0.0.0.0"
    is_everywhere = address in ("0.0.0.0", "::")
    here = _url("127.0.0.1" if is_everywhere else address)
    say(f"htr-tf is at {here} and keeps its pages in {data_folder()}")
    if is_shared():
        say("The app is shared: each browser sees only what it uploaded itself.")
    try:
        WORKSPACES.resume()
        if is_shared() and (own := WORKSPACES.of(LOCAL_OWNER).store.files()):
            say(f"Your own files ({len(own)}) are safe. They show when you start without --host or --shared.")
    except HtrError as error:  # each visitor is told too
        say(str(error))
    if not is_loopback(address):
        _print_for_phones([_url(host) for host in _network_addresses()] if is_everywhere else [here])
    say("Press Ctrl+C to stop.")
    if not st.get_option("server.headless"):
        webbrowser.open(here)


def _print_for_phones(urls: list[str]) -> None:
    for url in urls:
        say(f"From other devices: {url}")
    if urls:
        segno.make_qr(urls[0]).terminal(sys.stderr, compact=True, border=2)
    else:
        say("This computer is on no network, so other devices cannot reach it.")


def _network_addresses() -> list[str]:
    """From the interfaces' own settings, with the ranges of home and office networks first."""
    states = psutil.net_if_stats()
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == socket.AF_INET and name in states and states[name].isup
    ]
    usable = [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
    return sorted(usable, key=lambda host: (not host.startswith("192.168."), not host.startswith("10.")))


def _url(host: str) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}{_base_path()}/"


def _base_path() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
