"""hmmlearn's four types of covariance. Inside, each is a full matrix for every state."""

from typing import Any

import numpy as np

TYPES = "spherical", "diag", "full", "tied"


def check_type(kind: str) -> None:
    """Refuse an unknown type."""
    if kind not in TYPES:
        raise ValueError(f"covariance_type must be one of {TYPES}, not {kind!r}")


def matrices_of(covars: Any, kind: str, n_states: int, n_dims: int) -> np.ndarray:
    """(n_states, n_dims, n_dims) from the shape of the type, or from such matrices."""
    check_type(kind)
    given, full = np.asarray(covars, float), (n_states, n_dims, n_dims)
    shape = {"spherical": full[:1], "diag": full[:2], "full": full, "tied": full[1:]}[kind]
    if given.shape == full:
        equal = constrained(given, np.ones((n_states, 1, 1)), kind)
        if kind != "full" and not np.allclose(given, equal, atol=0, equal_nan=True):
            raise ValueError(f"these covars_ are not {kind!r}: use covariance_type='full'")
        return given
    if given.shape != shape and (kind, given.shape) != ("spherical", full[:2]):
        raise ValueError(f"{kind!r} covars_ must have shape {shape}, not {given.shape}")
    if kind == "tied":
        return np.tile(given, (n_states, 1, 1))
    return given.reshape(n_states, -1, 1) * np.eye(n_dims)


def constrained(covars: np.ndarray, masses: np.ndarray, kind: str) -> np.ndarray:
    """The likeliest matrices of a type, from the states' own and their (..., 1, 1) weights."""
    identity = np.eye(covars.shape[-1])
    if kind == "tied":
        pooled = (covars * masses).sum(-3, keepdims=True) / masses.sum(-3, keepdims=True)
        return np.broadcast_to(pooled, covars.shape).copy()
    if kind == "spherical":
        return np.trace(covars, axis1=-2, axis2=-1)[..., None, None] / len(identity) * identity
    return covars * identity if kind == "diag" else covars


def n_free(kind: str, n_states: int, n_dims: int) -> int:
    """The free parameters in one model's covariances."""
    each = {"spherical": 1, "diag": n_dims}.get(kind, n_dims * (n_dims + 1) // 2)
    return each if kind == "tied" else n_states * each
