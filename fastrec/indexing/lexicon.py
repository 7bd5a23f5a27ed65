"""Finding the descriptions that are most like a feature's, in time that hardly grows with them.

The signs of a description's values, steadiest first, are its key, and the first few its shelf. A
query tries its own shelf, and those that differ in its least certain signs. Keys need no training,
so entries can come and go freely.
"""

from typing import NamedTuple

import numpy as np

from fastrec.indexing.features import LENGTH, N_VALUES
from fastrec.jit import inline, kernel, simd, subroutine

PAIR = np.dtype([("feature", "i4"), ("entry", "i4"), ("likeness", "f4")])
MOST_PAIRS = 12  # for each feature
_KEY_BITS = N_VALUES - 2  # the first two values are fixed by the feature's direction
_ENTRIES_A_SHELF = 6  # on average; more find more, and take longer
_DOUBTFUL = 3  # signs that are tried both ways
_N_PROBES = 1 << _DOUBTFUL
_MOST_READ = 1024  # of a crowded shelf: those whose keys are nearest


class Lexicon(NamedTuple):
    """Descriptions in the order of their keys, with their numbers in the order given."""

    values: np.ndarray
    keys: np.ndarray
    numbers: np.ndarray
    starts: np.ndarray  # of each shelf's entries
    shift: int  # from a key to its shelf

    @classmethod
    def of(cls, values: np.ndarray) -> Lexicon:
        """For (n, N_VALUES) descriptions."""
        n_bits = max((len(values) // _ENTRIES_A_SHELF).bit_length(), _DOUBTFUL)
        keys, shift = np.empty(len(values), np.int32), _KEY_BITS - n_bits
        _fill_keys(values := np.ascontiguousarray(values), keys)
        # Several times as fast as a stable `argsort`, as a plain sort is vectorised.
        order = np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))).astype(np.int32)
        starts = np.append(0, np.bincount(keys >> shift, minlength=1 << n_bits).cumsum())
        return cls(values.take(order, axis=0), keys[order], order, starts.astype(np.int32), shift)

    def pairs(self, features: np.ndarray, least: float, margin: float) -> np.ndarray:
        """For each feature, the entries whose cosine with it is above `least` and near the best."""
        found = np.empty(MOST_PAIRS * len(features), PAIR)
        return found[: _look_up(self, features, least, margin, found)]


@inline
def _key_of(values: np.ndarray) -> int:
    key = 0
    for bit in range(_KEY_BITS):
        key |= (values[N_VALUES - 1 - bit] > 0) << bit
    return key


@kernel
def _fill_keys(values: np.ndarray, keys: np.ndarray) -> None:
    for number in range(len(keys)):
        keys[number] = _key_of(values[number])


@subroutine
def _fill_probes(values: np.ndarray, shift: int, probes: np.ndarray) -> None:
    probes[0], flipped = _key_of(values), 0
    for round_ in range(_DOUBTFUL):
        weakest, least = 0, LENGTH + 2
        for bit in range(shift, _KEY_BITS):
            size = abs(int(np.intp(values[N_VALUES - 1 - bit])))
            if size < least and not flipped >> bit & 1:
                weakest, least = 1 << bit, size
        flipped |= weakest
        for n in range(1 << round_):
            probes[(1 << round_) + n] = probes[n] ^ weakest


@inline
def _span_of(lexicon: Lexicon, key: int) -> tuple[int, int]:
    shelf = key >> lexicon.shift
    low, high = start, stop = np.intp(lexicon.starts[shelf]), np.intp(lexicon.starts[shelf + 1])
    while high - low > _MOST_READ // 8 and stop - start > _MOST_READ:
        middle = (low + high) // 2
        low, high = (middle, high) if lexicon.keys[middle] < key else (low, middle)
    start = max(start, min((low + high - _MOST_READ) // 2, stop - _MOST_READ))
    return int(start), int(min(stop, start + _MOST_READ))


@kernel
def _look_up(
    lexicon: Lexicon, features: np.ndarray, least: float, margin: float, found: np.ndarray
) -> int:
    """An entry is ranked by one number: its dot product in the upper half, its place below."""
    probes, best, count = simd.scratch(_N_PROBES, np.intp), simd.scratch(MOST_PAIRS, np.intp), 0
    for number in range(len(features)):
        own = simd.convert(simd.read(features[number].values), np.int16)
        _fill_probes(features[number].values, lexicon.shift, probes)
        best[:] = floor = int(least * LENGTH**2) << 32
        for key in probes:
            start, stop = _span_of(lexicon, key)
            for entry in range(start, stop):
                other = simd.load(lexicon.values, entry * N_VALUES, N_VALUES)
                ranked = np.intp(simd.total(own * simd.convert(other, np.int16))) << 32 | entry
                for place in range(MOST_PAIRS if ranked > best[-1] else 0):
                    best[place], ranked = max(best[place], ranked), min(best[place], ranked)
        floor = max(floor, best[0] - (int(margin * LENGTH**2) << 32))
        for ranked in best:
            if ranked > floor:
                pair, count = found[count], count + 1
                pair.feature, pair.entry = number, lexicon.numbers[ranked & 0xFFFFFFFF]
                pair.likeness = (ranked >> 32) / LENGTH**2
    return count
