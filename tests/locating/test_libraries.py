"""Many objects in one model."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from fastrec import Locator
from fastrec.geometry.poses import Pose
from fastrec.locating.search import stages
from fastrec.locating.search.propose import plan_for
from fastrec.locating.teaching import grouping
from fastrec.parallel import thread_count
from fastrec.parallel.batches import watched
from fastrec.protocols import SearchOptions
from fastrec.synthetic import Cutout, photographed, sample_photograph, sample_print
from tests.scenes import assert_pose

COUNT = 120
POSES = [(90.3, 100.5, 20), (250.8, 95.1, -130), (170.2, 230.7, 75)]


def textured(seed):
    return sample_print(seed, 96)


def plain(seed):
    rng, (y, x) = np.random.default_rng(seed), np.indices((111, 111)) - 55
    reach = np.interp(
        np.arctan2(y, x), np.arange(9) * 2 * np.pi / 9, rng.uniform(18, 48, 9), period=2 * np.pi
    )
    return Cutout(
        np.full((111, 111), 200.0), ndimage.gaussian_filter((np.hypot(x, y) < reach) * 1.0, 0.7)
    )


def scene_with(parts, ground=None):
    canvas = (
        np.full((320, 360), 12.0) if ground is None else 0.5 * sample_photograph(ground, (320, 360))
    )
    for part, pose in zip(parts, POSES, strict=False):
        part.paste(canvas, Pose(*pose))
    return photographed(canvas, 2)


@pytest.fixture(scope="module", params=[textured, plain])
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


def test_on_a_calm_ground_few_objects_need_to_vote(library, monkeypatch):
    make, locator = library
    plan = plan_for(locator.model_.library, SearchOptions(), False)
    assert plan.planes and sum(len(grid.sweeps) for grid in plan.grids) < COUNT / 10
    votes, vote = [], stages._proposed_in
    monkeypatch.setattr(stages, "_proposed_in", lambda *terms: votes.append(1) or vote(*terms))
    assert all(locator.locate(scene_with([make(n)])) for n in range(20))
    assert len(votes) <= 2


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
        Locator().fit((leads.append(n - len(done)) or plain(n).image for n in range(60)), range(60))
    assert max(leads) <= 4 * thread_count()
    for count in 2, 4:
        with pytest.raises(ValueError, match="images but 3 labels"):
            Locator().fit((plain(n).image for n in range(count)), range(3))


@pytest.mark.parametrize("ground", ["brick", "coffee", "text", "grass"])
def test_drawings_without_noise_match_no_clutter(ground):
    locator = Locator().fit([plain(n).image for n in range(20)], range(20))
    assert not locator.locate(sample_photograph(ground, (400, 500)))
