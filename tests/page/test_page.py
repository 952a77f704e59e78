"""The live page in Chromium, against a real service."""

import pytest
from playwright.sync_api import expect

import risorius
from actors import write_clip
from risorius.aus import AU_NAMES
from visitor import NO_VALUE, click_together, download, fits_across, open_paused, seek, shown_smile


def sides_by_id(rows):
    sides = {}
    for row in rows:
        if row["face_id"]:
            sides.setdefault(row["face_id"], set()).add(
                "left" if int(row["box_x"]) < 150 else "right"
            )
    return sides


def calibrate(page, outcome):
    page.click("#play")
    click_together(page, "#calibrate")
    expect(page.locator("#notice")).to_contain_text(outcome)
    page.click("#play")


def test_a_camera_is_analysed_calibrated_and_downloaded(page, server):
    page.goto(server.url)
    page.click("text=Start the camera")
    expect(page.locator("#flags")).to_contain_text("1 more face not measured")
    click_together(page, "#calibrate")
    expect(page.locator("#notice")).to_have_text("Calibrated to this resting face.")
    expect(page.locator("#status")).to_have_text("Live")
    expect(page.locator("#fps")).not_to_have_text(NO_VALUE)
    assert page.locator("#bars span[title]").all_inner_texts() == [
        AU_NAMES[name] for name in server.http.get("/v1/model").json()["targets"]
    ]
    assert fits_across(page)

    page.select_option("[name=faces]", "2")
    expect(page.locator("#faces button")).to_have_text(["Face 0", "Face 1"])
    page.click("#play")
    rows = [(row["source"], row["face_id"], row["calibrated"]) for row in download(page)]
    assert rows[-2:] == [("camera", "0", "1"), ("camera", "1", "0")]
    expect(page.locator("#welcome")).to_be_visible()
    expect(page.locator("#bars data").first).to_have_text(NO_VALUE)


def test_the_csv_has_the_columns_and_values_of_the_file_analysis(page, server):
    table = risorius.analyze("sample", end_s=3, smoothing=False).to_dataframe()
    smile = table.loc[table["AU12_r"].idxmax()]
    page.goto(server.url)
    page.uncheck("[name=smoothing]")
    open_paused(page, risorius.SAMPLE_CLIP)
    seek(page, smile["timestamp"] + 0.005)
    row = download(page)[-1]
    assert float(row["timestamp"]) == pytest.approx(smile["timestamp"], abs=0.001)
    assert list(row) == list(table.columns)
    # The browser's picture has been through another decoder and a JPEG.
    assert float(row["AU12_r"]) == pytest.approx(smile["AU12_r"], abs=0.6)
    assert float(row["box_x"]) == pytest.approx(smile["box_x"], abs=6)
    assert shown_smile(page) == pytest.approx(float(row["AU12_r"]), abs=0.051)


def test_a_face_is_chosen_by_keyboard_and_stays_chosen_while_hidden(page, server, tmp_path):
    scenes = (
        ("actor", None, 1),
        ("actor", "smiler", 1.8),
        ("actor", None, 0.4),
        ("actor", "smiler", 2),
    )
    page.goto(server.url)
    page.select_option("[name=faces]", "2")
    open_paused(page, write_clip(tmp_path / "two.mp4", *scenes))
    seek(page, 2.75)
    assert shown_smile(page) < 1
    page.locator("#faces button", has_text="Face 1").focus()
    page.keyboard.press("Enter")
    assert shown_smile(page) > 2
    seek(page, 3.05)
    assert shown_smile(page) is None
    expect(page.locator("#flags")).to_have_text("Face 1 is not in view")
    seek(page, 4.05)
    assert shown_smile(page) > 2
    expect(page.locator("#faces [aria-pressed=true]")).to_be_focused()


def test_winding_back_keeps_the_people_and_makes_a_pass_of_its_own(page, server, tmp_path):
    scenes = ("actor", None, 2), ("actor", "smiler", 4)
    page.goto(server.url)
    page.select_option("[name=faces]", "2")
    open_paused(page, write_clip(tmp_path / "=1+1, <b>.mp4", *scenes))
    for seconds in (3.05, 5.05, 4.05, 2.05, 3.55):
        seek(page, seconds)
        assert shown_smile(page) < 1
    rows = download(page)
    assert sides_by_id(rows) == {"0": {"left"}, "1": {"right"}}
    first, second = "./=1+1, <b>.mp4", "./=1+1, <b>.mp4 (2)"
    frames = [(r["source"], r["frame"], r["timestamp"]) for r in rows if r["face_id"] == "0"]
    assert frames == [
        *((first, "0", "0"), (first, "1", "3"), (first, "2", "5")),
        *((second, "0", "2"), (second, "1", "3.5")),
    ]
    expect(page.locator("#notice")).to_be_hidden()


def test_a_baseline_stays_with_its_person_when_another_takes_the_seat(page, server, tmp_path):
    scenes = ("actor", None, 30), (None, None, 1), ("sitter", None, 8), ("actor", None, 2)
    page.goto(server.url)
    open_paused(page, write_clip(tmp_path / "seat.mp4", *scenes))
    calibrate(page, "Calibrated")
    seek(page, 30.05)
    expect(page.locator("#flags")).to_contain_text("No face")
    seek(page, 31.05)
    expect(page.locator("#notice")).to_contain_text("The person changed: face 1 has taken")
    page.uncheck("[name=smoothing]")
    for seconds in (32.05, 38.05, 39.05):
        seek(page, seconds)
    last = [(row["face_id"], row["calibrated"]) for row in download(page)[-4:]]
    assert last == [("1", "0"), ("1", "0"), ("1", "0"), ("0", "1")]


def test_two_baselines_outlast_an_option_and_an_absence(page, server, tmp_path):
    scenes = ("actor", "sitter", 30), (None, None, 7), ("actor", "sitter", 2)
    page.goto(server.url)
    page.select_option("[name=faces]", "2")
    open_paused(page, write_clip(tmp_path / "two.mp4", *scenes))
    calibrate(page, "Calibrated: face 0, face 1.")
    seek(page, 30.05)
    page.uncheck("[name=landmarks]")
    for seconds in (36.05, 37.05):
        seek(page, seconds)
    assert [row["calibrated"] for row in download(page)[-2:]] == ["1", "1"]
    page.click("#uncalibrate")
    seek(page, 38.05)
    rows = download(page)
    assert [row["calibrated"] for row in rows[-2:]] == ["0", "0"]
    assert [len(sides) for sides in sides_by_id(rows).values()] == [1, 1]


def test_a_calibration_that_is_paused_or_refused_says_so(page, server, tmp_path):
    page.goto(server.url)
    open_paused(page, write_clip(tmp_path / "smile.mp4", ("smiler", None, 30)))
    page.click("#play")
    click_together(page, "#calibrate", "#play")
    expect(page.locator("#notice")).to_contain_text("interrupted")
    expect(page.locator("#status")).to_have_text("Paused")
    calibrate(page, "Not calibrated, as the face is not at rest: it smiles")


def test_leaving_asks_first_until_the_recording_is_saved(page, server):
    page.goto(server.url)
    page.click("h1")  # Browsers ask only on a page that has been used.
    open_paused(page, risorius.SAMPLE_CLIP)
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    asked.value.dismiss()
    assert len(download(page)) == 1
    page.on("dialog", lambda dialog: pytest.fail("asked again"))
    page.reload()


def test_the_picture_and_its_controls_fit_a_phone_held_sideways(page, server):
    page.goto(server.url)
    open_paused(page, risorius.SAMPLE_CLIP)
    for width, height in ((740, 360), (640, 320)):
        page.set_viewport_size({"width": width, "height": height})
        assert fits_across(page)
        stage, button = (page.locator(name).bounding_box() for name in ("#stage", "#download"))
        assert stage["height"] > height / 2
        assert stage["y"] + stage["height"] < button["y"] < height - button["height"]


def test_a_file_that_cannot_be_played_is_named(page, server, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    page.goto(server.url)
    page.set_input_files("#file", tmp_path / "notes.mp4")
    expect(page.locator("#notice")).to_contain_text("cannot play notes.mp4")


def test_the_affect_plane_comes_only_when_asked_for(page, server):
    page.goto(server.url)
    open_paused(page, risorius.SAMPLE_CLIP)
    expect(page.locator("#affect")).to_be_hidden()
    page.check("[name=affect]")
    expect(page.locator("#affect-values")).to_contain_text("Valence")
    assert -1 <= float(next(row["valence"] for row in download(page) if row["valence"])) <= 1
