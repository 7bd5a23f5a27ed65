"""`fastrec demo`: teach pieces of scikit-image's photographs, then find and recognise them."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fastrec.drawing import draw_matches
from fastrec.geometry.poses import Pose
from fastrec.locator import Locator
from fastrec.recognizer import Recognizer
from fastrec.synthetic import (
    BACKDROP,
    Cutout,
    photographed,
    sample_objects,
    sample_photograph,
    sample_solid,
)

_PLANTED = {
    "astronaut": Pose(130.4, 120.7, 25),
    "cat": Pose(480.2, 130.5, -140),
    "cup": Pose(250.6, 340.3, 75),
    "camera": Pose(335.1, 375.8, -30),
}
_SOLID_POSE, _SOLID_VIEWPOINT = Pose(530.0, 350.0, 20), 127.0
_VIEWPOINTS = range(0, 360, 20)


def run() -> Figure:
    """Print the truth beside each answer, and return the picture."""
    objects = sample_objects()
    figure = Figure((12, 6.2), layout="constrained")
    panels = figure.subplot_mosaic("AAABB;AAACD")
    _locate_in_clutter(objects, panels["A"])
    _locate_as_published(objects, panels["B"])
    _recognise(panels["C"], panels["D"])
    return figure


def _timed(work: Callable[[], Any]) -> tuple[Any, str]:
    work()  # the first call loads or compiles the kernels
    start = perf_counter()
    return work(), f"{1e3 * (perf_counter() - start):.1f} ms"


def _print_poses(title: str, truth: dict[str, Pose], matches: list[Any]) -> None:
    print(f"{title}\n  {'':10} {'true x, y, angle':>26} {'found x, y, angle':>26}  score")
    found = {match.label: match for match in reversed(matches)}
    for label, pose in truth.items():
        answer = f"{'not found':>26}"
        if match := found.get(label):
            answer = f"{match.x:8.2f} {match.y:8.2f} {match.angle:8.2f}   {match.score:.2f}"
            if match.viewpoint is not None:
                answer += f"  seen from {match.viewpoint:.0f} degrees, truly {_SOLID_VIEWPOINT:.0f}"
        print(f"  {label:10} {pose.x:8.2f} {pose.y:8.2f} {pose.angle:8.2f} {answer}")


def _locate_in_clutter(objects: dict[str, Cutout], axes: Any) -> None:
    locator = Locator().fit([each.image for each in objects.values()], objects)
    sides = [sample_solid("astronaut", at).image for at in _VIEWPOINTS]
    locator.partial_fit(sides, ["vase"] * len(sides), viewpoints=_VIEWPOINTS)
    scene = sample_photograph("gravel", (480, 640))
    for label, pose in _PLANTED.items():
        objects[label].paste(scene, pose)
    sample_solid("astronaut", _SOLID_VIEWPOINT).paste(scene, _SOLID_POSE)
    scene = photographed(scene * np.linspace(0.55, 1, 640), noise=4)
    matches, time = _timed(lambda: locator.locate(scene))
    title = f"Locator(): 7 objects taught; clutter, uneven light and overlap, {time}"
    _print_poses(title, _PLANTED | {"vase": _SOLID_POSE}, matches)
    draw_matches(scene, matches, axes)
    axes.set_title(title, fontsize=10)


def _locate_as_published(objects: dict[str, Cutout], axes: Any) -> None:
    locator = Locator.paper().fit([each.image for each in objects.values()], objects)
    scene, pose = np.full((240, 320), BACKDROP), Pose(170.3, 115.6, -50)
    objects["astronaut"].paste(scene, pose)
    scene = photographed(scene, noise=2)
    matches, time = _timed(lambda: locator.locate(scene))
    title = f"Locator.paper(): 512 pixels looked at, {time}"
    _print_poses(title, {"astronaut": pose}, matches)
    draw_matches(scene, matches, axes)
    axes.set_title(title, fontsize=10)


def _recognise(*panels: Any) -> None:
    taught = [(name, at) for name in ("astronaut", "chelsea", "coffee") for at in _VIEWPOINTS]
    images = [sample_solid(*each).image for each in taught]
    labels, viewpoints = [f"{name} vase" for name, _ in taught], [at for _, at in taught]
    side, spoilt = sample_solid("coffee", 208), np.full((160, 160), BACKDROP)
    side.paste(spoilt, Pose(85, 76, 50, 0.85))
    cases = [
        ("Recognizer()", Recognizer(), photographed(0.6 * spoilt + 20, noise=5), "turned and dim"),
        ("Recognizer.paper()", Recognizer.paper(), side.image, "upright"),
    ]
    for axes, (name, recognizer, query, how) in zip(panels, cases, strict=True):
        recognizer.fit(images, labels, viewpoints)
        identity, time = _timed(lambda: recognizer.identify(query))  # noqa: B023
        answer = f"{identity.label} from {identity.viewpoint:.0f} degrees"
        print(f"{name}: {len(images)} views taught, {time}")
        print(f"  true: coffee vase from 208 degrees, {how}; found: {answer}")
        draw_matches(query, [], axes)
        axes.set_title(f"{name}, {time}\n{answer}", fontsize=9)
