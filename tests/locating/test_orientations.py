import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec.imaging.gradients import Gradients
from fastrec.imaging.pyramid import Pyramid
from fastrec.locating import tuning
from fastrec.locating.search.propose import orientations

FLOOR = 500.0


@given(st.integers(1, 20), st.integers(1, 40))
def test_orientations_agree_with_numpy(n_rows, n_columns):
    grey = np.random.default_rng(n_rows).integers(0, 256, (2 * n_rows, 2 * n_columns), np.uint8)
    stencil = np.outer([3, 10, 3], [-1, 0, 1]) * 8.0
    gx, gy = (ndimage.correlate(grey * 1.0, each, mode="nearest") for each in (stencil, stencil.T))
    slope, inner = gx + 1j * gy, np.s_[2 : 2 + 2 * n_rows, 2 : 2 + 2 * n_columns]
    gradients = Gradients.of(Pyramid(grey).plane(1))
    np.testing.assert_allclose(
        [each[inner] for each in gradients[:3]], [gx, gy, abs(slope)], atol=0.1
    )

    edges, wide = np.empty(gradients.x.shape, np.int32), np.pad(abs(slope), 1)
    orientations.find_edges(gradients, FLOOR, edges)
    pairs = (wide[1:-1, 2:], wide[1:-1, :-2]), (wide[2:, 1:-1], wide[:-2, 1:-1])
    units = [each / np.hypot(abs(slope), FLOOR) for each in (gx, gy)]
    expected = 127 * np.dstack(
        units + [(a - b) / (a + b + tuning.EDGE_SOFTNESS * abs(slope) + FLOOR) for a, b in pairs]
    )
    np.testing.assert_allclose(
        edges.view(np.int8).reshape(*edges.shape, 4)[inner], expected, atol=0.51
    )

    def pooled(values):
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(values, 1), (4, 4))[::2, ::2]
        return np.tensordot(windows, np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64)

    cells = orientations.Cells.empty(gradients, n_columns)
    orientations.pool_orientations(gradients, FLOOR, cells)
    energy = pooled(abs(slope) ** 2) + FLOOR**2
    doubled, plain = pooled(slope**2) / energy, pooled(slope) / np.sqrt(energy)
    expected = [doubled.real, doubled.imag, plain.real, plain.imag]
    np.testing.assert_allclose(np.array(cells[:4])[..., :n_columns], expected, atol=1e-4)

    maps = np.zeros((orientations.N_MAPS, cells[0].size), np.uint8)
    orientations.fill_responses(cells, (0, cells.plain_x.shape[1]), 0, cells.plain_x.shape[1], maps)
    turns = np.exp(-2j * np.pi * np.arange(16) / 16)[:, None, None]
    unsigned, signed = (doubled * turns**2).real, (plain * turns).real
    expected = 3 + 3 * np.vstack(
        [unsigned[:8], unsigned + tuning.SIGNED_SHARE * (signed - unsigned)]
    )
    np.testing.assert_allclose(maps.reshape(24, n_rows, -1)[..., :n_columns], expected, atol=0.53)
