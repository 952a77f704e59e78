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
    # While a reply is late, the clock shows the video's time and the status says so.
    clock = page.locator("body:has(#status[data-state=idle]) #clock")
    expect(clock).to_have_text(f"0:{int(seconds):02}")


def click_together(page, *buttons):
    """In one task of the page, once the first is enabled: a late reply disables some again."""
    clicking = """async (names) => {
        const buttons = names.map((name) => document.querySelector(name));
        while (buttons[0].disabled) await new Promise(requestAnimationFrame);
        buttons.forEach((button) => button.click());
    }"""
    expect(page.locator(buttons[0])).to_be_enabled()
    page.evaluate(clicking, buttons)


def keep_playing(page):
    """So that the clip's end is no deadline."""
    page.eval_on_selector("video", "video => { video.loop = true }")


def shown_smile(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    text = page.locator("#bars .row", has_text="AU12").locator("data").inner_text()
    return None if text == NO_VALUE else float(text)


def fits_across(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
