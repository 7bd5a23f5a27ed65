"""Bayes' rule over labels."""

import numpy as np


def label_posterior(log_odds: np.ndarray, label_numbers: np.ndarray, n_labels: int) -> np.ndarray:
    """P(label) is proportional to the greatest exp(log_odds) among the label's views.

    A sum over views would favour the label that was taught most often.
    """
    odds = np.zeros(n_labels)
    np.maximum.at(odds, label_numbers, np.exp(log_odds - log_odds.max()))
    return odds / odds.sum()
