"""Voting only where a scene has edges that its sure matches leave unexplained."""

import numpy as np
from scipy import ndimage

from fastrec.geometry.motion import matrix_of, project
from fastrec.imaging.gradients import Gradients, inside_border
from fastrec.imaging.pyramid import from_plane
from fastrec.locating import tuning
from fastrec.locating.search.propose.grid import Grid
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import Level

Box = tuple[float, float, float, float]  # left, top, right and bottom


def leftovers(query: Query, hypotheses: np.ndarray, grids: list[Grid]) -> Box | None:
    """The box round the edges away from the true copies, if these grids might vote for them."""
    sure = hypotheses.compress(hypotheses["score"] >= tuning.UNDOUBTED_SCORE)
    finest = {g.channel: g.step for g in reversed(grids) if query.scene.colours or not g.channel}
    levels = [query.scene.level(step, channel) for channel, step in finest.items()]
    edges = np.concatenate([[], *(_unexplained(query, sure, level) for level in levels)])
    if len(edges) < tuning.LEFTOVER_PIXELS:
        return None
    return edges.real.min(), edges.imag.min(), edges.real.max(), edges.imag.max()


def _unexplained(query: Query, matches: np.ndarray, level: Level) -> np.ndarray:
    shape = len(level.plane.data), level.plane.data.shape[1] // level.plane.depth
    strength = inside_border(Gradients.of(level.plane).strength, shape)
    rows, columns = np.nonzero(strength > tuning.LEFTOVER_SLOPE * level.floor)
    edges = from_plane(columns + 1j * rows, level.step)
    for sure in matches:
        if portrait := query.library.appearances[sure["view_number"]].portrait:
            margin = tuning.LEFTOVER_MARGIN * level.step // portrait.step + 1
            near = ndimage.maximum_filter(np.pad(portrait.cover > 0, margin + 1), 2 * margin + 1)
            corner = portrait.zero - (margin + 1) * portrait.step * (1 + 1j)
            back = np.linalg.inv(sure["matrix"] @ matrix_of(corner, portrait.step))
            x, y = project(back / back[2, 2], edges.real, edges.imag)
            edges = edges[~ndimage.map_coordinates(near, [y, x], order=0)]
    return np.asarray(edges)
