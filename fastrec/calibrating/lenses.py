"""A homography and a lens together, for the least squared error in pixels.

The unknowns are eight entries of the homography, the lens's centre, and its terms. Pixels are
counted from their mean, in units of the farthest one's distance.
"""

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from fastrec.calibrating.camera import Camera
from fastrec.geometry.motion import matrix_of

_CENTRE, _TERMS = slice(8, 10), slice(10, None)  # among the unknowns
_CENTRE_PULL = 0.1  # pixels of misfit that it costs to move the lens's centre by a radius
_FARTHEST_POINT = 1.5  # radii from that centre
_MOST_STEPS = 60


def refined(homography: np.ndarray, pixels: np.ndarray, world: np.ndarray, n_terms: int) -> Camera:
    """For complex pixels, and the (n, 3) homogeneous points of the plane, centred on nought."""
    from scipy.optimize import least_squares  # slow to import, and a search never needs it

    middle, radius = complex(pixels.mean()), float(np.abs(pixels - pixels.mean()).max())
    outward, seen = matrix_of(middle, radius), (pixels - middle) / radius
    start = np.linalg.solve(outward, homography)
    start = np.append(start.ravel()[:8] / start[2, 2], np.zeros(2 + n_terms))
    pull = np.eye(len(start))[_CENTRE] * _CENTRE_PULL / radius

    def misfits(values: np.ndarray) -> np.ndarray:
        gaps = _predicted(values, world)[0] - seen
        return np.concatenate([gaps.real, gaps.imag, pull @ values])

    def jacobian(values: np.ndarray) -> np.ndarray:
        slopes = _predicted(values, world)[1]
        return np.vstack([slopes.real, slopes.imag, pull])

    values = least_squares(misfits, start, jacobian, method="lm", max_nfev=_MOST_STEPS).x
    homography = outward @ np.append(values[:8], 1).reshape(3, 3)
    # A camera trusts its lens for only so many radii, which must take in all points.
    centre = middle + radius * complex(*values[_CENTRE])
    growth = max(float(np.abs(pixels - centre).max()) / (_FARTHEST_POINT * radius), 1)
    lens = values[_TERMS] * growth ** (2 * np.arange(1, n_terms + 1))
    return Camera(homography, centre, radius * growth, tuple(lens.tolist()))


def _predicted(values: np.ndarray, world: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's pixel by the equation in `camera`, and its slope along each unknown."""
    near = world / (world @ np.append(values[6:8], 1))[:, None]
    ideal, centre = near @ (values[:3] + 1j * values[3:6])[:, None], complex(*values[_CENTRE])
    spokes, terms = ideal - centre, np.append(1, values[_TERMS])
    squares, ways = np.abs(spokes) ** 2, np.full((len(world), 2), [1, 1j])
    stretch, growth = polyval(squares, terms), 2 * polyval(squares, polyder(terms))
    moves = np.hstack([near, 1j * near, -ideal * near[:, :2], -ways])  # of the spokes
    slopes = moves * stretch + spokes * growth * (spokes.conj() * moves).real
    slopes[:, _CENTRE] += ways
    slopes = np.hstack([slopes, spokes * squares ** np.arange(1, len(terms))])
    return (centre + spokes * stretch).ravel(), slopes
