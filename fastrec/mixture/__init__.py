"""The method of Niemann and Hornegger: a Gaussian mixture over positions for each grey level."""

from fastrec.mixture.model import LevelModel

__all__ = ["LevelModel"]
