"""From pixels to millimetres on a plane.

A `camera` maps the plane to the image, and `fitting` finds one from pairs of points, with the help
of `lenses`. A photograph gives such pairs once its `dots` are found and placed on a `lattice`.
"""

from fastrec.calibrating.calibration import Calibration, WorldPose

__all__ = ["Calibration", "WorldPose"]
