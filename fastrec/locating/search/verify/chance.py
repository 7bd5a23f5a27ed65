"""What an object's edges reach by chance, and so the bar that a match must clear.

An agreement r over n independent elements of edge is z = atanh(r) sqrt(n) standard deviations
above chance, by Fisher's transform; the log-likelihood ratio of "here" to "not here" is z^2 / 2.
"""

import math

from fastrec.jit import Record, inline, shared
from fastrec.locating import tuning
from fastrec.locating.appearance import COARSE_BLOCKS

_NEARLY_ONE = 0.999


@inline
def deviations(hypothesis: Record, gist: Record) -> float:
    """z for a hypothesis's agreement."""
    agreement = min(max(hypothesis.agreement, 0.0), _NEARLY_ONE)
    return math.atanh(agreement) * math.sqrt(gist.n_elements * hypothesis.seen)


def surcharge(n_labels: int, may_tilt: bool) -> float:
    """The deviations that a wide search adds: each label or tilt is another chance to be wrong."""
    crowding = max(n_labels / tuning.FEW_LABELS, 1)
    return tuning.VIEW_TAIL * math.log(crowding) + tuning.TILT_DEVIATIONS * may_tilt


@inline
def specimen_bar(hypothesis: Record, gist: Record, n_near_misses: int, surcharge: float) -> float:
    """The agreement that is needed. Chance's tail falls about exponentially from near misses."""
    z = gist.least_deviations + tuning.CHANCE_TAIL * math.log(1 + n_near_misses / tuning.FEW_MISSES)
    z += surcharge - tuning.ROUND_DISCOUNT * hypothesis.is_steady
    bar = math.tanh(z / math.sqrt(gist.n_elements * hypothesis.seen + 1e-9))
    return min(max(bar, gist.least_agreement, gist.tiny_agreement), tuning.HIGHEST_BAR)


@inline
def copy_bar(hypothesis: Record, layout: Record, gist: Record, may_tilt: bool) -> float:
    """The fit that is needed. A part of few pixels or few edges cannot spare as many to a cover."""
    share = layout.n_patches * layout.patch_blocks / COARSE_BLOCKS
    bar = max(
        tuning.COPY_BAR / share**tuning.SMALL_PART_POWER + tuning.TILT_FIT * may_tilt,
        math.sqrt((tuning.LEAST_ELEMENTS + tuning.TILT_ELEMENTS * may_tilt) / gist.n_elements),
    )
    few, many = tuning.MANY_LINKS
    linked = min(max((hypothesis.n_links - few) / (many - few), 0.0), 1.0)
    return min(bar, tuning.HIGHEST_BAR) * (1 - (1 - tuning.LINKED_BAR) * linked)


@shared
def score_of(value: float, bar: float) -> float:
    """Two straight lines, through `MIN_SCORE` at the bar and through one at one."""
    if value < bar:
        return tuning.MIN_SCORE * max(value, 0.0) / bar
    return min(tuning.MIN_SCORE + (1 - tuning.MIN_SCORE) * (value - bar) / (1 - bar), 1.0)
