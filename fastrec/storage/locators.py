"""A `Locator` as a header and arrays."""

import os
from typing import Any

import numpy as np

from fastrec import checks
from fastrec.jit.simd import LANES, padded
from fastrec.locator import Locator
from fastrec.mixture.gradients import GradientModel, alignment
from fastrec.mixture.gradients.features import MAX_REACH, Features
from fastrec.mixture.gradients.layers import CHECK_POINTS, Layer
from fastrec.mixture.gradients.snapping import N_EDGE_POINTS
from fastrec.mixture.gradients.template import Template
from fastrec.mixture.gradients.voting import N_VOTERS
from fastrec.mixture.levels import LevelModel, fitting
from fastrec.mixture.levels.model import LevelObject
from fastrec.mixture.levels.quantiser import Quantiser
from fastrec.mixture.poses import Pose, sides_of
from fastrec.mixture.pyramid import STEPS
from fastrec.results import View
from fastrec.storage.archive import Archive, label_from, require, write

Arrays = dict[str, np.ndarray]
_FAR = 1e7  # pixels


def save(locator: Locator, path: str | os.PathLike[str]) -> None:
    """Write a fitted locator."""
    model, views = locator.model_, locator.views_
    header: dict[str, Any] = {
        "estimator": "locator",
        "labels": [view.label for view in views],
        "viewpoints": [view.viewpoint for view in views],
        "priors": list(locator.priors.items()),
    }
    if isinstance(model, LevelModel):
        header |= {
            "method": "paper",
            "options": [model.n_samples, model.n_levels, model.n_components],
        }
    else:
        header |= {"method": "gradients"}
    arrays = _level_arrays(model) if isinstance(model, LevelModel) else _gradient_arrays(model)
    images = np.array([[*view.shape, *view.pose[:3]] for view in views], float)
    write(path, header, {"images": images, **arrays})


def load(archive: Archive) -> Locator:
    """The locator in an open file."""
    header = archive.header
    count = len(header["labels"])
    checks.check_view_count(count)
    labels = checks.checked_labels(map(label_from, header["labels"]), count)
    viewpoints = checks.checked_viewpoints(header["viewpoints"], count)
    images = archive.array("images", float, (count, 5), -_FAR, _FAR).tolist()
    views = [
        View(label, viewpoint, (int(height), int(width)), Pose(*pose))
        for label, viewpoint, (height, width, *pose) in zip(labels, viewpoints, images, strict=True)
    ]
    locator = Locator({label_from(label): prior for label, prior in header["priors"]})
    if header["method"] == "paper":
        return locator._hold(_level_model(archive, count), views)
    require(header["method"] == "gradients", "its method is unknown")
    return locator._hold(_gradient_model(archive, sides_of(labels, viewpoints)), views)


def _level_arrays(model: LevelModel) -> Arrays:
    assert model.quantiser is not None
    backdrop, tolerance, thresholds = model.quantiser
    return {
        "quantiser": np.array([backdrop, tolerance, *thresholds]),
        "mixtures": np.stack([each.mixtures for each in model.objects]),
        "objects": np.array(
            [[e.anchor.real, e.anchor.imag, e.radius, e.fit] for e in model.objects]
        ),
    }


def _level_model(archive: Archive, count: int) -> LevelModel:
    blank = LevelModel(*archive.header["options"][:3])
    backdrop, tolerance, *thresholds = archive.array("quantiser", float, (blank.n_levels,)).tolist()
    shape = count, blank.n_levels - 1, 6, padded(blank.n_components)
    mixtures = archive.array("mixtures", np.float32, shape, -1e9, 1e9)
    area, _, _, var_x, cov, var_y = np.moveaxis(mixtures, 2, 0)
    proper = area.min() >= 0 and var_x.min() > 0.5 and (var_x * var_y - cov * cov).min() > 0.5
    require(proper and mixtures[:, :, fitting.AREA].any(), "a component is no Gaussian")
    rows = archive.array("objects", float, (count, 4), -_FAR, _FAR)
    require(rows[:, 2].min() >= 1, "an object has no size")
    objects = [
        LevelObject(each, complex(x, y), radius, fit)
        for each, (x, y, radius, fit) in zip(mixtures, rows.tolist(), strict=True)
    ]
    quantiser = Quantiser(backdrop, tolerance, np.array(thresholds))
    return LevelModel(blank.n_samples, blank.n_levels, blank.n_components, quantiser, objects)


def _gradient_arrays(model: GradientModel) -> Arrays:
    features = model.features
    arrays = {
        "views": np.array([[each.step, *each.origin[:3], each.votes] for each in features], float),
        "voters": np.stack([each.voters for each in features]),
        "edge_points": np.stack([each.edge_points for each in features]),
    }
    polished = [each.polish for each in features if not each.side]
    for name, layers in ("check", [each.check for each in features]), ("polish", polished):
        for field, parts in zip(Layer._fields, zip(*layers, strict=True), strict=False):
            arrays[f"{name}/{field}"] = np.stack(parts)
    for view, template in model.templates.items():
        facts = [*template.pose[:3], *template.corner, template.n_images]
        named = {"grey": template.grey, "mask": template.mask, "facts": np.array(facts, float)}
        named |= {} if template.scatter is None else {"scatter": template.scatter}
        arrays |= {f"templates/{view}/{name}": array for name, array in named.items()}
    return arrays


def _gradient_model(archive: Archive, sides: list) -> GradientModel:
    count, flat = len(sides), [view for view, side in enumerate(sides) if not side]
    rows = archive.array("views", float, (count, 5), -_FAR, _FAR)
    voters = archive.array("voters", np.float32, (count, 4, N_VOTERS), -_FAR, _FAR)
    edge_points = archive.array("edge_points", np.float32, (count, 5, N_EDGE_POINTS), -_FAR, _FAR)
    require(np.isin(rows[:, 0], STEPS[:20]).all(), "a step is not one of the pyramid's")
    require(0 <= rows[:, 4].min() <= rows[:, 4].max() <= 1.01, "a share of votes is out of range")
    reach = np.hypot(voters[:, 0], voters[:, 1]).max(axis=1) / rows[:, 0]
    require(reach.max() <= MAX_REACH, "a voter lies far outside its object")
    coarse = _layers(archive, "check", count, CHECK_POINTS)
    fine = _layers(archive, "polish", len(flat), alignment.MAX_POINTS) if flat else []
    polishes = dict(zip(flat, fine, strict=True))
    features = [
        Features(
            sides[n],
            int(step),
            Pose(*origin),
            voters[n],
            votes,
            edge_points[n],
            coarse[n],
            polishes.get(n, coarse[n]),
        )
        for n, (step, *origin, votes) in enumerate(rows.tolist())
    ]
    return GradientModel({view: _template(archive, f"templates/{view}") for view in flat}, features)


def _layers(archive: Archive, name: str, count: int, capacity: int) -> list[Layer]:
    points = archive.array(f"{name}/points", np.int16, (count, 11, capacity))
    frames = archive.array(f"{name}/frame", float, (count, 8), -_FAR * 1e6, _FAR * 1e6)
    weights = archive.array(f"{name}/weights", np.float32, (count, alignment.N_PATCHES), 0, 1)
    for step, _, _, radius, n_points, size, _, grain in frames.tolist():
        whole = size >= LANES and size % LANES == 0 and n_points % size == 0
        few = whole and 0 < n_points <= min(capacity, size * alignment.N_PATCHES)
        require(
            few and step in STEPS and 0 < radius < _FAR and grain >= 0, f"{name}/frame is wrong"
        )
    return [Layer(*each) for each in zip(points, frames, weights, strict=True)]


def _template(archive: Archive, name: str) -> Template:
    grey = archive.array(f"{name}/grey", np.float32, (None, None), 0, 1)
    mask = archive.array(f"{name}/mask", bool, grey.shape)
    *pose, left, top, n_images = archive.array(f"{name}/facts", float, (6,), -_FAR, _FAR).tolist()
    require(mask.any() and n_images >= 1, f"{name} is empty")
    scatter = archive.array(f"{name}/scatter", np.float32, grey.shape, 0) if n_images > 1 else None
    return Template(grey, mask, Pose(*pose), (int(left), int(top)), int(n_images), scatter)
