"""What the estimators answer."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from fastrec.geometry.poses import Pose
from fastrec.repertoire import View

if TYPE_CHECKING:
    from skimage.transform import SimilarityTransform


@dataclass(frozen=True)
class Match:
    """One object in a scene.

    (x, y) is where the centre of the `source` image lands, in pixels; with taught `poses` it is the
    point that they name. `angle` is counter-clockwise on screen, in (-180, 180] degrees. `score`
    runs from 0 to 1, `probability` is the posterior of the label among the taught ones, and `std`
    is the standard error of (x, y, angle), in which other angles that fit about as well count too.
    `symmetry` is the number of turns that look alike: 1 for most objects, and 0 for a round one.
    """

    label: Hashable
    x: float
    y: float
    angle: float
    scale: float
    viewpoint: float | None
    score: float
    probability: float
    std: tuple[float, float, float]
    view: View = field(repr=False)
    symmetry: int = 1

    @property
    def source(self) -> int:
        """The number, in teaching order, of the taught image that the pose refers to."""
        return self.view.source

    @property
    def transform(self) -> "SimilarityTransform":
        """From (x, y) in the `source` image to (x, y) in the scene."""
        from skimage.transform import SimilarityTransform  # slow to import, and seldom needed

        shift, turned = self._in_scene(np.array([0, 1]))
        a, b = (turned - shift).real, (turned - shift).imag
        return SimilarityTransform(np.array([[a, -b, shift.real], [b, a, shift.imag], [0, 0, 1]]))

    @property
    def corners(self) -> np.ndarray:
        """(4, 2) positions of the `source` image's corner pixels, clockwise from its top left."""
        bottom, right = (side - 1 for side in self.view.shape)
        points = self._in_scene(np.array([0, right, right + 1j * bottom, 1j * bottom]))
        return np.column_stack([points.real, points.imag])

    def _in_scene(self, points: np.ndarray) -> np.ndarray:
        return Pose(self.x, self.y, self.angle, self.scale).to_image(
            self.view.pose.to_object(points)
        )


@dataclass(frozen=True)
class Identity:
    """What an image shows.

    `label` is always the best taught label; `known` is false if the image seems to show something
    else. `score` runs from 0 to 1, and `probability` is the posterior among the taught labels.
    """

    label: Hashable
    score: float
    probability: float
    known: bool
    viewpoint: float | None
