"""What a visitor does on the live page."""

import csv

from playwright.sync_api import expect

NO_VALUE = "\N{EN DASH}"


def download(page):
    with page.expect_download() as pending:
        page.click("#download")
    with pending.value.path().open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def open_paused(page, clip):
    """Open a clip, and wait for the result of its first frame."""
    page.eval_on_selector("video", "video => { video.play = async () => {} }")
    page.set_input_files("#file", clip)
    page.eval_on_selector("video", "video => { delete video.play }")
    expect(page.locator("#download")).to_be_enabled()


def seek(page, seconds):
    """Pause on a frame in another second than now, and wait for its result."""
    page.eval_on_selector("video", f"video => {{ video.pause(); video.currentTime = {seconds} }}")
    expect(page.locator("#clock")).to_have_text(f"0:{int(seconds):02}")


def shown_smile(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    text = page.locator("#bars .row", has_text="AU12").locator("data").inner_text()
    return None if text == NO_VALUE else float(text)


def fits_across(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
