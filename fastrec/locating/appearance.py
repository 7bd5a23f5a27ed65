"""What the search knows about one view. Positions are in taught pixels from the object's centroid.

Each record is an array of length one, so that those of many views can be stacked.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.geometry.poses import Pose
from fastrec.imaging.impressions import SHADES
from fastrec.jit.simd import LANES

N_VOTERS = 64
N_EDGE_POINTS = 128
N_PATCHES = 64
COARSE_BLOCKS, FINE_BLOCKS = 64, 256  # the most, of `LANES` points each
MAX_REACH = 500  # steps from the centroid to a voter
GIST_POINTS, GIST_WIDTH = 1536, 95  # the most
N_SWATCHES = 64
SNAPSHOT_POINTS = 1024  # the most
BYTE_UNIT = 64  # a gist's values are stored in these parts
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
        ("grain", "f8"),  # the share of noise in the points' gradient energy
        ("patch_x", "f4", N_PATCHES),
        ("patch_y", "f4", N_PATCHES),
        ("patch_reach", "f4", N_PATCHES),  # to its nearest neighbour, or as is usual if farther
        ("patch_weight", "f4", N_PATCHES),  # in the score; they sum to one
    ]
)
GIST = np.dtype(
    [
        ("step", "i8"),
        ("width", "i8"),  # its pixels lie row after row
        ("n_points", "i8"),
        ("zero_x", "f8"),  # where the first lies
        ("zero_y", "f8"),
        ("arm", "f8"),  # the typical distance of its edges from the centroid
        ("mass", "f8"),  # the sum of weight |a|^2, for the levelled gradient a
        ("edge_energy", "f8"),  # the sum of |a|^2
        ("n_elements", "f8"),  # independent pieces of edge
        ("least_deviations", "f8"),  # above chance, for a match in a calm scene
        ("least_agreement", "f8"),
        ("tiny_agreement", "f8"),  # the same, for a part of few pixels
        ("is_line", "i8"),  # whether it is a drawn outline
        ("is_blank", "i8"),  # whether its pattern is too fine to show in it
        ("x", "i1", GIST_POINTS),  # of a
        ("y", "i1", GIST_POINTS),
        ("weight", "i1", GIST_POINTS),
        ("inner", "i1", GIST_POINTS),  # 1 well inside the outline
        ("nearby", "i1", GIST_POINTS),  # the greatest |a|^2 within a pixel
    ]
)
# Where colour is checked, and the coarse patch that is nearest. The colours' mean is one.
SWATCHES = np.dtype(
    [(name, "f4", N_SWATCHES) for name in ("x", "y", "weight")]
    + [("colours", "f4", (N_SWATCHES, 3)), ("white", "f4"), ("patch", "i1", N_SWATCHES)]
)
# Points on a lattice round its `centre`, with an `Impression` and three weights, in 127ths.
SNAPSHOT = np.dtype(
    [
        ("step", "i8"),  # of the plane that it was taught in
        ("pitch", "i8"),  # of the lattice
        ("n_points", "i8"),
        ("size", "f8"),  # the side of a square like its box
        ("bar", "f8"),  # the least likeness of a match
        ("centre", "f8", 2),
        ("palette", "u1", math.prod(SHADES)),  # how surely each shade is the object's, in 255ths
        *(
            (name, "i1", SNAPSHOT_POINTS)
            for name in ("column", "row", "share", "doubled_x", "doubled_y", "shading")
        ),
        *((name, "i1", SNAPSHOT_POINTS) for name in ("inside", "near", "around")),
    ]
)


class Portrait(NamedTuple):
    """A flat view's grey, and the share of each pixel that it covers, as read-only bytes."""

    grey: np.ndarray
    cover: np.ndarray
    step: int
    zero: complex  # where the first pixel lies


class Layers(NamedTuple):
    """Grey points for refining, patch after patch: (n,) `LAYOUT`s and (n, capacity) `BLOCK`s."""

    layouts: np.ndarray
    blocks: np.ndarray


class Appearance(NamedTuple):
    """The features of one view."""

    step: int  # of the plane in which it votes and snaps
    in_relief: bool  # whether it does so by the relief of a pattern that is too fine for that plane
    origin: Pose  # of the object, relative to the centroid
    own_votes: float  # the share of the most possible votes that the template itself gets
    voters: np.ndarray
    edge_points: np.ndarray
    gist: np.ndarray
    swatches: np.ndarray
    coarse: Layers  # for the fit of a copy
    fine: Layers | None  # for the final pose; a solid never matches so exactly
    portrait: Portrait | None  # to tell it from its rivals; a solid has none
    channel: int
    symmetry: int  # as `Match.symmetry`
    landmarks: dict[int, np.ndarray]  # by ring of tilt; all but the first are found when needed
    snapshot: np.ndarray | None = None  # if it is one of many boxes round a solid
