"""A template at every step of the pyramid, with what is known about each of its pixels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.imaging.gradients import slopes_of
from fastrec.imaging.noise import noise_level
from fastrec.imaging.pyramid import WHITE, Pyramid, from_plane
from fastrec.imaging.reading import frozen
from fastrec.locating import tuning
from fastrec.locating.teaching.template import Template

UNIT_RANGE = 0, 1
_FAR = 1e9


class Sheets(NamedTuple):
    """Aligned, padded images of one template."""

    grey: Pyramid
    ground: Pyramid  # the share of a pixel that shows the ground
    trust: Pyramid
    noise: float
    centroid: complex
    padding: complex  # to the left of and above the photographed pixels
    known: tuple[complex, complex]  # the corners of those, and of any backdrop that goes on beyond
    extent: tuple[complex, complex]  # the corners of the object's box

    def positions(self, step: int, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Pixels of a plane, in taught pixels from the centroid."""
        return from_plane(columns + 1j * rows, step) - self.centroid

    def above_noise(self, step: int, strength: np.ndarray) -> np.ndarray:
        """The gradients of a plane that another photograph would show too, or its strongest."""
        noise = tuning.ABOVE_NOISE * self.noise * WHITE / step + tuning.ROUNDING_NOISE
        return strength > min(noise, strength.max() * tuning.STRONG_ENOUGH)

    def covered(self, step: int, share: float) -> np.ndarray:
        """The pixels that the object covers by `share` of the most, which is little for a wire."""
        cover = 1 - self.ground.values(step)
        return cover > share * cover.max()

    def window(
        self, step: int, margin: int, photographed: bool = False
    ) -> tuple[Callable, complex]:
        """A function that cuts a plane down to a margin round the object, and where that starts.

        It pads in NumPy's given mode. A `photographed` window stops at the image's border instead.
        """
        (first, last), (low, high) = self.extent, self.known
        left, top = int(first.real // step) - margin, int(first.imag // step) - margin
        right, bottom = int(last.real // step) + 1 + margin, int(last.imag // step) + 1 + margin
        if photographed:
            left, top = max(left, round(low.real / step)), max(top, round(low.imag / step))
            right = min(right, round(high.real / step))
            bottom = min(bottom, round(high.imag / step))

        def cut(plane: np.ndarray, mode: Any) -> np.ndarray:
            padded = np.pad(plane, margin, mode)
            return padded[top + margin : bottom + margin, left + margin : right + margin]

        return cut, complex(self.positions(step, np.array(left), np.array(top)))

    def usable(self, step: int, inset: float) -> np.ndarray:
        """The trust in each pixel, or zero within `inset` pixels of the photograph's border."""
        trust, (first, last) = self.trust.values(step), self.known
        y, x = ((np.arange(side) + 0.5) * step for side in trust.shape)
        inset *= step
        rows = (y > first.imag + inset) & (y < last.imag - inset)
        columns = (x > first.real + inset) & (x < last.real - inset)
        return trust * np.outer(rows, columns)


def sheets_of(template: Template, cell: int) -> Sheets:
    """The sheets of a template, padded to whole cells of `cell` pixels."""
    grey, mask, trust = template.grey, template.mask, template.trust()
    blur = _outline_blur(grey, mask, cell / 4)
    ground = ndimage.gaussian_filter((~mask).astype(np.float32), blur, mode="nearest", truncate=3)
    # The padding keeps the grid of every plane where it lies in the taught image.
    left, top = (cell + int(at) % cell for at in (template.corner.real, template.corner.imag))
    height, width = grey.shape
    padding = (top, cell + -(top + height) % cell), (left, cell + -(left + width) % cell)
    greys, grounds, trusts = (
        Pyramid(np.pad(each, padding, "edge"), UNIT_RANGE) for each in (grey, ground, trust)
    )
    rows, columns = np.nonzero(mask)
    centroid, noise = complex(columns.mean() + left, rows.mean() + top), noise_level(frozen(grey))
    extent = (
        complex(columns.min() + left, rows.min() + top),
        complex(columns.max() + left, rows.max() + top),
    )
    # Where the object stays clear of the border, the padding is as good as more ground.
    far = [0 if side.any() else _FAR for side in (mask[:, 0], mask[0], mask[:, -1], mask[-1])]
    known = (
        complex(left - far[0], top - far[1]),
        complex(left + width + far[2], top + height + far[3]),
    )
    return Sheets(greys, grounds, trusts, noise, centroid, complex(left, top), known, extent)


def _outline_blur(grey: np.ndarray, mask: np.ndarray, most: float) -> float:
    """The width of the outline's edge, from its height and its slope where it is half way up."""
    rim = ndimage.maximum_filter(mask, 3) & ~ndimage.minimum_filter(mask, 3)
    if most < 2 or not rim.any():
        return tuning.OUTLINE_BLUR
    height = np.abs(grey[rim] - np.median(grey[~mask])).sum()
    slope = np.abs(slopes_of(Pyramid(grey, UNIT_RANGE).plane(1))[rim]).sum() + 1e-6
    width = tuning.EDGE_WIDTH * height / slope - tuning.EDGE_WIDTH_OFFSET
    return float(np.clip(width, tuning.OUTLINE_BLUR, most))
