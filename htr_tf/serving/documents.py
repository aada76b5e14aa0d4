"""POST /v1/read: a whole file in, any export format out. The upload never leaves memory."""

import asyncio
import io
import threading
import zipfile
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from htr_tf.errors import InputError
from htr_tf.formats import FORMATS, export_files
from htr_tf.formats.zones import ZoneFilter
from htr_tf.layout import DEFAULT_SEGMENTER, SEGMENTERS
from htr_tf.models import Model
from htr_tf.reader import Reader
from htr_tf.serving import schemas
from htr_tf.serving.metrics import Metrics


class ReadOptions(BaseModel, extra="forbid"):
    format: Literal[tuple(FORMATS)] = "json"  # type: ignore[valid-type]
    model: str = Field(default="", description="A served model; by default the first")
    unit: Literal["page", "line", "letter"] | None = None
    detector: Literal["east", "morphology"] = "east"
    segmenter: Literal[SEGMENTERS] = DEFAULT_SEGMENTER  # type: ignore[valid-type]
    region: list[str] = Field(default=[], description="Keep only such regions, as MainZone; may be repeated")
    decoder: Literal["beam", "greedy"] = "beam"


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # never spills into a temporary file


class _Upload(io.BytesIO):
    def __init__(self, content: bytes, name: str | None = None) -> None:
        super().__init__(content)
        self.name = PureWindowsPath(name or "").name[-255:] or "image"  # parts at either kind of slash


def document_routes(models: Mapping[str, Model], pool: Executor, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Documents"])
    first = next(iter(models))
    loading = threading.Lock()

    @lru_cache(maxsize=6)
    def reader_for(model: str, unit: str | None, detector: str, segmenter: str, decoder: str) -> Reader:
        return Reader(
            models[model].folder, unit=unit, detector=detector, segmenter=segmenter, decoder=decoder
        )

    def answer(upload: _Upload, options: ReadOptions, abandoned: threading.Event) -> Response:
        def go_on(*progress: int) -> None:
            if abandoned.is_set():
                raise ClientDisconnect

        go_on()
        model, zones = options.model or first, ZoneFilter(options.region)
        with loading:
            reader = reader_for(model, options.unit, options.detector, options.segmenter, options.decoder)
        document = reader.read(upload, go_on)
        document.pages = [zones.applied(page) for page in document.pages]  # so that readers can be shared
        metrics.pages.labels(model).inc(len(document.pages))
        return _response(export_files(document, options.format, "page"), options.format)

    @router.post("/v1/read", openapi_extra=schemas.READ)
    async def read(request: Request, options: Annotated[ReadOptions, Query()]) -> Response:
        """Read an image or a PDF. The options may be form fields too.

        ALTO and PAGE hold one page a file, so several pages come as a ZIP.
        """
        upload, fields = await _receive(request)
        options = ReadOptions.model_validate({**options.model_dump(), **fields})
        if options.model and options.model not in models:
            raise HTTPException(404, f"no model named {options.model!r}; this server has {', '.join(models)}")
        abandoned = threading.Event()
        work = pool.submit(answer, upload, options, abandoned)

        async def watch() -> None:
            await request.receive()  # after the body, only a disconnection can come
            abandoned.set()

        watcher = asyncio.create_task(watch())
        try:
            return await asyncio.wrap_future(work)
        finally:
            watcher.cancel()
            abandoned.set()

    options = ReadOptions()
    # A damaged model stops the start.
    reader_for(first, options.unit, options.detector, options.segmenter, options.decoder)
    return router


async def _receive(request: Request) -> tuple[_Upload, Mapping[str, str | list[str]]]:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return _Upload(await request.body()), {}
    try:
        form = await _InMemoryParser(request.headers, request.stream(), max_files=1, max_fields=20).parse()
    except MultiPartException as error:
        raise InputError(f"malformed form: {error.message}") from error
    try:
        for _, value in form.multi_items():
            if not isinstance(value, str):
                fields = {name: text for name, text in form.multi_items() if isinstance(text, str)}
                regions = [text for text in form.getlist("region") if isinstance(text, str)]
                return _Upload(await value.read(), value.filename), {
                    **fields,
                    "region": regions,
                } if regions else fields
        raise InputError("the form holds no file; with curl, write -F file=@page.jpg")
    finally:
        await form.close()


def _response(files: Mapping[str, bytes], format: str) -> Response:
    if len(files) == 1:
        return Response(next(iter(files.values())), media_type=FORMATS[format].media_type)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, file in files.items():
            archive.writestr(zipfile.ZipInfo(name), file, zipfile.ZIP_DEFLATED)
    return Response(content.getvalue(), media_type=schemas.ZIP)
