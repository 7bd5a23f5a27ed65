"""The middle of a view, laid on a query where its local features say that it lies.

Many features agree if two objects share a logo, or only a ground. The cells of the middle tell:

    say = detail weight (alike on the object - alike round it) - clash weight (clashing)

Each term is a share of cells. With a and b the detail in two log greys, a cell is alike if round it
2 mean(a b) / (mean(a^2) + mean(b^2) + faint) is high. It clashes if it is the object's, and has
a tint that no lamp explains.
"""

import numpy as np
from scipy import ndimage

from fastrec.imaging.colour import tints_of
from fastrec.indexing.consensus import MOST_NEAR, Table, image_of, settled
from fastrec.jit import kernel, simd
from fastrec.recognition import tuning
from fastrec.recognition.prints import Print
from fastrec.recognition.thumbnails import DEPTH, GREY, pixel_at
from fastrec.recognition.voting import Votes

_SIDE = 16
MIDDLE = np.dtype(
    [
        ("colours", "u1", (3, _SIDE, _SIDE)),
        ("inner", "u1", (_SIDE, _SIDE)),  # how surely a cell is the object's
        ("reach", "f4"),  # pixels from the centre to the outermost cells
    ]
)

# A view's point z lies at place + turn z + bend conj(z), say links with these votes.
_MAP = np.dtype(
    [("view_number", "i8"), ("votes", "f8")] + [(name, "c16") for name in ("place", "turn", "bend")]
)
_AXIS = np.linspace(-1, 1, _SIDE)
_GRID = _AXIS + 1j * _AXIS[:, None]
_SHADING, _WINDOW = (
    ndimage.gaussian_filter1d(np.eye(_SIDE), blur, axis=0)
    for blur in (tuning.SHADING_BLUR, tuning.DETAIL_BLUR)
)


def middle_of(view: Print, stands_free: bool) -> tuple[np.ndarray, np.ndarray, float]:
    """The fields of `MIDDLE`: for all that an outline holds, or else for the frame's centre."""
    near = view.surroundings
    reach = near.spread * (tuning.OUTLINED_REACH if stands_free else tuning.FRAMED_REACH)
    places = near.centre + reach * _GRID
    cells = _cells_at(np.dstack([view.thumbnail[..., :GREY], near.mask]), near.mask_step, places)
    if stands_free:
        inner = ndimage.binary_erosion(cells[-1] > 0.99, border_value=1)
    else:
        inner = _nearness(view, places)
    return np.rint(255 * cells[:-1]), np.rint(255 * inner), reach


def say_of(votes: Votes, views: np.ndarray, are_chosen: np.ndarray) -> float:
    """In nats, as a mean over the best maps of the chosen `VIEW`s."""
    if not len(maps := _best_maps(votes, are_chosen)):
        return 0.0
    query, by = votes.query, maps[:, None, None]
    middles = views["middle"][maps["view_number"]]
    is_outlined = views["stands_free"][by["view_number"]] > 0
    grids = _GRID * middles["reach"][:, None, None]
    places = by["place"] + by["turn"] * grids + by["bend"] * grids.conj()
    seen = _cells_at(query.thumbnail, query.surroundings.mask_step, places)[:GREY]
    logs = np.log(np.array([middles["colours"].swapaxes(0, 1) / 255, seen]) + tuning.TINT_DARK)

    inner = middles["inner"] / 255
    on_object = _shares(inner * np.where(is_outlined, 1, _nearness(query, places)))
    correlations = _correlations(logs.sum(axis=1) / 3)
    are_alike = correlations > tuning.SAME_DETAIL
    says = tuning.DETAIL_WEIGHT * are_alike * (on_object - _shares(1 - inner))
    if query.has_colour:
        gaps = _tint_gaps(logs[0] - logs[1], on_object * np.maximum(correlations, 0) ** 2)
        clash = (gaps > tuning.OTHER_TINT) & (are_alike | is_outlined)
        says -= tuning.CLASH_WEIGHT * on_object * clash * views["has_colour"][by["view_number"]]
    return float(maps["votes"] @ says.sum(axis=(1, 2)) / maps["votes"].sum())


def _nearness(image: Print, places: np.ndarray) -> np.ndarray:
    """The square of the Gaussian that the object lies in."""
    near = image.surroundings
    return np.asarray(np.exp(-((np.abs(places - near.centre) / near.spread) ** 2)))


def _shares(weights: np.ndarray) -> np.ndarray:
    """They add up to 1 over each grid, unless all are 0."""
    return np.asarray(weights / (weights.sum(axis=(1, 2), keepdims=True) + 1e-30))


def _correlations(greys: np.ndarray) -> np.ndarray:
    a, b = greys - _SHADING @ greys @ _SHADING.T
    products, squares = _WINDOW @ np.array([a * b, a * a + b * b]) @ _WINDOW.T
    return np.asarray(2 * products / (squares + tuning.FAINT_DETAIL))


def _tint_gaps(log_ratios: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Squared, beyond what the lamp does to the trusted cells."""
    lamps = (log_ratios * _shares(trust)).sum(axis=(2, 3), keepdims=True)
    warmth, greenness = tints_of(*(log_ratios - lamps))
    return np.asarray(warmth**2 + greenness**2)


def _cells_at(thumbnail: np.ndarray, step: float, places: np.ndarray) -> np.ndarray:
    """Channel after channel."""
    cells = np.empty((places.size, DEPTH), np.float32)
    _interpolate(thumbnail, step, places.ravel(), cells)
    return cells.T.reshape(DEPTH, *places.shape)


def _best_maps(votes: Votes, are_chosen: np.ndarray) -> np.ndarray:
    firm = votes.firm * are_chosen[votes.table.links["view_number"]]
    seeds = np.flatnonzero(firm)
    seeds = seeds[np.argsort(-firm[seeds])][: tuning.SEEDS_TRIED]
    maps = np.zeros(len(seeds), _MAP)
    _gather(votes.table, seeds, firm, maps)
    maps = maps[np.argsort(-maps["votes"])[: tuning.MAPS_COMPARED]]
    return maps[maps["votes"] > 0]


@kernel
def _gather(table: Table, seeds: np.ndarray, firm: np.ndarray, maps: np.ndarray) -> None:
    """A map for each seed that no earlier one has taken."""
    links, members = table.links, simd.scratch(MOST_NEAR, np.int32)
    for n in range(len(links)):
        links[n].is_taken = False
    for n in range(len(seeds)):
        seed, found = links[seeds[n]], maps[n]
        if not seed.is_taken:
            by, count = settled(table, seed, members)
            found.view_number, found.place = seed.view_number, image_of(0j, by)
            found.turn, found.bend = by.turn, by.bend
            for number in members[:count]:
                found.votes, links[number].is_taken = found.votes + firm[number], True


@kernel
def _interpolate(thumbnail: np.ndarray, step: float, places: np.ndarray, found: np.ndarray) -> None:
    """Bilinear. Beyond the thumbnail, its border goes on."""
    height, width, _ = thumbnail.shape
    for n in range(len(places)):
        x = min(max(0.0, (places[n].real + 0.5) / step - 0.5), width - 1.001)
        y = min(max(0.0, (places[n].imag + 0.5) / step - 0.5), height - 1.001)
        at, across, down = int(y) * width + int(x), x - int(x), y - int(y)
        above = pixel_at(thumbnail, at) * (1 - across) + pixel_at(thumbnail, at + 1) * across
        at += width
        below = pixel_at(thumbnail, at) * (1 - across) + pixel_at(thumbnail, at + 1) * across
        simd.store(found, n * DEPTH, above * (1 - down) + below * down)
