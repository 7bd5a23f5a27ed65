"""A template at every step of the pyramid, with what is known about each of its pixels."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from fastrec.images import frozen
from fastrec.mixture.gradients.template import Template
from fastrec.mixture.pyramid import WHITE, Pyramid, noise_level


class Sheets(NamedTuple):
    """Aligned images of one template."""

    grey: Pyramid
    ground: Pyramid  # the share of a pixel that shows the ground
    trust: Pyramid
    noise: float
    anchor: complex
    real: tuple[int, int, int, int]  # left, top, right and bottom of the photographed pixels

    def positions(self, step: int, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Pixels of a plane, in taught pixels from the anchor."""
        return (columns + 0.5 + 1j * (rows + 0.5)) * step - (0.5 + 0.5j) - self.anchor

    def above_noise(self, step: int, strength: np.ndarray) -> np.ndarray:
        """The gradients of a plane that another photograph would show too."""
        return strength > min(1.2 * self.noise * WHITE / step + 30, strength.max() / 4)

    def covered(self, step: int, share: float) -> np.ndarray:
        """The pixels that the object covers by `share` of the most, which is little for a wire."""
        cover = 1 - self.ground.values(step)
        return cover > share * cover.max()

    def usable(self, step: int, inset: float) -> np.ndarray:
        """The trust in each pixel, or zero within `inset` pixels of the photograph's border."""
        trust, (left, top, right, bottom) = self.trust.values(step), self.real
        y, x = ((np.arange(side) + 0.5) * step for side in trust.shape)
        inset *= step
        rows = (y > top + inset) & (y < bottom - inset)
        columns = (x > left + inset) & (x < right - inset)
        return trust * np.outer(rows, columns)


def sheets_of(template: Template, cell: int) -> Sheets:
    """The sheets of a template, padded to whole cells of `cell` pixels."""
    grey, mask, trust = template.grey, template.mask, template.trust()
    blur = _outline_blur(grey, mask, cell / 4)
    ground = ndimage.gaussian_filter((~mask).astype(np.float32), blur, mode="nearest", truncate=3)
    # The padding keeps the grid of every plane where it lies in the taught image.
    left, top = (cell + corner % cell for corner in template.corner)
    height, width = grey.shape
    padding = (top, cell + -(top + height) % cell), (left, cell + -(left + width) % cell)
    greys, grounds, trusts = (
        Pyramid(np.pad(each, padding, "edge"), (0, 1)) for each in (grey, ground, trust)
    )
    rows, columns = np.nonzero(mask)
    anchor = complex(columns.mean() + left, rows.mean() + top)
    real = left, top, left + width, top + height
    return Sheets(greys, grounds, trusts, noise_level(frozen(grey)), anchor, real)


def _outline_blur(grey: np.ndarray, mask: np.ndarray, most: float) -> float:
    """The width of the outline's edge, from its slope where it is half way up."""
    rim = ndimage.maximum_filter(mask, 3) & ~ndimage.minimum_filter(mask, 3)
    if most < 2 or not rim.any():
        return 0.7
    height = np.abs(grey[rim] - np.median(grey[~mask])).sum()
    width = 0.8 * height / (np.hypot(*slopes_of(grey))[rim].sum() + 1e-6)
    return float(np.clip(width - 0.2, 0.7, most))


def slopes_of(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient along x and along y."""
    wide = np.pad(image, 1, "edge")
    across, down = wide[:, 2:] - wide[:, :-2], wide[2:] - wide[:-2]
    gx = (across[:-2] + across[2:]) * (1 / 16) + across[1:-1] * (6 / 16)
    gy = (down[:, :-2] + down[:, 2:]) * (1 / 16) + down[:, 1:-1] * (6 / 16)
    return gx, gy
