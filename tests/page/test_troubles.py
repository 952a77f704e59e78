"""The live page when the service is not simply there, and pages from elsewhere."""

import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from actors import write_clip
from relay import running_relay, self_signed
from serving import running_server
from visitor import NO_VALUE, download, fits_across, keep_playing, open_paused, seek, shown_smile


@pytest.fixture(scope="module")
def held():
    with running_server(
        "--allow-origin", "*", "--worker-timeout-s", 1e6, held_clock=True
    ) as server:
        yield server


@pytest.fixture
def late_arrival(tmp_path):
    """The one who comes second is larger, so a new stream would take them first."""
    return write_clip(tmp_path / "late.mp4", ("actor", None, 2), ("actor", "smiler", 30))


@pytest.mark.parametrize("max_faces", ["1", "2"])
def test_a_pause_past_the_idle_timeout_changes_nobody(page, held, late_arrival, max_faces):
    page.goto(held.url)
    page.select_option("[name=faces]", max_faces)
    open_paused(page, late_arrival)
    seek(page, 3.05)
    held.skip_until(lambda: held.metric("active_streams") == 0, 61)
    seek(page, 4.05)
    assert shown_smile(page) < 1
    people = {(row["face_id"], int(row["box_x"]) < 150) for row in download(page)}
    assert people == ({("0", True), ("1", False)} if max_faces == "2" else {("0", True)})


def test_a_frozen_service_is_noticed_and_so_is_its_return(page, held, late_arrival):
    page.goto(held.url)
    open_paused(page, late_arrival)
    keep_playing(page)
    page.click("#play")
    expect(page.locator("#status")).to_have_text("Live")
    held.process.send_signal(signal.SIGSTOP)
    try:
        expect(page.locator("#status")).to_have_text("No answer")
        expect(page.locator("#bars data").first).to_have_text(NO_VALUE)
    finally:
        held.process.send_signal(signal.SIGCONT)
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#bars data").first).not_to_have_text(NO_VALUE)


def test_the_avatar_example_follows_the_sample_from_another_origin(page, held, tmp_path):
    text = (Path(__file__).parents[2] / "examples/avatar.html").read_text()
    (tmp_path / "avatar.html").write_text(text.replace("http://127.0.0.1:8000", held.url))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/avatar.html")
        site.shutdown()
    page.click("#sample")
    mouth = "document.querySelector('#mouth').getBBox().width"
    page.wait_for_function(f"{mouth} > 50 && {mouth} < 60")  # At rest,
    page.wait_for_function(f"{mouth} > 70")  # and smiling.


def test_the_page_works_behind_a_tls_proxy(page, server, late_arrival, tmp_path):
    with running_relay(server.port, self_signed(tmp_path)) as proxy:
        page.goto(proxy.url)
        with page.expect_websocket(lambda socket: socket.url.startswith("wss://")):
            open_paused(page, late_arrival)
        assert download(page)[0]["success"] == "1"


def test_a_key_is_asked_for_and_full_is_told_from_down(page, start_server, late_arrival):
    flags = "--max-streams", 1, "--forbid-affect"
    server = start_server(*flags, env={"RISORIUS_API_KEYS": "s3same"})
    status = page.locator("#status")
    page.goto(server.url)
    for dismiss in (lambda: page.keyboard.press("Escape"), lambda: page.click("text=Not now")):
        expect(page.locator("#key-dialog")).to_be_visible()
        dismiss()
        page.click("text=Start the camera")
        page.click("#play")
        expect(status).to_have_text("Key needed")
        assert fits_across(page)
        page.click("#enter-key")
    for key, hint in (("wrong", "kept only"), ("s3same", "not accepted")):
        expect(page.locator("#key-dialog")).to_be_visible()
        expect(page.locator("#key-hint")).to_contain_text(hint)
        page.fill("[name=key]", key)
        page.click("#key-dialog .primary")
    expect(page.locator("[name=affect]")).to_be_disabled()
    expect(page.locator("#affect-reason")).to_contain_text("operator forbids")

    with server.stream(additional_headers={"X-API-Key": "s3same"}):
        page.set_input_files("#file", late_arrival)
        keep_playing(page)
        expect(status).to_have_text("Service full")
        assert fits_across(page)
    expect(page.locator("#download")).to_be_enabled()
    server.stop()
    expect(status).to_have_text("Service down")
