import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec import Locator
from fastrec.images import frozen
from fastrec.mixture.gradients import alignment, candidates, labels, least_squares, scoring
from fastrec.mixture.gradients.checking import Checker
from fastrec.mixture.gradients.scene import Scene
from fastrec.mixture.gradients.snapping import snap
from fastrec.mixture.poses import Pose, Search
from tests.scenes import scene_of

POSE = Pose(150.3, 110.6, 33)


@numba.njit
def solved(rows, system, solution):
    least_squares.add_products(rows, rows.shape[1], len(rows), rows.shape[1], system)
    least_squares.solve(system, len(solution), solution)


@given(st.integers(1, 9), st.integers(1, 9))
def test_least_squares_agree_with_numpy(n_unknowns, n_vectors):
    rows = np.random.default_rng(n_vectors).normal(size=(n_unknowns + 1, 16 * n_vectors))
    solved(rows.astype(np.float32), np.zeros(least_squares.SYSTEM), found := np.empty(n_unknowns))
    np.testing.assert_allclose(found, np.linalg.lstsq(rows[:-1].T, rows[-1])[0], atol=1e-4)


@given(st.integers(0, 60), st.integers(1, 4))
def test_the_shortlist_agrees_with_a_comparison_of_all_pairs(count, per_place):
    rng = np.random.default_rng(count)
    views, merits = rng.integers(2, size=count), rng.random(count)
    at, turns = rng.uniform(0, 60, (count, 2)) @ [1, 1j], np.exp(0.1j * rng.random(count))
    table = np.zeros((count, candidates.N_COLUMNS))
    table[:, :8] = np.reshape(list(map(candidates.row_of, views, merits, at, turns)), (-1, 8))
    gaps = at - at[:, None]
    apart, better = np.maximum(abs(gaps.real), abs(gaps.imag)), merits > merits[:, None]
    same = (views == views[:, None]) & (abs(turns - turns[:, None]) < 0.06) & (apart < 0.06 * 50)
    distinct, rivals = ~(same & better).any(axis=1), better & (apart < 0.35 * 50)
    outclassed = (rivals & (merits[:, None] < 0.3 * merits)).any(axis=1)
    expected = distinct & ~outclassed & ((rivals & distinct).sum(axis=1) < per_place)
    found = candidates.shortlist(table, np.full(2, 50.0), per_place, 0.3)
    assert sorted(found[:, candidates.MERIT]) == sorted(merits[expected])


def test_scores_agree_with_numpy(rng):
    facts, weights = (
        rng.random((1, alignment.N_FACTS, 64), np.float32),
        np.full((1, 64), 1 / 64, "f"),
    )
    table, shares = np.zeros((1, candidates.N_COLUMNS)), np.empty((1, 64), np.float32)
    scoring.score(np.arange(1), weights, np.zeros(1, bool), table, facts, shares)
    at, alone = facts[0, 0] + 1j * facts[0, 1], facts[0, alignment.LIKENESS] ** 4
    near = 2 ** (-11.5 * abs(at - at[:, None]) ** 2 / np.mean(abs(at) ** 2)) * (1 - np.eye(64))
    expected = np.sqrt(alone * (near @ alone) / near.sum(axis=1))
    np.testing.assert_allclose(shares[0], expected, rtol=1e-3)
    assert table[0, candidates.MERIT] == pytest.approx(np.sqrt(expected.mean()), rel=1e-4)


@pytest.fixture(scope="module")
def planted(objects):
    library = Locator().fit([objects["cup"].image], ["cup"]).model_.library
    grey = frozen(scene_of((objects["cup"], POSE), ground="grass") // 2 + 30)
    anchor = POSE.to_image(library.features[0].origin.to_object(0))
    return library, Scene(grey, library, Search()), anchor


def test_snapping_recovers_a_nudged_pose(planted):
    (library, scene, anchor), step = planted, planted[0].features[0].step
    gradients = labels.gradients_of(scene.pyramid.plane(step))
    labels.find_edges(gradients, 300.0, edges := np.empty(gradients.shape[1:], np.int32))
    truth = (anchor + 0.5 + 0.5j) / step + 1.5 + 1.5j
    start = truth + 0.8 - 0.6j, POSE.turn / step * np.exp(0.03j)
    agreement, at, turn = numba.njit(lambda *a: snap(*a))(
        library.edge_points[0], edges, *start, 3, 0.0
    )
    assert agreement > 0.6 and abs(at - truth) < 0.2 and abs(turn * step - POSE.turn) < 0.015


def test_alignment_recovers_a_nudged_pose_and_scale(planted):
    library, scene, anchor = planted
    table = np.zeros((1, candidates.N_COLUMNS))
    table[0, :8] = candidates.row_of(0, 0, anchor + 1.2 - 1j, POSE.turn * (1.02 + 0.02j))
    checker = Checker(library, scene, 4, 0.5)
    (row,) = checker.check(table).table
    checker.polish(row)
    assert abs(candidates.at_of(row) - anchor) < 0.04
    assert abs(candidates.turn_of(row) - POSE.turn) < 1e-3
