"""Labels as people type them."""

import unicodedata
from collections.abc import Hashable
from typing import Any


def composed(label: object) -> str:
    """A label with each accent in one character, as it is typed; macOS splits them in names."""
    return unicodedata.normalize("NFC", str(label))


def labels_of(estimator: Any) -> dict[str, Hashable]:
    """A model's labels in teaching order, by their text."""
    lessons = estimator.model_.lessons if hasattr(estimator, "model_") else ()
    return {composed(lesson.label): lesson.label for lesson in lessons}


def taught_label(estimator: Any, text: str) -> Hashable:
    """The label that is written so, whatever its type."""
    if composed(text) not in (labels := labels_of(estimator)):
        known = ", ".join(map(repr, list(labels)[:10])) + ", ..." * (len(labels) > 10)
        raise ValueError(f"the model has no label {text!r}; it has {known or 'none'}")
    return labels[composed(text)]
