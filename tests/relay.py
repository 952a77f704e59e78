"""A relay on loopback, for tests of the clients."""

import ssl
import subprocess
from contextlib import contextmanager, suppress

import anyio
from anyio.from_thread import start_blocking_portal
from anyio.streams.tls import TLSListener

_GONE = (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError)


class Line:
    def __init__(self):
        self.scope, self.ended = anyio.CancelScope(), anyio.Event()
        self.loses_replies = self.closes_when_used = False


class Relay:
    """Stands between a client and the service. A fault befalls the lines open at the time."""

    def __init__(self, portal, port, context):
        self.refuse = False
        self.n_lines_closed_when_used = self.n_bytes_sent = 0
        self._portal, self._port, self._lines = portal, port, set()
        self.serving, own_port = portal.start_task(self._serve, context)
        self.url = f"{'https' if context else 'http'}://127.0.0.1:{own_port}"

    def lose_replies(self):
        for line in self._portal.call(self._lines.copy):
            line.loses_replies = True

    def close_when_used(self):
        """As a server does whose idle limit ends just as a request is on its way."""
        for line in self._portal.call(self._lines.copy):
            line.closes_when_used = True

    def cut(self):
        for line in self._portal.call(self._lines.copy):
            self._portal.call(line.scope.cancel)
            self._portal.call(line.ended.wait)

    async def _serve(self, context, *, task_status):
        async with await anyio.create_tcp_listener(local_host="127.0.0.1") as plain:
            task_status.started(plain.extra(anyio.abc.SocketAttribute.local_port))
            listener = TLSListener(plain, context, standard_compatible=False) if context else plain
            await listener.serve(self._forward)

    async def _forward(self, near):
        self._lines.add(line := Line())
        with line.scope, suppress(*_GONE):
            async with near:
                if not self.refuse:
                    far = await anyio.connect_tcp("127.0.0.1", self._port)
                    async with far, anyio.create_task_group() as tasks:
                        tasks.start_soon(self._copy, line, near, far, False)
                        tasks.start_soon(self._copy, line, far, near, True)
        self._lines.remove(line)
        line.ended.set()

    async def _copy(self, line, source, sink, is_reply):
        with suppress(*_GONE):
            async for data in source:
                if line.closes_when_used and not is_reply:
                    self.n_lines_closed_when_used += 1
                    break
                self.n_bytes_sent += 0 if is_reply else len(data)
                if not (is_reply and line.loses_replies):
                    await sink.send(data)
        line.scope.cancel()


@contextmanager
def running_relay(port, context=None):
    with start_blocking_portal() as portal:
        relay = Relay(portal, port, context)
        try:
            yield relay
        finally:
            relay.serving.cancel()


def self_signed(folder):
    """A context with which a relay ends TLS."""
    pem = folder / "proxy.pem"
    making = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    subprocess.run([*making.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    return context
