"""Random models with correlated covariances, and hmmlearn's copy of a model."""

import numpy as np
from hmmlearn import hmm

from fastrec.hmm import GaussianHMM
from fastrec.hmm.parameters import Parameters


def random_model(n_states, n_dims, seed=0):
    rng = np.random.default_rng(seed)
    roots = rng.normal(size=(n_states, n_dims, n_dims))
    return GaussianHMM.from_parameters(
        Parameters(
            rng.dirichlet(np.ones(n_states)),
            rng.dirichlet(np.ones(n_states), n_states),
            rng.normal(0, 5, (n_states, n_dims)),
            roots @ roots.mT + 0.2 * np.eye(n_dims),
        )
    )


def oracle(model):
    twin = hmm.GaussianHMM(len(model.means_), "full")
    twin.startprob_, twin.transmat_, twin.means_, twin.covars_ = model.parameters()
    return twin
