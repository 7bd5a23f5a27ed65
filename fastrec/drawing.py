"""Pictures of results and models. Each function returns a Matplotlib figure to show or save."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Polygon

from fastrec.geometry.poses import Pose
from fastrec.imaging.reading import ImageLike, read_image
from fastrec.lessons import Lesson
from fastrec.locating import AppearanceModel
from fastrec.locating.appearance import Appearance
from fastrec.locator import Locator
from fastrec.mixture import LevelModel
from fastrec.mixture.teaching import LevelObject
from fastrec.results import Match

if TYPE_CHECKING:
    from fastrec.recognizer import Recognizer

_COLOURS = colormaps["Set2"].colors[:7]  # type: ignore[attr-defined]
_MOST_PANELS = 24
_MOST_PIXELS = 2000  # along a side; more would only be slow


def draw_matches(scene: ImageLike, matches: Sequence[Match], axes: Axes | None = None) -> Any:
    """The scene with each match's outline, its x (red) and y (green) axes, label and score."""
    grey = read_image(scene).grey
    if axes is None:
        aspect = min(max(grey.shape[0] / grey.shape[1], 0.2), 2)
        axes = Figure((9, 9 * aspect), layout="constrained").subplots()
    _show(axes, grey)
    labels = list(dict.fromkeys(match.label for match in matches))
    for match in matches:
        colour = _COLOURS[labels.index(match.label) % len(_COLOURS)]
        axes.add_patch(Polygon(match.corners, fill=False, edgecolor=colour, linewidth=1.5))
        tips = match.view.pose.to_image(0.3 * min(match.view.shape) * np.array([1, 1j]))
        for (x, y), hue in zip(
            match.transform(np.c_[tips.real, tips.imag]), ("red", "lime"), strict=True
        ):
            axes.plot([match.x, x], [match.y, y], color=hue, linewidth=1.5)
        axes.annotate(
            f"{_name(match.label, match.viewpoint)}  {match.score:.2f}"
            + (f"  tilt {match.tilt:.0f}°" if match.tilt else ""),
            (match.x, max(match.corners[:, 1].min(), 0)),
            (0, -2),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize=8,
            parse_math=False,
            bbox={"facecolor": colour, "edgecolor": "none", "pad": 1.5, "alpha": 0.9},
            annotation_clip=False,
            in_layout=False,
        )
    return axes.figure


def draw_model(estimator: "Locator | Recognizer") -> Figure:
    """What was learnt, for up to 24 views spread over the model."""
    estimator._check_fitted()
    if isinstance(estimator, Locator):
        names = [_name(view.label, view.viewpoint) for view in estimator.views_]
    else:
        names = list(map(_name, estimator.labels_, estimator.viewpoints_))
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
            _show(axes, model.lessons[view].picture().grey)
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
    grey, view = read_image(scene).grey, locator.views_.index(match.view)
    reach = 0.4 * min(match.view.shape) * match.scale
    offsets, angles = np.linspace(-reach, reach, 81), np.linspace(-180, 180, 361)
    shifted = [
        (match.x + x, match.y + y, match.angle, match.scale) for y in offsets for x in offsets
    ]
    turned = [(match.x, match.y, angle, match.scale) for angle in angles]
    values = locator.likelihoods(grey, shifted + turned, view)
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


def draw_nearest(recognizer: "Recognizer", image: ImageLike, count: int = 5) -> Figure:
    """A query beside the taught views that are most like it."""
    nearest = recognizer.nearest_views(image, count)
    figure, (first, *panels) = _panels(1 + len(nearest))
    _show(first, read_image(image).grey)
    identity = recognizer.identify(image)
    verdict = _name(identity.label, identity.viewpoint) if identity.known else "not known"
    first.set_title(f"query: {verdict}", fontsize=9, fontweight="bold", parse_math=False)
    for axes, (view, score) in zip(panels, nearest, strict=True):
        _show(axes, recognizer.model_.lessons[view].picture().grey)
        name = _name(recognizer.labels_[view], recognizer.viewpoints_[view])
        axes.set_title(f"{name}  {score:.2f}", fontsize=9, parse_math=False)
    return figure


def _name(label: Any, viewpoint: float | None) -> str:
    return str(label) if viewpoint is None else f"{label} at {viewpoint:.0f}°"


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 6)
    rows, inches = math.ceil(count / columns), 2.0 if count > 3 else 4.0
    figure = Figure((inches * columns, inches * 1.1 * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def _show(axes: Axes, grey: np.ndarray) -> None:
    (height, width), skip = grey.shape, math.ceil(max(grey.shape) / _MOST_PIXELS)
    axes.imshow(grey[::skip, ::skip], cmap="gray", extent=(-0.5, width - 0.5, height - 0.5, -0.5))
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
