"""The routes behind the editor: a page's lines, its pictures, and each correction as it is made."""

import io
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from PIL import Image
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from htr_tf.document import DOUBTFUL, Line, Region
from htr_tf.errors import HtrError, InputError, LimitError, OutputError
from htr_tf.formats.zones import ZONES
from htr_tf.geometry.strips import line_crop
from htr_tf.images import MAX_SIDE
from htr_tf.languages import language_of
from htr_tf.ui.access import owner_of
from htr_tf.workspace.corrections import Sheet
from htr_tf.workspace.corrections.geometry import corners, line_in_box
from htr_tf.workspace.store import NotStoredError, StoredFile
from htr_tf.workspace.workspace import Workspace, jpeg

MAX_BODY_BYTES = 64_000
MAX_LINE_CHARACTERS = 2000
THUMBNAIL_SIDE = 480

_Coordinate = Annotated[int, msgspec.Meta(ge=-MAX_SIDE, le=2 * MAX_SIDE)]


class Change(msgspec.Struct):
    kind: Literal["text", "delete", "restore", "box", "add", "zone"]
    reading: str
    line: str = ""
    text: Annotated[str, msgspec.Meta(max_length=MAX_LINE_CHARACTERS)] | None = None
    checked: bool = False
    box: Annotated[list[tuple[_Coordinate, _Coordinate]], msgspec.Meta(min_length=4, max_length=4)] = []
    zone: str = ""


class Target(msgspec.Struct):
    """A request, once its sender is known to own the page."""

    workspace: Workspace
    file: StoredFile
    number: int
    line_id: str
    body: bytes

    def sheet(self) -> Sheet:
        return self.workspace.store.sheet(self.file.id, self.number)


def page_url(file: StoredFile, number: int) -> str:
    """Relative, so that it holds under any path that a proxy puts in front."""
    return f"htr/files/{file.id}/{number}"


def _lines(target: Target) -> Response:
    return _json(_described(target.sheet()))


def _change(target: Target) -> Response:
    try:
        change = msgspec.json.decode(target.body, type=Change)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"not a correction that can be kept ({error})") from error
    workspace, file, number = target.workspace, target.file, target.number
    boxed = None
    if change.kind in ("box", "add"):
        boxed = workspace.read_line(file, number, line_in_box(change.box), workspace.reader())
    with workspace.store.editing(file.id, number) as sheet:
        line_id = _apply(change, boxed, sheet)
    if change.kind not in ("text", "zone"):
        workspace.draw(file, number)
    return _json(_described(sheet) | {"changed": line_id})


def _apply(change: Change, boxed: Line | None, sheet: Sheet) -> str:
    if change.reading != sheet.reading:
        raise InputError("this page was read again in another tab; reload it")
    if boxed and change.kind == "add":
        return sheet.add_line(boxed)
    if boxed:
        sheet.set_box(change.line, boxed)
    elif change.kind == "text":
        sheet.set_text(change.line, change.text, checked=change.checked)
    elif change.kind != "zone":
        sheet.set_deleted(change.line, change.kind == "delete")
    elif change.zone in ZONES:
        sheet.set_region_type(change.line, change.zone)
    else:
        raise InputError("not one of SegmOnto's region types")
    return change.line


def _page_picture(target: Target) -> Response:
    return Response(jpeg(target.workspace.image(target.file, target.number)), media_type="image/jpeg")


def _thumbnail(target: Target) -> Response:
    drawn = Image.open(io.BytesIO(target.workspace.drawn(target.file, target.number)))
    drawn.thumbnail((THUMBNAIL_SIDE, 2 * THUMBNAIL_SIDE))
    return Response(jpeg(np.asarray(drawn)), media_type="image/jpeg")


def _line_picture(target: Target) -> Response:
    for line in target.sheet().base.lines:
        if line.id == target.line_id:
            crop = line_crop(target.workspace.image(target.file, target.number), line)
            return Response(jpeg(crop, 1600), media_type="image/jpeg")
    raise NotStoredError


def _described(sheet: Sheet) -> dict[str, Any]:
    page, corrected = sheet.base, sheet.page
    return {
        "reading": sheet.reading,
        "width": page.width,
        "height": page.height,
        "rotation": page.rotation,
        "language": language_of(corrected.text),
        "text": corrected.text,
        "tables": {region.id: region.cells for region in corrected.regions if region.cells},
        "lines": [_described_line(sheet, region, line) for region in page.regions for line in region.lines],
    }


def _described_line(sheet: Sheet, region: Region, as_read: Line) -> dict[str, Any]:
    line, edit = sheet.corrected(as_read), sheet.edit_of(as_read)
    return {
        "id": line.id,
        "text": line.text,
        "confidence": line.confidence,
        "corrected": edit.text is not None,
        "checked": edit.checked,
        "deleted": edit.deleted,
        "polygon": line.polygon,
        "corners": corners(line),
        "region": region.id,
        "zone": region.type,
        "cell": line.cell,
        "words": [
            {
                "id": word.id,
                "text": word.text,
                "polygon": word.polygon,
                "doubtful": (word.confidence or 0) < DOUBTFUL,
                "alternatives": word.alternatives,
            }
            for word in line.words
        ],
    }


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def _endpoint(answer: Callable[[Target], Response]) -> Callable[[Request], Awaitable[Response]]:
    def as_owner(request: Request, body: bytes) -> Response:
        workspace, path = Workspace(owner_of(request.cookies)), request.path_params
        file = workspace.store.file(path["file"])
        if not 1 <= path["number"] <= file.page_count:
            raise NotStoredError
        return answer(Target(workspace, file, path["number"], path.get("line", ""), body))

    async def endpoint(request: Request) -> Response:
        try:
            response = await run_in_threadpool(as_owner, request, await _body(request))
        except HtrError as error:
            status = {NotStoredError: 404, LimitError: 413, OutputError: 507}.get(type(error), 400)
            response = _json({"error": str(error)}, status)
        response.headers["Cache-Control"] = "private, no-store"  # a deleted page must not linger
        return response

    return endpoint


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise LimitError(f"a line may have at most {MAX_LINE_CHARACTERS} characters")
    return body


_PAGE = "/files/{file}/{number:int}"
ROUTES = [
    Route(f"{_PAGE}/lines", _endpoint(_lines)),
    Route(f"{_PAGE}/changes", _endpoint(_change), methods=["POST"]),
    Route(f"{_PAGE}/picture.jpg", _endpoint(_page_picture)),
    Route(f"{_PAGE}/thumbnail.jpg", _endpoint(_thumbnail)),
    Route(f"{_PAGE}/lines/{{line}}.jpg", _endpoint(_line_picture)),
]
