"""POST /v1/read: a whole file in, any export format out. The upload never leaves memory."""

import asyncio
import io
import json
import threading
import zipfile
from collections.abc import Mapping
from concurrent.futures import Executor
from pathlib import PurePath, PureWindowsPath
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.formparsers import MultiPartException, MultiPartParser

from htr_tf.document import Document
from htr_tf.errors import InputError
from htr_tf.formats import FORMATS, export_files
from htr_tf.formats.zones import ZoneFilter
from htr_tf.layout import DEFAULT_SEGMENTER, SEGMENTERS
from htr_tf.options import ReadingOptions
from htr_tf.paging.guarded import GuardedReader
from htr_tf.paging.workers import Workers
from htr_tf.serving import schemas
from htr_tf.serving.metrics import Metrics

MAX_HEADER = 3500  # characters; proxies refuse much more


class ReadOptions(BaseModel, extra="forbid"):
    format: Literal[tuple(FORMATS)] = "json"  # type: ignore[valid-type]
    model: str = Field(default="", description="A served model; by default auto, or the first that was named")
    unit: Literal["page", "line", "letter"] | None = None
    language: str | None = Field(default=None, description="Read only this language's letters, such as kk")
    detector: Literal["east", "morphology"] = "east"
    segmenter: Literal[SEGMENTERS] = DEFAULT_SEGMENTER  # type: ignore[valid-type]
    region: list[str] = Field(default=[], description="Keep only such regions, as MainZone; may be repeated")
    decoder: Literal["beam", "greedy"] = "beam"
    pages: str | None = Field(default=None, description="Only these, as in 1-3,7")
    images: bool = Field(
        default=False, description="With ALTO, PAGE or TEI: add the pages' images if need be"
    )


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # never spills into a temporary file


def document_routes(
    models: Mapping[str, str], workers: Workers, pool: Executor, metrics: Metrics
) -> APIRouter:
    """`models` gives, for each name that clients may use, what to read with."""
    router = APIRouter(tags=["Documents"])
    first = next(iter(models))

    def reader_for(options: ReadOptions) -> GuardedReader:
        shared = options.model_dump(include={"unit", "language", "detector", "segmenter", "decoder"})
        return GuardedReader(workers, ReadingOptions(models[options.model or first], **shared))

    def answer(content: bytes, name: str, options: ReadOptions, abandoned: threading.Event) -> Response:
        zones = ZoneFilter(options.region)
        document = reader_for(options).read(content, name, options.pages, stop=abandoned)
        document.pages = [zones.applied(page) for page in document.pages]  # so that models can be shared
        arguments = (document, options.format, "page", options.images)
        files = workers.run(export_files, *arguments, stop=abandoned, is_limited=False)
        for page in document.pages:
            metrics.pages.labels(page.model or document.model).inc(not page.failure)
        return _response(files, options.format, document)

    @router.post("/v1/read", openapi_extra=schemas.READ)
    async def read(request: Request, options: Annotated[ReadOptions, Query()]) -> Response:
        """Read an image or a PDF. The options may be form fields too.

        ALTO and PAGE hold one page a file, so several pages come as a ZIP.
        """
        content, name, fields = await _receive(request)
        options = ReadOptions.model_validate({**options.model_dump(), **fields})
        if options.model and options.model not in models:
            raise HTTPException(404, f"no model named {options.model!r}; this server has {', '.join(models)}")
        abandoned = threading.Event()
        name = PureWindowsPath(name).name[-255:] or "image"  # parts at either kind of slash
        work = pool.submit(answer, content, name, options, abandoned)

        async def watch() -> None:
            await request.receive()  # after the body, only a disconnection can come
            abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            return await asyncio.wrap_future(work)
        finally:
            watcher.cancel()
            abandoned.set()

    _ = reader_for(ReadOptions()).model  # a damaged one stops the start
    return router


async def _receive(request: Request) -> tuple[bytes, str, dict[str, Any]]:
    """The file, its name, and the form's other fields."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body(), "", {}
    try:
        form = await _InMemoryParser(request.headers, request.stream(), max_files=1, max_fields=20).parse()
    except MultiPartException as error:
        raise InputError(f"malformed form: {error.message}") from error
    try:
        fields: dict[str, Any] = {name: text for name, text in form.multi_items() if isinstance(text, str)}
        if "region" in fields:
            fields["region"] = [text for text in form.getlist("region") if isinstance(text, str)]
        for _, value in form.multi_items():
            if not isinstance(value, str):
                return await value.read(), value.filename or "", fields
        raise InputError("the form holds no file; with curl, write -F file=@page.jpg")
    finally:
        await form.close()


def _response(files: Mapping[str, bytes], format: str, document: Document) -> Response:
    content, suffix, media_type = (
        next(iter(files.values())),
        FORMATS[format].suffix,
        FORMATS[format].media_type,
    )
    if len(files) > 1:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, file in files.items():
                archive.writestr(zipfile.ZipInfo(name), file, zipfile.ZIP_DEFLATED)
        content, suffix, media_type = packed.getvalue(), ".zip", schemas.ZIP
    headers = _warning_headers(document)
    if suffix not in (".txt", ".json"):  # which /docs can show
        name = quote(PurePath(document.source).stem[:100] + suffix, safe="", errors="replace")
        plain = "%" not in name
        headers["Content-Disposition"] = f'attachment; filename="{name if plain else "page" + suffix}"' + (
            "" if plain else f"; filename*=UTF-8''{name}"
        )
    return Response(content, headers=headers, media_type=media_type)


def _warning_headers(document: Document) -> dict[str, str]:
    """For the formats that have no place for warnings. Those that do not fit are only counted."""
    found = [(number, warning) for number, page in document.numbered_pages for warning in page.warnings]
    listed, length = [], 2
    for number, warning in found:
        entry = json.dumps({"page": number, "kind": warning.kind, "message": warning.message})
        if (length := length + len(entry) + 1) <= MAX_HEADER:
            listed.append(entry)
    counts = {"X-Warning-Count": str(len(found)), "X-Failed-Pages": str(len(document.failures))}
    return {"X-Warnings": f"[{','.join(listed)}]"} | counts if found else {}
