"""The default locator.

`teaching` turns lessons into an `appearance` for each view, `library` stacks those, and `search`
finds them in a scene. `tuning` holds every number that was chosen by experiment.
"""

from fastrec.locating.model import AppearanceModel

__all__ = ["AppearanceModel"]
