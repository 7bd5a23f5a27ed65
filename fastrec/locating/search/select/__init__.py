"""Stage four: the hypotheses that together explain the scene.

`explaining` finds one group for each object. Within a group, `rivals` compares other labels and
other angles where they differ.
"""

from fastrec.locating.search.select.rivals import Choice, select

__all__ = ["Choice", "select"]
