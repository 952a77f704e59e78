"""The body of an HTTP request, read into memory and never onto disk."""

import asyncio
import io
from collections.abc import AsyncGenerator

from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from risorius.errors import BadPicture
from risorius.protocol import MAX_TEXT_LENGTH, too_many_bytes
from risorius.server.budget import Account
from risorius.server.errors import BadMessage, IdleTimeout
from risorius.server.settings import Settings

_FORM_OVERHEAD_BYTES = 2 * MAX_TEXT_LENGTH
_ROOM_TIMEOUT_S = 3.0


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # Never roll over to a file.


async def read_upload(
    request: Request, settings: Settings, account: Account, *others: str
) -> dict[str, bytes]:
    """The picture as "image", and those of the fields `others` that were sent."""
    limit = settings.max_frame_bytes
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        body = io.BytesIO()  # Which hands its bytes over without a copy.
        async for chunk in _chunks(request, settings, account, limit):
            body.write(chunk)
        return {"image": body.getvalue()}
    pictures = 2 if others else 1
    chunks = _chunks(request, settings, account, pictures * limit + _FORM_OVERHEAD_BYTES)
    fields = await _read_form(request, chunks, ("image", *others))
    if len(fields.get("baseline", b"")) > MAX_TEXT_LENGTH:
        raise BadMessage(f"the field 'baseline' is over the limit of {MAX_TEXT_LENGTH:,} bytes")
    if any(len(data) > limit for name, data in fields.items() if name != "baseline"):
        raise too_many_bytes(limit)
    if "image" not in fields:
        raise BadPicture("the form has no file called 'image'")
    return fields


async def _chunks(
    request: Request, settings: Settings, account: Account, limit: int
) -> AsyncGenerator[bytes, None]:
    if (announced := int(request.headers.get("content-length", 0))) > limit:
        raise too_many_bytes(settings.max_frame_bytes)
    await account.wait_to_set(announced, _ROOM_TIMEOUT_S)
    size, has_more = 0, True
    while has_more:
        try:
            async with asyncio.timeout(settings.idle_timeout_s):
                message = await request.receive()
        except TimeoutError:
            raise IdleTimeout(f"the upload stalled for {settings.idle_timeout_s:g} s") from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, has_more = message.get("body", b""), message.get("more_body", False)
        if (size := size + len(chunk)) > limit:
            raise too_many_bytes(settings.max_frame_bytes)
        if size > announced:
            await account.wait_to_set(size, _ROOM_TIMEOUT_S)
        yield chunk


async def _read_form(
    request: Request, chunks: AsyncGenerator[bytes, None], names: tuple[str, ...]
) -> dict[str, bytes]:
    try:
        form = await _InMemoryParser(request.headers, chunks, max_files=8, max_fields=8).parse()
    except MultiPartException as error:
        raise BadMessage(f"the multipart form cannot be read: {error.message}") from None
    except FormParserError as error:  # Older releases of Starlette let it through.
        raise BadMessage(f"the multipart form cannot be read: {error}") from None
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
