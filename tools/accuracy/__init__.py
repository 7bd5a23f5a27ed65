"""How often the default methods are right, on pasted scenes and on camera photographs.

`python -m tools.accuracy` prints the tables, and tests/accuracy holds a floor under each figure.
"""
