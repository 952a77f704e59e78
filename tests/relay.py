"""Relays on loopback, for tests of the clients."""

import asyncio
import socket
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from functools import partial

from anyio.from_thread import start_blocking_portal


class Relay:
    """Stands between a client and the service, and can lose replies or cut the line."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.lose_replies = False
        self.refuse = False
        self._port, self._ends = port, []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                if self.refuse:
                    near.close()
                    continue
                far = socket.create_connection(("127.0.0.1", self._port))
                self._ends += [near, far]
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink, is_reply):
        with suppress(OSError):
            while data := source.recv(2**16):
                if not (is_reply and self.lose_replies):
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def cut(self, *others):
        ends, self._ends = self._ends, []
        for end in (*ends, *others):
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.lose_replies = False


@contextmanager
def tls_proxy(port, folder):
    """Ends TLS with a new self-signed certificate. Gives its address."""
    pem = folder / "proxy.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run([*making.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    writers = []

    async def copy(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(2**16):
                writer.write(data)

    async def forward(near_reader, near_writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writers.extend((near_writer, far_writer))
        await asyncio.gather(copy(near_reader, far_writer), copy(far_reader, near_writer))

    async def stop():
        listener.close()
        for writer in writers:
            writer.transport.abort()
        await asyncio.sleep(0.1)

    with start_blocking_portal() as portal:
        listener = portal.call(partial(asyncio.start_server, forward, "127.0.0.1", 0, ssl=context))
        try:
            yield f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        finally:
            portal.call(stop)
