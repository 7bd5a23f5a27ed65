"""A few hundred numbers for a grid of cells, cheap enough to compare with every view and turn."""

import math

import numpy as np

from fastrec.jit import kernel, simd
from fastrec.parallel import even_slices, thread_map
from fastrec.recognition.looks import GREY, N_CHANNELS, N_DIRECTIONS, SIDE

N_TURNS = 24
TURN = 2 * math.pi / N_TURNS
_TALL, _WIDE = 3, 32  # a tile of a product, which fits in AVX2's registers
_TILE = _TALL * _WIDE
_WORTH_THREADS = 2000  # rows
_SIDE = 6
_LENGTH = N_CHANNELS * _SIDE**2


def _widened(matrix: np.ndarray) -> np.ndarray:
    wide = simd.aligned_zeros((len(matrix), simd.padded(matrix.shape[1], _WIDE)))
    wide[:, : matrix.shape[1]] = matrix
    return wide


def _pooling(angle: float) -> np.ndarray:
    """From cells to the spots of a sketch whose grid is turned by this angle, less their mean."""
    cells, spots = (
        np.add.outer(1j * along, along).ravel() - (SIDE - 1) / 2 * (1 + 1j)
        for along in (np.arange(SIDE), np.linspace(2, SIDE - 3, _SIDE))
    )
    pooling = np.exp(-(np.abs(cells[:, None] - spots * np.exp(1j * angle)) ** 2) / 3)
    return np.asarray(pooling - pooling.mean(axis=1, keepdims=True))


def _mixing(angle: float) -> np.ndarray:
    """From channels to those of a turned grid, by trigonometric interpolation."""
    waves, mixing = np.fft.fft(np.eye(N_DIRECTIONS)), np.eye(N_CHANNELS, dtype=np.float32)
    waves *= np.exp(1j * angle * np.fft.fftfreq(N_DIRECTIONS, 1 / N_DIRECTIONS))
    mixing[:GREY, :GREY] = np.fft.ifft(waves).real
    return mixing


def _quarter_turns() -> np.ndarray:
    orders = [np.arange(_LENGTH).reshape(N_CHANNELS, _SIDE, _SIDE)]
    channels = [*np.roll(range(N_DIRECTIONS), -N_DIRECTIONS // 4), GREY]
    for _ in range(3):
        orders.append(np.rot90(orders[-1][channels], axes=(1, 2)))
    return np.reshape(orders, (4, _LENGTH))


_ANGLES = TURN * np.arange(N_TURNS // 4)
_POOLING, _POOLINGS = _widened(_pooling(0)), _widened(np.hstack(list(map(_pooling, _ANGLES))))
_MIXINGS, _QUARTER_TURNS = np.array(list(map(_mixing, _ANGLES))), _quarter_turns()


def sketches_of(cells: np.ndarray) -> np.ndarray:
    """A unit vector for each grid; the dot product of two says how alike they are."""
    pooled = np.ascontiguousarray(_pooled(cells, _POOLING, _SIDE**2).T).reshape(-1, _LENGTH)
    return pooled / (np.sqrt(np.square(pooled).sum(axis=1, keepdims=True)) + 1e-3)


def likeness_all_round(
    cells: np.ndarray, sketches: np.ndarray, chosen: np.ndarray, n_turns: int = N_TURNS
) -> np.ndarray:
    """(turns, chosen): the dot products of some sketches with a grid's, under each `TURN`."""
    pooled = _pooled(cells, _POOLINGS, len(_ANGLES) * _SIDE**2)
    _turn(pooled, turned := np.zeros((_LENGTH, _WIDE), np.float32))
    return _product(sketches, chosen, turned, n_turns)


def _pooled(cells: np.ndarray, pooling: np.ndarray, n_spots: int) -> np.ndarray:
    channels = cells.reshape(-1, SIDE * SIDE).astype(np.float32)
    return _product(channels, np.arange(len(channels)), pooling, n_spots)


@kernel
def _turn(pooled: np.ndarray, sketches: np.ndarray) -> None:
    """From each turned spot's channels, in rows, to a sketch for each turn, in columns."""
    own = simd.scratch(_LENGTH, np.float32)
    for turn in range(len(_ANGLES)):
        squares = np.float32(0)
        for spot in range(_SIDE**2):
            for channel in range(N_CHANNELS):
                value = np.float32(0)
                for other in range(N_CHANNELS):
                    value += pooled[turn * _SIDE**2 + spot, other] * _MIXINGS[turn, other, channel]
                own[channel * _SIDE**2 + spot], squares = value, squares + value * value
        inverse = 1 / (math.sqrt(squares) + 1e-3)
        for quarter in range(4):
            for n in range(_LENGTH):
                sketches[n, quarter * len(_ANGLES) + turn] = (
                    own[_QUARTER_TURNS[quarter, n]] * inverse
                )


def _product(left: np.ndarray, rows: np.ndarray, right: np.ndarray, n_columns: int) -> np.ndarray:
    """The first columns of `left[rows] @ right`, as rows.

    Not BLAS, whose threads fight those of a batch, and whose rounding depends on the CPU.
    """
    product = np.empty((n_columns, len(rows)), np.float32)
    parts = even_slices(len(rows)) if len(rows) > _WORTH_THREADS else [slice(0, len(rows))]
    thread_map(lambda part: _multiply(left, rows, right, part.start, part.stop, product), parts)
    return product


@kernel
def _multiply(
    left: np.ndarray,
    rows: np.ndarray,
    right: np.ndarray,
    start: int,
    stop: int,
    product: np.ndarray,
) -> None:
    last, width, tile = stop - 1, right.shape[1], simd.scratch(_TILE, np.float32)
    for row in range(start, stop, _TALL):
        first, second = left[rows[row]], left[rows[min(row + 1, last)]]
        third = left[rows[min(row + 2, last)]]
        for column in range(0, width, _WIDE):
            a = b = c = simd.full(0, np.float32, _WIDE)
            for k in range(len(right)):
                values = simd.load(right, k * width + column, _WIDE)
                a, b = simd.fma(values, first[k], a), simd.fma(values, second[k], b)
                c = simd.fma(values, third[k], c)
            simd.store(tile, 0, simd.join(a, b))
            simd.store(tile, 2 * _WIDE, c)
            for n in range(min(_TALL, stop - row)):
                for lane in range(min(_WIDE, len(product) - column)):
                    product[column + lane, row + n] = tile[n * _WIDE + lane]
