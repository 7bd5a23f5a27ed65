import itertools

import numpy as np
import pytest

from fastrec.imaging.pyramid import Pyramid
from fastrec.imaging.reading import read_image
from fastrec.recognition import looks, matching, sketches
from fastrec.recognition.framing import Framed


def test_looks_agree_with_numpy(objects):
    grey, cells = objects["cup"].image[30:100, 30:100], np.empty((1, 9, 16, 16), np.uint8)
    looks.describe(Pyramid(grey).plane(1), np.array([[34.5 + 34.5j, 1, 1j]]), np.nan, 1.0, cells)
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


def test_permuting_a_sketch_is_turning_its_grid(objects):
    grids = Framed(read_image(objects["cat"].image)).object_cells(list(np.pi / 2 * np.arange(4)))
    expected = sketches.sketches_of(grids)
    np.testing.assert_allclose(sketches.all_round(expected[:1]), expected, atol=2e-3)


@pytest.mark.parametrize(("n_queries", "n_views"), [(1, 1), (24, 7), (33, 130)])
def test_likeness_is_a_matrix_product(rng, n_queries, n_views):
    queries, views = (
        rng.random((n_queries, 324), np.float32),
        rng.random((n_views, 324), np.float32),
    )
    np.testing.assert_allclose(sketches.likeness_of(queries, views), queries @ views.T, rtol=1e-5)
