"""A few hundred numbers for a grid of cells, cheap enough to compare with every view and turn."""

import numpy as np

from fastrec.mixture.cells.looks import GREY, N_CHANNELS, N_DIRECTIONS, SIDE

_SIDE = 6
_LENGTH = N_CHANNELS * _SIDE**2


def _pooling() -> np.ndarray:
    along = np.exp(-((np.arange(SIDE) - np.linspace(2, SIDE - 3, _SIDE)[:, None]) ** 2) / 3)
    pooling = np.kron(along, along).T.astype(np.float32)
    return pooling - pooling.mean(axis=1, keepdims=True)


def _quarter_turns() -> np.ndarray:
    orders = [np.arange(_LENGTH).reshape(N_CHANNELS, _SIDE, _SIDE)]
    channels = [*np.roll(range(N_DIRECTIONS), -N_DIRECTIONS // 4), GREY]
    for _ in range(3):
        orders.append(np.rot90(orders[-1][channels], axes=(1, 2)))
    return np.reshape(orders, (4, _LENGTH))


_POOLING, _QUARTER_TURNS = _pooling(), _quarter_turns()


def sketches_of(cells: np.ndarray) -> np.ndarray:
    """A unit vector for each grid; the dot product of two says how alike they are."""
    pooled = (cells.reshape(-1, SIDE * SIDE).astype(np.float32) @ _POOLING).reshape(-1, _LENGTH)
    return pooled / (np.sqrt(np.einsum("ij,ij->i", pooled, pooled))[:, None] + 1e-3)


def all_round(sketches: np.ndarray) -> np.ndarray:
    """From the sketches of grids turned through a quarter circle, those of the whole circle."""
    return sketches[:, _QUARTER_TURNS].transpose(1, 0, 2).reshape(-1, _LENGTH)
