"""The page in headless Chromium. Set FASTREC_SCREENSHOTS to a folder to see each state."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Error, expect, sync_playwright

import fastrec
from fastrec.synthetic import sample_solid
from tests.calibrating.simulated import Pinhole, dots
from tests.scenes import scene_of

SHAPE = 480, 640
LABEL = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=180_000)  # the server may have to compile


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            if os.environ.get("FASTREC_NEEDS_BROWSER"):
                raise
            pytest.skip(
                "there is no browser: install Chromium, or run 'playwright install chromium'"
            )


@pytest.fixture
def page(browser):
    context, faults = browser.new_context(viewport={"width": 1360, "height": 820}), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda each: "//127.0.0.1" in each.url or faults.append(each.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def frames(tmp_path, objects):
    cup, cat, folder = objects["cup"], objects["cat"], tmp_path / "frames"
    placed = (cup, (150, 130, 40)), (cup, (430, 300, -70, 1.35)), (cat, (170, 360, 0))
    folder.mkdir()
    for name, scene in {
        "1-teach.png": scene_of((cup, (200, 150, 0)), ground="gravel", shape=SHAPE),
        "2-try.png": scene_of(*placed, ground="brick", shape=SHAPE),
        "3-grid.png": Pinhole().photograph(dots(reach=(55, 35))),
    }.items():
        Image.fromarray((scene[..., None] * [1, 0.85, 0.6]).astype(np.uint8)).save(folder / name)
    return sorted(folder.iterdir())


def look(page, name):
    if folder := os.environ.get("FASTREC_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder, f"{name}.png"))


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def choose(page, name):
    (button := page.locator(".photograph", has_text=name)).click()
    expect(button).to_have_attribute("aria-current", "true")


def drag(page, *points):
    """Through points of the photograph."""
    script = "async points => points.map((await import('./viewer.js')).onScreen)"
    corner = page.locator("#viewer").bounding_box()
    for number, (x, y) in enumerate(page.evaluate(script, [list(each) for each in points])):
        page.mouse.move(corner["x"] + x, corner["y"] + y, steps=4)
        if not number:
            page.mouse.down()
    page.mouse.up()


def teach(page, name, count):
    page.fill("#name", name)
    press(page, "Teach")
    expect(page.locator("#labels figure")).to_have_count(count)


def test_a_locator_is_taught_tried_and_calibrated(page, serve, frames, tmp_path):
    (process, address), model = serve(), tmp_path / "job.fastrec"
    page.goto(address)
    expect(page.get_by_text("Start with a photograph")).to_be_visible()
    look(page, "1-empty")
    page.set_input_files("#files", frames)
    expect(page.locator(".photograph")).to_have_count(3)
    drag(page, (130, 80), (270, 220))
    press(page, "Paint", "radio")
    page.fill("#brush", "60")
    drag(page, (195, 145), (205, 145), (205, 155), (195, 155))
    press(page, "Grip point", "radio")
    drag(page, (220, 150))
    page.reload()
    expect(page.locator("#marks")).to_contain_text("141 pixels, a painted mask, a grip point")
    look(page, "2-marked")
    teach(page, LABEL, 1)
    look(page, "3-taught")
    page.locator("#labels figure img").click()
    expect(page.locator("#enlarged img")).to_have_js_property("naturalWidth", 800)

    process.kill()
    process.wait()
    serve(port=address.rpartition(":")[2])
    page.reload()
    expect(page.locator("#labels h3")).to_have_text(LABEL)
    (match,) = fastrec.load(model).locate(frames[0])
    assert match.label == LABEL and (match.x, match.y) == pytest.approx((220, 150), rel=0.01)

    press(page, "Try", "tab")
    choose(page, "2-try")
    expect(page.locator("#misses")).to_contain_text("1.35 times the taught size")
    expect(page.locator(".badge")).to_have_text(["1", "1", "0"])
    look(page, "4-near-miss")
    page.get_by_label("Size to").fill("1.5")
    expect(page.locator("#outcome")).to_contain_text("2 found")
    assert fastrec.load(model).options == {}
    press(page, "Add a missed part", "radio")
    drag(page, (100, 300), (240, 420))
    expect(page.locator("#outcome")).to_contain_text("3 found")
    expect(page.locator("#notice")).to_contain_text("does not align")
    press(page, "Save options")
    expect(page.locator("#save-options")).to_be_disabled()
    assert len(fastrec.load(model).locate(frames[1])) == 3
    page.locator("#results td").first.click()
    look(page, "5-zoomed")

    press(page, "Calibrate", "tab")
    page.fill("#pitch", "10")
    press(page, "Calibrate from this grid")
    expect(page.locator("#notice")).to_contain_text("No grid of dots")
    press(page, "Fit")
    look(page, "6-refused")
    choose(page, "3-grid")
    press(page, "Calibrate from this grid")
    expect(page.locator("#calibration")).to_contain_text("lens from 77 points")
    for number, (x, y) in enumerate([(-50, -30), (50, -30), (50, 30)], 1):
        drag(page, Pinhole().pixels_of((x, y)).tolist())
        page.get_by_label(f"Point {number}, x in millimetres").fill(str(x))
        page.get_by_label(f"Point {number}, y in millimetres").fill(str(-y))
    press(page, "Calibrate from these points")
    expect(page.locator("#calibration")).to_contain_text("axes mirrored")
    world = fastrec.load(model).calibration.to_world(Pinhole().pixels_of((20, 10)))
    assert world == pytest.approx((20, -10), abs=0.3)
    look(page, "7-calibrated")

    press(page, "Teach", "tab")
    look(page, "8-two-examples")
    press(page, "Remove image 1")
    expect(page.locator("#labels figure")).to_have_count(1)
    press(page, "Remove image 0")
    expect(page.locator("#labels")).to_contain_text("Nothing yet")
    press(page, "Undo")
    expect(page.locator("#labels figure")).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Save a copy")
    assert Path(download.value.path()).read_bytes() == model.read_bytes()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["frames", "job.fastrec"]


def test_a_recognizer_is_taught_behind_a_token(page, serve, tmp_path):
    (folder := tmp_path / "vases").mkdir()
    for name, at in ("coffee", 0), ("coffee", 12), ("chelsea", 0), ("text", 0):
        Image.fromarray(sample_solid(name, at).image).save(folder / f"{name}-{at}.tif")
    page.goto(serve("--images", "vases", "--token", "a-secret")[1])
    page.fill("#token", "a-secret")
    look(page, "9-token")
    press(page, "Go on")
    page.get_by_text("Name an object").click()
    for count, name in enumerate(("coffee", "chelsea"), 1):
        choose(page, f"{name}-0")
        teach(page, name, count)
    press(page, "Try", "tab")
    expect(page.locator(".badge")).to_have_text(["chelsea", "coffee", "coffee", "?"])
    choose(page, "text-0")
    expect(page.locator("#outcome")).to_contain_text("Not known")
    look(page, "10-recognizer")
    assert fastrec.load(tmp_path / "job.fastrec").labels_ == ["coffee", "chelsea"]


def test_dropped_files_are_opened_or_named(page, serve, frames):
    page.goto(serve()[1])
    script = """files => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files)
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(script, [[f"{LABEL}.png", list(frames[2].read_bytes())], ["notes.txt", [1, 2]]])
    expect(page.locator("#notice")).to_have_text(re.compile("notes.txt: .* not an image"))
    expect(page.locator(".photograph")).to_have_text([f"{LABEL}.png"])
    page.set_viewport_size({"width": 600, "height": 900})
    look(page, "11-narrow")
