"""The body of an HTTP request, read into memory and never onto disk."""

import asyncio
from collections.abc import AsyncGenerator

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from risorius.errors import BadPicture
from risorius.protocol import MAX_TEXT_LENGTH, too_many_bytes
from risorius.server.errors import BadMessage, IdleTimeout
from risorius.server.settings import Settings

_FORM_OVERHEAD_BYTES = 2 * MAX_TEXT_LENGTH


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # Never roll over to a file.


async def read_upload(request: Request, settings: Settings, *others: str) -> dict[str, bytes]:
    """The picture as "image", and those of the fields `others` that were sent."""
    limit = settings.max_frame_bytes
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return {"image": b"".join([chunk async for chunk in _chunks(request, settings, limit)])}
    pictures = 2 if others else 1
    chunks = _chunks(request, settings, pictures * limit + _FORM_OVERHEAD_BYTES)
    fields = await _read_form(request, chunks, ("image", *others))
    if len(fields.get("baseline", b"")) > MAX_TEXT_LENGTH:
        raise BadMessage(f"the field 'baseline' is over the limit of {MAX_TEXT_LENGTH:,} bytes")
    if any(len(data) > limit for name, data in fields.items() if name != "baseline"):
        raise too_many_bytes(limit)
    if "image" not in fields:
        raise BadPicture("the form has no file called 'image'")
    return fields


async def _chunks(request: Request, settings: Settings, limit: int) -> AsyncGenerator[bytes, None]:
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_many_bytes(settings.max_frame_bytes)
    chunks, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(settings.idle_timeout_s):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise IdleTimeout(f"the upload stalled for {settings.idle_timeout_s:g} s") from None
        if chunk is None:
            return
        if (size := size + len(chunk)) > limit:
            raise too_many_bytes(settings.max_frame_bytes)
        yield chunk


async def _read_form(
    request: Request, chunks: AsyncGenerator[bytes, None], names: tuple[str, ...]
) -> dict[str, bytes]:
    try:
        form = await _InMemoryParser(request.headers, chunks, max_files=8, max_fields=8).parse()
    except MultiPartException as error:
        raise BadMessage(f"the multipart form cannot be read: {error.message}") from None
    fields: dict[str, bytes] = {}
    try:
        for name, value in form.multi_items():
            if name not in names:
                raise BadMessage(
                    f"unknown form field {name!r:.60}; the fields are {', '.join(names)}, "
                    "and options go in the query"
                )
            if name in fields:
                raise BadMessage(f"the form field {name!r} was sent twice")
            if isinstance(value, str) and value and name != "baseline":
                raise BadPicture(f"{name!r} must be a file, as in curl's -F {name}=@face.jpg")
            data = await value.read() if isinstance(value, UploadFile) else value.encode()
            # A form sends its blank fields too. An empty file with a name is not one of them.
            if data or (isinstance(value, UploadFile) and value.filename):
                fields[name] = data
    finally:
        await form.close()
    return fields
