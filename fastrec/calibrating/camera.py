"""How a camera sees a plane. Points are complex numbers, x + iy.

ideal = homography(world)
pixel = centre + (ideal - centre) (1 + k1 r^2 + k2 r^4 + k3 r^6), r = |ideal - centre| / radius
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

_TRUSTED_RADII = np.linspace(0, 2, 4001)  # the polynomial is not followed farther than this
_LEAST_SLOPE = 0.2  # nor to where it would fold back
_FAR = 1e6  # radii


@dataclass(frozen=True, eq=False)
class Camera:
    """The homography's last row is positive on the near side of the horizon."""

    homography: np.ndarray
    centre: complex = 0j
    radius: float = 1.0
    lens: tuple[float, ...] = ()

    def pixels_of(self, world: np.ndarray) -> np.ndarray:
        """Where points of the plane are seen."""
        return self._bent(_mapped(self.homography, world), *self._profile)

    def world_of(self, pixels: np.ndarray) -> np.ndarray:
        """What pixels show; NaN beyond the plane's horizon."""
        return _mapped(self._inverse, self._bent(pixels, *self._profile[::-1]))

    def _bent(self, points: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        if not self.lens:
            return points
        radii = np.maximum(np.abs(points - self.centre) / self.radius, 1e-12)
        return np.asarray(
            self.centre + (points - self.centre) * np.interp(radii, before, after) / radii
        )

    @functools.cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self.homography)

    @functools.cached_property
    def _profile(self) -> tuple[np.ndarray, np.ndarray]:
        """Ideal radii and seen ones. Both rise, and where trust ends they go straight on."""
        seen = _TRUSTED_RADII * polyval(_TRUSTED_RADII**2, (1, *self.lens))
        slopes = np.diff(seen) / np.diff(_TRUSTED_RADII)
        last = max(int(np.append(slopes < _LEAST_SLOPE, True).argmax()), 1)
        ideal, seen = _TRUSTED_RADII[: last + 1], seen[: last + 1]
        return np.append(ideal, ideal[-1] + _FAR), np.append(
            seen, seen[-1] + _FAR * slopes[last - 1]
        )


def _mapped(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y, depth = (
        row[0] * points.real + row[1] * points.imag + row[2] for row in homography.tolist()
    )
    return np.asarray((x + 1j * y) * (1 / np.where(depth > 0, depth, np.nan)))
