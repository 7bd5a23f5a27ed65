"""Solids that were taught from snapshots, and are seen from a side that none of those shows.

No edge is then where it was taught, so the four stages work on an `Impression` instead. `spotting`
proposes snapshots at the places that have the object's colours, and `likeness` refines and rates.
"""

from fastrec.locating.search.albums.searching import best_likeness, by_albums

__all__ = ["best_likeness", "by_albums"]
