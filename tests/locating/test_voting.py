import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastrec.locating.appearance import N_VOTERS, VOTERS
from fastrec.locating.search.propose import voting
from fastrec.locating.search.propose.peaks import count_by_votes, keep_local_maxima, votes_to_beat
from fastrec.locating.search.propose.voting import MAX_VOTES, N_PEAKS, SPAN


@numba.njit
def run(maps, offsets, n_angles, least, peaks, kept):
    voting.pair_up(maps)
    voting.vote(maps, 0, offsets, n_angles, least, (0, 2 * SPAN), peaks)
    keep_local_maxima(peaks, 32, 8, 30, kept)


@numba.njit
def place(voters, *arguments):
    voting.place_voters(voters[0], *arguments)


@given(st.integers(1, 128), st.integers(0, 30), st.integers(0, 5))
def test_votes_and_their_peaks_agree_with_a_plain_sum(n_angles, least, lowest):
    rng = np.random.default_rng(n_angles)
    maps = rng.integers(lowest, 7, 8 * SPAN, np.uint8)
    offsets = rng.integers(0, 4 * SPAN, (n_angles, N_VOTERS), np.int32)
    votes = (maps[offsets[..., None] + np.arange(2 * SPAN)].sum(1, int) - MAX_VOTES).clip(0)
    around = np.pad(votes, [(1, 1), (0, 0)])
    is_peak = (votes > least) & (votes > around[:-2]) & (votes >= around[2:])
    entries = is_peak * (128 * votes + np.arange(n_angles)[:, None])
    expected = -np.sort(-np.pad(entries, [(0, N_PEAKS), (0, 0)]), axis=0)[:N_PEAKS]

    peaks, kept = np.empty((2, N_PEAKS, 2 * SPAN), np.uint16)
    run(maps[None], offsets.ravel(), n_angles, least, peaks, kept)
    peaks[peaks < 128], kept[kept < 128] = 0, 0
    np.testing.assert_array_equal(peaks, expected)
    for rank, at in np.ndindex(N_PEAKS, 8 * 32):
        own = expected[rank, at + 33]
        rivals = expected[:, at + np.add.outer([0, 32, 64], [0, 1, 2])]
        beaten = ((abs(rivals % 128 - own % 128) <= 1) & (rivals > own)).any()
        assert kept[rank, at] == (0 if beaten or at % 32 >= 30 else own)


def test_a_quarter_turn_moves_a_voter_and_its_orientation():
    voters = np.zeros(1, VOTERS)
    voters["x"][0, :2], voters["y"][0, 1], voters["signed"][0, 1] = 6, 2, 1
    place(voters, np.pi / 2, 0.5, 100, 10_000, offsets := np.empty(N_VOTERS, np.int32))
    assert offsets[:2].tolist() == [4 * 10_000 - 300, (8 + 12) * 10_000 - 300 + 1]


@numba.njit
def beaten(kept, end, quota, counts):
    count_by_votes(kept, end, counts)
    return votes_to_beat(counts, quota)


@given(st.integers(0, 300), st.integers(0, 400), st.floats(0, 1))
def test_the_votes_to_beat_leave_the_quota_or_fewer(end, quota, density):
    rng = np.random.default_rng(end)
    votes = rng.integers(1, MAX_VOTES + 1, (N_PEAKS, 340)) * (rng.random((N_PEAKS, 340)) < density)
    kept = (128 * votes + rng.integers(128, size=votes.shape)).astype(np.uint16)
    expected = next(n for n in range(MAX_VOTES + 1) if (votes[:, :end] > n).sum() <= quota)
    assert beaten(kept, end, quota, np.empty(MAX_VOTES, np.int32)) == expected
