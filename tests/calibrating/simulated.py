"""A pinhole camera with a radial lens, written apart from fastrec's own."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from fastrec.synthetic import photographed

SHAPE = 480, 640
PITCH = 10.0


class Pinhole(NamedTuple):
    angles: tuple = (20, -12, 8)
    lens: tuple = (-0.25, 0.08)
    distance: float = 170.0
    focus: float = 700.0
    centre: tuple = (327.0, 233.0)

    @property
    def plane(self):
        """From (x, y, 1) in millimetres to the camera's own frame."""
        turn = Rotation.from_euler("xyz", self.angles, degrees=True).as_matrix()
        return np.column_stack([turn[:, 0], turn[:, 1], (0, 0, self.distance)])

    def _bulge(self, ideal):
        squares = (ideal**2).sum(axis=-1, keepdims=True)
        return 1 + self.lens[0] * squares + self.lens[1] * squares**2

    def pixels_of(self, world):
        rays = np.asarray(world) @ self.plane[:, :2].T + self.plane[:, 2]
        ideal = rays[..., :2] / rays[..., 2:]
        return ideal * self._bulge(ideal) * self.focus + self.centre

    def world_of(self, pixels):
        ideal = seen = (np.asarray(pixels) - self.centre) / self.focus
        for _ in range(12):
            ideal = seen / self._bulge(ideal)
        back = np.linalg.inv(self.plane)
        points = ideal @ back[:, :2].T + back[:, 2]
        return points[..., :2] / points[..., 2:]

    def photograph(self, paint, noise=2, blur=0.8):
        """Of a plane whose grey is `paint(x, y)`, under light that falls off to one side."""
        y, x = (np.indices(np.multiply(SHAPE, 2)) - 0.5) / 2
        world = self.world_of(np.dstack([x, y]))
        fine = ndimage.gaussian_filter(paint(*world.T).T * (1 - 0.4 * x / SHAPE[1]), 2 * blur)
        return photographed(fine.reshape(SHAPE[0], 2, -1, 2).mean(axis=(1, 3)), noise)


def dots(radius=0.25, ink=30, paper=220, reach=(500, 500)):
    def paint(x, y):
        gaps = np.hypot((x / PITCH + 0.5) % 1 - 0.5, (y / PITCH + 0.5) % 1 - 0.5)
        cover = (0.5 + (radius - gaps) * 60).clip(0, 1) * (abs(x) < reach[0]) * (abs(y) < reach[1])
        return paper + (ink - paper) * cover

    return paint
