"""Results drawn on photographs, as arrays of RGB bytes, quickly enough to keep up with a search."""

from fastrec.overlays.answers import identified, pixels_for, with_edges
from fastrec.overlays.canvas import colour_of, displayable, png_of
from fastrec.overlays.lessons import lesson_picture
from fastrec.overlays.matches import overlay_of

__all__ = [
    "colour_of",
    "displayable",
    "identified",
    "lesson_picture",
    "overlay_of",
    "pixels_for",
    "png_of",
    "with_edges",
]
