"""The default recognizer: a view is a mixture with a component for each cell of a grid.

A component has the cell's look, and its position is free within a Gaussian. So two views match
where their parts do, even if each part has moved a little.
"""
