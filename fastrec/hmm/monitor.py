"""The record of a fit, which also decides when it ends."""

import sys
from collections import deque
from dataclasses import dataclass, field


@dataclass
class ConvergenceMonitor:
    """`history` holds the log-likelihood before each update. Subclass it to stop by other rules."""

    tol: float
    n_iter: int
    verbose: bool = False
    iter: int = 0
    history: deque[float] = field(default_factory=deque)

    def report(self, log_prob: float) -> None:
        """Record an iteration."""
        self.history.append(log_prob)
        self.iter += 1
        if self.verbose:
            print(f"{self.iter:10d} {log_prob:18.6f} {self.gain:+18.6f}", file=sys.stderr)

    @property
    def gain(self) -> float:
        """Of the last iteration; NaN after the first."""
        return self.history[-1] - self.history[-2] if len(self.history) > 1 else float("nan")

    @property
    def converged(self) -> bool:
        """Whether to stop. As in hmmlearn, this is true at `n_iter` too."""
        return self.iter == self.n_iter or self.gain < self.tol
