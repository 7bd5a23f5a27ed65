"""The default method: a mixture whose labels are gradient orientations, searched coarse to fine.

`voting` scores every pose on a coarse grid, `snapping` pulls the best onto nearby edges, and
`alignment` verifies and polishes them on grey values. `search` runs the three.
"""

from fastrec.mixture.gradients.model import GradientModel

__all__ = ["GradientModel"]
