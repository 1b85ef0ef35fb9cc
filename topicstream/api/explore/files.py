"""The route that takes a whole file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import pyarrow.compute as pc
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from topicstream.api import shapes
from topicstream.api.context import Context, reply
from topicstream.document import Batch, count_documents
from topicstream.errors import InputError, UnavailableError
from topicstream.readers.paths import read_batches
from topicstream.readers.subsets import is_subset
from topicstream.settings import ReadSettings
from topicstream.store.parcel import pack
from topicstream.store.tables import replacing

MAX_NAME_BYTES = 200
MAX_REFUSALS = 1000
PATIENCE_SECONDS = 20  # for room on the log
_NO_VOLUMES = "a workset only lists volumes, and an upload reads no other file; upload the volumes themselves"
_BODY = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class Upload(shapes.Request):
    name: str = Field(max_length=4096, description="The file's name, which tells its format. Folders are dropped.")


class FileReceipt(shapes.Receipt):
    rejections: int = Field(description=f"How many in all. `rejected` has the first {MAX_REFUSALS:,}, by line.")


def routes(context: Context) -> APIRouter:
    router, stream = APIRouter(tags=["documents"]), context.stream

    @router.post("/v1/files", status_code=202, response_model=FileReceipt, openapi_extra={"requestBody": _BODY})
    async def post_file(asked: Annotated[Upload, Query()], request: Request) -> Response:
        """Takes a file's bytes, in any format that `produce` reads. Answers once the log has its documents safely."""
        return await run_in_threadpool(accept, _file_name(asked.name), await request.body())

    def accept(name: str, content: bytes) -> Response:
        accepted = rejections = 0
        refusals: list[dict[str, Any]] = []
        for batch in _read_alone(name, content, context.reading):
            try:
                stream.state.patiently(partial(stream.log.append, pack(batch), patience=2), PATIENCE_SECONDS)
            except UnavailableError as error:
                raise type(error)(
                    f"{error} {accepted:,} documents are safe; sending them again does no harm."
                ) from None
            accepted, rejections = accepted + count_documents(batch.documents), rejections + len(batch.rejected)
            for row in batch.rejected[: MAX_REFUSALS - len(refusals)].to_pylist():
                member = row["origin"].removeprefix(name).lstrip("/")  # of a zip
                refusals.append({"index": row["line"], "reason": f"{member}: " * bool(member) + row["reason"]})
        return reply({"accepted": accepted, "rejected": refusals, "rejections": rejections}, 202)

    return router


def _file_name(given: str) -> str:
    name = re.split(r"[/\\]", given)[-1]
    if not name.strip(".") or re.search(r"[\x00-\x1f]", name) or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(f"`name` must be a file's name of 1 to {MAX_NAME_BYTES} bytes, such as posts.csv.")
    return name


def _read_alone(name: str, content: bytes, reading: ReadSettings) -> Iterator[Batch]:
    """Readers look beside a file for its companions, and in a folder for a workset's volumes. Here both are empty."""
    with TemporaryDirectory(prefix="topicstream-") as private:
        folder, volumes = Path(private, "upload"), Path(private, "volumes")
        folder.mkdir()
        volumes.mkdir()
        (folder / name).write_bytes(content)
        if is_subset(folder / name):  # it names files of this machine
            raise InputError(f"Nothing was accepted: {_NO_VOLUMES}.")
        for batch in read_batches([folder / name], replace(reading, volumes=str(volumes))):
            documents, rejected = (
                replacing(rows, origin=pc.replace_substring(rows["origin"], f"{folder}/", ""))
                for rows in (batch.documents, batch.rejected)
            )
            reasons = pc.if_else(pc.match_substring(rejected["reason"], str(volumes)), _NO_VOLUMES, rejected["reason"])
            yield Batch(documents, replacing(rejected, reason=pc.replace_substring(reasons, f"{folder}/", "")))
