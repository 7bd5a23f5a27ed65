"""The index of local features, which both the locator and the recognizer consult.

A taught view's `features` are its `landmarks`. A `lexicon` finds those that are like an image's
features; each such pair is one of the `links`, and suggests a pose; `consensus` counts how many
links agree on it.
"""
