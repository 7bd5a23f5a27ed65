"""The camera that best explains pairs of points, with as many parameters as they can bear."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.calibrating.camera import Camera
from fastrec.geometry.motion import matrix_of

MAX_POINTS = 100_000
_FLAT = 0.01  # points lie on a line if their spread across it is less than this share of that along
_SAME = 1e-9  # of the points' size
_FEWEST_FOR_A_LENS = 8
_FINEST_ERROR = 0.02  # pixels; a better fit than this earns no more parameters
_CENTRE_PULL = 0.02  # pixels of misfit that it costs to move the lens's centre by a radius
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
    if _is_a_line(pixels) or _is_a_line(world):
        if mirrored is None and len(pixels) > 2:
            raise ValueError(
                "the points lie on a line, which does not show which way y runs; add one beside it"
            )
        fit = _rated(similarity(pixels, world, bool(mirrored)), "similarity", pixels, world)
    else:
        matrix = _homography(pixels, world)
        model = "affine" if matrix is None else "perspective"
        fit = _rated(_affine(pixels, world) if matrix is None else matrix, model, pixels, world)
        if matrix is not None and len(pixels) > 4 and np.isfinite(fit.errors).all():
            n_terms = range(4 if len(pixels) >= _FEWEST_FOR_A_LENS else 1)
            fit = min((_refined(matrix, pixels, world, n) for n in n_terms), key=_cost)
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


def _is_a_line(points: np.ndarray) -> bool:
    spokes = points - points.mean()
    along, across = np.linalg.svd([spokes.real, spokes.imag], compute_uv=False)
    return bool(across < _FLAT * along)


def _check_fit(fit: Fit, pixels: np.ndarray, mirrored: bool | None) -> None:
    if not np.isfinite(fit.errors).all():
        raise ValueError("no view of a plane gives these points; are two of them swapped?")
    if fit.errors.max() > _WORST_MISFIT * pixels.std():
        raise ValueError(
            f"the points do not fit one plane: number {fit.errors.argmax() + 1} is "
            f"{fit.errors.max():.0f} pixels off; is one mistyped, or are two swapped?"
        )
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
    """By the direct linear transform; none if all the points but one lie on a line."""
    inward, outward = _standard(world), _standard(pixels)
    own, seen = _rows(world) @ inward.T, _rows(pixels) @ outward.T

    def system(image: np.ndarray) -> np.ndarray:
        x, y, none = image[:, :1], image[:, 1:2], np.zeros_like(own)
        equations = np.block([[own, none, -x * own], [none, own, -y * own]])
        return np.asarray(equations.T @ equations)

    strengths = np.linalg.eigvalsh(system(own))  # of the layout alone, so that noise has no say
    if strengths[1] < _FLAT**2 / 10 * strengths[-1]:
        return None
    matrix = np.linalg.eigh(system(seen))[1][:, 0].reshape(3, 3)
    return np.asarray(np.linalg.inv(outward) @ (matrix / matrix[2, 2]) @ inward)


def _refined(matrix: np.ndarray, pixels: np.ndarray, world: np.ndarray, n_terms: int) -> Fit:
    """The least squared error in pixels, with this many terms of radial distortion."""
    from scipy.optimize import least_squares  # slow to import, and a search never needs it

    middle, radius = pixels.mean(), np.abs(pixels - pixels.mean()).max()
    inward, outward = _standard(world), np.linalg.inv(_standard(pixels))
    start = np.linalg.solve(outward, matrix) @ np.linalg.inv(inward)

    def camera_of(values: np.ndarray) -> Camera:
        homography = outward @ np.append(values[:8], 1).reshape(3, 3) @ inward
        centre = complex(middle + radius * complex(*values[8:10]))
        return Camera(homography, centre, float(radius), tuple(values[10:].tolist()))

    def misfits(values: np.ndarray) -> np.ndarray:
        gaps = np.nan_to_num(camera_of(values).pixels_of(world) - pixels, nan=radius)
        return np.concatenate([gaps.real, gaps.imag, _CENTRE_PULL * values[8:10]])

    first = np.append(start.ravel()[:8] / start[2, 2], np.zeros(2 + n_terms))
    camera = camera_of(least_squares(misfits, first, max_nfev=60).x)
    model, count = ("perspective and lens", 10 + n_terms) if n_terms else ("perspective", 8)
    return Fit(camera, model, count, np.abs(camera.pixels_of(world) - pixels))


def _cost(fit: Fit) -> float:
    """n ln(error^2) + k ln n + 2 k (k + 1) / (n - k - 1): BIC, with a surcharge for few points."""
    n, k = 2 * len(fit.errors), fit.n_parameters
    misfit = n * math.log(np.mean(fit.errors**2) + _FINEST_ERROR**2)
    return misfit + k * math.log(n) + 2 * k * (k + 1) / (n - k - 1)
