"""Stage three: is the object here?

"Here" has two forms, and the likelier counts. A copy of the taught pixels may be partly hidden
(`copies`). Another specimen is whole, but shares only the `gist`. Each form's evidence is set
against what `chance` gives so simple an object in so busy a scene, and `colours` may veto both.
"""

from fastrec.locating.search.verify.colours import check_colours, rank_by_colour
from fastrec.locating.search.verify.scoring import agreement_of, screen, verify, weigh

__all__ = ["agreement_of", "check_colours", "rank_by_colour", "screen", "verify", "weigh"]
