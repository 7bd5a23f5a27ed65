"""From the chosen hypotheses to results: a pose, its rivals and the viewpoint."""

import math

import numpy as np

from fastrec.geometry.motion import matrix_of, turn_of
from fastrec.geometry.poses import Pose, wrapped
from fastrec.geometry.viewpoints import Sighting, between
from fastrec.locating import tuning
from fastrec.locating.search.polish import Placement, final_poses
from fastrec.locating.search.query import Query
from fastrec.locating.search.select import Choice
from fastrec.protocols import Found


def report(query: Query, hypotheses: np.ndarray, choices: list[Choice]) -> list[Found]:
    """A result for each choice."""
    if not choices:
        return []
    placements = final_poses(query, hypotheses.take([choice.members[0] for choice in choices]))
    return [_found(query, hypotheses, *each) for each in zip(choices, placements, strict=True)]


def _found(query: Query, hypotheses: np.ndarray, choice: Choice, placement: Placement) -> Found:
    library, (winner, *others) = query.library, choice.members
    views, scores = hypotheses["view_number"], hypotheses["score"]
    view, evidence = views.item(winner), dict[int, float]()
    pose, std, tilt, homography = placement
    for index, value in choice.evidence.items():
        evidence[views.item(index)] = max(value, evidence.get(views.item(index), -math.inf))
    score, symmetry = scores.item(winner), library.appearances[view].symmetry
    # A label that was not tried here would fare about as well as the other wrong ones.
    wrong = (
        scores.item(n) for n in others if library.labels[views.item(n)] != library.labels[view]
    )
    untried = min(max([tuning.UNTRIED_SCORE, *wrong]), tuning.MIN_SCORE)
    found = Found(
        view,
        pose,
        std,
        score,
        evidence,
        viewpoint=library.turntables.viewpoints.get(view),
        symmetry=symmetry,
        fit=hypotheses["fit"].item(winner),
        untried=evidence[view] - tuning.UNTRIED_EVIDENCE * (score**2 - untried**2),
        tilt=tilt,
        homography=homography,
    )
    if symmetry > 1 or len(choice.evidence) > 1:
        found = _with_other_angles(query, hypotheses, choice, found)
    return _between_views(query, hypotheses, choice, found) if view in library.neighbours else found


def _between_views(query: Query, hypotheses: np.ndarray, choice: Choice, found: Found) -> Found:
    """Interpolate a solid's viewpoint and pose with those of the neighbour that fits best.

    That may be the one on the wrong side, which costs the more the farther off it lies. So its say
    in the pose is discounted by (its fit / the winner's) ^ (gap / NEIGHBOUR_GAP)^2.
    """
    library, (winner, *others) = query.library, choice.members
    views, fits, matrices = (hypotheses[name] for name in ("view_number", "fit", "matrix"))
    for index in sorted(others, key=fits.item, reverse=True):
        twist = abs(turn_of(matrices[index]) / turn_of(matrices[winner]) - 1)
        if views[index] in library.neighbours[found.view] and twist < tuning.SAME_TURN:
            break
    else:
        return found
    viewpoints, fit = library.turntables.viewpoints, fits.item(winner)
    best, other = (
        Sighting(viewpoints[views.item(n)], tuning.SAME_VIEW - fits.item(n))
        for n in (winner, index)
    )
    viewpoint, share = between(best, other)
    pose = query.pose_of(views.item(index), matrices[index].tolist())
    gap = abs(pose.place - found.pose.place) / (library.radii.item(found.view) * pose.scale)
    if fits.item(index) < fit:
        share *= (fits.item(index) / fit) ** (gap / tuning.NEIGHBOUR_GAP) ** 2
    return _moved_towards(found, pose, viewpoint, share)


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
    if found.homography is not None:
        turn = pose.turn / found.pose.turn
        change = matrix_of(pose.place - turn * found.pose.place, turn)
        found = found._replace(homography=change @ found.homography)
    return found._replace(pose=pose, std=(std_x, std_y, std_angle), viewpoint=viewpoint)
