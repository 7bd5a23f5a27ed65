"""Scenes with planted objects, and the check that a match recovers one."""

import numpy as np
from scipy import ndimage

from fastrec.geometry.poses import Pose, wrapped
from fastrec.synthetic import BACKDROP, photographed, sample_photograph


def scene_of(*planted, shape=(240, 320), ground=None, noise=2, seed=0):
    scene = np.full(shape, BACKDROP) if ground is None else sample_photograph(ground, shape)
    for cutout, pose in planted:
        cutout.paste(scene, Pose(*pose))
    return photographed(scene, noise, seed)


def assert_pose(match, pose, pixels, degrees):
    assert np.hypot(match.x - pose[0], match.y - pose[1]) <= pixels, match
    assert abs(wrapped(match.angle - pose[2])) <= degrees, match


def bar(width, height, at=0j):
    """A shape is a test of points, given as complex numbers."""
    return lambda z: (abs((z - at).real) < width / 2) & (abs((z - at).imag) < height / 2)


def spot(radius, at=0j):
    return lambda z: abs(z - at) < radius


def painted(*planted, shape=(240, 320), ground=30, blur=0.7, noise=2, seed=0):
    """Each of `planted` is a list of (shape, grey or colour), and its pose."""
    rows, columns = (np.indices((3 * shape[0], 3 * shape[1])) - 1) / 3
    canvas = np.zeros(rows.shape + np.shape(ground)) + ground
    for layers, pose in planted:
        points = Pose(*pose).to_object(columns + 1j * rows)
        for covers, shade in layers:
            canvas[covers(points)] = shade
    canvas = canvas.reshape(shape[0], 3, shape[1], 3, *np.shape(ground)).mean(axis=(1, 3))
    return photographed(ndimage.gaussian_filter(canvas, blur, axes=(0, 1)), noise, seed)


def painted_alone(layers, shape=(121, 161), **how):
    centre = (shape[1] - 1) / 2, (shape[0] - 1) / 2, 0
    return painted((layers, centre), shape=shape, **{"noise": 1, "seed": 99} | how)


def assert_places(matches, places, pixels=1):
    """One match at each place, and no other."""
    assert len(matches) == len(places), matches
    for x, y, *_ in places:
        assert min(np.hypot(each.x - x, each.y - y) for each in matches) < pixels, matches
