"""How well the cells of each view fit a query's: upright, turned, or round a cover."""

from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import parabola_peak, place_of_greatest
from fastrec.jit import kernel, simd, subroutine
from fastrec.recognition import matching, tuning
from fastrec.recognition.framing import Framed
from fastrec.recognition.sketches import N_TURNS, TURN, likeness_all_round, sketches_of

UPRIGHT = np.ones(1, complex)
_LONGEST = max(tuning.UPRIGHT.length, tuning.TURNED.length, tuning.COVERED.length)


class Shelf(NamedTuple):
    """A grid of cells for each view, and its sketch."""

    cells: np.ndarray
    sketches: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray) -> Shelf:
        """For these grids."""
        return cls(cells := np.ascontiguousarray(cells), sketches_of(cells))

    def at_any_turn(self, query: Framed, favour: np.ndarray) -> np.ndarray:
        """Scores from 0 to 1. `favour` helps a view onto a shortlist; one on none scores 0."""
        (cells,), scores = query.object_cells(UPRIGHT), np.zeros(len(self.cells))
        hopeful, likeness = self._sketched(cells, favour, N_TURNS)
        _match_best(cells, self.cells, hopeful, likeness[0], tuning.UPRIGHT, scores)
        turns, ways = np.empty(tuning.N_PEAKS, np.intp), np.empty(tuning.N_PEAKS, complex)
        if count := _promising_turns(likeness, turns, ways):
            for turn, cells in zip(turns, query.object_cells(ways[:count]), strict=False):
                _match_best(cells, self.cells, hopeful, likeness[turn], tuning.TURNED, scores)
        return scores

    def covered(self, query: Framed, favour: np.ndarray) -> np.ndarray:
        """The same for whole frames, of which a square may be hidden."""
        cells, scores = query.frame_cells(), np.zeros(len(self.cells))
        hopeful, (likeness,) = self._sketched(cells, favour, n_turns=1)
        _match_best(cells, self.cells, hopeful, likeness, tuning.COVERED, scores)
        return scores

    def _sketched(
        self, cells: np.ndarray, favour: np.ndarray, n_turns: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The views whose favour leaves them hope, and with it their likeness under each turn."""
        (hopeful,) = (favour >= favour.max() - tuning.HOPELESS_FAVOUR).nonzero()
        likeness = likeness_all_round(cells, self.sketches, hopeful, n_turns)
        likeness += favour[hopeful].astype(np.float32)
        return hopeful, likeness


@subroutine
def _choose(likeness: np.ndarray, shortlist: tuning.Shortlist, chosen: np.ndarray) -> int:
    """List the best views in order, and return their number."""
    count, least = 0, likeness[place_of_greatest(likeness)] - shortlist.margin
    for view in range(len(likeness)):
        if likeness[view] > least:
            count = min(count + 1, shortlist.length)
            place = count - 1
            while place and likeness[chosen[place - 1]] < likeness[view]:
                chosen[place], place = chosen[place - 1], place - 1
            chosen[place] = view
            least = likeness[chosen[count - 1]] if count == shortlist.length else least
    return count


@kernel
def _match_best(
    cells: np.ndarray,
    views: np.ndarray,
    hopeful: np.ndarray,
    likeness: np.ndarray,
    shortlist: tuning.Shortlist,
    scores: np.ndarray,
) -> None:
    """Raise the scores of the shortlisted views."""
    chosen, found = simd.scratch(_LONGEST, np.intp), simd.scratch(_LONGEST, np.float64)
    count = _choose(likeness, shortlist, chosen)
    for n in range(count):
        chosen[n] = hopeful[chosen[n]]
    matching.match(cells, views, chosen[:count], shortlist.covered, found)
    for n in range(count):
        scores[chosen[n]] = max(scores[chosen[n]], found[n] - shortlist.doubt)


@kernel
def _promising_turns(likeness: np.ndarray, turns: np.ndarray, ways: np.ndarray) -> int:
    """The best peaks over turns that rival the upright query, and their exact directions."""
    tops, peaks = simd.scratch(N_TURNS, np.float32), simd.scratch(N_TURNS, np.float32)
    for turn in range(N_TURNS):
        tops[turn] = likeness[turn, place_of_greatest(likeness[turn])]
    for turn in range(N_TURNS):
        rival = max(tops[turn - 1], tops[(turn + 1) % N_TURNS], tops[0] - tuning.TURN_MARGIN)
        peaks[turn] = tops[turn] if tops[turn] >= rival else -np.inf
    count = 0
    while count < len(turns):
        turn = place_of_greatest(peaks)
        if peaks[turn] == -np.inf:
            break
        peaks[turn], own = -np.inf, likeness[:, place_of_greatest(likeness[turn])]
        angle = turn + parabola_peak(own[turn - 1], own[turn], own[(turn + 1) % N_TURNS])
        if abs(angle) > tuning.LEAST_TURN:
            turns[count], ways[count], count = turn, np.exp(1j * angle * TURN), count + 1
    return count
