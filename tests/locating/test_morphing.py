"""Views made between the taught ones of a solid."""

import numpy as np
import pytest

import fastrec
from fastrec import Locator, Pose
from fastrec.locating import tuning
from fastrec.locating.teaching import morphing
from fastrec.synthetic import Cutout, photographed, sample_lid, sample_photograph, sample_print

SIDES = list(range(0, 180, 30))
PLACE = 160.3, 120.6
TOP = Cutout(60 + 0.75 * sample_photograph("chelsea", (96, 96)), np.ones((96, 96)))


def box_top(viewpoint):
    return sample_lid(TOP, viewpoint)


def taught(sides, label="box", locator=None):
    images = [box_top(at).image for at in sides]
    return (locator or Locator()).partial_fit(images, [label] * len(sides), viewpoints=sides)


def scene_at(viewpoint, top=TOP):
    scene = sample_photograph("gravel", (240, 320))
    sample_lid(top, viewpoint).paste(scene, Pose(*PLACE, 25))
    return photographed(scene, 2)


def answers(locator):
    found = [match for at in (15, 45, 100) for match in locator.locate(scene_at(at))]
    assert found
    return [(m.label, m.x, m.y, m.angle, m.viewpoint, m.score) for m in found]


@pytest.fixture(scope="module")
def locator():
    return taught(SIDES)


@pytest.mark.parametrize("viewpoint", [15, 45, 135])
def test_a_side_between_two_unlike_ones_is_found_in_terms_of_a_taught_one(locator, viewpoint):
    (match,) = locator.locate(scene := scene_at(viewpoint))
    assert np.hypot(match.x - PLACE[0], match.y - PLACE[1]) < 2
    assert abs(match.angle - 25) < 3 and abs(match.viewpoint - viewpoint) < 5
    assert match.view in locator.views_ and abs(SIDES[match.source] - viewpoint) == 15
    assert len(locator.views_) == len(SIDES) and locator.edges(scene, [match])


def test_without_morphs_it_is_not(monkeypatch):
    monkeypatch.setattr(tuning, "UNLIKE_VIEWS", 0)
    assert not taught(SIDES).locate(scene_at(45))


def test_a_finely_printed_side_votes_in_finer_cells():
    top = sample_print(3, 96)
    locator = Locator().fit([sample_lid(top, 90).image], ["box"], viewpoints=[90])
    assert locator.locate(scene_at(90, top))


def test_the_order_of_teaching_and_removing_does_not_matter(locator):
    other = Locator().fit([sample_print(9, 96).image], ["flat"])
    other = taught(SIDES[3:], locator=taught([*SIDES[:3], 15], locator=other))
    assert answers(other.remove(images=[0, 4])) == answers(locator)


def test_a_loaded_model_keeps_its_morphs(locator, tmp_path, monkeypatch):
    locator.save(tmp_path / "box.fastrec")
    monkeypatch.setattr(morphing, "halfway", lambda *_: pytest.fail("morphed again"))
    loaded = fastrec.load(tmp_path / "box.fastrec")
    assert answers(loaded) == answers(locator)
    loaded.partial_fit([sample_print(9, 96).image], ["flat"]).remove(images=[len(SIDES)])
    assert answers(loaded) == answers(locator)


def test_a_loaded_model_makes_those_of_a_further_side(locator, tmp_path):
    taught(SIDES[:1] + SIDES[2:]).save(tmp_path / "box.fastrec")
    completed = taught(SIDES[1:2], locator=fastrec.load(tmp_path / "box.fastrec"))
    assert answers(completed) == answers(locator)


def test_the_last_view_is_a_taught_one(locator):
    first, last = (locator.likelihoods(scene_at(150), [(*PLACE, 25)], n) for n in (5, -1))
    assert first == last


@pytest.mark.parametrize("sides", [[0], [0, 0], [0, tuning.NARROW_GAP], [0, 90, 180]], ids=str)
def test_no_gap_that_is_narrow_or_very_wide_is_filled(sides):
    assert not taught(sides).model_.morphs


def test_nor_is_one_between_views_that_lie_apart():
    images = [np.pad(box_top(at).image, ((0, 0), (5 * at, 150 - 5 * at)), "edge") for at in (0, 30)]
    model = Locator().fit(images, ["box"] * 2, viewpoints=[0, 30]).model_
    assert model.morphs == {(0, 1): None}
