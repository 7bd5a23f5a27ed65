import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from fastrec.hmm import recursions


@given(st.integers(1, 3), st.integers(1, 5), st.booleans(), st.sampled_from([1, 2000]))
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

    smoothed = recursions.smooth(start, moves, table)
    np.testing.assert_allclose(smoothed.log_likelihood, logsumexp(logs))
    np.testing.assert_allclose(recursions.log_likelihood(start, moves, table), logsumexp(logs))
    np.testing.assert_allclose(smoothed.posteriors, np.tensordot(chances, visits, 1), atol=1e-9)
    counts = np.einsum("p,pti,ptj->ij", chances, visits[:, :-1], visits[:, 1:])
    np.testing.assert_allclose(smoothed.transitions, counts, atol=1e-9)
    value, path = recursions.viterbi(start, moves, table)
    np.testing.assert_allclose(value, logs.max())
    assert path.tolist() == paths[logs.argmax()].tolist()
