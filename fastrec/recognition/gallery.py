"""The taught views, laid out for queries."""

import functools
from collections.abc import Sequence

import numpy as np

from fastrec.recognition import middles
from fastrec.recognition.framing import Framed
from fastrec.recognition.palettes import Palettes
from fastrec.recognition.prints import Print
from fastrec.recognition.shapes import Shelf
from fastrec.recognition.voting import Electorate


class Gallery:
    """`VIEW`s with the numbers of their labels. What only doubt needs is made in doubt."""

    def __init__(
        self,
        views: np.ndarray,
        labels: np.ndarray,
        landmarks: Sequence[np.ndarray],
        tints: Sequence[np.ndarray],
    ) -> None:
        self.views, self.labels, self._landmarks, self._tints = views, labels, landmarks, tints
        self.has_colour, self.stands_free = views["has_colour"] > 0, views["stands_free"] > 0
        self.brightness = views["brightness"].astype(float)
        self.objects, self.palettes = Shelf.of(views["object"]), Palettes.of(views["palette"])
        self._of_labels: dict[int, Electorate] = {}
        _rehearse_voting(self)
        if not self.stands_free.all():  # then most queries will need it, the second as well
            _ = self.electorate

    @functools.cached_property
    def frames(self) -> Shelf:
        """The cells over whole frames."""
        return Shelf.of(self.views["frame"])

    @functools.cached_property
    def electorate(self) -> Electorate:
        """The landmarks of all views."""
        return self._electorate_of(np.arange(len(self.views)))

    def of_label(self, label: int) -> Electorate:
        """Those of one label's views."""
        if label not in self._of_labels:
            self._of_labels[label] = self._electorate_of(np.flatnonzero(self.labels == label))
        return self._of_labels[label]

    def _electorate_of(self, chosen: np.ndarray) -> Electorate:
        landmarks, tints = [self._landmarks[n] for n in chosen], [self._tints[n] for n in chosen]
        return Electorate.of(landmarks, tints, self.labels[chosen], self.has_colour[chosen])


def _rehearse_voting(gallery: Gallery) -> None:
    """Compile or load its kernels now, lest the first doubtful image stall a running line."""
    blank = Print.of(Framed.of(np.zeros((16, 16, 1), np.uint8), None))
    votes = gallery._electorate_of(np.arange(1)).votes(blank, print_only=True)
    middles.say_of(votes, gallery.views, np.ones(1, bool))
    middles.middle_of(blank, stands_free=False)
