"""The range of an image's values that matters."""

import numpy as np

from fastrec.imaging.reading import value_range

_SAMPLES = 40  # along each side
_TAIL = 0.01  # of the samples, at either end
_WHITES, _OVERSHOOT = (1, 255, 4095, 65535), 2  # noise and filters take floats beyond white


def nominal_white(pixels: np.ndarray) -> float:
    """What an image's type and peak suggest, so that one picture reads alike at any depth."""
    peak = 255.0 if pixels.dtype == np.uint8 else float(np.abs(pixels).max())
    white = next((each for each in _WHITES if peak <= _OVERSHOOT * each), peak)
    return white if peak > 1 / 255 else peak or 1.0


def bulk_range(values: np.ndarray) -> tuple[float, float]:
    """The range of nearly all values, less any one value that fills a band at either end.

    Both are equal if there is no such range.
    """
    ordered = np.sort(values, axis=None)
    inner = ordered[ordered.searchsorted(ordered[0], "right") : ordered.searchsorted(ordered[-1])]
    if len(inner) < len(ordered) / 8:  # a drawing in two tones
        return 0.0, 0.0
    skipped = int(_TAIL * len(inner))
    return float(inner[skipped]), float(inner[-1 - skipped])


def working_range(grey: np.ndarray, headroom: float) -> tuple[float, float, float]:
    """The range of a float32 image, up to `headroom` times its bulk's, and the bulk's share of it.

    So neither a glint nor a band of "no data" leaves the rest without contrast.
    """
    low, high = value_range(grey)
    first, last = bulk_range(grey[:: len(grey) // _SAMPLES + 1, :: grey.shape[1] // _SAMPLES + 1])
    if not low <= first < last <= high:
        return low, high, 1.0
    reach = headroom * (last - first)
    low, high = max(low, first - reach), min(high, last + reach)
    return low, high, (last - first) / (high - low)
