"""Morphs: the views of a solid halfway between two taught ones that look too unlike."""

import functools
from collections.abc import Collection, Sequence

import numpy as np
from scipy import ndimage

from fastrec.errors import BadImage
from fastrec.geometry.viewpoints import WIDEST_GAP
from fastrec.imaging.flow import halfway_flow
from fastrec.imaging.pyramid import nearest_step
from fastrec.imaging.warping import pixel_places, sampled
from fastrec.lessons import Lesson
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.teaching.describing import appearance_of
from fastrec.locating.teaching.template import EDGE_SPAN, Template
from fastrec.locating.teaching.turntables import likeness, rings_of
from fastrec.parallel.batches import stream
from fastrec.repertoire import Repertoire, View

Gap = tuple[int, int]  # the numbers of two lessons that follow each other round a solid
Morphs = dict[Gap, Appearance | None]  # None where none is needed, or none can be made


def gaps_in(views: Sequence[View]) -> dict[Gap, View]:
    """Each gap that may want a morph, with the view that it would be: the first, but halfway on."""
    gaps = {}
    for ring in rings_of(views):
        around = [views[number] for number in ring]
        for first, second in zip(around, around[1:] + around[:1], strict=True):
            start, stop = first.viewpoint or 0, second.viewpoint or 0
            if tuning.NARROW_GAP < (width := (stop - start) % 360) <= WIDEST_GAP:
                gaps[first.seed, second.seed] = first._replace(viewpoint=(start + width / 2) % 360)
    return gaps


def morphs_for(
    gaps: Collection[Gap], known: Morphs, taught: Repertoire[Appearance], colour: bool
) -> Morphs:
    """The morph of each gap, which is made only if it is not `known`."""
    wanted = [
        gap
        for gap in gaps
        if gap not in known and likeness(*(taught.features[n] for n in gap)) < tuning.UNLIKE_VIEWS
    ]
    # Labels stay behind, as they need not survive the way to a worker.
    pairs = [[taught.lessons[n]._replace(label=None) for n in gap] for gap in wanted]
    made = dict(zip(wanted, stream(functools.partial(_morph, colour=colour), pairs), strict=True))
    return {gap: known.get(gap, made.get(gap)) for gap in gaps}


def renumbered(morphs: Morphs, kept: Sequence[int]) -> Morphs:
    """Those between lessons that are kept, by their places in `kept`."""
    new = {old: number for number, old in enumerate(kept)}
    return {(new[a], new[b]): each for (a, b), each in morphs.items() if a in new and b in new}


def halfway(first: Template, second: Template) -> Template | None:
    """The mean of two views, each moved half the way to the other, if they then agree."""

    def to_second(points: np.ndarray) -> np.ndarray:
        return second.pose.to_image(first.pose.to_object(points))

    places = pixel_places(first.grey.shape)
    step = nearest_step(np.sqrt(np.count_nonzero(first.mask)) / tuning.FLOW_PIXELS)
    flow = halfway_flow(first.grey, sampled(second.grey, to_second(places)), step)
    in_first, in_second = places - flow / 2, to_second(places + flow / 2)
    before, after = sampled(first.grey, in_first), sampled(second.grey, in_second)
    cover = (sampled(first.mask, in_first) + sampled(second.mask, in_second)) / 2
    mask, near = cover > 0.5, ndimage.maximum_filter(cover > 0, EDGE_SPAN)
    if np.count_nonzero(mask) < tuning.MIN_AREA or not _agree(before[near], after[near]):
        return None
    colours = first.colours
    if colours is not None:
        colours = np.dstack([sampled(each, in_first) for each in np.moveaxis(colours, 2, 0)])
    return first._replace(grey=(before + after) / 2, mask=mask, colours=colours, scatter=None)


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    (first_variance, covariance), (_, second_variance) = np.cov(first, second)
    return bool(covariance > tuning.MORPH_AGREEMENT * np.sqrt(first_variance * second_variance))


def _morph(pair: list[Lesson], colour: bool) -> Appearance | None:
    first, second = (Template.of(each, each.own_pose, colour) for each in pair)
    template = halfway(first, second) if first.channel == second.channel else None
    try:
        return appearance_of(template, solid=True) if template else None
    except BadImage:  # too little is left of the object; the taught views are sound
        return None
