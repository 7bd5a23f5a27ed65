"""From a photograph of a grid of dots to a fitted camera."""

import numpy as np

from fastrec.calibrating.dots import Dots, candidate_dots, exact_centres
from fastrec.calibrating.fitting import Fit, fitted
from fastrec.calibrating.lattice import Lattice, lattice_of
from fastrec.errors import BadImage

_FEWEST, _LEAST_FILL = 12, 0.3  # dots, and their share of the cells within their bounds
_WORST_ERROR = 0.03  # RMS, in steps of the grid
_FULL_COVER = 0.85  # of the image; other candidates would add little
_OUTLIER = 5  # median errors; such a dot is smudged
_RIM = np.exp(2j * np.pi * np.arange(24) / 24)
_NO_GRID = (
    f"no grid of dots was found; it needs {_FEWEST} or more round dots in square cells, each at "
    "least 4 pixels wide and clear of its neighbours"
)


def grid_in(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the dots' centres are seen, and their cells, column + i row."""
    lattice, dots = _best_lattice(grey)
    cells, members = np.array(list(lattice), complex), list(lattice.values())
    n_cells = (cells.real.max(initial=0) + 1) * (cells.imag.max(initial=0) + 1)
    if len(cells) < max(_FEWEST, _LEAST_FILL * n_cells):
        raise BadImage(_NO_GRID)
    try:
        pixels, cells = _measured(
            Dots(dots.image, dots.centres[members], dots.areas[members]), cells
        )
    except ValueError:
        raise BadImage(_NO_GRID) from None
    return pixels, cells


def _best_lattice(grey: np.ndarray) -> tuple[Lattice, Dots]:
    """The largest among the candidates, or the first that fills the image."""
    attempts = []
    for dots in candidate_dots(grey):
        attempts.append((lattice := lattice_of(dots.centres, dots.areas), dots))
        steps = [
            dots.centres[lattice[e + 1]] - dots.centres[lattice[e]]
            for e in lattice
            if e + 1 in lattice
        ]
        if len(lattice) >= _FEWEST and np.sum(np.abs(steps) ** 2) > _FULL_COVER * grey.size:
            break
    return max(attempts, key=lambda attempt: len(attempt[0]))


def _measured(dots: Dots, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Raises a `ValueError` if they are no grid after all."""
    rough = fitted(dots.centres, cells, None)
    seen = rough.camera.pixels_of
    across, down = (seen(cells + way / 2) - seen(cells - way / 2) for way in (1, 1j))
    if np.sqrt(np.mean((rough.errors / np.abs(across)) ** 2)) > _WORST_ERROR:
        raise ValueError
    pixels = exact_centres(dots, across, down)
    radius = np.median(np.sqrt(dots.areas / (np.pi * np.abs((across.conj() * down).imag))))
    pixels -= _centroid_shifts(rough, cells, radius)
    pixels, cells = pixels[np.isfinite(pixels)], cells[np.isfinite(pixels)]
    if len(cells) < _FEWEST:
        raise ValueError
    errors = fitted(pixels, cells, None).errors
    is_clean = errors <= _OUTLIER * np.median(errors) + 0.01
    return pixels[is_clean], cells[is_clean]


def _centroid_shifts(fit: Fit, cells: np.ndarray, radius: float) -> np.ndarray:
    """Under perspective, the centroid of a circle's image is not the image of its centre."""
    rims = (
        fit.camera.pixels_of(cells[:, None] + radius * _RIM) - fit.camera.pixels_of(cells)[:, None]
    )
    following = np.roll(rims, -1, axis=1)
    areas = (rims.conj() * following).imag
    return np.asarray((areas * (rims + following) / 3).sum(axis=1) / areas.sum(axis=1))
