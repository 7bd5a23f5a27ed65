"""Where one call of a locator takes several searches.

Its `settings` may differ from label to label, which calls for `merging`; and `misses` are explained
by searching again without limits.
"""
