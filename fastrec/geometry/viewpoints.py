"""Viewpoints, in degrees round a solid, and what lies between two taught ones."""

from typing import NamedTuple

from fastrec.geometry.poses import wrapped

WIDEST_GAP = 60  # degrees between two views that have enough in common to interpolate


class Sighting(NamedTuple):
    """A taught viewpoint, and how far its score falls short of a perfect one."""

    viewpoint: float
    misfit: float


def between(best: Sighting, other: Sighting) -> tuple[float, float]:
    """The viewpoint of an image that fits two views, and the share of the way to the other.

    Misfit grows about evenly with the angle, so share = best / (best + other), at most a half.
    """
    gap, near, far = wrapped(other.viewpoint - best.viewpoint), best.misfit, other.misfit
    share = min(near / (near + max(far, 0)), 0.5) if near > 0 and abs(gap) <= WIDEST_GAP else 0
    return (best.viewpoint + share * gap) % 360, share
