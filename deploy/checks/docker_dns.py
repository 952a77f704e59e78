"""A stand-in for Docker's DNS, which gives every container of a network alias."""

import socket
import socketserver
import struct
import threading
from contextlib import contextmanager

ADDRESS = "127.0.0.11"
_TYPE_A = 1


@contextmanager
def answering(name, addresses):
    """Answer for `name` with whatever the list `addresses` holds at the time."""
    wanted = bytes([len(name)]) + name.encode() + b"\0"

    def handle(request, client, _):
        query, sender = request
        end = query.index(0, 12) + 1
        known = query[12:end].lower() == wanted
        found = addresses if known and int.from_bytes(query[end : end + 2]) == _TYPE_A else []
        header = query[:2] + struct.pack(">5H", 0x8180 if known else 0x8183, 1, len(found), 0, 0)
        record = struct.pack(">HHHIH", 0xC00C, _TYPE_A, 1, 600, 4)  # 0xC00C: the question's name.
        answers = b"".join(record + socket.inet_aton(address) for address in found)
        sender.sendto(header + query[12 : end + 4] + answers, client)

    with socketserver.UDPServer((ADDRESS, 53), handle) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
