"""From the evidence of both forms to one score."""

from typing import NamedTuple

import numpy as np

from fastrec.jit import Record, inline, kernel, simd
from fastrec.locating import tuning
from fastrec.locating.search.hypotheses import shortlist
from fastrec.locating.search.query import Batch, Query
from fastrec.locating.search.scene import Level
from fastrec.locating.search.verify import chance, gist
from fastrec.locating.search.verify.copies import rate_copy

_GLANCE, _LOOK_AGAIN, _CLIMB = range(3)  # what `_compare_gists` is asked to do


class _Views(NamedTuple):
    """What scoring needs to know about each view."""

    layouts: np.ndarray
    gists: np.ndarray
    solid: np.ndarray
    near_misses: np.ndarray  # working space


class _Terms(NamedTuple):
    same_ground: bool
    may_tilt: bool
    surcharge: float  # on a specimen's deviations
    hopeful: float  # the score from which a specimen may climb


def screen(query: Query, batch: Batch) -> Batch:
    """Those of a batch that could pass in either form, and so are worth refining."""
    ease = min(query.min_score / tuning.MIN_SCORE, 1.0)
    gists = query.library.stack.gists
    count = _compare_gists(batch.hypotheses, batch.indices, gists, batch.gist_level, _GLANCE, ease)
    return batch._replace(indices=batch.indices[:count])


def weigh(query: Query, batch: Batch) -> None:
    """Fill in the evidence of both forms, for refined hypotheses."""
    library, (hypotheses, indices, level, _) = query.library, batch
    _rate_copies(hypotheses, indices, library.stack.coarse.layouts, library.solid)
    _compare_gists(hypotheses, indices, library.stack.gists, level, _LOOK_AGAIN, 0.0)


def verify(query: Query, hypotheses: np.ndarray) -> None:
    """Score weighed hypotheses. One of another specimen may first climb to a better pose."""
    library, stack = query.library, query.library.stack
    near_misses = np.zeros(len(library.solid), np.intp)
    terms = _Terms(
        same_ground=query.options.polarity == "same",
        may_tilt=query.options.max_tilt > 0,
        surcharge=chance.surcharge(library.n_labels, query.options.max_tilt > 0),
        hopeful=tuning.WORTH_CLIMBING * query.min_score,
    )
    views = _Views(stack.coarse.layouts, stack.gists, library.solid, near_misses)
    if not _score(hypotheses, views, terms):
        return
    doubtful = hypotheses["may_climb"].nonzero()[0]
    if len(doubtful) > 1:
        limits = tuning.CLIMBERS, tuning.OUTCLASSED_LEADER
        doubtful = doubtful[shortlist(hypotheses.take(doubtful), library.radii, *limits)]
    query.in_batches(
        hypotheses,
        doubtful,
        lambda each: _compare_gists(
            hypotheses, each.indices, stack.gists, each.gist_level, _CLIMB, 0.0
        ),
        cost=tuning.REFINEMENTS_A_CLIMB,
    )
    near_misses[:] = 0
    _score(hypotheses, views, terms)


def agreement_of(query: Query, hypothesis: np.ndarray) -> float:
    """The agreement of an array of one hypothesis with its gist, at the pose that it has now."""
    query.in_batches(hypothesis, np.zeros(1, np.intp), lambda batch: screen(query, batch))
    return hypothesis["agreement"].item()


@kernel
def _compare_gists(
    hypotheses: np.ndarray,
    chosen: np.ndarray,
    gists: np.ndarray,
    level: Level,
    task: int,
    ease: float,
) -> int:
    """Moves the indices of the hopeful ones to the front of `chosen`, and returns their number."""
    fields, count = simd.scratch(1, gist.FIELDS)[0], 0
    for index in chosen:
        hypothesis = hypotheses[index]
        own = gists[hypothesis.view_number]
        least = tuning.HOPEFUL_AGREEMENT * own.least_agreement
        if (
            task == _LOOK_AGAIN
            and max(hypothesis.agreement / least, hypothesis.fit / tuning.COPY_BAR) < 1
        ):
            continue
        if task == _CLIMB:
            enough = chance.specimen_bar(hypothesis, own, 0, 0.0) + tuning.ZOOM_MARGIN
            gist.climb(own, level, hypothesis.matrix, hypothesis.is_steady, enough, fields)
        verdict = gist.compare(own, level, hypothesis.matrix, fields)
        hypothesis.agreement = verdict.agreement
        hypothesis.seen, hypothesis.outline = verdict.seen, verdict.outline
        snapped = 1 - hypothesis.edge_doubt if hypothesis.edge_doubt else 0.0
        # A fine pattern is aliased in its gist, but its snapped edges bear it out.
        hypothesis.in_common = max(verdict.in_common, snapped - tuning.CHANCE_EDGES)
        may_be_copy = hypothesis.in_common >= ease * tuning.IN_COMMON
        if snapped and not own.is_blank:
            may_be_copy &= snapped + verdict.agreement >= ease * tuning.HOPEFUL_COPY
        is_hopeful = may_be_copy or verdict.agreement >= ease * least
        if is_hopeful or hypothesis.n_links >= tuning.MANY_LINKS[0]:
            chosen[count], count = index, count + 1
    return count


@kernel
def _rate_copies(
    hypotheses: np.ndarray, chosen: np.ndarray, layouts: np.ndarray, solid: np.ndarray
) -> None:
    for index in chosen:
        view = hypotheses[index].view_number
        rate_copy(hypotheses[index], layouts[view], solid[view])


@inline
def _as_specimen(hypothesis: Record, own: Record, n_near_misses: int, surcharge: float) -> float:
    agreement = hypothesis.agreement - tuning.BARE_SPECIMEN_COST * hypothesis.bareness
    return chance.score_of(
        agreement, chance.specimen_bar(hypothesis, own, n_near_misses, surcharge)
    )


@kernel
def _score(hypotheses: np.ndarray, views: _Views, terms: _Terms) -> bool:
    """Returns whether any hypothesis may gain by climbing."""
    layouts, gists, solid, near_misses = views
    same_ground, may_tilt, surcharge, hopeful = terms
    any_may_climb = False
    for index in range(len(hypotheses)):
        view = hypotheses[index].view_number
        z = chance.deviations(hypotheses[index], gists[view])
        near_misses[view] += tuning.NEAR_MISS[0] < z < tuning.NEAR_MISS[1]
    for index in range(len(hypotheses)):
        hypothesis, view = hypotheses[index], hypotheses[index].view_number
        if not hypothesis.is_lit or (same_ground and hypothesis.outline < 0):
            continue
        layout, own = layouts[view], gists[view]
        fit = hypothesis.fit - tuning.BARE_COST * hypothesis.bareness
        as_copy = chance.score_of(
            fit,
            chance.copy_bar(hypothesis, layout, own, may_tilt)
            + tuning.SOLID_SURCHARGE * solid[view],
        )
        if not solid[view]:  # the strong edges must bear it out
            as_copy *= min(hypothesis.in_common / tuning.IN_COMMON, 1.0)
        as_specimen = (
            0.0 if solid[view] else _as_specimen(hypothesis, own, near_misses[view], surcharge)
        )
        hypothesis.score = max(as_copy, as_specimen)
        if as_specimen > as_copy:  # it is whole, so it explains all of its patches
            least = simd.where(simd.read(layout.patch_weight) > 0, as_specimen**2, 0)
            simd.write(hypothesis.support, simd.maximum(simd.read(hypothesis.support), least))
        may_help = (
            own.step > tuning.CLIMB_FROM_STEP or own.is_line or as_specimen < tuning.CLEAR_SCORE
        )
        is_no_copy = as_specimen > as_copy or as_copy < tuning.MIN_SCORE
        is_no_copy &= as_specimen > hopeful and hypothesis.fit < tuning.NEAR_COPY
        hypothesis.may_climb = may_help and is_no_copy
        any_may_climb |= hypothesis.may_climb
    return any_may_climb
