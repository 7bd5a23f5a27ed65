"""Which column and row of a grid each dot is in. Both make a complex cell, column + i row."""

import collections

import numpy as np
from scipy.spatial import KDTree

Lattice = dict[complex, int]  # the dot in each cell
_WAYS = 1, -1, 1j, -1j
_N_SEEDS = 12
_SLACK = 0.25  # of a step, by which a dot may miss its place
_SAME_AREA = 1.8  # the greatest ratio between neighbours' areas


def lattice_of(centres: np.ndarray, areas: np.ndarray) -> Lattice:
    """The largest grid that grows from one of the most regularly placed dots."""
    if len(centres) < 5:
        return {}
    tree = KDTree(np.column_stack([centres.real, centres.imag]))
    spokes = centres[tree.query(tree.data, min(9, len(centres)))[1][:, 1:]] - centres[:, None]
    first = spokes[:, 0]
    is_aside = np.abs((spokes * first.conj()[:, None]).imag) > np.abs(spokes * first[:, None]) / 2
    second = spokes[np.arange(len(spokes)), is_aside.argmax(axis=1)]
    unevenness = sum(
        np.abs(spokes + way[:, None]).min(axis=1) / np.abs(way) for way in (first, second)
    )
    seeds = np.argsort(unevenness + ~is_aside.any(axis=1))[:_N_SEEDS]
    lattices: list[Lattice] = []
    for seed in seeds.tolist():
        if not any(seed in each.values() for each in lattices):
            lattices.append(_grown(tree, areas, seed, (first[seed], second[seed])))
    return _upright(max(lattices, key=len), centres)


def _grown(tree: KDTree, areas: np.ndarray, seed: int, steps: tuple[complex, complex]) -> Lattice:
    """Each dot hands on its own steps, so the grid may bend and shrink."""
    centres, lattice, taken = tree.data @ [1, 1j], {0j: seed}, {seed}
    waiting = collections.deque([(0j, *steps)])
    while waiting:
        cell, across, down = waiting.popleft()
        own = lattice[cell]
        for way in (way for way in _WAYS if cell + way not in lattice):
            expected = centres[own] + way.real * across + way.imag * down
            miss, dot = tree.query([expected.real, expected.imag])
            is_alike = 1 / _SAME_AREA < areas[dot] / areas[own] < _SAME_AREA
            if miss < _SLACK * min(abs(across), abs(down)) and is_alike and dot not in taken:
                lattice[cell + way], step = dot, centres[dot] - centres[own]
                taken.add(dot)
                waiting.append((cell + way, step * way.real or across, step * way.imag or down))
    return lattice


def _upright(lattice: Lattice, centres: np.ndarray) -> Lattice:
    """With columns that count to the right and rows that count down, both from nought."""
    cells, places = np.array(list(lattice)), centres[list(lattice.values())]
    terms = np.column_stack([cells.real, cells.imag, np.ones(len(cells))])
    across, down, _ = np.linalg.lstsq(terms, places)[0]
    if (across.conjugate() * down).imag < 0:
        cells, down = cells.conj(), -down
    cells /= max(_WAYS, key=lambda way: np.cos(np.angle(way.real * across + way.imag * down)))
    cells -= complex(cells.real.min(), cells.imag.min())
    return dict(zip(cells.tolist(), lattice.values(), strict=True))
