"""Stage one: poses at which a view may lie.

There are three proposers, and `plans` shares the work between them. In `scanning`, each leading
view votes over a `grid` of poses, on the scene's `orientations`. In `matching`, its features are
looked up among all views' landmarks, and `gathering` joins those that agree. `anchoring` lays
many plain parts on the scene's edges. All poses go on to `snapping`, and `best_of` thins them out,
and adds the other `phases` of a fine pattern. `followers` and `neighbours` add the other views of a
solid, and `within_range` holds a drifted pose in range.
"""

from fastrec.locating.search.propose.choosing import Proposals, best_of, proposals_for
from fastrec.locating.search.propose.plans import Plan, plan_for
from fastrec.locating.search.propose.ranges import within_range
from fastrec.locating.search.propose.solids import followers, neighbours

__all__ = [
    "Plan",
    "Proposals",
    "best_of",
    "followers",
    "neighbours",
    "plan_for",
    "proposals_for",
    "within_range",
]
