"""Proposing the views of a solid that do not vote, where a related view has done well."""

from collections.abc import Callable, Iterator

import numpy as np

from fastrec.geometry.motion import place_of, set_similarity, turn_of
from fastrec.locating import tuning
from fastrec.locating.library import Library
from fastrec.locating.search.hypotheses import hypotheses_of, shortlist
from fastrec.locating.search.query import Query
from fastrec.locating.search.scene import NEGATIVE

_StandIn = tuple[int, np.void, complex]  # a view, the hypothesis that it replaces, and a shift


def followers(
    query: Query, hypotheses: np.ndarray, tested: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """The `tested` views that the best leaders stand for: a sample, then those near its best."""
    library = query.library
    hopeful = hypotheses.compress(hypotheses["score"] >= tuning.HOPEFUL_LEADER * query.min_score)
    leaders = hopeful.take(
        shortlist(hopeful, library.radii, tuning.LEADERS_PER_PLACE, tuning.OUTCLASSED_LEADER)
    )
    runs = [(leader, library.followers[leader["view_number"]]) for leader in leaders]
    while runs := [(leader, run) for leader, run in runs if len(run) > 1]:
        strides = [-(-len(run) // tuning.FOLLOWERS_A_ROUND) for _, run in runs]
        samples = [
            [(view, leader, 0j) for view in run[stride // 2 :: stride]]
            for (leader, run), stride in zip(runs, strides, strict=True)
        ]
        yield (more := tested(_stand_ins(library, [each for part in samples for each in part])))
        scores = np.split(more["score"], np.cumsum([len(sample) for sample in samples]))
        for n, ((leader, run), stride) in enumerate(zip(runs, strides, strict=True)):
            best = stride // 2 + stride * int(scores[n].argmax())
            runs[n] = leader, run[max(best - stride + 1, 0) : best + stride]


def neighbours(query: Query, hypotheses: np.ndarray) -> np.ndarray:
    """The views on either side of the best ones, whose features lie some way sideways."""
    library, wanted = query.library, list[_StandIn]()
    hopeful = hypotheses.compress(hypotheses["score"] >= tuning.HOPEFUL_SIDE * query.min_score)
    for best in hopeful.take(shortlist(hopeful, library.radii, 1, 1.0)):
        view = int(best["view_number"])
        sideways = library.appearances[view].origin.turn * library.radii[view]
        others = library.neighbours.get(view, ())
        wanted += [(other, best, shift * sideways) for shift in tuning.PARALLAX for other in others]
    return _stand_ins(library, wanted)


def _stand_ins(library: Library, wanted: list[_StandIn]) -> np.ndarray:
    """Hypotheses for other views that have the object where the given ones have it."""
    matrices = np.empty((len(wanted), 3, 3))
    for matrix, (view, known, shift) in zip(matrices, wanted, strict=True):
        old, new = (library.appearances[each].origin for each in (known["view_number"], view))
        place, turn = place_of(known["matrix"]), turn_of(known["matrix"])
        centroid = old.to_image(new.to_object(0)) + shift
        set_similarity(matrix, place + turn * centroid, turn * old.turn / new.turn)
    hypotheses = hypotheses_of(np.array([view for view, _, _ in wanted]), matrices)
    negatives = [known["channel"] // NEGATIVE * NEGATIVE for _, known, _ in wanted]
    hypotheses["channel"] = library.channels[hypotheses["view_number"]] + negatives
    return hypotheses
