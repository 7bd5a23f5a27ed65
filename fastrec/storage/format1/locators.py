"""Format 1's locators. A flat view kept its pooled template, and a paper's view its mixtures."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.stats import multivariate_normal

from fastrec.cache import FAR, Cache, require
from fastrec.geometry.poses import Pose
from fastrec.imaging.decoding import check_size
from fastrec.lessons import Blend, Lesson
from fastrec.parallel.batches import stream
from fastrec.repertoire import Role, role_arrays
from fastrec.storage.archive import label_from
from fastrec.storage.format1.turntables import CheckLayer, repainted
from fastrec.storage.records import ModelFile

_NO_PIXELS = np.zeros((0, 0))
_LARGEST_PAINTING = 256  # pixels a side at which mixtures are evaluated


def migrated(
    header: dict[str, Any], cache: Cache, labels: list[Hashable], viewpoints: list[float | None]
) -> ModelFile:
    """A lesson for each view."""
    rows = cache.array("images", float, (len(labels), 5), -FAR, FAR).tolist()
    blanks = [
        Lesson(label, _NO_PIXELS, (int(height), int(width)), None, Pose(*pose), viewpoint)
        for label, viewpoint, (height, width, *pose) in zip(labels, viewpoints, rows, strict=True)
    ]
    for each in blanks:
        require(min(each.shape) > 0, "an image has no size")
        check_size(*each.shape[::-1])
    priors = [(label_from(label), prior) for label, prior in header["priors"]]
    if header["method"] != "paper":
        return ModelFile("locator", header["method"], {}, _from_gradients(cache, blanks), priors)
    options = dict(zip(("n_samples", "n_levels", "n_components"), header["options"], strict=True))
    features = {
        "quantiser": cache.array("quantiser", float, (options["n_levels"],)),
        "mixtures": cache.array("mixtures", np.float32, (len(labels), None, 6, None)),
        "objects": cache.array("objects", float, (len(labels), 4), -FAR, FAR),
    }
    lessons = [
        _from_mixtures(blank, features["quantiser"], mixtures, complex(x, y), radius)
        for blank, mixtures, (x, y, radius, _) in zip(
            blanks, features["mixtures"], features["objects"], strict=True
        )
    ]
    features |= role_arrays(Role(n, n, each.own_pose) for n, each in enumerate(lessons))
    return ModelFile("locator", "paper", options, lessons, priors, 1, features)


def _from_gradients(cache: Cache, blanks: list[Lesson]) -> list[Lesson]:
    count = len(blanks)
    origins = cache.array("views", float, (count, 5), -FAR, FAR)[:, 1:3] @ [1, 1j]
    points = cache.array("check/points", np.int16, (count, 11, 1024))
    frames = cache.array("check/frame", float, (count, 8))
    solids = [n for n, blank in enumerate(blanks) if blank.viewpoint is not None]
    layers = (CheckLayer(blanks[n], origins[n], points[n], frames[n]) for n in solids)
    painted = dict(zip(solids, stream(repainted, layers), strict=True))
    return [painted.get(n) or _from_template(cache, n, blank) for n, blank in enumerate(blanks)]


def _from_template(cache: Cache, view: int, blank: Lesson) -> Lesson:
    name = f"templates/{view}"
    grey = cache.array(f"{name}/grey", np.float32, (None, None), 0, 1)
    mask = cache.array(f"{name}/mask", bool, grey.shape)
    left, top, n_images = map(int, cache.array(f"{name}/facts", float, (6,), -FAR, FAR)[3:])
    inside = 0 <= top <= blank.shape[0] - len(grey) and 0 <= left <= blank.shape[1] - grey.shape[1]
    require(inside, f"{name} lies outside its image")
    scatter = np.zeros_like(grey)
    if n_images > 1:
        scatter = cache.array(f"{name}/scatter", np.float32, grey.shape, 0)
    blend = Blend(max(n_images, 1), scatter)
    return blank._replace(pixels=grey, mask=mask, corner=complex(left, top), blend=blend)


def _from_mixtures(
    blank: Lesson, quantiser: np.ndarray, mixtures: np.ndarray, anchor: complex, radius: float
) -> Lesson:
    """Each pixel near the object gets the grey of its likeliest level, or else the backdrop's."""
    centre, reach = blank.own_pose.to_image(anchor), 1.2 * radius
    rows, columns = (
        np.arange(max(int(at - reach), 0), min(int(at + reach) + 1, side))
        for at, side in zip((centre.imag, centre.real), blank.shape, strict=True)
    )
    skip = max(len(rows), len(columns)) // _LARGEST_PAINTING + 1
    at = blank.own_pose.to_object(columns[::skip] + 1j * rows[::skip, None]) - anchor
    chances = np.zeros((len(mixtures), *at.shape))
    for chance, mixture in zip(chances, mixtures, strict=True):
        for area, x, y, xx, xy, yy in mixture.T[mixture[0] > 0]:
            gaussian = multivariate_normal([x, y], [[xx, xy], [xy, yy]])
            chance += area * gaussian.pdf(np.dstack([at.real, at.imag]))
    backdrop, tolerance, *thresholds = quantiser
    bounds = np.array(thresholds or [backdrop + 4 * tolerance])
    greys = np.convolve(
        [bounds[0] - tolerance, *bounds, bounds[-1] + tolerance], [0.5, 0.5], "valid"
    )
    grey = np.where(chances.sum(axis=0) > 0.5, greys[chances.argmax(axis=0)], backdrop)
    pixels = grey.repeat(skip, 0).repeat(skip, 1)[: len(rows), : len(columns)].astype(np.float32)
    return blank._replace(pixels=pixels, corner=complex(columns[0], rows[0]))
