"""What a model holds, as plain data and in words."""

import collections
import importlib.metadata
import platform
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from fastrec.calibrating import Calibration
from fastrec.geometry.poses import Pose
from fastrec.lessons import Lesson
from fastrec.locator import Locator
from fastrec.parallel import thread_count
from fastrec.station.rows import kind_of

_MOST_LABELS = 20  # that are put in words
_OUTLINES = {
    "masked": "as marked",
    "whole": "all of it, as there is no plain backdrop",
    "cut out": "cut out from its backdrop",
}


def facts_of(estimator: Any) -> dict[str, Any]:
    """Everything that `fastrec info` says, ready for JSON."""
    model, is_locator = estimator.model_, isinstance(estimator, Locator)
    numbers = collections.defaultdict[Hashable, list[int]](list)
    for number, lesson in enumerate(model.lessons):
        numbers[lesson.label].append(number)
    facts = {"kind": kind_of(estimator), "method": model.name, "colour": model.sees_colour}
    facts["labels"] = [_label_facts(estimator, *entry) for entry in numbers.items()]
    if is_locator:
        calibration = estimator.calibration
        facts |= {
            "options": estimator.options,
            "calibration": calibration and in_words(calibration),
        }
    return facts


def installation() -> dict[str, Any]:
    """What a report of a fault or a timing should name."""
    from llvmlite.binding import get_host_cpu_name

    versions = {name: importlib.metadata.version(name) for name in ("fastrec", "numba", "numpy")}
    machine = {"system": platform.platform(), "cpu": get_host_cpu_name(), "threads": thread_count()}
    return versions | {"python": platform.python_version()} | machine


def in_lines(facts: dict[str, Any]) -> Iterator[str]:
    """Either kind of facts, for people."""
    for name, value in facts.items():
        if name == "labels":
            yield from (f"labels: {len(value)}", *lines_about(value))
        else:
            text = options_in_words(value) if isinstance(value, dict) else value
            yield f"{name}: {'yes' if text is True else 'no' if text is False else text or 'none'}"


def _label_facts(estimator: Any, label: Hashable, numbers: list[int]) -> dict[str, Any]:
    lessons = estimator.model_.lessons
    first, facts = lessons[numbers[0]], dict[str, Any](label=label, images=numbers)
    if not isinstance(estimator, Locator):
        return facts
    roles = [estimator.model_.repertoire.roles[number] for number in numbers]
    sources = {role.source for role in roles}
    mask = np.ones(first.pixels.shape[:2], bool) if first.mask is None else np.asarray(first.mask)
    unposed = sorted(number for number in sources if lessons[number].pose is None)
    return facts | {
        "looks": len({role.seed for role in roles}),
        "size": [int(np.ptp(np.flatnonzero(mask.any(axis=axis)))) + 1 for axis in (0, 1)],
        "outline": _outline_of(first, mask),
        "grip_point": first.pose and _off_centre(first),
        "without_grip_point": unposed if len(unposed) < len(sources) else [],
        "options": estimator.label_options.get(label, {}),
    }


def _outline_of(lesson: Lesson, mask: np.ndarray) -> str:
    if lesson.outlined or lesson.mask is None:  # the paper's method leaves the backdrop out later
        return "whole" if lesson.outlined and mask.all() else "cut out"
    return "whole" if mask.all() else "masked"


def _off_centre(lesson: Lesson) -> tuple[float, float]:
    gap = lesson.own_pose.place - Pose.centred(lesson.shape).place
    return gap.real, gap.imag


def in_words(calibration: Calibration) -> str:
    """One sentence."""
    is_checked = calibration.n_points > {"similarity": 2, "affine": 3}.get(calibration.model, 4)
    pitch = calibration.millimetres_per_pixel
    residual = f"residual {calibration.residual:.2f} px ({calibration.residual * pitch:.2g} mm)"
    axes = (
        "mirrored (y up if x is to the right)"
        if calibration.mirrored
        else "not mirrored (y down if x is to the right)"
    )
    size = "; for {1}x{0} images".format(*calibration.shape) if calibration.shape else ""
    return (
        f"{calibration.model} from {calibration.n_points} points, "
        f"{residual if is_checked else 'too few to check each other'}; {pitch:.4g} mm a pixel; "
        f"axes {axes}{size}"
    )


def label_in_words(facts: dict[str, Any]) -> str:
    """What was learnt about one label."""
    images = _counted(len(facts["images"]), "image")
    if "looks" not in facts:
        return images
    looks = f" in {_counted(facts['looks'], 'look')}" if len(facts["images"]) > 1 else ""
    size = "{}x{} pixels, ".format(*facts["size"]) + _OUTLINES[facts["outline"]]
    place = "position at its centre"
    if grip := facts["grip_point"]:
        place = "grip point at ({:+.1f}, {:+.1f}) pixels from its centre".format(*grip)
    return "; ".join(
        filter(None, [images + looks, size, place, options_in_words(facts["options"])])
    )


def options_in_words(options: dict[str, Any]) -> str:
    """As "min_score 0.6, angle_range -10 10"."""
    return ", ".join(
        " ".join([name, *(e if isinstance(e, str) else f"{e:g}" for e in np.ravel(value).tolist())])
        for name, value in options.items()
    )


def warnings_for(facts: dict[str, Any]) -> list[str]:
    """What a user may not expect of one label."""
    if not (numbers := facts.get("without_grip_point")):
        return []
    return [
        f"image {numbers[0]} of the model does not align with one that has a grip point, so its "
        "matches give its centre; teach it again with a grip point"
    ]


def lines_about(labels: list[dict[str, Any]]) -> Iterator[str]:
    """A line for each of the first labels, and all warnings."""
    yield from (f"  {each['label']}: {label_in_words(each)}" for each in labels[:_MOST_LABELS])
    if len(labels) > _MOST_LABELS:
        yield f"  and {len(labels) - _MOST_LABELS} more labels"
    yield from (f"warning: {e['label']}: {line}" for e in labels for line in warnings_for(e))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
