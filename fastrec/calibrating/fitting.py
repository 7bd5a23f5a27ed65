"""The camera that best explains pairs of points, with as many parameters as they can bear."""

import bisect
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastrec.calibrating.camera import Camera
from fastrec.calibrating.lenses import refined
from fastrec.geometry.motion import matrix_of

MAX_POINTS = 100_000
_FLAT = 0.01  # points lie on a line if their spread across it is less than this share of that along
_SAME = 1e-9  # of the points' size
_THIN = 0.1  # likewise, for three points that are too near a line to show a shear
_WEAK_LAYOUT = 0.004  # for a perspective; a square's corners have 0.13, and three in a row none
_POINTS_FOR_TERMS = 8, 20, 40  # the fewest for one, two and three terms of distortion
_MOST_BULGE = 1.0  # the logarithm of a magnification
_CHECKED_COUNTS = range(6, 31)  # fewer cannot outvote a point, and among more it does little harm
SLIP, _SLIP_IN_NOISE = 3.0, 15  # a point that is off by this many pixels, and deviations, is wrong
_FINEST_ERROR = 0.02  # pixels; a better fit than this earns no more parameters
_WORST_MISFIT = 0.05  # of the points' spread
_N_PARAMETERS = {"similarity": 4, "affine": 6, "perspective": 8}


class Fit(NamedTuple):
    """A camera, the name and size of its model, and each point's error in pixels."""

    camera: Camera
    model: str
    n_parameters: int
    errors: np.ndarray


def fitted(pixels: np.ndarray, world: np.ndarray, mirrored: bool | None) -> Fit:
    """For complex points. Only points on a line need to be told whether the axes are `mirrored`."""
    _check_distinct(pixels, "pixels")
    _check_distinct(world, "millimetres")
    thickness = min(_thickness(pixels), _thickness(world))
    if thickness < _FLAT and mirrored is None and len(pixels) > 2:
        raise ValueError(
            "the points lie on a line, which does not show which way y runs; add one beside it"
        )
    if thickness < (_THIN if len(pixels) == 3 else _FLAT):
        is_flipped = mirrored if thickness < _FLAT else np.linalg.det(_affine(pixels, world)) < 0
        fit = _rated(similarity(pixels, world, bool(is_flipped)), "similarity", pixels, world)
    elif (matrix := _homography(pixels, world)) is None:
        fit = _rated(_affine(pixels, world), "affine", pixels, world)
    else:
        _check_for_a_slip(pixels, world)
        fit = _rated(matrix, "perspective", pixels, world)
        if len(pixels) > 4 and np.isfinite(fit.errors).all():
            most_terms = bisect.bisect(_POINTS_FOR_TERMS, len(pixels))
            fits = (_with_lens(matrix, pixels, world, n) for n in range(most_terms + 1))
            fit = min((each for each in fits if _is_a_lens(each.camera, pixels)), key=_cost)
    _check_fit(fit, pixels, mirrored)
    return fit


def similarity(pixels: np.ndarray, world: np.ndarray, mirrored: bool) -> np.ndarray:
    """The matrix that turns, scales and shifts `world` onto `pixels`, by least squares."""
    world = world.conj() if mirrored else world
    spokes = world - world.mean()
    turn = np.vdot(spokes, pixels) / np.vdot(spokes, spokes)
    matrix = matrix_of(pixels.mean() - turn * world.mean(), turn)
    return np.asarray(matrix * [1, -1 if mirrored else 1, 1])


def is_mirrored(camera: Camera) -> bool:
    """Whether the world's y lies on the other side of its x than the image's does."""
    return bool(np.linalg.det(camera.homography) < 0)


def _check_distinct(points: np.ndarray, name: str) -> None:
    if points.std() <= _SAME * np.abs(points).max():
        raise ValueError(f"the points are all at one place in {name}; two must differ at least")


def _thickness(points: np.ndarray) -> float:
    """Their spread across their line, over that along it."""
    spokes = points - points.mean()
    along, across = np.linalg.svd([spokes.real, spokes.imag], compute_uv=False)
    return float(across / along)


def _check_for_a_slip(pixels: np.ndarray, world: np.ndarray) -> None:
    """Refuse a few points of which all but one agree, lest a lens be bent to fit that one."""
    slips = []
    for left_out in range(len(pixels) if len(pixels) in _CHECKED_COUNTS else 0):
        others = np.arange(len(pixels)) != left_out
        if (matrix := _homography(pixels[others], world[others])) is not None:
            errors = np.abs(Camera(matrix).pixels_of(world) - pixels)
            noise = math.sqrt(np.sum(errors[others] ** 2) / (others.sum() - 4))
            if errors[left_out] > max(SLIP, _SLIP_IN_NOISE * noise):
                slips.append((noise, left_out, errors[left_out]))
    if slips:
        raise misfit_error(*min(slips)[1:])


def misfit_error(number: int, pixels: float) -> ValueError:
    """For the point that fits worst."""
    return ValueError(
        f"the points do not fit one plane: number {number + 1} is {pixels:.0f} pixels off; is one "
        "mistyped, or are two swapped?"
    )


def _is_a_lens(camera: Camera, pixels: np.ndarray) -> bool:
    """Whether its magnification changes among the points no more than a real lens's does."""
    radii = np.linspace(0, np.abs(pixels - camera.centre).max() / camera.radius, 20)
    slopes = 1 + sum((2 * n + 3) * k * radii ** (2 * n + 2) for n, k in enumerate(camera.lens))
    return bool(np.all(np.abs(np.log(np.maximum(slopes, 1e-9))) < _MOST_BULGE))


def _check_fit(fit: Fit, pixels: np.ndarray, mirrored: bool | None) -> None:
    if not np.isfinite(fit.errors).all():
        raise ValueError("no view of a plane gives these points; are two of them swapped?")
    if fit.errors.max() > _WORST_MISFIT * pixels.std():
        raise misfit_error(int(fit.errors.argmax()), fit.errors.max())
    if mirrored is not None and mirrored != is_mirrored(fit.camera):
        raise ValueError(f"these points show axes that are {'not ' * mirrored}mirrored")


def _rated(matrix: np.ndarray, model: str, pixels: np.ndarray, world: np.ndarray) -> Fit:
    camera = Camera(matrix)
    return Fit(camera, model, _N_PARAMETERS[model], np.abs(camera.pixels_of(world) - pixels))


def _rows(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag, np.ones(len(points))])


def _standard(points: np.ndarray) -> np.ndarray:
    """The matrix that centres points, and gives them a spread of one."""
    return np.asarray(matrix_of(-points.mean() / points.std(), complex(1 / points.std())))


def _affine(pixels: np.ndarray, world: np.ndarray) -> np.ndarray:
    inward = _standard(world)
    upper = np.linalg.lstsq(_rows(world) @ inward.T, _rows(pixels)[:, :2])[0].T
    return np.asarray(np.vstack([upper, [0, 0, 1]]) @ inward)


def _homography(pixels: np.ndarray, world: np.ndarray) -> np.ndarray | None:
    """By the direct linear transform; none if all the points but one lie near a line."""
    inward, outward = _standard(world), _standard(pixels)
    own, seen = _rows(world) @ inward.T, _rows(pixels) @ outward.T

    def system(own: np.ndarray, image: np.ndarray) -> np.ndarray:
        x, y, none = image[:, :1], image[:, 1:2], np.zeros_like(own)
        equations = np.block([[own, none, -x * own], [none, own, -y * own]])
        return np.asarray(equations.T @ equations)

    layout = np.column_stack([np.linalg.qr(own[:, :2])[0] * math.sqrt(len(own) / 2), own[:, 2]])
    strengths = np.linalg.eigvalsh(system(layout, layout))  # made round, and free of noise
    if strengths[1] < _WEAK_LAYOUT * strengths[-1]:
        return None
    matrix = np.linalg.eigh(system(own, seen))[1][:, 0].reshape(3, 3)
    return np.asarray(np.linalg.inv(outward) @ (matrix / matrix[2, 2]) @ inward)


def _with_lens(matrix: np.ndarray, pixels: np.ndarray, world: np.ndarray, n_terms: int) -> Fit:
    inward = _standard(world)
    camera = refined(matrix @ np.linalg.inv(inward), pixels, _rows(world) @ inward.T, n_terms)
    camera = replace(camera, homography=camera.homography @ inward)
    model, count = ("perspective and lens", 10 + n_terms) if n_terms else ("perspective", 8)
    return Fit(camera, model, count, np.abs(camera.pixels_of(world) - pixels))


def _cost(fit: Fit) -> float:
    """n ln(error^2) + k ln n + 2 k (k + 1) / (n - k - 1): BIC, with a surcharge for few points."""
    n, k = 2 * len(fit.errors), fit.n_parameters
    misfit = n * math.log(np.mean(fit.errors**2) + _FINEST_ERROR**2)
    return misfit + k * math.log(n) + 2 * k * (k + 1) / (n - k - 1)
