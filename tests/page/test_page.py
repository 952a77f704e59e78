"""The live page in Chromium, against a real service."""

import csv
import shutil

import cv2
import pytest
from playwright.sync_api import expect

import risorius
from chromium import chromium
from portraits import scene
from risorius.aus import AU_NAMES
from serving import PATIENCE_S, wait_until

expect.set_options(timeout=1000 * PATIENCE_S)
NO_VALUE = "\N{EN DASH}"
CAMERA_PICTURE = scene(("collins", 90), ("hopper", 230), width=320, height=240)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    camera = tmp_path_factory.mktemp("camera") / "camera.mjpeg"
    camera.write_bytes(cv2.imencode(".jpg", CAMERA_PICTURE)[1].tobytes() * 2)
    with chromium(camera) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A phone-sized page, which must raise no error and ask nothing of another host."""
    page = browser.new_page(viewport={"width": 360, "height": 740})
    page.set_default_timeout(1000 * PATIENCE_S)
    faults, urls = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not faults
    assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in urls)


def download(page):
    with page.expect_download() as pending:
        page.click("#download")
    with pending.value.path().open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def show_time(page, seconds):
    """Pause on one frame of a video, and return its row."""
    expect(page.locator("#download")).to_be_enabled()
    page.eval_on_selector("video", f"video => {{ video.pause(); video.currentTime = {seconds} }}")

    def rows():
        return [row for row in download(page) if 0 <= seconds - float(row["timestamp"]) < 0.02]

    return wait_until(rows)[0]


def test_a_camera_is_analysed_calibrated_and_downloaded(page, server):
    page.goto(server.url)
    page.click("text=Start the camera")
    page.click("#calibrate")
    expect(page.locator("#notice")).to_have_text("Calibrated to this resting face.")
    expect(page.locator("#fps")).not_to_have_text(NO_VALUE)
    assert page.locator("#bars span[title]").all_inner_texts() == list(AU_NAMES.values())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.uncheck("[name=landmarks]")  # A new stream, which must be given the baseline.
    before = len(download(page))
    last = wait_until(lambda: download(page)[before:])[-1]
    assert (last["source"], last["success"], last["calibrated"]) == ("camera", "1", "1")

    page.select_option("[name=faces]", "2")
    wait_until(lambda: {row["face_id"] for row in download(page)[-2:]} == {"0", "1"})
    page.click("#play")
    expect(page.locator("#welcome")).to_be_visible()
    expect(page.locator("#bars data").first).to_have_text(NO_VALUE)


def test_the_csv_has_the_columns_and_values_of_the_file_analysis(page, server):
    table = risorius.analyze("sample", end_s=3, smoothing=False).to_dataframe()
    smile = table.loc[table["AU12_r"].idxmax()]
    page.goto(server.url)
    page.uncheck("[name=smoothing]")
    page.click("text=Play the sample")
    row = show_time(page, smile["timestamp"] + 0.005)
    assert list(row) == list(table.columns)
    # The browser's picture has been through another decoder and a JPEG.
    assert float(row["AU12_r"]) == pytest.approx(smile["AU12_r"], abs=0.6)
    assert float(row["box_x"]) == pytest.approx(smile["box_x"], abs=6)
    shown = page.locator("#bars .row", has_text="AU12").locator("data")
    wait_until(lambda: float(shown.inner_text()) == pytest.approx(smile["AU12_r"], abs=0.6))


def test_a_file_keeps_its_name_as_text_and_can_be_wound_back(page, server, tmp_path):
    video = shutil.copy(risorius.SAMPLE_CLIP, tmp_path / "=1+1, <b>.mp4")
    page.goto(server.url)
    page.set_input_files("#file", video)
    show_time(page, 5.005)
    assert show_time(page, 4.005)["source"] == "./=1+1, <b>.mp4"
    expect(page.locator("#notice")).to_be_hidden()


def test_a_file_that_cannot_be_played_is_named(page, server, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    page.goto(server.url)
    page.set_input_files("#file", tmp_path / "notes.mp4")
    expect(page.locator("#notice")).to_contain_text("cannot play notes.mp4")


def test_the_affect_plane_comes_only_when_asked_for(page, server):
    if "affect" not in server.http.get("/v1/model").json()["outputs"]:
        pytest.skip("the default bundle gives no affect")
    page.goto(server.url)
    page.click("text=Play the sample")
    expect(page.locator("#affect")).to_be_hidden()
    page.check("[name=affect]")
    expect(page.locator("#affect-values")).to_contain_text("Valence")
    assert -1 <= float(next(row["valence"] for row in download(page) if row["valence"])) <= 1


def test_a_key_is_asked_for_and_a_full_service_is_tried_again(page, start_server):
    server = start_server(
        "--max-streams", 1, "--forbid-affect", env={"RISORIUS_API_KEYS": "s3same"}
    )
    page.goto(server.url)
    for key, hint in (("wrong", "kept only"), ("s3same", "not accepted")):
        expect(page.locator("#key-hint")).to_contain_text(hint)
        page.fill("[name=key]", key)
        page.click("text=Connect")
    with server.stream(additional_headers={"X-API-Key": "s3same"}):
        page.click("text=Play the sample")
        expect(page.locator("#status")).to_contain_text("busy")
    expect(page.locator("#download")).to_be_enabled()
    expect(page.locator("#affect-option")).to_be_hidden()
