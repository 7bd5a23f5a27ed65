"""From lessons to the appearance of each view.

`outlining` finds the object in a lesson, `grouping` decides which lessons show the same look, and
`pooling` averages those into one `template`. Its `sheets` give the points of `edges` and `patches`.
`turntables` links the views of a solid, and `morphing` adds views between them. `snapshots` finds a
solid in boxes from ordinary frames.
"""

from fastrec.locating.teaching.grouping import extended, regrouped

__all__ = ["extended", "regrouped"]
