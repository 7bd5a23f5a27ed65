"""Pictures of results and models. Each function returns a Matplotlib figure to show or save."""

from __future__ import annotations  # some name modules that are slow to import

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from fastrec import overlays
from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import ImageLike, read_pixels
from fastrec.lessons import Lesson
from fastrec.locating import AppearanceModel
from fastrec.locating.appearance import Appearance
from fastrec.locator import Locator
from fastrec.mixture import LevelModel
from fastrec.mixture.teaching import LevelObject
from fastrec.results import Match, NearMiss

if TYPE_CHECKING:
    from fastrec.recognizer import Recognizer

_MOST_PANELS = 24
_LEAST_PIXELS, _PANEL_PIXELS, _DOTS_AN_INCH = 1000, 500, 120  # the first two along a side


def draw_matches(
    scene: ImageLike,
    matches: Sequence[Match],
    axes: Axes | None = None,
    *,
    locator: Locator | None = None,
    misses: Sequence[NearMiss] = (),
) -> Any:
    """The scene with each match's outline, place, x axis, label and score, and any near misses.

    Given the `locator`, it also shows which taught edges were found (green) and which not (red).
    """
    if locator is None:
        pixels = read_pixels(scene)[0]
        picture, zoom = overlays.overlay_of(pixels, matches, (), misses, _LEAST_PIXELS)
    else:
        pixels = overlays.pixels_for(locator, scene)
        picture, zoom = overlays.with_edges(locator, pixels, matches, misses, _LEAST_PIXELS)
    return _figure_of(picture, zoom, axes)


def draw_model(estimator: Locator | Recognizer) -> Figure:
    """What was learnt, for up to 24 views spread over the model."""
    estimator._check_fitted()
    if isinstance(estimator, Locator):
        names = [_name(view.label, view.viewpoint) for view in estimator.views_]
    else:
        names = list(map(_name, estimator.labels_, estimator.viewpoints_, strict=True))
    chosen = np.unique(np.linspace(0, len(names) - 1, _MOST_PANELS).round().astype(int))
    figure, panels = _panels(len(chosen))
    model = estimator.model_
    for axes, view in zip(panels, chosen, strict=True):
        if isinstance(model, LevelModel):
            _draw_gaussians(axes, model.objects[view])
        elif isinstance(model, AppearanceModel):
            seed = model.views[view].seed
            pose = model.repertoire.roles[seed].pose
            _draw_edges(axes, model.repertoire.features[seed], model.lessons[seed], pose)
        else:
            pixels = np.asarray(model.lessons[view].pixels)
            zoom = min(_PANEL_PIXELS / max(pixels.shape), 1)
            _show(axes, overlays.displayable(pixels, zoom), zoom)
        axes.set_title(names[view], fontsize=9, parse_math=False)
    notes = [f"{len(chosen)} of {len(names)} views."] if len(chosen) < len(names) else []
    if isinstance(model, LevelModel):
        notes.append("Gaussians, from dark levels (blue) to light (yellow).")
    elif isinstance(estimator, Locator):
        notes.append("Edges: orange inside, cyan on the outline.")
    figure.supxlabel(" ".join(notes), fontsize=9)
    return figure


def draw_likelihood(locator: Locator, scene: ImageLike, match: Match) -> Figure:
    """How well the match's view fits the scene over position, and over angle."""
    view = locator.views_.index(match.view)
    reach = 0.4 * min(match.view.shape) * match.scale
    offsets, angles = np.linspace(-reach, reach, 81), np.linspace(-180, 180, 361)
    shifted = [
        (match.x + x, match.y + y, match.angle, match.scale) for y in offsets for x in offsets
    ]
    turned = [(match.x, match.y, angle, match.scale) for angle in angles]
    values = locator.likelihoods(scene, shifted + turned, view)
    measure = (
        "log-likelihood" if isinstance(locator.model_, LevelModel) else "share of edges that agree"
    )

    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    extent = match.x - reach, match.x + reach, match.y + reach, match.y - reach
    figure.colorbar(
        left.imshow(values[: len(shifted)].reshape(81, 81), extent=extent), label=measure
    )
    left.set(xlabel="x (pixels)", ylabel="y (pixels)", title=f"at {match.angle:.1f}°")
    right.plot(angles, values[len(shifted) :])
    right.set(xlabel="angle (degrees)", ylabel=measure, title=f"at ({match.x:.1f}, {match.y:.1f})")
    figure.suptitle(_name(match.label, match.viewpoint), parse_math=False)
    return figure


def draw_nearest(recognizer: Recognizer, image: ImageLike, count: int = 5) -> Figure:
    """A query beside the taught views that are most like it."""
    return _figure_of(overlays.identified(recognizer, image, count)[1])


def _figure_of(picture: np.ndarray, zoom: float = 1, axes: Axes | None = None) -> Any:
    if axes is None:
        width = min(max(picture.shape[1] / _DOTS_AN_INCH, 6), 16)
        axes = Figure((width, width * min(max(len(picture) / picture.shape[1], 0.1), 3))).add_axes(
            (0, 0, 1, 1)
        )
    _show(axes, picture, zoom)
    return axes.figure


def _name(label: Any, viewpoint: float | None) -> str:
    return str(label) if viewpoint is None else f"{label} at {viewpoint:.0f}°"


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 6)
    rows, inches = math.ceil(count / columns), 2.0 if count > 3 else 4.0
    figure = Figure((inches * columns, inches * 1.1 * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def _show(axes: Axes, picture: np.ndarray, zoom: float) -> None:
    """In the coordinates of the image that was zoomed."""
    bottom, right = (side / zoom - 0.5 for side in picture.shape[:2])
    axes.imshow(picture, extent=(-0.5, right, bottom, -0.5))
    axes.set_autoscale_on(False)
    axes.set_axis_off()


def _draw_gaussians(axes: Axes, known: LevelObject) -> None:
    """Each component at 1.7 standard deviations, darker for darker levels."""
    for level, mixture in enumerate(known.mixtures):
        shade = colormaps["cividis"](level / max(len(known.mixtures) - 1, 1))
        for _, x, y, var_x, cov, var_y in mixture.T[mixture[0] > 0]:
            variances, directions = np.linalg.eigh([[var_x, cov], [cov, var_y]])
            width, height = 3.4 * np.sqrt(variances)
            angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
            axes.add_patch(Ellipse((x, y), width, height, angle=angle, color=shade, alpha=0.75))
    axes.set(xlim=(-known.radius, known.radius), ylim=(known.radius, -known.radius), aspect=1)
    axes.set_axis_off()


def _draw_edges(axes: Axes, appearance: Appearance, lesson: Lesson, pose: Pose) -> None:
    """A view's first lesson, in whose whole image the object has `pose`, under its edge points."""
    grey, mask = lesson.picture()
    first = lesson.corner - pose.place + appearance.origin.place - (0.5 + 0.5j)
    extent = first.real, first.real + grey.shape[1], first.imag + len(grey), first.imag
    axes.imshow(np.where(np.asarray(mask), grey, np.nan), cmap="gray", extent=extent)
    x, y, normal_x, normal_y, signed = appearance.edge_points[0]
    along = 0.6 * appearance.step * np.column_stack([-normal_y, normal_x])
    ends = np.column_stack([x, y])[:, None] + np.stack([-along, along], axis=1)
    axes.add_collection(
        LineCollection(list(ends), colors=np.where(signed, "orange", "cyan").tolist())
    )
    reach = 1.08 * float(np.abs(ends).max())
    axes.set(xlim=(-reach, reach), ylim=(reach, -reach), xticks=[], yticks=[], facecolor="#3d4f6b")
