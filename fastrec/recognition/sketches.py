"""A few hundred numbers for a grid of cells, cheap enough to compare with every view and turn."""

import numpy as np

from fastrec.jit import kernel, simd
from fastrec.parallel import even_slices, thread_map
from fastrec.recognition.looks import GREY, N_CHANNELS, N_DIRECTIONS, SIDE

_WIDE = 32
_TILE = 4 * _WIDE
_WORTH_THREADS = 2000  # rows
_SIDE = 6
_LENGTH = N_CHANNELS * _SIDE**2


def _widened(matrix: np.ndarray) -> np.ndarray:
    wide = simd.aligned_zeros((len(matrix), simd.padded(matrix.shape[1], _WIDE)))
    wide[:, : matrix.shape[1]] = matrix
    return wide


def _pooling() -> np.ndarray:
    along = np.exp(-((np.arange(SIDE) - np.linspace(2, SIDE - 3, _SIDE)[:, None]) ** 2) / 3)
    pooling = np.kron(along, along).T.astype(np.float32)
    return _widened(pooling - pooling.mean(axis=1, keepdims=True))


def _quarter_turns() -> np.ndarray:
    orders = [np.arange(_LENGTH).reshape(N_CHANNELS, _SIDE, _SIDE)]
    channels = [*np.roll(range(N_DIRECTIONS), -N_DIRECTIONS // 4), GREY]
    for _ in range(3):
        orders.append(np.rot90(orders[-1][channels], axes=(1, 2)))
    return np.reshape(orders, (4, _LENGTH))


_POOLING, _QUARTER_TURNS = _pooling(), _quarter_turns()


def sketches_of(cells: np.ndarray) -> np.ndarray:
    """A unit vector for each grid; the dot product of two says how alike they are."""
    channels = cells.reshape(-1, SIDE * SIDE).astype(np.float32)
    pooled = np.ascontiguousarray(_product(channels, _POOLING, _SIDE**2).T).reshape(-1, _LENGTH)
    return pooled / (np.sqrt(np.square(pooled).sum(axis=1, keepdims=True)) + 1e-3)


def likeness_of(queries: np.ndarray, views: np.ndarray) -> np.ndarray:
    """The dot product of each query's sketch with each view's."""
    return _product(views, _widened(queries.T), len(queries))


def all_round(sketches: np.ndarray) -> np.ndarray:
    """From the sketches of grids turned through a quarter circle, those of the whole circle."""
    return sketches.take(_QUARTER_TURNS, axis=1).transpose(1, 0, 2).reshape(-1, _LENGTH)


def _product(left: np.ndarray, right: np.ndarray, n_columns: int) -> np.ndarray:
    """The first columns of `left @ right`, as rows.

    Not BLAS, whose threads fight those of a batch, and whose rounding depends on the CPU.
    """
    product = np.empty((n_columns, len(left)), np.float32)
    parts = even_slices(len(left)) if len(left) > _WORTH_THREADS else [slice(0, len(left))]
    thread_map(lambda part: _multiply(left, right, part.start, part.stop, product), parts)
    return product


@kernel
def _multiply(
    left: np.ndarray, right: np.ndarray, start: int, stop: int, product: np.ndarray
) -> None:
    last, width, tile = stop - 1, right.shape[1], simd.scratch(_TILE, np.float32)
    for row in range(start, stop, 4):
        rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        first, second, third, fourth = left[rows[0]], left[rows[1]], left[rows[2]], left[rows[3]]
        for column in range(0, width, _WIDE):
            a = b = c = d = simd.full(0, np.float32, _WIDE)
            for k in range(len(right)):
                values = simd.load(right, k * width + column, _WIDE)
                a, b = a + values * first[k], b + values * second[k]
                c, d = c + values * third[k], d + values * fourth[k]
            simd.store(tile, 0, simd.join(simd.join(a, b), simd.join(c, d)))
            for lane in range(min(_WIDE, len(product) - column)):
                for n in range(min(4, stop - row)):
                    product[column + lane, row + n] = tile[n * _WIDE + lane]
