"""Pixels as millimetres on a plane."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from fastrec.cache import require
from fastrec.calibrating.camera import Camera
from fastrec.calibrating.fitting import (
    MAX_POINTS,
    SLIP,
    fitted,
    is_mirrored,
    misfit_error,
    similarity,
)
from fastrec.errors import BadImage
from fastrec.geometry.poses import Pose, wrapped
from fastrec.imaging.reading import ImageLike, read_image

_AROUND = np.array([[0], [-0.5], [0.5], [-0.5j], [0.5j]])  # a pixel's centre and sides
_SAME_SCALE = 0.03  # the share by which a robot's distances may differ from a grid's


class WorldPose(NamedTuple):
    """A match on the calibrated plane, in millimetres and degrees, with standard errors.

    `angle` turns from the plane's x axis towards its y axis, and is that of the taught x axis.
    """

    x: float
    y: float
    angle: float
    std: tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class Calibration:
    """A map between an image and a plane. Make one with `from_points` or `from_grid`.

    `model` names what was fitted to the `n_points`. `residual` is their RMS error in pixels, which
    is nought if they are too few to check each other. An image of another `shape` is refused.
    """

    camera: Camera = field(repr=False)
    model: str
    n_points: int
    residual: float
    millimetres_per_pixel: float  # among the points
    error: float = field(repr=False)  # the standard error of a coordinate there, in pixels
    shape: tuple[int, int] | None = None

    @classmethod
    def from_points(
        cls,
        pixels: Any,
        millimetres: Any,
        mirrored: bool | None = None,
        shape: Sequence[int] | None = None,
    ) -> Self:
        """From two (n, 2) arrays of x and y. `shape` is the images' height and width.

        Two pairs fix a turn and a scale, three a shear too, four a perspective, and eight or more
        the lens's distortion. Two cannot show whether the plane is `mirrored`, with y running up
        the image where x runs to the right; unless told, they warn, and take it that it is not.
        """
        seen, world = _paired(pixels, millimetres)
        camera, model, n_parameters, errors = fitted(seen, world, mirrored)
        _warn_if_unsure(len(seen), mirrored, is_taken_as=False)
        squares, n_spare = float(errors @ errors), max(2 * len(seen) - n_parameters, 1)
        error = math.sqrt(squares / n_spare * n_parameters / (2 * len(seen)))
        residual, pitch = math.sqrt(squares / len(seen)), float(world.std() / seen.std())
        size = None if shape is None else (int(shape[0]), int(shape[1]))
        return cls(camera, model, len(seen), residual, pitch, error, size)

    @classmethod
    def from_grid(cls, image: ImageLike, pitch: float, mirrored: bool = False) -> Self:
        """From a photograph of round dots in square cells, `pitch` millimetres apart.

        The origin is in the top left corner of the dots that are seen, with x to the right and y
        down; if `mirrored`, in the bottom left corner with y up.
        """
        from fastrec.calibrating.grids import grid_in  # SciPy's k-d tree is slow to import

        if not (isinstance(pitch, Real) and 0 < float(pitch) < math.inf):
            raise ValueError(f"pitch must be a positive number of millimetres, not {pitch!r}")
        pixels, cells = grid_in(grey := read_image(image).grey)
        cells = cells.conj() + 1j * cells.imag.max() if mirrored else cells
        return cls.from_points(_pairs_of(pixels), _pairs_of(cells * pitch), shape=grey.shape)

    def aligned(self, pixels: Any, millimetres: Any, mirrored: bool | None = None) -> Self:
        """The same lens and perspective, in the frame that gives these pixels these positions.

        So a grid measures the camera, and two or more points that a robot touched place it.
        """
        seen, world = _paired(pixels, millimetres)
        own = self._world_of(seen)
        _warn_if_unsure(len(seen), mirrored, is_taken_as=self.mirrored)
        if len(seen) > 2 or mirrored is not None:
            mirrored = is_mirrored(fitted(seen, world, mirrored).camera)
        is_flipped = mirrored is not None and mirrored != self.mirrored
        change = similarity(own, world, is_flipped)
        camera = replace(self.camera, homography=self.camera.homography @ change)
        errors, scale = np.abs(camera.pixels_of(world) - seen), abs(np.linalg.det(change)) ** -0.5
        if not errors.max() < SLIP:
            raise misfit_error(int(errors.argmax()), errors.max())
        if not abs(scale - 1) < _SAME_SCALE:
            raise ValueError(f"these points' distances are {scale:.3f} times the calibrated ones")
        misfit = math.sqrt(np.mean(errors**2))
        return replace(
            self,
            camera=camera,
            residual=math.hypot(self.residual, misfit),
            error=math.hypot(self.error, misfit / math.sqrt(len(seen))),
        )

    @property
    def mirrored(self) -> bool:
        """Whether y runs up the image where x runs to the right, as for most robots from above."""
        return is_mirrored(self.camera)

    def to_world(self, pixels: Any) -> np.ndarray:
        """Millimetres for one (x, y) or an array of them; NaN beyond the plane's horizon."""
        return _pairs_of(self.camera.world_of(_points_of(pixels, "pixels")))

    def to_pixels(self, millimetres: Any) -> np.ndarray:
        """The inverse of `to_world`."""
        return _pairs_of(self.camera.pixels_of(_points_of(millimetres, "millimetres")))

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse an image whose pixels are not the ones that were calibrated."""
        if self.shape and self.shape != shape[:2]:
            raise BadImage(
                f"the image is {shape[1]}x{shape[0]}, but the calibration is for "
                f"{self.shape[1]}x{self.shape[0]}; calibrate again at this size"
            )

    def world_poses(
        self, poses: Sequence[Pose], errors: Sequence[tuple[float, float, float]]
    ) -> list[WorldPose | None]:
        """For poses with standard errors in x, y and angle; `None` beyond the horizon."""
        places, turns = np.array([(each.place, each.turn / each.scale) for each in poses]).T
        std_x, std_y, std_angle = np.transpose(errors)
        world, left, right, up, down = self.camera.world_of(places + _AROUND)
        per_x, per_y = right - left, down - up
        ahead = turns.real * per_x + turns.imag * per_y
        by_x, by_y = np.hypot(std_x, self.error) * per_x, np.hypot(std_y, self.error) * per_y
        stretch = np.abs((per_x.conj() * per_y).imag) / np.abs(ahead) ** 2  # of a small turn
        std = np.hypot(by_x.real, by_y.real), np.hypot(by_x.imag, by_y.imag), std_angle * stretch
        rows = np.transpose(
            [world.real, world.imag, wrapped(np.angle(ahead, deg=True)), *std]
        ).tolist()
        return [
            None if math.isnan(angle) else WorldPose(x, y, angle, (a, b, c))
            for x, y, angle, a, b, c in rows
        ]

    def as_json(self) -> dict[str, Any]:
        """Its entry in a model file."""
        camera, facts = self.camera, {k: v for k, v in vars(self).items() if k != "camera"}
        lens = {"centre": [camera.centre.real, camera.centre.imag], "radius": camera.radius}
        return facts | lens | {"homography": camera.homography.tolist(), "lens": list(camera.lens)}

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Self:
        """The inverse of `as_json`."""
        homography, lens = np.array(entry["homography"], float), tuple(map(float, entry["lens"]))
        camera = Camera(homography, complex(*entry["centre"]), float(entry["radius"]), lens)
        figures = [float(entry[name]) for name in ("residual", "millimetres_per_pixel", "error")]
        is_finite = np.isfinite(
            [*homography.flat, *lens, *figures, camera.centre, camera.radius]
        ).all()
        is_proper = is_finite and homography.shape == (3, 3) and np.linalg.det(homography) != 0
        require(is_proper and camera.radius > 0, "its calibration is wrong")
        shape = entry["shape"] and (int(entry["shape"][0]), int(entry["shape"][1]))
        residual, pitch, error = figures
        return cls(
            camera, str(entry["model"]), int(entry["n_points"]), residual, pitch, error, shape
        )

    def _world_of(self, pixels: np.ndarray) -> np.ndarray:
        if not np.isfinite(world := self.camera.world_of(pixels)).all():
            raise ValueError("a point lies beyond the plane's horizon")
        return world


def _warn_if_unsure(n_points: int, mirrored: bool | None, is_taken_as: bool) -> None:
    if n_points == 2 and mirrored is None:
        warnings.warn(
            "two points do not show which way y runs; add a third, or give mirrored=, which is "
            f"taken as {is_taken_as}",
            stacklevel=3,
        )


def _points_of(pairs: Any, name: str) -> np.ndarray:
    try:
        array = np.asarray(pairs, float)
    except TypeError, ValueError:
        raise ValueError(f"{name} must be pairs of numbers, x and y") from None
    if array.shape[-1:] != (2,):
        raise ValueError(f"{name} must have shape (n, 2), not {array.shape}")
    return np.asarray(array[..., 0] + 1j * array[..., 1])


def _pairs_of(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


def _paired(pixels: Any, millimetres: Any) -> tuple[np.ndarray, np.ndarray]:
    seen, world = (
        _points_of(pixels, "pixels").ravel(),
        _points_of(millimetres, "millimetres").ravel(),
    )
    if len(seen) != len(world):
        raise ValueError(f"there are {len(seen)} points in pixels but {len(world)} in millimetres")
    if not 2 <= len(seen) <= MAX_POINTS:
        raise ValueError(f"a calibration takes from 2 to {MAX_POINTS} points, not {len(seen)}")
    if not np.isfinite([seen, world]).all():
        raise ValueError("the points hold NaN or infinity")
    places, counts = np.unique(seen, return_counts=True)
    if len(places) > 1 and counts.max() > 1:
        first, second, *_ = np.flatnonzero(seen == places[counts.argmax()]) + 1
        raise ValueError(f"points {first} and {second} are the same pixel")
    return seen, world
