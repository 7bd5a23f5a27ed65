"""The figures of Niemann and Hornegger that `fastrec.drawing` does not draw."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import multivariate_normal

from fastrec import Pose
from fastrec.drawing import draw_matches
from fastrec.mixture.fitting import merged_clusters

LEVEL = 0


def _density(known, pose, shape):
    rows, columns = np.indices(shape)
    at = pose.to_object(columns + 1j * rows) - known.anchor
    return [
        sum(
            area
            * multivariate_normal([x, y], [[xx, xy], [xy, yy]]).pdf(np.dstack([at.real, at.imag]))
            for area, x, y, xx, xy, yy in mixture.T
        )
        for mixture in known.mixtures
    ]


def _found(locator, scene):
    (match,) = locator.locate(scene, min_score=0)
    return match, _density(
        locator.model_.objects[0], Pose(match.x, match.y, match.angle), scene.shape
    )


def level_density(locator, scene):
    figure = Figure((10, 4), layout="constrained")
    draw_matches(scene, [], figure.add_subplot(1, 2, 1))
    axes = figure.add_subplot(1, 2, 2, projection="3d", xlabel="x", ylabel="y")
    rows, columns = np.indices(scene.shape)
    axes.plot_surface(
        columns, rows, _found(locator, scene)[1][LEVEL], cmap="viridis", rcount=120, ccount=160
    )
    axes.invert_yaxis()
    return figure


def structure(locator, scene):
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    rows, columns = np.nonzero(locator.model_.quantiser(scene) == LEVEL)
    points = columns + 1j * rows
    clusters = merged_clusters(points, locator.model_.n_components)
    centres = [points[clusters == n].mean() for n in range(clusters.max() + 1)]
    y, x = np.indices(scene.shape)
    left.imshow(np.abs((x + 1j * y)[..., None] - centres).argmin(axis=2), cmap="tab20")
    left.plot(columns, rows, "k,")
    right.imshow(_found(locator, scene)[1][LEVEL])
    return figure


def reprojected(locator, scenes):
    figure = Figure((10, 4), layout="constrained")
    for axes, scene in zip(figure.subplots(1, 2), scenes, strict=True):
        match, densities = _found(locator, scene)
        draw_matches(scene, [], axes)
        axes.contour(sum(densities), [0.4], colors="orange")
        axes.set_title(f"({match.x:.1f}, {match.y:.1f}) at {match.angle:.1f}°")
    return figure


def errors(samples, components, grid):
    figure = Figure((6, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="sample points", ylabel="mean angle error (degrees)")
    for count, row in zip(components, grid, strict=True):
        axes.loglog(samples, row, "o-", label=f"{count} components a level")
    axes.set_xticks(samples, samples)
    axes.set_xticks([], minor=True)
    axes.legend()
    return figure
