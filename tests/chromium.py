"""The system's Chromium, headless, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium(camera=None):
    """A browser. `camera` is a file of JPEGs end to end (.mjpeg), which it plays as its camera.

    Playwright runs an event loop meanwhile, so hold this for one test module at most.
    """
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        pytest.skip("Chromium is not installed")
    flags = ["--disable-gpu", "--use-fake-device-for-media-stream"]
    if camera:
        flags += ["--use-fake-ui-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        try:
            yield browser
        finally:
            browser.close()
