"""Stage one: poses at which a view may lie.

`by_voting` finds the scene's `orientations`, lets each leading view vote over a `grid` of poses,
and snaps the peaks to nearby edges. `followers` and `neighbours` add the other views of a solid.
"""

from fastrec.locating.search.propose.grid import grids_for
from fastrec.locating.search.propose.scanning import by_voting
from fastrec.locating.search.propose.solids import followers, neighbours

__all__ = ["by_voting", "followers", "grids_for", "neighbours"]
