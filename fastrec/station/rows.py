"""Results as flat rows, the same in every output."""

from typing import Any

Row = dict[str, Any]
_ERRORS = "std_x", "std_y", "std_angle"
MATCH_COLUMNS = ["label", "x", "y", "angle", "scale", "viewpoint", "score", "probability"]
MATCH_COLUMNS += [*_ERRORS, "symmetry", "tilt"]
WORLD_COLUMNS = [f"world_{name}" for name in ("x", "y", "angle", *_ERRORS)]
IDENTITY_COLUMNS = ["label", "known", "viewpoint", "score", "probability"]


def kind_of(estimator: Any) -> str:
    """The word for a model: locator or recognizer."""
    return type(estimator).__name__.lower()


def columns_for(estimator: Any) -> list[str]:
    """The fields of its results."""
    if kind_of(estimator) == "recognizer":
        return IDENTITY_COLUMNS
    return MATCH_COLUMNS + (WORLD_COLUMNS if estimator.calibration else [])


def row_of(result: Any, columns: list[str]) -> Row:
    """A `Match` or an `Identity` as a row; `None` gives an empty one."""
    values = dict(vars(result)) if result else {}
    values |= zip(_ERRORS, values.get("std", ()), strict=False)
    if world := values.get("world"):
        values |= zip(WORLD_COLUMNS, (*world[:3], *world.std), strict=True)
    return {name: values.get(name) for name in columns}
