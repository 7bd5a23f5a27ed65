"""Many objects in one model."""

import numpy as np
import pytest
from PIL import Image

from fastrec import Locator
from fastrec.geometry.poses import Pose
from fastrec.locating.search.propose import plan_for
from fastrec.locating.teaching import grouping
from fastrec.parallel import thread_count
from fastrec.parallel.studying import watched
from fastrec.protocols import SearchOptions
from fastrec.synthetic import (
    photographed,
    sample_lid,
    sample_photograph,
    sample_plate,
    sample_print,
)
from tests.scenes import assert_pose

COUNT = 120
POSES = [(90.3, 100.5, 20), (250.8, 95.1, -130), (170.2, 230.7, 75)]


def textured(seed):
    return sample_print(seed, 96)


def scene_with(parts, ground=None):
    canvas = (
        np.full((320, 360), 12.0) if ground is None else 0.5 * sample_photograph(ground, (320, 360))
    )
    for part, pose in zip(parts, POSES, strict=False):
        part.paste(canvas, Pose(*pose))
    return photographed(canvas, 2)


@pytest.fixture(scope="module", params=[textured, sample_plate])
def library(request):
    return request.param, Locator().fit(
        [request.param(n).image for n in range(COUNT)], range(COUNT)
    )


@pytest.mark.parametrize("ground", [None, "gravel"])
def test_each_object_is_told_from_all_others(library, ground):
    make, locator = library
    for first in range(0, 21, 3):
        matches = locator.locate(scene_with(map(make, range(first, first + 3)), ground))
        assert sorted(match.label for match in matches) == [first, first + 1, first + 2]
        for match in matches:
            assert_pose(match, POSES[match.label - first], pixels=0.3, degrees=0.3)
    assert not locator.locate(scene_with([textured(999)], ground))


def test_few_objects_need_to_vote(library):
    plan = plan_for(library[1].model_.library, SearchOptions(), False)
    assert sum(len(grid.sweeps) for grid in plan.grids) < COUNT / 10


def test_a_library_is_searched_over_scales_and_angles(library):
    make, locator = library
    canvas = 0.5 * sample_photograph("brick", (320, 360))
    for number, scale in enumerate((0.8, 1.0, 1.3)):
        make(number).paste(canvas, Pose(*POSES[number], scale))
    scene = photographed(canvas, 2)
    matches = locator.locate(scene, scale_range=(0.75, 1.35))
    assert sorted((m.label, round(m.scale, 1)) for m in matches) == [(0, 0.8), (1, 1.0), (2, 1.3)]
    assert [m.label for m in locator.locate(scene, angle_range=(-175, 10))] == [1]


def test_a_tray_of_one_part_is_counted_among_many(library):
    make, locator = library
    canvas = np.full((900, 1200), 12.0)
    for number in range(48):
        make(5).paste(canvas, Pose(80 + number % 8 * 148, 80 + number // 8 * 148, 37 * number))
    assert [match.label for match in locator.locate(photographed(canvas, 2))] == [5] * 48


def test_adding_and_removing_keep_the_others_landmarks():
    locator = Locator().fit([textured(n).image for n in range(3)], range(3))
    locator.locate(scene := scene_with([textured(2), textured(7)]), max_tilt=40)
    before = locator.model_.library.appearances[2].landmarks[1]
    locator.partial_fit([textured(7).image], [7]).remove(0)
    assert {match.label for match in locator.locate(scene, max_tilt=40)} == {2, 7}
    assert locator.model_.library.appearances[1].landmarks[1] is before


def test_processes_teach_what_threads_do(tmp_path, monkeypatch):
    images = [textured(n).image for n in range(6)]
    Locator().fit(images, list("abcdee")).save(tmp_path / "threads")
    monkeypatch.setattr(grouping, "_WORTH_PROCESSES", 2)
    for folder in "first", "second":  # the workers outlive a change of folder
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        Image.fromarray(images[0] if folder == "second" else images[1]).save("a.png")
        Locator().fit(["a.png", *images[1:]], list("abcdee")).save(tmp_path / "processes")
    assert (tmp_path / "threads").read_bytes() == (tmp_path / "processes").read_bytes()


def test_teaching_holds_only_a_few_frames_of_a_stream():
    done, leads = [], []
    with watched(lambda: done.append(1)):
        Locator().fit(
            (leads.append(n - len(done)) or sample_plate(n).image for n in range(60)), range(60)
        )
    assert max(leads) <= 4 * thread_count()
    for count in 2, 4:
        with pytest.raises(ValueError, match="images but 3 labels"):
            Locator().fit((sample_plate(n).image for n in range(count)), range(3))


@pytest.mark.parametrize("ground", ["brick", "coffee", "text", "grass"])
def test_drawings_without_noise_match_no_clutter(ground):
    locator = Locator().fit([sample_plate(n).image for n in range(20)], range(20))
    assert not locator.locate(sample_photograph(ground, (400, 500)))


def test_a_flat_top_is_found_between_the_sides_that_shear_it():
    def seen_from(viewpoint):
        return sample_lid(textured(3), viewpoint, squash=1.6)

    sides = range(0, 360, 30)
    locator = Locator().fit([seen_from(at).image for at in sides], [0] * 12, viewpoints=sides)
    for viewpoint in 15, 45, 105, 135:
        (match,) = locator.locate(scene_with([seen_from(viewpoint)], "gravel"))
        assert np.hypot(match.x - POSES[0][0], match.y - POSES[0][1]) < 6


def test_among_many_labels_a_roundish_plate_does_not_pass_for_a_coin(monkeypatch):
    locator = Locator().fit([sample_plate(156).image], ["plate"])
    coins = photographed(sample_photograph("coins", (480, 640)), 3)
    assert locator.locate(coins, min_score=0.45)
    monkeypatch.setattr(locator.model_.library, "n_labels", 5000)
    assert not locator.locate(coins, min_score=0.45)
    assert locator.locate(scene_with([sample_plate(156)], "gravel"))
