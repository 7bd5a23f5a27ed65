"""Stage one: poses at which a view may lie.

`by_voting` finds the scene's `orientations`, lets each leading view vote over a `grid` of poses,
and snaps the peaks to nearby edges; `best_of` thins them out. `followers` and `neighbours` add the
other views of a solid, and `within_range` holds a drifted pose at the end of the angle range.
"""

from fastrec.locating.search.propose.grid import grids_for
from fastrec.locating.search.propose.ranges import within_range
from fastrec.locating.search.propose.scanning import best_of, by_voting
from fastrec.locating.search.propose.solids import followers, neighbours

__all__ = ["best_of", "by_voting", "followers", "grids_for", "neighbours", "within_range"]
