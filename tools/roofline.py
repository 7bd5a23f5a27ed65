"""How near the hottest kernels come to what one core can do.

A kernel's limit is the longest of the times that its vector operations, products, loads and gathers
would take, each counted in its source and done at the rate of a loop that does nothing else.
"""

import timeit
from functools import partial
from typing import NamedTuple

import numba
import numpy as np

from fastrec.hmm import GaussianHMM, HMMBank, gaussians, recursions
from fastrec.hmm.inference import Engine
from fastrec.imaging.interpolation import interpolate
from fastrec.imaging.pyramid import Plane
from fastrec.jit import simd
from fastrec.locating.appearance import EDGE_POINTS, N_EDGE_POINTS
from fastrec.locating.bearings import ANCHOR, N_BEARINGS, SLOTS
from fastrec.locating.search.propose import anchoring, snapping, voting
from fastrec.parallel import set_threads
from fastrec.recognition import matching
from tools.reporting import Report, options


class Work(NamedTuple):
    """Counts, each of 64 bytes; or the seconds that one of each takes."""

    operations: float = 0
    products: float = 0  # those of the operations that multiply, for which there are fewer units
    loads: float = 0
    gathers: float = 0


@numba.njit
def operations(data, count):
    """`count` vector operations: multiply-adds, and half as many sums of integers beside them."""
    total, other = simd.load(data, 0, 64), simd.reinterpret(simd.load(data, 64, 32), np.int32)
    for _ in range(count // 6):
        total, other = simd.fma(total, 0.999, 0.001), other + other
    return simd.total(total) + simd.total(other)


def products(lanes):
    """The same for multiply-adds alone. The `lanes` that fill the registers are quickest."""

    @numba.njit
    def run(data, count):
        total = simd.load(data, 0, lanes)
        for _ in range(count * 16 // lanes):
            total = simd.fma(total, 0.999, 0.001)
        return simd.total(total)

    return run


@numba.njit
def unaligned_loads(data, count):
    """`count` loads of 64 bytes from the first-level cache, at odd addresses as in voting."""
    total = simd.full(0, np.uint8, 256)
    for n in range(count // 4):
        total += simd.load(data, (n * 322 & 8190) + 1, 256)
    return simd.total(total)


@numba.njit
def gathers(data, indices, count):
    total = simd.full(0, np.int32, 16)
    for n in range(count):
        total += simd.gather(data, simd.load(indices, n & 1008, 16), np.int32)
    return simd.total(total)


@numba.njit
def vote(*arguments):
    voting.vote(*arguments)


@numba.njit
def snap(points, edges, matrix, rows, count):
    return sum([snapping._gaps(points[0], edges, matrix, 3, rows) for _ in range(count)])


@numba.njit
def sample(plane, places):
    total = simd.zeros()
    for at in range(0, places.shape[1], 16):
        total += interpolate(plane, simd.load(places[0], at, 16), simd.load(places[1], at, 16))[0]
    return simd.total(total)


@numba.njit
def bear_out(table, anchors):
    total = simd.full(0, np.uint8, 64)
    for n in range(len(anchors)):
        total += anchoring._borne_out(table, anchors[n], 0, N_BEARINGS)
    return simd.total(total)


def voting_work(rng):
    maps, peaks = rng.integers(0, 7, (24, 20_480), np.uint8), np.empty((3, 10_240), np.uint16)
    angles = np.linspace(0, 2 * np.pi, 64)[:, None]
    points = rng.uniform(-10, 10, (64, 2)) @ [1, 1j] * np.exp(1j * angles)
    maps_read = (rng.integers(16, size=64) + (angles * 8 / np.pi).astype(int)) % 16
    offsets = maps_read * 20_480 + points.imag.round() * 180 + points.real.round()
    arguments = maps, 4000, offsets.astype(np.int32).ravel(), 64, 40, (0, 10_240), peaks
    return lambda: vote(*arguments), Work(loads=80 * 64 * 64)


def snapping_work(rng):
    points, matrix = np.zeros(1, EDGE_POINTS), np.array([[1.0, 0, 90], [0, 1, 60], [0, 0, 1]])
    for name in EDGE_POINTS.names:
        points[name] = rng.uniform(-20, 20, N_EDGE_POINTS)
    edges, rows = rng.integers(2**31, size=(120, 180), dtype=np.int32), np.empty(2048, np.float32)
    blocks = 1000 * N_EDGE_POINTS // 16  # each with 18 operations to find its edges, and 43 more
    return lambda: snap(points, edges, matrix, rows, 1000), Work(
        61 * blocks, 31 * blocks, gathers=blocks
    )


def sampling_work(rng):
    plane = Plane(rng.integers(256, size=(480, 640), dtype=np.uint8), 1)
    places = rng.uniform(100, 200, (2, 64_000)).astype(np.float32)
    # 21 operations for the index and the border, 16 for the weights, and 15 for each of four rows.
    return lambda: sample(plane, places), Work(97 * 4000, 32 * 4000, gathers=4 * 4000)


def anchoring_work(rng):
    table, anchors = simd.aligned_zeros((len(SLOTS), 64), np.uint8), np.zeros(8000, ANCHOR)
    anchors["slot"] = rng.integers(len(SLOTS), size=anchors["slot"].shape)
    return lambda: bear_out(table, anchors), Work(3 * 8000 * N_BEARINGS)


def cell_work(rng):
    cells, scores = rng.integers(0, 99, (65, 9, 16, 16), np.uint8), np.empty(64)
    arguments = cells[64], cells, np.arange(64), False, scores
    # 7 x 74 pairs of rows, each with 9 multiply-adds, 3 sums and 2 minima.
    return lambda: matching.match(*arguments), Work(64 * 7 * 74 * 14, 64 * 7 * 74 * 9)


def bank_work(rng):
    frames = rng.normal(size=(3721, 4))
    bank = HMMBank(HMMBank.fit([frames], 8, 1).models * 720)
    # A step of 16 models: per state 14 for the distance, 13 for its exponential, 8 + 4 for alpha.
    count = 45 * 3721 * 8
    return lambda: bank.score(frames), Work(count * (14 + 13 + 12), count * (14 + 4 + 11))


def _single_model(rng):
    frames = rng.normal(size=(4000, 12))
    engine = Engine.of(GaussianHMM(16, "full", n_iter=1).fit(frames).parameters())
    return engine, *engine.checked(frames)


def density_work(rng):
    engine, frames, _ = _single_model(rng)
    # For eight frames and a state: 12 differences, 78 products with the triangle and 12 squares.
    return lambda: gaussians.log_densities(engine.gaussians, frames), Work(8000 * 102, 8000 * 90)


def forward_work(rng):
    engine, frames, bounds = _single_model(rng)
    table = gaussians.log_densities(engine.gaussians, frames)
    # For eight states and a step: 16 products, 18 for the exponential and 21 to keep the range.
    return lambda: recursions.log_likelihood(engine.chain, table.copy(), bounds), Work(
        8000 * 55, 8000 * 30
    )


KERNELS = {
    "Voting": voting_work,
    "Snapping": snapping_work,
    "Bicubic sampling": sampling_work,
    "Anchors' bearings": anchoring_work,
    "Cell matching": cell_work,
    "HMM bank, forward": bank_work,
    "Single HMM, densities": density_work,
    "Single HMM, forward": forward_work,
}


def seconds(call):
    call()
    return min(timeit.repeat(call, number=1, repeat=40))


def main():
    args = options(__doc__)
    report, rng = Report(args.output, "roofline", __doc__), np.random.default_rng(args.seed)
    set_threads(1)
    indices = rng.integers(4096, size=1024, dtype=np.int32)
    costs = Work(
        seconds(lambda: operations(rng.random(128, np.float32), 2**21)) / 2**21,
        min(seconds(partial(products(n), rng.random(n, np.float32), 2**21)) for n in (64, 128))
        / 2**21,
        seconds(lambda: unaligned_loads(np.ones(9000, np.uint8), 2**20)) / 2**20,
        seconds(lambda: gathers(np.ones(4096, np.int32), indices, 2**17)) / 2**17,
    )
    rows = []
    for name, prepare in KERNELS.items():
        call, work = prepare(rng)
        took, least = seconds(call), max(np.multiply(work, costs).tolist())
        rows.append([name, 1e3 * took, 1e3 * least, took / least])
    report.table("One core", ["Kernel", "Time (ms)", "Limit (ms)", "Ratio"], rows)


if __name__ == "__main__":
    main()
