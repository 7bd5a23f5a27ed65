"""Gaussian hidden Markov models, singly and in banks, and the wavelet windows that feed them."""

from fastrec.hmm.bank import HMMBank
from fastrec.hmm.model import GaussianHMM
from fastrec.hmm.monitor import ConvergenceMonitor
from fastrec.hmm.wavelets import wavelet_sequence

__all__ = ["ConvergenceMonitor", "GaussianHMM", "HMMBank", "wavelet_sequence"]
