"""What a label's photographs say about how far its specimens differ."""

import math

import numpy as np

from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.library import Library
from fastrec.locating.search.stages import hypotheses_for, query_for
from fastrec.protocols import Photograph, SearchOptions


def agreement_with(photograph: Photograph, earlier: list[Appearance]) -> float:
    """How well the gists of earlier views agree with another photograph, if they show its look."""
    options = SearchOptions(min_score=tuning.FAINT_MATCH)
    hypotheses = hypotheses_for(query_for(Library(earlier), photograph, options))
    found = hypotheses.compress(hypotheses["score"] >= tuning.FAINT_MATCH)
    return float(found["agreement"][found["score"].argmax()]) if len(found) else 1.0


def with_bars_for(appearance: Appearance, agreement: float, n_views: int) -> Appearance:
    """An appearance that asks no more of a scene than its label's photographs ask of each other."""
    span = tuning.VARIED_AGREEMENT, tuning.USUAL_AGREEMENT
    gist, crowding = appearance.gist.copy(), max(n_views / tuning.FEW_VIEWS, 1)
    agreement += (tuning.USUAL_AGREEMENT - agreement) * (1 - 1 / crowding)
    deviations = np.interp(agreement, span, (tuning.VARIED_DEVIATIONS, tuning.LEAST_DEVIATIONS))
    gist["least_deviations"] = deviations + tuning.VIEW_TAIL * math.log(crowding)
    gist["least_agreement"] = np.interp(
        agreement, span, (tuning.VARIED_LEAST_AGREEMENT, tuning.LEAST_AGREEMENT)
    )
    return appearance._replace(gist=gist)
