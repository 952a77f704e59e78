"""Keys, origins and limits, on a service that has them all."""

import select
import socket as sockets
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from serving import PATIENCE_S, ask, blank_png, clip_jpegs, receive, running_server, wait_until

KEY = "correct-horse"
PAST_IDLE_S = 61
AUTHORISED = {"additional_headers": {"Authorization": f"Bearer {KEY}"}}


@pytest.fixture(scope="module")
def strict():
    flags = (
        "--max-frame-bytes 100000 --max-pixels 100000 --max-faces 2 --max-streams 1 "
        "--max-requests 1 --worker-timeout-s 1e6 --log-level debug --allow-origin https://Lab.example/"
    )
    env = {"RISORIUS_API_KEYS": f"other, {KEY}", "RISORIUS_FORBID_AFFECT": "true"}
    with running_server(*flags.split(), env=env, held_clock=True) as server:
        server.http.headers["X-API-Key"] = KEY
        yield server
    assert KEY not in "".join(server.log)
    assert "Traceback" not in "".join(server.log)


@pytest.fixture(autouse=True)
def _empty(strict):
    strict.wait_until_empty()


def refusal(server, query="", **options):
    with pytest.raises(InvalidStatus) as caught, server.connect(query, **options):
        pass
    return caught.value.response


@contextmanager
def upload_begun(server, length):
    with sockets.create_connection(("127.0.0.1", server.port), timeout=PATIENCE_S) as raw:
        head = f"Host: x\r\nX-API-Key: {KEY}\r\nContent-Length: {length}\r\nExpect: 100-continue"
        raw.sendall(f"POST /v1/analyze HTTP/1.1\r\n{head}\r\n\r\n".encode())
        yield raw


@pytest.mark.parametrize("offered", ["", "wrong", KEY[:-1], "caf\xe9"])
def test_api_needs_a_key(strict, offered):
    headers = {"X-API-Key": offered.encode("latin-1")}
    for method, path in (("GET", "model"), ("POST", "analyze"), ("POST", "baseline")):
        response = strict.http.request(method, f"/v1/{path}?key={KEY}", headers=headers)
        assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
    assert strict.http.get("/health/ready", headers=headers).status_code == 200


def test_stream_takes_its_key_from_a_subprotocol_but_not_the_url(strict):
    assert refusal(strict, f"api_key={KEY}").status_code == 401
    assert refusal(strict, subprotocols=["risorius", "key.wrong"]).status_code == 401
    with strict.stream(subprotocols=["risorius", f"key.{KEY}"]) as socket:
        assert socket.subprotocol == "risorius"


def test_openapi_says_that_keys_are_needed(strict):
    paths = strict.http.get("/openapi.json").json()["paths"]
    assert "security" in paths["/v1/analyze"]["post"]
    assert "security" not in paths["/health/live"]["get"]


def test_only_own_and_named_origins_are_let_in(strict, server):
    for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
        assert refusal(server, origin=origin).status_code == 403
        assert refusal(strict, origin=origin, **AUTHORISED).status_code == 403
        assert server.http.post("/v1/analyze", headers={"Origin": origin}).status_code == 403
    with (
        server.stream(origin=server.url),
        strict.stream(origin="https://lab.example", **AUTHORISED),
    ):
        response = strict.http.get("/v1/model", headers={"Origin": "https://lab.example"})
    assert response.headers["Access-Control-Allow-Origin"] == "https://lab.example"


@pytest.mark.parametrize("output", ["affect", "expression"])
def test_operator_can_forbid_affect(strict, output):
    response = strict.http.post(f"/v1/analyze?outputs=aus,{output}", content=clip_jpegs()[0])
    assert (response.status_code, response.json()["code"]) == (403, "output_forbidden")
    with strict.connect(f"outputs={output}&outputs=aus", **AUTHORISED) as socket:
        assert receive(socket)["code"] == "output_forbidden"
    assert output not in strict.http.get("/v1/model").json()["outputs"]


def test_too_many_faces_are_refused(strict):
    assert "allows 2" in strict.http.post("/v1/analyze?max_faces=3").json()["message"]


@pytest.mark.parametrize(
    ("picture", "unit"),
    [(bytes(100_001), "bytes"), (blank_png(317), "pixels")],
    ids=["bytes", "pixels"],
)
def test_large_picture_is_refused_and_the_stream_goes_on(strict, picture, unit):
    with strict.stream(**AUTHORISED) as socket:
        error = ask(socket, picture)
        assert ask(socket, clip_jpegs()[0])["faces"]
    assert (error["frame"], error["code"]) == (0, "frame_too_large")
    assert f"100,000 {unit}" in error["message"]
    for body in ({"content": picture}, {"content": iter([picture])}, {"files": {"image": picture}}):
        assert strict.http.post("/v1/analyze", **body).status_code == 413


def test_huge_picture_is_refused_from_its_announced_length(strict):
    with upload_begun(strict, 10**10) as raw:
        assert raw.recv(99).startswith(b"HTTP/1.1 413")
    with strict.stream(**AUTHORISED) as socket:
        socket.socket.sendall(b"\x82\xff" + (10**10).to_bytes(8) + b"mask")
        with pytest.raises(ConnectionClosed):
            socket.recv(PATIENCE_S)
    assert socket.close_code == 1009


def test_full_service_refuses_until_idle_clients_are_closed(strict):
    with strict.stream(**AUTHORISED) as socket, upload_begun(strict, 10) as raw:
        assert raw.recv(99).startswith(b"HTTP/1.1 100")
        refusals = refusal(strict, **AUTHORISED), strict.http.post("/v1/analyze", content=b"x")
        strict.skip(PAST_IDLE_S)
        assert receive(socket)["code"] == "idle_timeout"
        with pytest.raises(ConnectionClosed):
            socket.recv(PATIENCE_S)
        assert raw.recv(99).startswith(b"HTTP/1.1 408")
    assert [(r.status_code, r.headers["Retry-After"]) for r in refusals] == [(503, "1")] * 2
    assert socket.close_code == 1008
    assert strict.http.post("/v1/analyze", content=blank_png()).status_code == 200
    with strict.stream(**AUTHORISED) as socket:
        assert ask(socket, blank_png())["faces"] == []


@pytest.mark.parametrize("n_earlier", [0, 1])
def test_request_that_never_ends_its_headers_is_closed(strict, n_earlier):
    with closing(HTTPConnection("127.0.0.1", strict.port, timeout=PATIENCE_S)) as connection:
        connection.connect()
        for _ in range(n_earlier):
            connection.request("GET", "/health/live")
            connection.getresponse().read()
        connection.send(b"GET / HTTP/1.1\r\nHo")
        strict.http.get("/health/live")  # By its answer, the service has read the above.
        strict.skip(PAST_IDLE_S)
        assert connection.sock.recv(1) == b""


def test_connection_outlasts_its_clients_keeping_it(strict):
    def is_closed():
        return select.select([kept.sock], [], [], 0)[0] and kept.sock.recv(1) == b""

    with closing(HTTPConnection("127.0.0.1", strict.port, timeout=PATIENCE_S)) as kept:
        for pause_s in (0, 5, 60, 300, 490):  # Which leaves PATIENCE_S for the test's own steps.
            strict.skip(pause_s)
            kept.request("GET", "/health/live")
            assert kept.getresponse().read() == b'{"status":"live"}'
        strict.skip_until(is_closed, 200)


def test_client_that_never_reads_gives_up_its_place(strict):
    n_commands = 1000  # Their replies, 20 KB each, are far more than the buffers hold.
    with strict.stream(max_queue=1, **AUTHORISED) as socket:
        socket.send('{"type": "resting_photo"}')
        socket.send(clip_jpegs()[0])
        for _ in range(n_commands):
            socket.send('{"type": "get_baseline"}')
        replies = [receive(socket), receive(socket)]
        strict.skip_until(lambda: strict.metric("active_streams") == 0, PAST_IDLE_S)
        with suppress(ConnectionClosed):
            replies.extend(socket)
    assert len(replies) < n_commands
    wait_until(lambda: len(strict.events("stream_closed")) == len(strict.events("stream_opened")))
    assert strict.events("stream_closed")[-1]["cause"] == "idle_timeout"
