"""Pairs of a landmark and a feature, each with the affine map that it suggests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import from_plane
from fastrec.indexing.landmarks import LANDMARK
from fastrec.indexing.lexicon import Lexicon
from fastrec.jit import Record, inline, kernel
from fastrec.jit.maths import squared

# The map z -> turn z + bend conj(z) takes the landmark's surroundings onto the feature's. Only a
# link that `is_seed` asks for support, and one that `is_taken` gives none.
LINK = np.dtype(
    [(name, "i4") for name in ("view_number", "feature", "entry")]
    + [("step", "i2"), ("is_seed", "?"), ("is_taken", "?"), ("likeness", "f4")]
    + [(name, "c8") for name in ("taught", "seen", "turn", "bend")]
)
PLACE_ERROR = 1.5  # of a feature, in steps
SHAPE_ERROR = 0.4  # of a link's own map, relative to its size
_SITE = np.dtype([("view_number", "i4")] + [(name, "c8") for name in ("place", "ahead", "aside")])


class Gazetteer(NamedTuple):
    """The landmarks of all views: their descriptions, and their `_SITE`s."""

    lexicon: Lexicon
    sites: np.ndarray

    @classmethod
    def of(cls, landmarks: np.ndarray, views: Sequence[int], counts: Sequence[int]) -> Gazetteer:
        """For `LANDMARK`s in runs of these lengths, each of one view."""
        assert landmarks.dtype == LANDMARK
        sites = np.empty(len(landmarks), _SITE)
        sites["view_number"] = np.repeat(views, counts)
        for name in "place", "ahead", "aside":
            sites[name] = landmarks[name]
        return cls(Lexicon.of(landmarks["values"]), sites)

    def links(self, features: np.ndarray, step: int, least: float, margin: float) -> np.ndarray:
        """The `Lexicon.pairs` of features in the plane of `step`, each one's best first."""
        pairs = self.lexicon.pairs(features, least, margin)
        links = np.empty(len(pairs), LINK)
        return links[: _link(pairs, features, step, self.sites, links)]


@kernel
def _link(
    pairs: np.ndarray, features: np.ndarray, step: int, sites: np.ndarray, links: np.ndarray
) -> int:
    count = first = 0
    for number in range(len(pairs)):
        pair, link = pairs[number], links[count]
        feature, site = features[pair.feature], sites[pair.entry]
        first = first if number and pairs[number - 1].feature == pair.feature else count
        ahead, aside = site.ahead, site.aside
        factor = feature.direction * (0.5j * step / (ahead.conjugate() * aside).imag)
        link.turn = factor * (aside.conjugate() - 1j * ahead.conjugate())
        link.bend = factor * (1j * ahead - aside)
        link.view_number, link.feature, link.entry = site.view_number, pair.feature, pair.entry
        link.step, link.is_seed, link.likeness = step, True, pair.likeness
        link.taught, link.seen = site.place, from_plane(feature.place, step)
        count += _is_new(link, links[first:count])
    return count


@inline
def _is_new(link: Record, better: np.ndarray) -> bool:
    """One spot of a view is a landmark at several distances and tilts."""
    for other in better:
        moved, turned = (other.taught - link.taught) * link.turn, other.turn - link.turn
        if (
            other.view_number == link.view_number
            and squared(moved) < (2 * PLACE_ERROR * link.step) ** 2
            and squared(turned) < SHAPE_ERROR**2 * squared(link.turn)
        ):
            return False
    return True
