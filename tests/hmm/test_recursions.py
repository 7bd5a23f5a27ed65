import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from fastrec.hmm import recursions
from fastrec.hmm.ranged import WIDTH


@given(st.integers(1, 6), st.integers(1, 5), st.booleans(), st.sampled_from([1, 300, 2000]))
def test_recursions_agree_with_a_sum_over_all_paths(n_states, n_frames, left_right, spread):
    rng = np.random.default_rng(n_states + n_frames)
    start, moves = rng.dirichlet(np.ones(n_states)), rng.random((n_states, n_states))
    moves = np.triu(moves) if left_right else moves
    moves /= moves.sum(axis=1, keepdims=True)
    table = rng.normal(0, spread, (n_frames, n_states))
    paths = np.array(list(itertools.product(range(n_states), repeat=n_frames)))
    with np.errstate(divide="ignore"):
        logs = np.log(start[paths[:, 0]]) + np.log(moves[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    logs += table[np.arange(n_frames), paths].sum(axis=1)
    chances, visits = np.exp(logs - logsumexp(logs)), np.eye(n_states)[paths]

    chain, bounds = recursions.Chain.of(start, moves), np.array([0, n_frames])
    table = np.pad(table, [(0, 0), (0, -n_states % WIDTH)], constant_values=-np.inf)
    smoothed = recursions.smooth(chain, table.copy(), bounds)
    np.testing.assert_allclose(smoothed.log_likelihood, logsumexp(logs), rtol=1e-12, atol=1e-12)
    assert recursions.log_likelihood(chain, table.copy(), bounds) == smoothed.log_likelihood
    posteriors = smoothed.posteriors[:, :n_states]
    np.testing.assert_allclose(posteriors, np.tensordot(chances, visits, 1), rtol=1e-9, atol=1e-100)
    counts = np.einsum("p,pti,ptj->ij", chances, visits[:, :-1], visits[:, 1:])
    np.testing.assert_allclose(smoothed.transitions, counts, atol=1e-9)
    value, path = recursions.viterbi(chain, table, bounds)
    np.testing.assert_allclose(value, logs.max())
    assert path.tolist() == paths[logs.argmax()].tolist()
