"""Spatial mixtures: a point has a label and a position, and each label a density over positions.

`levels` labels points by grey level, as Niemann and Hornegger do. `gradients` labels them by
orientation, for the default locator, and `cells` by local look, for the default recognizer.
"""
