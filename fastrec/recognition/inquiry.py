"""Gathering clues, the cheapest first, until they leave no doubt."""

import numpy as np

from fastrec.recognition import tuning
from fastrec.recognition.clues import Clues
from fastrec.recognition.framing import Framed
from fastrec.recognition.gallery import Gallery
from fastrec.recognition.prints import Print


def inquire(gallery: Gallery, query: Framed) -> Clues:
    """Colours and shape; then other outlines, a cover, and last the votes of local features."""
    clues = Clues.of(gallery, query)
    if _is_clear(clues, gallery):
        return clues
    if query.stands_free and not query.is_masked:
        clues = _best_outlined(clues, gallery)
        if _is_clear(clues, gallery):
            return clues
    if clues.shapes.max() < tuning.SURE_SHAPE:
        before, clues = clues, clues.round_a_cover(gallery)
        # What covers an object may itself be a taught one, and would win the votes.
        is_good = clues.shapes[clues.best] > tuning.SURE_COVERED
        if clues is not before and is_good and clues.lead >= tuning.COVERED_LEAD:
            return clues
    return clues.with_votes(gallery, gallery.electorate.votes(Print.of(query), print_only=False))


def _is_clear(clues: Clues, gallery: Gallery) -> bool:
    best, lead = clues.best, clues.lead
    by_shape = clues.shapes[best] >= tuning.SURE_SHAPE and lead >= tuning.SHAPE_LEAD
    if not clues.is_outlined(gallery):  # a fixed backdrop fits every label
        return by_shape and clues.rival_shape(gallery) < tuning.SURE_SHAPE
    by_colour = clues.misfits[best] < tuning.SURE_MISFIT and lead >= tuning.COLOUR_LEAD
    return by_shape or (by_colour and clues.query.has_colour and gallery.has_colour[best])


def _best_outlined(first: Clues, gallery: Gallery) -> Clues:
    """What was taken for shadow may be the object's, and the reverse."""
    tried = [first]
    for leniency in tuning.OTHER_OUTLINES:
        other = first.query.outlined_with(leniency)
        if other.stands_free and all(_differ(other, each.query) for each in tried):
            tried.append(Clues.of(gallery, other))
    return max(tried, key=lambda each: each.evidence[each.best])


def _differ(one: Framed, other: Framed) -> bool:
    changed = np.count_nonzero(one.canvas.mask != other.canvas.mask)
    return bool(changed > tuning.OTHER_OUTLINE_SHARE * np.count_nonzero(other.canvas.mask))
