"""What an image says for each view, and how much that weighs.

    evidence = shape weight (fit(score) - fit(chance)) - colour weight ln(misfit / neutral)
               - brightness weight min(difference ** 2, most) + what the label's votes say
    fit(score) = -ln(1.02 - score)

It is in nats. Each term is zero where it says nothing, so grey and coloured views can compete.
"""

import math
from typing import NamedTuple

import numpy as np

from fastrec.estimation.peaks import place_of_greatest
from fastrec.jit import kernel
from fastrec.recognition import tuning
from fastrec.recognition.framing import Framed
from fastrec.recognition.gallery import Gallery
from fastrec.recognition.voting import Votes, by_label

_NEVER_PERFECT = 1.02


class Clues(NamedTuple):
    """For one outline of a query. The arrays have an entry for each view."""

    query: Framed
    shapes: np.ndarray  # scores from 0 to 1
    misfits: np.ndarray  # of colour; `NEUTRAL_MISFIT` where either side is grey
    evidence: np.ndarray
    best: int
    lead: float  # of the best view's evidence over that of any other label
    votes: Votes | None = None

    @classmethod
    def of(cls, gallery: Gallery, query: Framed) -> Clues:
        """From the object's colours and shape."""
        misfits = np.full(len(gallery.labels), tuning.NEUTRAL_MISFIT)
        if query.has_colour:
            np.copyto(
                misfits, gallery.palettes.misfits(query.for_colours()), where=gallery.has_colour
            )
        shapes = gallery.objects.at_any_turn(query, -tuning.COLOUR_FAVOUR * np.log(misfits))
        return cls._weighed(gallery, query, shapes, misfits, None)

    def round_a_cover(self, gallery: Gallery) -> Clues:
        """With the scores of whole frames that are partly hidden, if those explain it better."""
        favour = -tuning.COVERED_COLOUR_FAVOUR * np.log(self.misfits)
        covered = gallery.frames.covered(self.query, favour)
        if covered.max() <= max(self.shapes.max(), tuning.LEAST_COVERED):
            return self
        shapes = np.maximum(self.shapes, covered)
        return self._weighed(gallery, self.query, shapes, self.misfits, None)

    def with_votes(self, gallery: Gallery, votes: Votes) -> Clues:
        """With what the local features say."""
        return self._weighed(gallery, self.query, self.shapes, self.misfits, votes)

    def is_outlined(self, gallery: Gallery) -> bool:
        """Whether the query and the best view both have an outline that can be trusted."""
        return self.query.stands_free and bool(gallery.stands_free[self.best])

    def rival_shape(self, gallery: Gallery) -> float:
        """The best score of any other label."""
        return self.shapes.max(where=gallery.labels != gallery.labels[self.best], initial=0)

    @classmethod
    def _weighed(
        cls,
        gallery: Gallery,
        query: Framed,
        shapes: np.ndarray,
        misfits: np.ndarray,
        votes: Votes | None,
    ) -> Clues:
        evidence = np.zeros(len(shapes)) if votes is None else _say_of(votes, gallery, query)
        weight = tuning.SHAPE_BESIDE_COLOUR if query.has_colour else tuning.SHAPE_ALONE
        outlined, gaps = (
            gallery.stands_free & query.stands_free,
            gallery.brightness - query.brightness,
        )
        best, lead = _weigh(shapes, weight, misfits, gaps, outlined, gallery.labels, evidence)
        return cls(query, shapes, misfits, evidence, best, lead, votes)


def _say_of(votes: Votes, gallery: Gallery, query: Framed) -> np.ndarray:
    """A label's views share its votes. Only with no outline do they also choose among the views."""
    labels = gallery.labels
    say = tuning.CAST_WEIGHT * np.log1p(by_label(votes.cast, labels)[0])
    say += tuning.BORNE_OUT_WEIGHT * np.log1p(by_label(votes.borne_out, labels)[0])
    behind = np.log(votes.standing(labels))
    return np.asarray(say[labels] + behind * ~(gallery.stands_free & query.stands_free))


@kernel
def _weigh(
    shapes: np.ndarray,
    shape_weight: float,
    misfits: np.ndarray,
    brightness_gaps: np.ndarray,
    outlined: np.ndarray,
    labels: np.ndarray,
    evidence: np.ndarray,
) -> tuple[int, float]:
    """Add to the evidence, and return the best view and its lead."""
    for n in range(len(shapes)):
        fit = math.log((_NEVER_PERFECT - tuning.CHANCE_SHAPE) / (_NEVER_PERFECT - shapes[n]))
        poor_weight = tuning.POOR_SHAPE if outlined[n] else tuning.POOR_FRAME
        evidence[n] += fit * (shape_weight if fit > 0 else poor_weight)
        evidence[n] -= tuning.COLOUR_WEIGHT * math.log(misfits[n] / tuning.NEUTRAL_MISFIT)
        if outlined[n]:
            evidence[n] -= tuning.BRIGHTNESS_WEIGHT * min(
                brightness_gaps[n] ** 2, tuning.OTHER_LIGHT
            )
    best, rival = place_of_greatest(evidence), -np.inf
    for n in range(len(shapes)):
        rival = max(rival, evidence[n] if labels[n] != labels[best] else rival)
    return best, evidence[best] - rival
