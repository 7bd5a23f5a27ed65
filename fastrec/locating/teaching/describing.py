"""From a template to what the search knows about it."""

from fastrec.imaging.gradients import Gradients
from fastrec.imaging.pyramid import nearest_step
from fastrec.locating import tuning
from fastrec.locating.appearance import Appearance
from fastrec.locating.teaching import edges, patches
from fastrec.locating.teaching.sheets import sheets_of
from fastrec.locating.teaching.template import Template


def appearance_of(template: Template, solid: bool = False) -> Appearance:
    """The points to search for. A view of a `solid` never matches exactly, and gets less detail."""
    step = edges.voting_step(template, tuning.SOLID_CELLS_ACROSS if solid else tuning.CELLS_ACROSS)
    sheets = sheets_of(template, 2 * step)
    gradients = Gradients.of(sheets.grey.plane(step))
    voters, own_votes = edges.voters_of(sheets, step, gradients)
    coarse_step = nearest_step(step * (tuning.SOLID_COARSE_STEP if solid else tuning.COARSE_STEP))
    return Appearance(
        step=step,
        origin=template.pose.shifted(sheets.padding - sheets.centroid),
        own_votes=own_votes,
        voters=voters,
        edge_points=edges.edge_points_of(sheets, step, gradients),
        coarse=patches.coarse_layer(sheets, coarse_step),
        fine=None if solid else patches.fine_layer(sheets, coarse_step),
    )
