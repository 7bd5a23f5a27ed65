"""What a model file holds, whatever its format."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from fastrec.cache import Arrays, Cache
from fastrec.calibrating import Calibration
from fastrec.lessons import Lesson
from fastrec.protocols import Method


class Job(NamedTuple):
    """How a locator is to be used: its search options, those of single labels, and its plane."""

    options: Mapping[str, Any] = {}
    label_options: Sequence[tuple[Hashable, Mapping[str, Any]]] = ()
    calibration: Calibration | None = None


class ModelFile(NamedTuple):
    """The lessons are the truth. The features are a cache, good only under their version."""

    estimator: str
    method: str
    options: dict[str, Any]
    lessons: Sequence[Lesson]
    priors: Sequence[tuple[Hashable, float]] = ()
    features_version: int | None = None
    features: Arrays | None = None
    job: Job = Job()

    @classmethod
    def of(cls, estimator: str, model: Method, options: dict[str, Any]) -> ModelFile:
        """The file for a model."""
        version, features = model.features_version, model.features()
        return cls(estimator, model.name, options, model.lessons, (), version, features)

    def model_from[Model: Method](self, blank: Model) -> Model:
        """A blank model with this file's lessons, which it studies again if the cache is stale."""
        if self.features and self.features_version == blank.features_version:
            return blank.restored(self.lessons, Cache(self.features))
        return blank.taught(self.lessons)
