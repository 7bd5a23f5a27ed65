import functools

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from skimage import transform

from fastrec import Locator
from fastrec.geometry.motion import Motion, set_similarity
from fastrec.imaging.gradients import BORDER, Gradients
from fastrec.imaging.reading import frozen
from fastrec.locating import tuning
from fastrec.locating.search.hypotheses import hypotheses_of, shortlist
from fastrec.locating.search.propose.orientations import edges_of
from fastrec.locating.search.propose.snapping import snap
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import Effort, refine, refine_on
from fastrec.locating.search.scene import Scene
from fastrec.locating.search.select import select
from fastrec.locating.search.verify import verify, weigh
from fastrec.locating.search.verify.copies import rate_copy
from fastrec.protocols import Photograph, SearchOptions
from fastrec.synthetic import photographed, sample_photograph
from tests.locating import slow_aligner
from tests.locating.slow_aligner import GENERATORS, mapped

RIM = 55 * np.exp(2j * np.pi * np.arange(8) / 8)


def similarity(place, turn):
    set_similarity(matrix := np.empty((3, 3)), place, turn)
    return matrix


@pytest.fixture(scope="module")
def library(objects):
    return Locator().fit([objects["cup"].image], ["cup"]).model_.library


def planted(library, cutout, motion):
    """A query for the cutout under a matrix that needs all of a motion's parameters."""
    amounts = np.array([0, 0, 0.6, 0.1, 0.08, -0.06, 8e-4, -6e-4])[:motion]
    truth = similarity(150.3 + 110.6j, 1) @ linalg.expm(
        np.tensordot(amounts, GENERATORS[:motion], 1)
    )
    centroid = (
        complex(*cutout.grey.shape[::-1]) / 2 - 0.5 - 0.5j - library.appearances[0].origin.place
    )
    back = np.linalg.inv(truth @ similarity(-centroid, 1))
    grey, alpha = (
        transform.warp(each, back, output_shape=(240, 320), order=3)
        for each in (cutout.grey * cutout.alpha, cutout.alpha)
    )
    scene = photographed(0.5 * (grey + (1 - alpha) * sample_photograph("moon", (240, 320))) + 30, 1)
    seen = Scene(Photograph(frozen(scene)))
    return Query(library, seen, SearchOptions(), motion, 0.5), scene, truth / truth[2, 2]


def apart(first, second):
    return np.abs(mapped(first, RIM) - mapped(second, RIM)).max()


@pytest.mark.parametrize("motion", Motion, ids=lambda each: each.name)
def test_one_loop_refines_every_motion_as_its_slow_twin_does(library, objects, motion):
    query, scene, truth = planted(library, objects["cup"], motion)
    error = np.array([1.2, -1, 0.02, 0.02, 0.015, 0.015, 2e-4, 2e-4])[:motion]
    start = truth @ linalg.expm(np.tensordot(error, GENERATORS[:motion], 1))
    hypotheses, fine = hypotheses_of(np.zeros(1), start / start[2, 2]), library.appearances[0].fine
    for stage in refine, weigh:
        query.in_batches(hypotheses, np.arange(1), functools.partial(stage, query))
    verify(query, hypotheses)
    effort = Effort(motion.value, max(motion, Motion.AFFINE).value, 0.02, 0.0)
    refine_on(hypotheses, np.arange(1), fine, query.scene.level(1), effort)
    found = hypotheses["matrix"][0]
    twin = slow_aligner.aligned(fine, 256.0 * scene, query.scene.level(1).noise, start, motion)
    assert hypotheses["score"][0] > 0.9 and apart(start, truth) > 2
    assert apart(found, truth) < 0.12 and apart(found, twin) < 0.02
    assert np.linalg.eigvalsh(hypotheses["information"][0, :motion, :motion]).min() > 0


def test_snapping_recovers_a_nudged_pose(library, objects):
    (query, _, truth), step = (
        planted(library, objects["cup"], Motion.RIGID),
        library.appearances[0].step,
    )
    edges = edges_of(Gradients.of(query.scene.pyramid.plane(step)), 300.0)
    truth = similarity((0.5 / step - 0.5 + BORDER) * (1 + 1j), 1 / step) @ truth
    matrix = truth @ similarity(step * (0.8 - 0.6j), np.exp(0.03j))
    compiled = numba.njit(lambda points, *rest: snap(points[0], *rest))
    assert compiled(library.stack.edge_points, edges, matrix, 3, 0.0) > 0.6
    assert apart(matrix, truth) < 0.4


@given(st.integers(0, 60), st.integers(1, 4))
def test_the_shortlist_agrees_with_a_comparison_of_all_pairs(count, per_place):
    rng = np.random.default_rng(count)
    views, scores = rng.integers(2, size=count), rng.random(count)
    at, turns = rng.uniform(0, 60, (count, 2)) @ [1, 1j], np.exp(0.1j * rng.random(count))
    hypotheses = hypotheses_of(
        views, np.reshape(list(map(similarity, at, turns, strict=True)), (-1, 3, 3))
    )
    hypotheses["score"], gaps = scores, (at - at[:, None]) / 50
    distances, better = np.maximum(abs(gaps.real), abs(gaps.imag)), scores > scores[:, None]
    same = np.maximum(abs(turns - turns[:, None]), distances) < tuning.SAME_POSE
    distinct = ~(same & better & (views == views[:, None])).any(axis=1)
    rivals = better & (distances < tuning.SAME_PLACE)
    outclassed = (rivals & (scores[:, None] < 0.3 * scores)).any(axis=1)
    expected = distinct & ~outclassed & ((rivals & distinct).sum(axis=1) < per_place)
    near = (abs(gaps) < tuning.ECHO_REACH) & (views == views[:, None])
    echoes = near & (scores[:, None] <= tuning.ECHO_SHARE * scores)
    expected &= ~(echoes & expected & (scores > tuning.ECHOING_SCORE)).any(axis=1)
    found = shortlist(hypotheses, np.full(2, 50.0), per_place, 0.3)
    assert sorted(scores[found]) == sorted(scores[expected])


def test_a_connected_half_scores_more_than_a_scattered_one(library):
    layout, hypotheses = library.stack.coarse.layouts[0], hypotheses_of(np.zeros(4), np.eye(3))
    left, scattered = layout["patch_x"] < 0, np.bitwise_count(np.arange(64)) % 2
    hypotheses["likeness"] = [np.ones(64), left, scattered, np.zeros(64)]
    rate = numba.njit(lambda each, n, layouts: rate_copy(each[n], layouts[0], False))
    for n in range(4):
        rate(hypotheses, n, library.stack.coarse.layouts)
    whole, half, here_and_there, nothing = hypotheses["fit"]
    assert whole == pytest.approx(1) and nothing == 0 and here_and_there < half - 0.05
    assert half == pytest.approx(np.sqrt(layout["patch_weight"] @ left), abs=0.04)


def test_a_better_hypothesis_explains_away_those_at_its_place_only(library):
    places = [100 + 100j, 102 + 101j, 300 + 100j, 500 + 100j]
    hypotheses = hypotheses_of(np.zeros(4), [similarity(place, 1) for place in places])
    hypotheses["score"], hypotheses["support"] = [0.7, 0.9, 0.6, 0.4], 1
    choices = select(
        Query(library, None, SearchOptions(), Motion.RIGID, 0.5), hypotheses, np.zeros(1)
    )
    assert [choice.members for choice in choices] == [[1, 0], [2]]
