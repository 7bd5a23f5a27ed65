"""How near the three hottest kernels come to what one core can do."""

import timeit

import numba
import numpy as np

from fastrec.hmm import HMMBank
from fastrec.jit import simd
from fastrec.locating.search.propose import voting
from fastrec.parallel import set_threads
from fastrec.recognition import matching
from tools.reporting import Report, options


@numba.njit
def multiply_adds(data, count):
    """`count` vector multiply-adds, in chains enough to fill the pipelines."""
    total = simd.load(data, 0, 128)
    for _ in range(count // 8):
        total = simd.fma(total, 0.999, 0.001)
    return simd.total(total)


@numba.njit
def unaligned_loads(data, count):
    """`count` loads of 64 bytes from the first-level cache, at odd addresses as in voting."""
    total = simd.full(0, np.uint8, 256)
    for n in range(count // 4):
        total += simd.load(data, (n * 322 & 8190) + 1, 256)
    return simd.total(total)


@numba.njit
def vote(*arguments):
    voting.vote(*arguments)


def seconds(call):
    call()
    return min(timeit.repeat(call, number=1, repeat=40))


def main():
    args = options(__doc__)
    report, rng = Report(args.output, "roofline", __doc__), np.random.default_rng(args.seed)
    set_threads(1)
    arithmetic = seconds(lambda: multiply_adds(rng.random(128, np.float32), 2**21)) / 2**21
    loading = seconds(lambda: unaligned_loads(np.ones(9000, np.uint8), 2**20)) / 2**20

    maps, peaks = rng.integers(0, 7, (24, 20_480), np.uint8), np.empty((3, 10_240), np.uint16)
    angles = np.linspace(0, 2 * np.pi, 64)[:, None]
    points = rng.uniform(-10, 10, (64, 2)) @ [1, 1j] * np.exp(1j * angles)
    maps_read = (rng.integers(16, size=64) + (angles * 8 / np.pi).astype(int)) % 16
    offsets = (maps_read * 20_480 + points.imag.round() * 180 + points.real.round()).astype(
        np.int32
    )
    voted = seconds(lambda: vote(maps, 4000, offsets.ravel(), 64, 40, (0, 10_240), peaks))

    frames = rng.normal(size=(3721, 4))
    bank = HMMBank(HMMBank.fit([frames], 8, 1).models * 720)
    # A step of 16 models: per state 14 for the distance, 13 for its exponential, 8 + 4 for alpha.
    hmm_operations = 45 * 3721 * 8 * (14 + 13 + 12)

    cells, scores = rng.integers(0, 99, (65, 9, 16, 16), np.uint8), np.empty(64)
    matched = seconds(lambda: matching.match(cells[64], cells, np.arange(64), False, scores))
    # 7 x 74 pairs of rows, each with 9 multiply-adds, 3 sums and 2 minima.
    match_operations = 64 * 7 * 74 * 14

    rows = [
        ["Voting", "loads", voted, 80 * 64 * 64 * loading],
        [
            "HMM forward",
            "arithmetic",
            seconds(lambda: bank.score(frames)),
            hmm_operations * arithmetic,
        ],
        ["Cell matching", "arithmetic", matched, match_operations * arithmetic],
    ]
    rows = [
        [name, limit, 1e3 * took, 1e3 * least, took / least] for name, limit, took, least in rows
    ]
    report.table("One core", ["Kernel", "Limited by", "Time (ms)", "Limit (ms)", "Ratio"], rows)


if __name__ == "__main__":
    main()
