"""`risorius serve`. Defaults and checks live in `risorius.server.settings`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    host: Annotated[
        str | None, Option(help="The address to listen on.  [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, Option(help="0 picks a free one.  [default: 8000]")] = None,
    workers: Annotated[int | None, Option(help="[default: one per usable core]")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="Another bundle's folder.")] = None,
    allow_origins: Annotated[
        list[str] | None,
        Option(
            "--allow-origin", metavar="URL", help="Let this origin's pages in; may be repeated."
        ),
    ] = None,
    forbid_affect: Annotated[
        bool | None, Option("--forbid-affect", help="Refuse the outputs affect and expression.")
    ] = None,
    max_streams: Annotated[int | None, Option(help="[default: 32 per worker]")] = None,
    max_requests: Annotated[
        int | None, Option(help="HTTP pictures in progress.  [default: 32 per worker]")
    ] = None,
    max_buffered_bytes: Annotated[
        int | None,
        Option(help="For all pictures together.  [default: 128 MiB per worker, as memory allows]"),
    ] = None,
    max_frame_bytes: Annotated[int | None, Option(help="[default: 64 MiB]")] = None,
    max_pixels: Annotated[int | None, Option(help="[default: 65 million]")] = None,
    max_faces: Annotated[
        int | None, Option(help="The most that a client may ask for.  [default: 64]")
    ] = None,
    idle_timeout_s: Annotated[
        float | None, Option(help="Close a client that neither sends nor reads.  [default: 60]")
    ] = None,
    worker_timeout_s: Annotated[
        float | None, Option(help="Replace a worker stuck on one picture.  [default: 15]")
    ] = None,
    drain_timeout_s: Annotated[
        float | None, Option(help="How long a shutdown waits for accepted frames.  [default: 10]")
    ] = None,
    log_level: Annotated[
        str | None, Option(help="debug, info, warning or error.  [default: info]")
    ] = None,
    log_format: Annotated[
        str | None, Option(help="json or text.  [default: text on a terminal]")
    ] = None,
) -> None:
    """Run the service: the WebSocket, the HTTP API and the live page.

    Each option can also be a variable, such as RISORIUS_PORT. API keys come only from
    RISORIUS_API_KEYS, comma-separated.
    """
    flags = dict(locals()) | {"allow_origins": allow_origins or None}
    from risorius.server import lifecycle
    from risorius.server.settings import Settings

    lifecycle.serve(Settings.load(flags))
