import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec.imaging.pyramid import Pyramid
from fastrec.recognition import looks, matching, shapes, sketches, tuning
from fastrec.recognition.framing import Framed


def test_looks_agree_with_numpy(objects):
    grey, cells = objects["cup"].image[30:100, 30:100], np.empty((1, 9, 16, 16), np.uint8)
    looks.describe(Pyramid(grey).plane(1), 34.5 + 34.5j, np.ones(1, complex), 1j, np.nan, cells)
    pixels = 256.0 * grey[3:67, 3:67]
    wide = np.pad(pixels, 1, "edge")
    slope = wide[1:-1, 2:] - wide[1:-1, :-2] + 1j * (wide[2:, 1:-1] - wide[:-2, 1:-1])
    along = (slope * np.exp(-2j * np.pi * np.arange(8) / 8)[:, None, None]).real
    gaps = np.arange(64) - (4 * np.arange(16) + 1.5)[:, None]
    pool = np.exp(-(gaps**2) / 10) * (abs(gaps) < 6)
    pool /= pool.sum(axis=1, keepdims=True)
    energy, level = (
        pool @ (along - looks._NARROWING * abs(slope)).clip(0) @ pool.T,
        pool @ pixels @ pool.T,
    )
    level -= level.min()
    gain = level.sum() / (level**2).sum()
    roots = np.sqrt(looks._ENERGY_GAIN * gain * energy / 2 + looks._FLOOR) - np.sqrt(looks._FLOOR)
    expected = [*(looks._ROOT_GAIN * roots), gain * level]
    np.testing.assert_allclose(cells[0], np.minimum(100 * np.array(expected), 255), atol=0.7)


@pytest.mark.parametrize("covered", [False, True])
def test_matching_agrees_with_a_search_cell_by_cell(rng, covered):
    query, view = rng.integers(0, 60, (2, 9, 16, 16), np.uint8)
    view[:8, 4:] = query[:8, 4:]  # so that both have the same contrast
    view[:8, :4] = 0
    matching.match(query, view[None], np.arange(1), covered, found := np.empty(1))
    mass, cost = np.zeros((2, 16, 16))
    for ours, theirs in itertools.permutations([query / 100, view / 100]):
        for y, x in np.ndindex(16, 16):
            dy, dx = np.indices((16, 16)) - np.array([y, x])[:, None, None]
            distances = ((theirs.T - ours[:, y, x]) ** 2).sum(2).T
            distances += matching._STIFFNESS_X * dx**2 + matching._STIFFNESS_Y * dy**2
            distance = distances[
                (abs(dx) <= matching.REACH_X) & (abs(dy) <= matching.REACH_Y)
            ].min()
            energy = (ours[:, y, x] ** 2) @ ([1] * 8 + [0.2])
            mass[y, x] += (weight := energy / (energy + matching._FAINT))
            tolerance = matching._TOLERANCE + matching._RELATIVE_TOLERANCE * energy
            cost[y, x] += weight * distance / (distance + tolerance)
    means = [cost.sum() / mass.sum()]
    if covered:
        squares = [np.s_[y : y + 10, x : x + 10] for y, x in np.ndindex(7, 7)]
        means = [
            (cost.sum() - cost[s].sum() + 2) / (mass.sum() - mass[s].sum() + 4) for s in squares
        ]
    assert found[0] == pytest.approx(1 - min(means), abs=1e-4)


def test_turning_a_sketch_is_turning_its_grid(objects):
    framed = Framed.of(objects["cat"].image[..., None], None)
    grids = framed.object_cells(np.exp(1j * sketches.TURN * np.arange(sketches.N_TURNS)))
    likeness = sketches.likeness_all_round(
        grids[0], sketches.sketches_of(grids), np.arange(len(grids))
    )
    assert (likeness.argmax(axis=0) == np.arange(len(grids))).all()
    assert likeness.diagonal().min() > 0.97 and likeness.diagonal()[::6].min() > 0.999


@pytest.mark.parametrize(("n_rows", "n_columns"), [(1, 1), (7, 24), (2101, 33)])
def test_the_product_agrees_with_numpy(rng, n_rows, n_columns):
    left, right = rng.random((50, 324), np.float32), rng.random((324, 64), np.float32)
    rows = rng.integers(50, size=n_rows)
    found = sketches._product(left, rows, right, n_columns)
    np.testing.assert_allclose(found.T, left[rows] @ right[:, :n_columns], rtol=1e-5)


@given(st.integers(1, 64), st.floats(0.01, 1), st.integers(1, 90))
def test_the_likeliest_views_within_the_margin_are_matched(length, margin, n_hopeful):
    rng = np.random.default_rng(length)
    views, scores = rng.integers(0, 60, (90, 9, 16, 16), np.uint8), np.zeros(90)
    hopeful, likeness = rng.permutation(90)[:n_hopeful], rng.random(n_hopeful, np.float32)
    shortlist = tuning.Shortlist(length, margin, 0.02)
    shapes._match_best(views[0], views, hopeful, likeness, shortlist, scores)
    order = (-likeness).argsort()[:length]
    chosen = hopeful[order[likeness[order] > likeness.max() - margin]]
    matching.match(views[0], views, chosen, False, expected := np.empty(len(chosen)))
    assert set(np.flatnonzero(scores)) == set(chosen)
    np.testing.assert_allclose(scores[chosen], expected - 0.02)


@pytest.mark.parametrize(("peak", "expected"), [(0.1, []), (5.3, [5.3]), (-0.4, [-0.4])])
def test_a_turn_is_found_between_those_that_were_tried(peak, expected):
    gaps = (np.arange(24) - peak + 12) % 24 - 12
    likeness = np.float32(np.c_[np.zeros(24), 1 - gaps**2 / 200])
    count = shapes._promising_turns(likeness, np.empty(3, np.intp), ways := np.empty(3, complex))
    assert np.angle(ways[:count]) / sketches.TURN == pytest.approx(expected, abs=1e-3)
