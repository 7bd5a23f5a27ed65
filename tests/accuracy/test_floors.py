"""A floor just under each figure of `python -m tools.accuracy`. Raise it when the figure rises."""

import math
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

from fastrec import Locator
from fastrec.datasets import load_coil
from tools.accuracy import calibration, camera, identifying, pasted, recognising
from tools.accuracy.jobs import Job, Target, judged, measure


class Floor(NamedTuple):
    """The least per cent found, the most false matches in 100 scenes, and the largest errors."""

    found: float | None
    false: float
    pixels: float | None = None
    degrees: float | None = None

    def check(self, figures):
        assert figures.false <= self.false, figures
        assert self.found is None or figures.found >= self.found, figures
        assert self.pixels is None or figures.pixels <= self.pixels, figures
        assert self.degrees is None or figures.degrees <= self.degrees, figures


# name: (sample objects, COIL-20)
PASTED = {
    "Plain, 320x240": (Floor(100, 0, 0.005, 0.005), Floor(100, 0, 0.005, 0.005)),
    "Clutter, 640x480": (Floor(100, 0, 0.014, 0.016), Floor(100, 0, 0.015, 0.013)),
    "40 % hidden": (Floor(95, 1, 0.03, 0.03), Floor(96, 1, 0.03, 0.03)),
    "Absent": (Floor(None, 0), Floor(None, 0)),
    "Scale 0.7 to 1.4": (Floor(100, 0, 0.022, 0.02), Floor(100, 0, 0.02, 0.013)),
    "8 in 1280x1024": (Floor(100, 0, 0.014, 0.017), Floor(100, 0, 0.015, 0.013)),
    "5 megapixels": (Floor(100, 0, 0.03, 0.012), Floor(100, 0, 0.05, 0.024)),
    "3 of all objects": (Floor(100, 0, 0.013, 0.014), Floor(100, 0, 0.016, 0.013)),
    "Between 18 sides": (Floor(98, 2, 1.3, 0.5), Floor(97.5, 8, 1.7, 1.6)),
}
CAMERA = {
    "Screws, from one": Floor(96.5, 3, 4.1, 0.4),
    "Screws, from five": Floor(98.5, 1.5, 3.9, 0.4),
    "Chips on a nozzle": Floor(95, 3, 0.8, 0.55),
    "Loose parts": Floor(96, 0),
    "Sprocket holes": Floor(99, 0, 1.15),
    "Screw heads, from three": Floor(95, 1),
    "Stamped letters": Floor(100, 0, 0.9),
    "Machine parts": Floor(100, 235, 1.3, 0.6),  # all are unlabelled parts, cut by the border
    "Fading light": Floor(100, 0, 0.42, 0.12),
    "Growing blur": Floor(98, 0, 0.9, 0.25),
    "Zoom to 0.35": Floor(96, 2, 1.6, 0.5),
    "Tilt to 70 degrees": Floor(97, 2, 0.7, 0.4),
    "Hand-held cards": Floor(90, 12),
    "Solids on a desk": Floor(67, 22, 7),
}
# These swing by several points between seeds, so their floors hold for several together.
SEEDS = {"40 % hidden": range(4), "Screws, from five": range(4)}
RECOGNISED = {
    "18 views": (99.5, 99.8),
    "8 views": (99.5, 99.5),
    "4 views": (95.5, 99),
    "2 views": (82.5, 88),
    "64 px cover": (88, 99.5),
    "Turned": (99.5, 99.5),
    "Shrunk": (99.5, 99.5),
    "Dim and noisy": (99.5, 99.5),
}
# Per cent: right, right answers that are known, and at most of strangers that are.
IDENTIFIED = {
    "Colour, 1 view": (95, 55, 3),
    "Colour, 4 views": (99.5, 88, 2),
    "Another lamp, 4 views": (99.5, 83, 2),
    "Shaded backdrops, 4 views": (99.5, 78, 2),
    "On photographs, 4 views": (90, 25, 2),
    "Grey, 8 views": (99.5, 94, 2),
    "Cartons, 4 photographs": (90, 25, 2),
    "Desk, 16 boxes": (90, 10, 2),
}


def over_seeds(name, jobs_of, *arguments):
    return measure(job for seed in SEEDS.get(name, [0]) for job in jobs_of(*arguments, seed))


@pytest.fixture(scope="module")
def coil(data_folder):
    return load_coil(data_folder / "coil-20")


@pytest.fixture(scope="module")
def solids():
    return recognising.sample_views()


@pytest.mark.parametrize("name", pasted.SETTINGS)
def test_pasted_samples(name):
    PASTED[name][0].check(measure(pasted.jobs(pasted.SETTINGS[name], pasted.samples())))


@pytest.mark.parametrize("name", pasted.SETTINGS)
def test_pasted_coil(name, coil):
    PASTED[name][1].check(
        over_seeds(name, pasted.jobs, pasted.SETTINGS[name], pasted.turntable(coil))
    )


@pytest.mark.parametrize("name", camera.SETS)
def test_camera_photographs(name, data_folder):
    CAMERA[name].check(over_seeds(name, camera.jobs, name, data_folder))


def test_a_shadow_does_not_turn_a_part_round(data_folder):
    """Two of four transistors lie the other way, under the same lamp. Angles are model-labelled."""
    frames = data_folder / "field/loose"
    taught = np.asarray(Image.open(frames / "01.jpg"))[218:366, 372:524]
    matches = sorted(Locator().fit([taught], [0]).locate(frames / "05.jpg"), key=lambda e: e.x)
    assert [each.angle % 360 for each in matches][::3] == pytest.approx([176, 22], abs=3)
    assert matches[1].angle == pytest.approx(-163, abs=3)


def test_probabilities_are_about_as_often_right_as_they_say(data_folder):
    rows = calibration.table(a for each in calibration.SETS.values() for a in each(data_folder))
    assert rows[0][2] < 0.6 and rows[-1][3] >= 0.98
    for _, count, said, right in rows:
        assert abs(said - right) < 0.05 + 2.5 * math.sqrt(said * (1 - said) / count)


def test_letters_are_read_through_blur_and_noise(data_folder):
    n_right = sum(is_right for _, is_right in calibration.letters(data_folder))
    assert n_right >= 0.92 * 89 * len(calibration.SPOILERS)


@pytest.mark.parametrize("name", recognising.TRIALS)
def test_recognising_samples(name, solids):
    assert recognising.per_cent_right(name, solids) >= RECOGNISED[name][0]


@pytest.mark.parametrize("name", recognising.TRIALS)
def test_recognising_coil(name, coil):
    assert recognising.per_cent_right(name, coil) >= RECOGNISED[name][1]


@pytest.mark.parametrize("name", IDENTIFIED)
def test_identifying(name, data_folder, rng):
    examples = identifying.SETS[name](data_folder, rng)
    found, (right, known, strangers) = identifying.answers(*examples), IDENTIFIED[name]
    shares = identifying.known_shares(*examples)
    assert 100 * found.right.mean() >= right
    assert found.probability.mean() == pytest.approx(found.right.mean(), abs=0.05)
    assert 100 * shares[0] >= known and 100 * shares[1] <= strangers


def test_an_answer_counts_once_and_only_near_a_target_of_its_label():
    ends = np.array([-10, 10], complex)
    targets = [Target("a", (ends,), 2, 5), Target("a", (ends + 50,), 2, 5, optional=True)]
    near, turned = ("a", ends + 1j), ("a", ends * np.exp(0.1j))
    assert judged(targets, [turned, ("b", ends), ("a", ends + 3), near, near]) == ([(1, 0)], 4)
    assert judged(targets, [("a", ends + 50)]) == ([], 0)


def test_a_finder_that_finds_nothing_fails_every_floor():
    job = Job([], [(np.zeros((9, 9)), [Target("a")])])
    figures = measure([job], lambda _: lambda _: [])
    assert figures.found == 0 and math.isnan(figures.pixels)
    with pytest.raises(AssertionError):
        Floor(None, 0, pixels=1).check(figures)
