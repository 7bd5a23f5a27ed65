"""Views of one solid object: which of them lead the search, and what lies between two of them."""

import numpy as np

from fastrec.mixture.gradients import snapping
from fastrec.mixture.gradients.features import Features
from fastrec.mixture.poses import WIDEST_GAP, Found, Pose, wrapped

_ALIKE = 0.8
_SAME_VIEW = 0.97  # a score from which a scene is taken to show the very view


def followers_of(features: list[Features], ring: list[int]) -> dict[int, list[int]]:
    """Split views, in the order of their viewpoints, into runs that look like the run's leader."""
    runs, start = {}, 0
    while start < len(ring):
        leader = _last_alike(features, ring, start)
        stop = _last_alike(features, ring, leader) + 1
        runs[ring[leader]], start = ring[start:stop], stop
    return runs


def _last_alike(features: list[Features], ring: list[int], start: int) -> int:
    last = start
    while (
        last + 1 < len(ring) and _likeness(features[ring[start]], features[ring[last + 1]]) > _ALIKE
    ):
        last += 1
    return last


def _likeness(first: Features, second: Features) -> float:
    """The share of one view's edge points that the other has too, within a pixel of their plane."""
    (here, normals), (there, others) = _edges(first), _edges(second)
    gaps = (there - here[:, None]) * normals[:, None].conj() / first.step
    near = (np.abs(gaps.real) < 0.8) & (np.abs(gaps.imag) < 3)
    return float(
        (near & (np.abs((others * normals[:, None].conj()).imag) < 0.4)).any(axis=1).mean()
    )


def _edges(features: Features) -> tuple[np.ndarray, np.ndarray]:
    x, y, normal_x, normal_y = features.edge_points[: snapping.SIGNED]
    return features.origin.to_object(x + 1j * y), (normal_x + 1j * normal_y) / features.origin.turn


def between(best: Found, pose: Pose, viewpoint: float, score: float) -> Found:
    """Move a match towards that of the next view round the object, by how well each fits.

    A scene between two views pulls their poses in opposite directions, so the errors cancel.
    """
    assert best.viewpoint is not None
    if abs(wrapped(viewpoint - best.viewpoint)) > WIDEST_GAP:
        return best
    near, far = max(_SAME_VIEW - best.score, 0), max(_SAME_VIEW - score, 1e-9)
    share = near / (near + far)
    gaps = np.subtract(pose, best.pose)
    gaps[2] = wrapped(gaps[2])
    x, y, angle, scale = (best.pose + share * gaps).tolist()
    std_x, std_y, std_angle = np.hypot(best.std, share * gaps[:3]).tolist()
    return best._replace(
        pose=Pose(x, y, wrapped(angle), scale),
        std=(std_x, std_y, std_angle),
        viewpoint=(best.viewpoint + share * wrapped(viewpoint - best.viewpoint)) % 360,
    )
