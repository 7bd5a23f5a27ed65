"""A locator's saved search options. Those of a call beat a label's, which beat the model's."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from fastrec import arguments
from fastrec.cache import FAR

Options = dict[str, Any]
STRAY_COST = 10.0  # nats off the prior of a search's `strays`, so one part may have two names
NAMES = "max_matches", "min_score", "angle_range", "scale_range", "region", "polarity", "max_tilt"


class Quota(NamedTuple):
    """What is kept of one label's matches."""

    min_score: float
    max_matches: int | None


class Search(NamedTuple):
    """One search for all labels, as they are each other's rivals, and those that it answers for."""

    options: Options
    quotas: dict[Hashable, Quota] | None  # none if it answers for all
    strays: frozenset[Hashable] = frozenset()  # labels whose own regions lie elsewhere


def given(options: Mapping[str, Any]) -> Options:
    """Those that are not `None`."""
    return {name: value for name, value in options.items() if value is not None}


def to_save(options: Mapping[str, Any]) -> Options:
    """The given options, checked, as plain numbers and tuples."""
    if unknown := options.keys() - set(NAMES):
        raise TypeError(f"there is no option {unknown.pop()!r}; there are {', '.join(NAMES)}")
    if (region := options.get("region")) is not None and np.ndim(region) != 1:
        raise ValueError("a saved region must be a box (x, y, width, height), not a mask")
    arguments.checked_search((int(FAR), int(FAR)), **options)
    plain = {name: np.asarray(value).tolist() for name, value in given(options).items()}
    return {name: tuple(e) if isinstance(e, list) else e for name, e in plain.items()}


def searches_for(
    labels: Iterable[Hashable],
    common: Options,
    by_label: Mapping[Hashable, Options],
    called: Options,
    usual_score: float,
) -> list[Search]:
    """As few as serve. Labels that differ only in their `Quota` share one."""
    if not by_label:
        return [Search(common | called, None)]
    groups: dict[frozenset, dict[Hashable, Quota]] = {}
    for label in labels:
        own = by_label.get(label, {})
        limits = {
            name: value
            for name, value in (common | own).items()
            if name not in (*called, *Quota._fields)
        }
        quota = Quota((common | own | called).get("min_score", usual_score), own.get("max_matches"))
        groups.setdefault(frozenset(limits.items()), {})[label] = quota
    searches = []
    for limited, quotas in groups.items():
        loosest = {"min_score": min(e.min_score for e in quotas.values()), "max_matches": None}
        region = dict(limited).get("region")
        apart = (e for other, e in groups.items() if _are_apart(region, dict(other).get("region")))
        strays = frozenset(label for labelled in apart for label in labelled)
        searches.append(Search(dict(limited) | called | loosest, quotas, strays))
    return searches


def _are_apart(one: tuple | None, other: tuple | None) -> bool:
    if one is None or other is None:
        return False
    return any(one[n] >= other[n] + other[n + 2] or other[n] >= one[n] + one[n + 2] for n in (0, 1))
