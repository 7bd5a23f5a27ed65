"""Models of format 1 open, and answer within two points of their former accuracy."""

import functools

import numpy as np
import pytest

import fastrec
from fastrec import storage
from fastrec.synthetic import sample_objects, sample_solid
from tests.scenes import assert_pose, scene_of
from tests.storage import former
from tests.storage.specimens import FOLDER
from tools.accuracy.jobs import fastrec_finder, measure

POSE = (60.3, 55.6, 37)


def test_turntable_views_are_repainted():
    locator = fastrec.load(FOLDER / "former/turntable-v1.fastrec")
    finder = functools.partial(fastrec_finder, teach=lambda _: locator)
    figures = measure(former.turntable_jobs(), finder)
    assert figures.found >= former.TURNTABLE_FOUND - 2 and figures.false <= 2
    assert figures.pixels < 1.15 * former.TURNTABLE_PIXELS
    lesson = locator.model_.lessons[1]
    (grey, mask), side = lesson.picture(), sample_solid("astronaut", lesson.viewpoint)
    top, left = int(lesson.corner.imag), int(lesson.corner.real)
    window = np.s_[top : top + len(grey), left : left + grey.shape[1]]
    assert np.corrcoef(grey.ravel(), side.image[window].ravel())[0, 1] > 0.97
    assert np.mean(mask == (side.alpha[window] > 0.5)) > 0.97


@pytest.mark.parametrize("form", former.RECOGNISED)
def test_a_recognizer_s_views_get_back_their_proportions_and_masks(form):
    recognizer = fastrec.load(FOLDER / f"former/{form}-v1.fastrec")
    assert former.per_cent_right(recognizer, form) >= former.RECOGNISED[form] - 2
    assert all((each.mask is not None) == (form == "masked") for each in recognizer.model_.lessons)


def test_a_pooled_template_keeps_its_count_through_a_save(tmp_path):
    fastrec.load(FOLDER / "locator-v1.fastrec").save(tmp_path / "again")
    first, cup, *sides = fastrec.load(tmp_path / "again").model_.lessons
    assert (first.blend.n_images, cup.blend.n_images) == (1, 2)
    assert [each.viewpoint for each in sides] == [0, 20]


def test_the_paper_s_mixtures_are_painted_well_enough_to_teach_them_again():
    with storage.opened(FOLDER / "paper-locator-v1.fastrec") as file:
        locator = fastrec.Locator._restored(file._replace(features=None))
    (match,) = locator.locate(scene_of((sample_objects(64)["cup"], POSE), shape=(120, 130)))
    assert match.label == "cup"
    assert_pose(match, POSE, pixels=1.5, degrees=4)
