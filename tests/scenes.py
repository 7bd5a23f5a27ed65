"""Scenes with planted objects, and the check that a match recovers one."""

import numpy as np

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
