"""Whether a frame holds what it should."""

import collections
import math
import re
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from fastrec.station.labels import taught_label


class Expectation(NamedTuple):
    """How many of a label there should be."""

    label: Hashable
    least: int
    most: float

    @classmethod
    def parsed(cls, text: str, estimator: Any) -> Expectation:
        """From LABEL=N, LABEL=N-M or LABEL=N+."""
        if not (
            found := re.fullmatch(r"(.+)=\s*([0-9]{1,9})(\+|-[0-9]{1,9})?\s*", text, re.DOTALL)
        ):
            raise ValueError(f"expect LABEL=N, LABEL=N-M or LABEL=N+, not {text!r}")
        label, least, rest = found.groups()
        most = math.inf if rest == "+" else int(rest[1:] if rest else least)
        if most < int(least):
            raise ValueError(f"the range in {text!r} must rise")
        return cls(taught_label(estimator, label), int(least), most)

    def __str__(self) -> str:
        if self.most == self.least:
            return str(self.least)
        return f"{self.least} " + ("or more" if self.most == math.inf else f"to {self.most}")


def failures(expectations: Iterable[Expectation], matches: Iterable[Any]) -> list[str]:
    """A phrase for each expectation that is not met. Other labels are not counted."""
    counts = collections.Counter(match.label for match in matches)
    return [
        f"found {counts[each.label]} of {each.label}, expected {each}"
        for each in expectations
        if not each.least <= counts[each.label] <= each.most
    ]
