"""From a template to what the search knows about it."""

import numpy as np

from fastrec.imaging.gradients import Gradients
from fastrec.imaging.pyramid import STEPS, nearest_step
from fastrec.imaging.relief import plane_of
from fastrec.indexing.landmarks import LANDMARK
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.landmarks import landmarks_of
from fastrec.locating.teaching import edges, gists, patches, patterns
from fastrec.locating.teaching.portraits import portrait_of, symmetry_of
from fastrec.locating.teaching.sheets import sheets_of
from fastrec.locating.teaching.swatches import swatches_of
from fastrec.locating.teaching.template import Template


def appearance_of(template: Template, solid: bool = False) -> Appearance:
    """The points to search for. A view of a `solid` never matches exactly, and gets less detail."""
    size = edges.size_of(template)
    cells_across = tuning.SOLID_CELLS_ACROSS if solid else tuning.CELLS_ACROSS
    wanted = min(size / cells_across / 2, min(template.mask.shape) / tuning.FEWEST_ROWS)
    coarse_step = nearest_step(
        edges.voting_step(template, wanted)
        * (tuning.SOLID_COARSE_STEP if solid else tuning.COARSE_STEP)
    )
    for step in _voting_steps(template, size, wanted):
        sheets = sheets_of(template, 2 * step)
        relief = None if solid else patterns.telling_relief(sheets, step)
        gradients = Gradients.of(sheets.grey.plane(step) if relief is None else plane_of(relief))
        voters, own_votes = edges.voters_of(sheets, step, gradients)
        if (in_relief := relief is not None) or own_votes >= tuning.CLEAR_VOTES:
            break
    gist = gists.gist_of(template, sheets, gists.gist_step(template, size), size, step)
    if in_relief:
        gist["is_blank"], coarse_step = True, patterns.step_showing_pattern(sheets, coarse_step)
    coarse = (patches.pattern_layer if in_relief else patches.coarse_layer)(sheets, coarse_step)
    portrait = None if solid else portrait_of(sheets, coarse_step)
    return Appearance(
        step=step,
        in_relief=in_relief,
        origin=template.pose.shifted(sheets.padding - sheets.centroid),
        own_votes=own_votes,
        voters=voters,
        edge_points=edges.edge_points_of(sheets, step, gradients),
        gist=gist,
        swatches=swatches_of(template, sheets.centroid - sheets.padding, coarse),
        coarse=coarse,
        fine=None if solid else patches.fine_layer(sheets, coarse_step),
        portrait=portrait,
        channel=int(template.channel),
        symmetry=symmetry_of(portrait, in_relief) if portrait else 1,
        landmarks={0: landmarks_of(portrait, 0) if portrait else np.zeros(0, LANDMARK)},
    )


def _voting_steps(template: Template, size: float, wanted: float) -> list[int]:
    """The planes to try, cheapest first. A pattern near the size of a cell blurs in it."""
    is_broad = size >= 4 * tuning.SMALL_CELLS_ACROSS
    coarsest = edges.voting_step(template, max(wanted, 2.0) if is_broad else wanted)
    finest = edges.voting_step(template, wanted * tuning.FINEST_CELLS)
    return [step for step in reversed(STEPS) if finest <= step <= coarsest]
