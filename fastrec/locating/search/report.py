"""From the chosen hypotheses to results: the final pose, its errors and the viewpoint."""

import math

import numpy as np

from fastrec.geometry.motion import deformation_of, place_of, set_similarity, turn_of
from fastrec.geometry.poses import Pose, wrapped
from fastrec.geometry.viewpoints import Sighting, between
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.search.errors import Errors, errors_of
from fastrec.locating.search.query import Query
from fastrec.locating.search.refine import polish
from fastrec.locating.search.select import Choice
from fastrec.locating.search.verify import agreement_of
from fastrec.parallel import even_slices, thread_map
from fastrec.protocols import Found

_FIRST = np.zeros(1, np.intp)


def report(query: Query, hypotheses: np.ndarray, choices: list[Choice]) -> list[Found]:
    """A result for each choice."""

    def work(part: slice) -> list[Found]:
        return [_found(query, hypotheses, choice) for choice in choices[part]]

    if len(choices) < 2 * tuning.MATCHES_A_THREAD:
        return work(slice(None))
    return [found for part in thread_map(work, even_slices(len(choices))) for found in part]


def _found(query: Query, hypotheses: np.ndarray, choice: Choice) -> Found:
    library, (winner, *others) = query.library, choice.members
    views, scores = hypotheses["view_number"], hypotheses["score"]
    view, evidence = views.item(winner), dict[int, float]()
    pose, std = _final_pose(query, hypotheses[winner : winner + 1], view)
    for index, value in choice.evidence.items():
        evidence[views.item(index)] = max(value, evidence.get(views.item(index), -math.inf))
    score, symmetry = scores.item(winner), library.appearances[view].symmetry
    found = Found(
        view,
        pose,
        std,
        score,
        evidence,
        viewpoint=library.turntables.viewpoints.get(view),
        symmetry=symmetry,
        fit=hypotheses["fit"].item(winner),
        untried=evidence[view] - tuning.UNTRIED_EVIDENCE * (score**2 - tuning.MIN_SCORE**2),
    )
    if symmetry > 1 or len(choice.evidence) > 1:
        found = _with_other_angles(query, hypotheses, choice, found)
    matrices = hypotheses["matrix"]
    if view not in library.neighbours:
        return found
    for index in sorted(others, key=hypotheses["fit"].item, reverse=True):
        twist = abs(turn_of(matrices[index]) / turn_of(matrices[winner]) - 1)
        if views[index] in library.neighbours[view] and twist < tuning.SAME_TURN:
            best, other = (
                Sighting(
                    library.turntables.viewpoints[views.item(n)],
                    tuning.SAME_VIEW - hypotheses["fit"].item(n),
                )
                for n in (winner, index)
            )
            pose = query.pose_of(views.item(index), matrices[index].tolist())
            return _moved_towards(found, pose, *between(best, other))
    return found


def _final_pose(query: Query, scored: np.ndarray, view: int) -> tuple[Pose, Errors]:
    """The pose of an array of one hypothesis, polished unless that spoils what was scored."""
    appearance, polished = query.library.appearances[view], scored.take(_FIRST)
    polish(query, polished, appearance.fine or appearance.coarse)
    before = scored["matrix"][0].tolist()
    after = _similarity(polished["matrix"][0].tolist(), appearance)
    pose, (gist_step, _) = query.pose_of(view, after), query.library.steps[view].tolist()
    moved = abs(place_of(after) - place_of(before))
    moved += abs(turn_of(after) - turn_of(before)) * query.library.radii.item(view)
    if not query.options.allows_angle(pose.angle) or not (
        moved < tuning.SMALL_MOVE * gist_step * pose.scale
        or not appearance.fine
        or agreement_of(query, polished) > scored["agreement"].item() - tuning.POLISH_LOSS
    ):
        pose = query.pose_of(view, before)
        return pose, errors_of(appearance, None, pose)
    return pose, errors_of(appearance, polished[0], pose)


def _similarity(matrix: list[list[float]], appearance: Appearance) -> list[list[float]]:
    """The similarity nearest to an affine matrix on the object, so a long one's length counts."""
    if abs(deformation := deformation_of(matrix)) < 1e-9:
        return matrix
    layout = appearance.coarse.layouts[0]
    points, nearest = layout["patch_x"] + 1j * layout["patch_y"], np.empty((3, 3))
    elongation = complex(np.vdot(points, points.conj()) / (np.vdot(points, points).real + 1e-9))
    set_similarity(nearest, place_of(matrix), turn_of(matrix) + deformation * elongation)
    return nearest.tolist()


def _with_other_angles(query: Query, hypotheses: np.ndarray, choice: Choice, found: Found) -> Found:
    """Widen the errors by the poses of the same view that are about as likely."""
    library, pose, winner = query.library, found.pose, choice.members[0]
    others: list[tuple[float, Pose]] = []
    for index, value in choice.evidence.items():
        view = hypotheses["view_number"].item(index)
        odds = math.exp(min(value - choice.evidence[winner], 0))
        same = library.sources[view] == library.sources[found.view]
        if index != winner and same and odds > tuning.LIKELY_ANGLE:
            others.append((odds, query.pose_of(view, hypotheses["matrix"][index].tolist())))
    centre = pose.to_image(library.appearances[found.view].origin.to_object(0))
    for n in range(1, found.symmetry):
        turned = Pose(centre.real, centre.imag, 360 * n / found.symmetry)
        place = turned.to_image(pose.place - centre)
        if query.options.allows_angle(pose.angle + turned.angle):
            others.append((1.0, Pose(place.real, place.imag, pose.angle + turned.angle)))
    if not others:
        return found
    gaps = np.array(
        [(x - pose.x, y - pose.y, wrapped(a - pose.angle)) for _, (x, y, a, _) in others]
    )
    shares = np.array([each for each, _ in others])
    x, y, angle = np.sqrt(np.square(found.std) + shares @ gaps**2 / (1 + shares.sum())).tolist()
    return found._replace(std=(x, y, angle))


def _moved_towards(found: Found, other: Pose, viewpoint: float, share: float) -> Found:
    """A scene between two views pulls their poses in opposite directions, so the errors cancel."""
    gaps = np.subtract(other, found.pose)
    gaps[2] = wrapped(gaps[2])
    x, y, angle, scale = (found.pose + share * gaps).tolist()
    std_x, std_y, std_angle = np.hypot(found.std, share * gaps[:3]).tolist()
    pose = Pose(x, y, wrapped(angle), scale)
    return found._replace(pose=pose, std=(std_x, std_y, std_angle), viewpoint=viewpoint)
