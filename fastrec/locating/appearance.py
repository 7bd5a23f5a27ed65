"""What the search knows about one view. Positions are in taught pixels from the object's centroid.

Each record is an array of length one, so that those of many views can be stacked.
"""

from typing import NamedTuple

import numpy as np

from fastrec.geometry.poses import Pose
from fastrec.jit.simd import LANES

N_VOTERS = 64
N_EDGE_POINTS = 128
N_PATCHES = 64
COARSE_BLOCKS, FINE_BLOCKS = 64, 256  # the most, of `LANES` points each
MAX_REACH = 500  # steps from the centroid to a voter
UNIT = 8192  # a point's values are stored in these parts

# `direction` is that of the gradient, in turns. `signed` is 0 where it might be the opposite too.
VOTERS = np.dtype([(name, "f4", N_VOTERS) for name in ("x", "y", "direction", "signed")])
EDGE_POINTS = np.dtype(
    [(name, "f4", N_EDGE_POINTS) for name in ("x", "y", "normal_x", "normal_y", "signed")]
)
BLOCK = np.dtype(
    [
        ("column", "i2", LANES),  # in the layer's plane; all the rest are in `UNIT`s
        ("row", "i2", LANES),
        ("grey", "i2", LANES),
        ("slope_x", "i2", LANES),
        ("slope_y", "i2", LANES),
        ("curve", "i2", LANES),  # half the Laplacian: the change of grey under a unit of blur
        ("ground", "i2", LANES),  # the share of the pixel that shows the ground
        ("ground_x", "i2", LANES),  # the gradient of that share
        ("ground_y", "i2", LANES),
        ("taught_ground", "i2", LANES),  # the grey just outside
        ("trust", "i2", LANES),
    ]
)
LAYOUT = np.dtype(
    [
        ("step", "i8"),  # of the plane that the points lie in
        ("zero_x", "f8"),  # where its first pixel lies
        ("zero_y", "f8"),
        ("radius", "f8"),  # of the farthest point
        ("n_patches", "i8"),
        ("patch_blocks", "i8"),  # blocks in each patch
        ("spacing", "f8"),  # between neighbouring patches
        ("grain", "f8"),  # the share of noise in the points' gradient energy
        ("patch_x", "f4", N_PATCHES),
        ("patch_y", "f4", N_PATCHES),
        ("patch_weight", "f4", N_PATCHES),  # in the score; they sum to one
    ]
)


class Layers(NamedTuple):
    """Grey points for refining, patch after patch: (n,) `LAYOUT`s and (n, capacity) `BLOCK`s."""

    layouts: np.ndarray
    blocks: np.ndarray


class Appearance(NamedTuple):
    """The features of one view."""

    step: int  # of the plane in which it votes and snaps
    origin: Pose  # of the object, relative to the centroid
    own_votes: float  # the share of the most possible votes that the template itself gets
    voters: np.ndarray
    edge_points: np.ndarray
    coarse: Layers  # for the score
    fine: Layers | None  # for the final pose; a solid never matches so exactly
