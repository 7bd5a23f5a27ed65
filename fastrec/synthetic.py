"""Scenes with known answers: real photographs pasted at chosen poses."""

import functools
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import data

from fastrec.geometry.poses import Pose
from fastrec.imaging.backdrop import object_mask

BACKDROP = 12.0

# name: (a photograph that scikit-image ships, top, left, height, width)
_SAMPLES = {
    "astronaut": ("astronaut", 20, 130, 220, 190),
    "cat": ("chelsea", 50, 100, 230, 280),
    "cup": ("coffee", 10, 150, 300, 290),
    "camera": ("camera", 60, 150, 160, 190),
    "coin": ("coins", 152, 313, 66, 70),
    "page": ("page", 10, 150, 110, 170),
}


class Cutout(NamedTuple):
    """An object's grey values, and its opacity from 0 to 1."""

    grey: np.ndarray
    alpha: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray, mask: np.ndarray | None = None, margin: int = 8) -> Cutout:
        """Cut along `mask`, or round whatever differs from the backdrop."""
        mask = ndimage.binary_fill_holes(object_mask(grey)) if mask is None else mask
        alpha = ndimage.gaussian_filter(np.pad(mask, margin).astype(float), 0.8)
        return cls(ndimage.gaussian_filter(np.pad(grey, margin, "edge").astype(float), 0.5), alpha)

    @property
    def image(self) -> np.ndarray:
        """The object on a dark backdrop, in 8 bits."""
        return photographed(self.grey * self.alpha + BACKDROP * (1 - self.alpha))

    def zoomed(self, factor: float) -> Cutout:
        """The same object, `factor` times as wide."""
        grey, alpha = (_resized(each, factor) for each in self)
        return Cutout(grey, alpha.clip(0, 1))

    def paste(self, scene: np.ndarray, pose: Pose) -> None:
        """Draw the object into a float scene, with its centre at `pose`."""
        reach = int(np.hypot(*self.grey.shape) * pose.scale / 2) + 2
        top, left = max(int(pose.y) - reach, 0), max(int(pose.x) - reach, 0)
        window = scene[top : max(int(pose.y) + reach, 0), left : max(int(pose.x) + reach, 0)]
        rows, columns = np.indices(window.shape)
        points = pose.to_object(columns + left + 1j * (rows + top))
        points = Pose.centred(self.grey.shape).to_image(points)
        layers = self.grey * self.alpha, self.alpha
        grey, alpha = (ndimage.map_coordinates(e, [points.imag, points.real]) for e in layers)
        window[:] = window * (1 - alpha) + grey


def photographed(scene: np.ndarray, noise: float = 0, rng: Any = 0) -> np.ndarray:
    """A float scene as an 8-bit camera with this much noise would record it."""
    grain = np.random.default_rng(rng).normal(0, noise, scene.shape) if noise else 0
    return (scene + grain).round().clip(0, 255).astype(np.uint8)


def sample_photograph(name: str, shape: tuple[int, int] | None = None) -> np.ndarray:
    """One of scikit-image's photographs in grey, as floats, stretched to `shape`."""
    photograph = _photograph(name)
    return np.array(photograph.resize(shape[::-1]) if shape else photograph, float)


@functools.cache
def _photograph(name: str) -> Image.Image:
    return Image.fromarray(getattr(data, name)()).convert("L")


def sample_objects(size: int = 128) -> dict[str, Cutout]:
    """Six rounded pieces of scikit-image's photographs, each about `size` pixels long."""
    objects = {}
    for number, (name, (source, top, left, height, width)) in enumerate(_SAMPLES.items()):
        piece = sample_photograph(source)[top : top + height, left : left + width]
        grey = 40 + 0.84 * _resized(piece, size / max(height, width))
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in grey.shape), indexing="ij")
        around = np.arctan2(y, x)
        rim = 0.88 + 0.07 * np.cos(3 * around + number) + 0.05 * np.sin((2 + number) * around)
        objects[name] = Cutout.of(grey, np.hypot(x, y) < rim)
    return objects


def sample_print(seed: int, side: int = 128) -> Cutout:
    """A square with a random print, for libraries of any size."""
    grain = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(side, side)), side / 40
    )
    return Cutout((128 + 45 * grain / grain.std()).clip(0, 255), np.ones((side, side)))


def sample_plate(seed: int, side: int = 111) -> Cutout:
    """A plain part with a random outline, for libraries of any size."""
    y, x = np.indices((side, side)) - (side - 1) / 2
    corners = side * np.random.default_rng(seed).uniform(0.16, 0.43, 9)
    reach = np.interp(np.arctan2(y, x), np.arange(9) * 2 * np.pi / 9, corners, period=2 * np.pi)
    cover = ndimage.gaussian_filter((np.hypot(x, y) < reach) * 1.0, 0.7)
    return Cutout(np.full((side, side), 200.0), cover)


def sample_solid(photograph: str, viewpoint: float, size: int = 128) -> Cutout:
    """A vase with one of scikit-image's photographs wrapped round it, seen from `viewpoint`."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, size)] * 2, indexing="ij")
    across = x / (0.6 + 0.15 * np.sin(2.6 * y + 0.6))
    around = np.arcsin(across.clip(-1, 1)) + np.radians(viewpoint)
    where = [(y + 1) / 2 * (size - 1), around / (2 * np.pi) * 3 * size]
    print_ = ndimage.map_coordinates(
        sample_photograph(photograph, (size, 3 * size)), where, order=1, mode="grid-wrap"
    )
    shading = 0.6 + 0.4 * np.sqrt(1 - across.clip(-1, 1) ** 2)
    return Cutout.of((60 + 0.76 * print_) * shading, np.abs(across) < 1)


def sample_lid(top: Cutout, viewpoint: float, squash: float = 2.4) -> Cutout:
    """A square `top` that lies on a turntable. Seen from low down, it shears as it turns."""
    turn, side = np.radians(viewpoint), int(1.46 * len(top.grey))
    back = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) * [squash, 1]
    offset = (len(top.grey) - 1) / 2 - back @ np.full(2, (side - 1) / 2)
    return Cutout(*(ndimage.affine_transform(e, back, offset, (side, side), order=1) for e in top))


def _resized(image: np.ndarray, factor: float) -> np.ndarray:
    smooth = ndimage.gaussian_filter(image, max(1 / factor - 1, 0) / 2)
    return ndimage.zoom(smooth, factor, mode="nearest")
