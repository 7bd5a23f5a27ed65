"""An image's object on a standard ground, and the grids of cells that are laid on it."""

import math
from typing import NamedTuple

import numpy as np

from fastrec.imaging.pyramid import WHITE, Plane
from fastrec.imaging.ranges import nominal_white
from fastrec.imaging.reading import frozen
from fastrec.jit import Record, kernel, simd, subroutine
from fastrec.recognition import tuning
from fastrec.recognition.looks import N_CHANNELS, SIDE, THUMBNAIL, describe
from fastrec.recognition.outlining import Canvas, outline
from fastrec.recognition.thumbnails import DEPTH, GREY, gap, pixel_at, thumbnail_of

GRID = N_CHANNELS, SIDE, SIDE
FIGURE = np.dtype(
    [
        ("centre", "c16"),
        ("radius", "f8"),  # the RMS distance from it
        ("paint", "f8"),  # the grey that stands in for the backdrop; NaN if there is none
        ("free", "f8"),  # the backdrop's share of the border
        ("colour", "f4", DEPTH),  # means over the object and over the backdrop
        ("backdrop", "f4", DEPTH),
    ]
)
_LEAST_SIDE = 8


class Framed(NamedTuple):
    """An image or a part of it, its thumbnail at some `step`, its `FIGURE` and its painted grey."""

    pixels: np.ndarray
    window: tuple[slice, slice] | None  # where they lie in the image, if they are a part of it
    is_masked: bool
    canvas: Canvas
    step: int
    top: float  # the pixels' value where the thumbnail has 1
    figure: np.void
    painted: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, opaque: np.ndarray | None) -> Framed:
        """The whole image, or if its object is small the part round that."""
        whole = cls._shrunk(pixels, opaque, math.sqrt(pixels[..., 0].size) / tuning.THUMBNAIL_SIDE)
        if whole.step == 1 or whole.figure["radius"] >= tuning.SMALL_RADIUS:
            return whole
        rows, columns = np.nonzero(whole.canvas.mask.reshape(whole.painted.shape))
        down, across = (
            slice(max(int(e.min()) - 4, 0) * whole.step, (e.max() + 5) * whole.step)
            for e in (rows, columns)
        )
        window = down, across
        step = whole.step * whole.figure["radius"] / tuning.OBJECT_RADIUS
        part = cls._shrunk(pixels[window], opaque if opaque is None else opaque[window], step)
        return part._replace(window=window)

    @classmethod
    def _shrunk(cls, pixels: np.ndarray, opaque: np.ndarray | None, wanted: float) -> Framed:
        step = max(min(round(wanted), min(pixels.shape[:2]) // _LEAST_SIDE), 1)
        thumbnail, top = thumbnail_of(pixels, step)
        canvas = Canvas.of(thumbnail)
        if opaque is not None:
            shown = thumbnail_of(opaque[..., None].view(np.uint8), step)[0][..., GREY] > 0.6
            canvas.mask[:], canvas.grounds[:], thumbnail[~shown] = shown.ravel(), 0, 0
        return cls(
            pixels,
            None,
            opaque is not None,
            canvas,
            step,
            top,
            *_figure_of(canvas, tuning.SHADOWS, guess=opaque is None),
        )

    def outlined_with(self, leniency: tuning.Leniency) -> Framed:
        """The same thumbnail under another outline."""
        canvas = Canvas.of(self.canvas.thumbnail)
        figure, painted = _figure_of(canvas, leniency, guess=True)
        return self._replace(canvas=canvas, figure=figure, painted=painted)

    @property
    def stands_free(self) -> bool:
        """Whether it has a mask, or a backdrop most of the way round, as clutter has not."""
        return self.is_masked or bool(self.figure["free"] >= tuning.FREE_BORDER)

    @property
    def has_colour(self) -> bool:
        """Whether its pixels have."""
        return self.pixels.shape[2] > 1

    @property
    def brightness(self) -> float:
        """The logarithm of the object's mean grey, as a share of white."""
        white = 255 if self.pixels.dtype == np.uint8 else nominal_white(np.array(self.top))
        return math.log(max(self.figure["colour"][GREY] * self.top / white, 0) + tuning.BLACK)

    def for_colours(self) -> Canvas:
        """The canvas, masked by the outline if that is trusted, and else by the middle."""
        if self.stands_free:
            return self.canvas
        y, x = (np.linspace(-1, 1, side) ** 2 for side in self.painted.shape)
        middle = np.add.outer(y, x) < tuning.MIDDLE**2
        return self.canvas._replace(mask=middle.ravel().view(np.uint8))

    def whole_mask(self, shape: tuple[int, int]) -> np.ndarray:
        """The outline in the image's own pixels."""
        mask, own = np.zeros(shape, bool), self.canvas.mask.reshape(self.painted.shape) > 0
        own = own.repeat(self.step, axis=0).repeat(self.step, axis=1)
        mask[self.window or ...][: len(own), : own.shape[1]] = own
        return mask

    @property
    def is_crop(self) -> bool:
        """Whether the object fills the image."""
        side = math.sqrt(self.painted.size)
        return self.window is None and self.figure["radius"] > tuning.FILLS_FRAME * side

    def object_cells(self, turns: np.ndarray) -> np.ndarray:
        """The looks of cells on the object, under grids turned by these unit complex numbers."""
        centre, radius, paint, *_ = self.figure.item()
        pitch, cells = radius / tuning.OBJECT_RADIUS, np.empty((len(turns), *GRID), np.uint8)
        describe(Plane(self.painted.view(np.uint8), 2), centre, turns * pitch, 1j, paint, cells)
        return cells

    def frame_cells(self) -> np.ndarray:
        """The looks of cells over the whole thumbnail, which a cover does not move."""
        (height, width), cells = self.painted.shape, np.empty((1, *GRID), np.uint8)
        grey = frozen((self.canvas.thumbnail[..., GREY] * WHITE).astype(np.uint16))
        plane, centre = Plane(grey.view(np.uint8), 2), complex(width - 1, height - 1) / 2
        describe(
            plane, centre, np.array([width / THUMBNAIL + 0j]), 1j * height / width, math.nan, cells
        )
        return cells[0]


def _figure_of(
    canvas: Canvas, leniency: tuning.Leniency, guess: bool
) -> tuple[np.void, np.ndarray]:
    figure, painted = np.empty(1, FIGURE), np.empty(canvas.thumbnail.shape[:2], np.uint16)
    _frame(canvas, leniency, guess, figure, painted.reshape(-1))
    painted.flags.writeable = False
    return figure[0], painted


@kernel
def _frame(
    canvas: Canvas, leniency: tuning.Leniency, guess: bool, figure: np.ndarray, painted: np.ndarray
) -> None:
    if guess:
        outline(canvas, leniency)
    if not canvas.mask.any():
        canvas.mask[:] = 1
    _measure(canvas, figure[0])
    _paint(canvas, figure[0], painted)


@subroutine
def _measure(canvas: Canvas, figure: Record) -> None:
    (height, width, _), area, x, y, squares = canvas.thumbnail.shape, 0, 0, 0, 0
    inside = outside = simd.full(0, np.float32, DEPTH)
    touching = 0
    for row in range(height):
        for column in range(width):
            pixel = pixel_at(canvas.thumbnail, row * width + column)
            if canvas.mask[row * width + column]:
                area, x, y, squares = area + 1, x + column, y + row, squares + row**2 + column**2
                inside += pixel
                touching += row in (0, height - 1) or column in (0, width - 1)
            else:
                outside += pixel
    figure.free = 1 - touching / (2 * (height + width - 2))
    figure.centre = complex(x / area, y / area)
    figure.radius = math.sqrt(squares / area - (x / area) ** 2 - (y / area) ** 2 + 1)
    simd.write(figure.colour, inside / area)
    simd.write(figure.backdrop, outside / (height * width - area))


@subroutine
def _paint(canvas: Canvas, figure: Record, painted: np.ndarray) -> None:
    """The object's grey on a dark ground, whatever its own was. A rim pixel holds some of each."""
    thumbnail, mask, width = canvas.thumbnail, canvas.mask, canvas.thumbnail.shape[1]
    greys, size = thumbnail.reshape(-1)[GREY::DEPTH], len(mask)
    mean, ground = figure.colour[GREY], figure.backdrop[GREY]
    if ground > tuning.DARK_GROUND * mean:
        ground = mean - max(tuning.PAINTED_GROUND * mean, tuning.GROUND_SAY * abs(mean - ground))
    for n in range(size):
        grey, outer, inner = greys[n] if mask[n] else ground, n, n
        if mask[n]:
            for way in 1, -1, width, -width:
                if 0 <= n + way < size and 0 <= n - way < size and not mask[n + way]:
                    outer, inner = n + way, n - way
        if outer != n:
            beyond = pixel_at(thumbnail, outer)
            cover = gap(pixel_at(thumbnail, n), beyond) / (
                gap(pixel_at(thumbnail, inner), beyond) + 1e-6
            )
            grey += max(1 - cover, 0.0) * (ground - greys[outer])
        painted[n] = np.int32(min(max(_level_of(grey), 0.0), WHITE))
    figure.paint = _level_of(ground)


@subroutine
def _level_of(grey: float) -> float:
    """A painted ground may be darker than black."""
    return (grey + tuning.GROUND_SAY) * (WHITE / (1 + tuning.GROUND_SAY))
