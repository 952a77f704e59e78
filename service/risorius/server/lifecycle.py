"""From the first socket to the last worker: start, serve, drain, stop."""

import asyncio
import gc
import ipaddress
import logging
import signal
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from risorius.errors import RisoriusError
from risorius.server.logs import configure_logs, log
from risorius.server.settings import Settings
from risorius.server.workers.main import forbid_core_dumps
from risorius.server.workers.pool import Service

if TYPE_CHECKING:
    from risorius.server.sockets.gate import Gate

if sys.platform == "win32":
    from asyncio import run
else:
    from uvloop import run


def serve(settings: Settings) -> None:
    """Run until SIGTERM or SIGINT. A second signal cuts the drain short."""
    configure_logs(settings.log_level, settings.log_format)
    forbid_core_dumps()
    with _listen(settings) as listener:
        run(_run(settings, listener))


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise RisoriusError(f"cannot listen on {host}, port {port}: {cause}") from None
    log("listening", url=_url(listener))
    if not settings.api_keys and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        log("no_api_keys", logging.WARNING, advice="anyone who reaches this port may use it")
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _run(settings: Settings, listener: socket.socket) -> None:
    stop = _event_on_signals()
    service = Service(settings)
    await service.spawn_workers()
    # The workers import the pipeline while we import the web framework.
    from risorius.server.app import make_app
    from risorius.server.sockets.gate import Gate, WebServer

    gate = Gate(make_app(service), service)
    server = WebServer(gate, settings.max_frame_bytes)
    url = _url(listener)
    web = asyncio.create_task(server.serve([listener]))
    work = asyncio.create_task(_work(service, url))
    closing_idle = asyncio.create_task(gate.close_idle())
    signalled = asyncio.create_task(stop.wait())
    try:
        await next(asyncio.as_completed([web, work, closing_idle, signalled]))
        stop.clear()
        await _drain(service, gate, stop)
    finally:
        work.cancel()
        server.should_exit = True
        await web
        await service.stop_workers()
    log("stopped")


def _event_on_signals() -> asyncio.Event:
    event, loop = asyncio.Event(), asyncio.get_running_loop()

    def notice(*_: object) -> None:
        with suppress(RuntimeError):  # The loop has closed: we are exiting already.
            loop.call_soon_threadsafe(event.set)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, notice)
    return event


async def _work(service: Service, url: str) -> None:
    load = await service.warm_up()
    await anyio.sleep(0)  # Its first use imports much, which would hold up the streams.
    gc.freeze()  # What exists by now stays, so later collections need not walk it.
    log("ready", url=url, workers=service.settings.workers, model=service.model["id"])
    await service.supervise(load)


async def _drain(service: Service, gate: "Gate", hurry: asyncio.Event) -> None:
    log("draining", streams=service.n_streams, requests=service.n_requests)
    service.begin_drain()
    try:
        async with asyncio.timeout(service.settings.drain_timeout_s):
            # A socket closed before the client's own close arrives could lose the last replies.
            while (gate.has_websockets or service.n_requests) and not hurry.is_set():
                await asyncio.sleep(0.02)
    except TimeoutError:
        log("drain_timed_out", logging.WARNING, streams=service.n_streams)
