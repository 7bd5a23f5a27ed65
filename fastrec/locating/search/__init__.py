"""Finding a library's views in a scene, in four stages that pass on `hypotheses`.

1. `propose` poses, from votes on a coarse grid, local features and the views round a solid.
2. `refine` each pose and its light, by fitting grey values.
3. `verify` each: how much of the object do the pixels show?
4. `select` the hypotheses that together explain the scene.

`stages` runs them in turn, `polish` gives each winner its final pose, and `report` the results.
`albums` stands in for the first three where a solid was taught from snapshots.
`tracing` shows afterwards which of a match's edges are there.
"""

from fastrec.locating.search.propose.snapping import edge_agreements
from fastrec.locating.search.stages import search
from fastrec.locating.search.tracing import traced

__all__ = ["edge_agreements", "search", "traced"]
