import cv2
import pytest
from playwright.sync_api import expect

from actors import stage
from chromium import chromium
from serving import PATIENCE_S

expect.set_options(timeout=1000 * PATIENCE_S)

# Else a busy machine could outlast a notice, a calibration or the wait for a reply.
PATIENT_TIMERS = """{
    const own = setTimeout;
    globalThis.setTimeout = (action, ms, ...rest) => own(action, ms > 5000 ? 600_000 : ms, ...rest);
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    camera = tmp_path_factory.mktemp("camera") / "camera.mjpeg"
    camera.write_bytes(cv2.imencode(".jpg", stage("actor", "sitter"))[1].tobytes() * 2)
    with chromium(camera) as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A phone-sized page, which must raise no error and ask nothing of another host."""
    page = browser.new_page(viewport={"width": 360, "height": 740}, ignore_https_errors=True)
    page.set_default_timeout(1000 * PATIENCE_S)
    page.add_init_script(PATIENT_TIMERS)
    faults, urls = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda m: "Content Security Policy" in m.text and faults.append(m.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not faults
    assert all(url.partition("://")[2].startswith("127.0.0.1:") for url in urls)
