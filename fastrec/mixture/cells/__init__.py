"""A view as a mixture with a component for each cell of a grid.

A component's label is the cell's look, and its position is free within a Gaussian. So two views
match where their parts do, even if each part has moved a little.
"""
