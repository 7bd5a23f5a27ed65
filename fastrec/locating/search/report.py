"""From the chosen hypotheses to results: the final pose, its errors and the viewpoint."""

import numpy as np

from fastrec.geometry.motion import pose_under, turn_of
from fastrec.geometry.poses import Pose, wrapped
from fastrec.geometry.uncertainty import standard_errors
from fastrec.geometry.viewpoints import Sighting, between
from fastrec.locating import tuning
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import polish
from fastrec.locating.search.select import Choice, evidence_of
from fastrec.parallel import even_slices, thread_map
from fastrec.protocols import Found

_CENTROID = Pose(0, 0, 0)


def report(query: Query, hypotheses: np.ndarray, choices: list[Choice]) -> list[Found]:
    """A result for each choice."""

    def work(part: slice) -> list[Found]:
        return [_found(query, hypotheses.take(choice)) for choice in choices[part]]

    if len(choices) < 2 * tuning.MATCHES_A_THREAD:
        return work(slice(None))
    return [found for part in thread_map(work, even_slices(len(choices))) for found in part]


def _found(query: Query, rivals: np.ndarray) -> Found:
    """The result for the first of some hypotheses about one object."""
    views, scores = rivals["view_number"].tolist(), rivals["score"].tolist()
    matrices = rivals["matrix"]
    library, view = query.library, views[0]
    pose, std = _polished(query, rivals[:1], view)
    evidence = dict(zip(views[::-1], map(evidence_of, scores[::-1]), strict=True))
    found = Found(view, pose, std, scores[0], evidence, library.turntables.viewpoints.get(view))
    for n in range(1, len(views)) if view in library.neighbours else ():
        twist = abs(turn_of(matrices[n]) / turn_of(matrices[0]) - 1)
        if views[n] in library.neighbours[view] and twist < tuning.SAME_TURN:
            best, other = (
                Sighting(library.turntables.viewpoints[views[k]], tuning.SAME_VIEW - scores[k])
                for k in (0, n)
            )
            return _moved_towards(
                found, query.pose_of(views[n], matrices[n]), *between(best, other)
            )
    return found


def _polished(
    query: Query, winner: np.ndarray, view: int
) -> tuple[Pose, tuple[float, float, float]]:
    """The final pose of an array of one hypothesis, and its standard errors."""
    appearance, n_free = query.library.appearances[view], query.motion.value
    layers = appearance.fine or appearance.coarse
    polish(query, winner, layers)
    layout, matrix = layers.layouts[0], winner["matrix"][0].tolist()
    correlation = tuning.CORRELATION if layout["step"] == 1 else tuning.SHRUNKEN_CORRELATION
    pose = query.pose_of(view, matrix)
    return pose, standard_errors(
        information=winner["information"][0, :n_free, :n_free] / correlation,
        doubt=tuning.PIXELATION + tuning.GRAIN_DOUBT * float(layout["grain"]),
        radius=float(layout["radius"]),
        pose=pose,
        anchor=pose_under(matrix, _CENTROID, query.scene.corner),
    )


def _moved_towards(found: Found, other: Pose, viewpoint: float, share: float) -> Found:
    """A scene between two views pulls their poses in opposite directions, so the errors cancel."""
    gaps = np.subtract(other, found.pose)
    gaps[2] = wrapped(gaps[2])
    x, y, angle, scale = (found.pose + share * gaps).tolist()
    std_x, std_y, std_angle = np.hypot(found.std, share * gaps[:3]).tolist()
    pose = Pose(x, y, wrapped(angle), scale)
    return found._replace(pose=pose, std=(std_x, std_y, std_angle), viewpoint=viewpoint)
