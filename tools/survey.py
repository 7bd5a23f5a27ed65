"""Time and peak memory of every public call, on small and large inputs."""

import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image

import fastrec
from fastrec import Locator, Pose, Recognizer, drawing
from fastrec.parallel import thread_count
from fastrec.synthetic import (
    photographed,
    sample_objects,
    sample_photograph,
    sample_print,
    sample_solid,
)
from tools.reporting import Report, options

TYPES = {
    "uint8": lambda grey: grey,
    "uint16": lambda grey: grey * np.uint16(16),
    "float64": lambda grey: grey / 255,
    "RGB": lambda grey: np.dstack([grey] * 3),
}


def measured(call, seconds):
    """Mean and 99th percentile in ms on all threads, the mean on one, and the peak in MB."""
    start = perf_counter()
    call()
    if seconds and (first := perf_counter() - start) > 20:  # too long to repeat
        return [1e3 * first, "-", "-", "-"]
    means, usual = [], thread_count()
    for threads in 1, usual:
        fastrec.set_threads(threads)
        times = []
        while sum(times) <= seconds:
            start = perf_counter()
            call()
            times.append(perf_counter() - start)
        means.append(1e3 * float(np.mean(times)))
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return [means[1], 1e3 * float(np.percentile(times, 99)), means[0], peak]


def scene_of(cutout, width):
    tile = sample_photograph("chelsea", (min(width, 2000) * 3 // 4, min(width, 2000)))
    cutout.paste(tile, Pose(tile.shape[1] / 2, tile.shape[0] / 2, 33))
    tile = photographed(tile, 3)
    return np.pad(tile, [(0, width * 3 // 4 - len(tile)), (0, width - tile.shape[1])], "wrap")


def locating(quick):
    page = sample_objects()["page"]
    for side, widths in {24: [64, 2560], 128: [256, 816, 2560, 8160], 1000: [2560]}.items():
        cutout = page.zoomed(side / 128)
        image, locator = cutout.image, Locator()
        yield f"teach a part of {side} px", lambda: locator.fit([image], [0])  # noqa: B023
        for width in widths[: 1 if quick else None]:
            grey = scene_of(cutout, width)
            for name in list(TYPES)[: None if (side, width) == (128, 2560) else 1]:
                scene = TYPES[name](grey)
                yield f"locate it in {width}x{len(grey)} {name}", lambda: locator.locate(scene)  # noqa: B023
        if quick:
            return


def with_views(count, folder):
    """Every call on models of `count` views, spread over up to four solids."""
    sides = [(["rocket", "camera", "coins", "text"][n % 4], 360 * n / count) for n in range(count)]
    images, (labels, viewpoints) = [sample_solid(*s).image for s in sides], zip(*sides, strict=True)
    side, path = sample_solid("rocket", 3), folder / "model.fastrec"
    query, scene = side.image, scene_of(side, 640)
    for model, ask, image in (Locator(), "locate", scene), (Recognizer(), "identify", query):
        yield from _calls(model, getattr(model, ask), image, (images, labels, viewpoints), path)


def with_objects(count, folder):
    """Calls on a locator of `count` different prints, of which a scene of 640x480 shows one."""
    images, locator, path = (
        [sample_print(n).image for n in range(count)],
        Locator(),
        folder / "many",
    )
    scene, name = scene_of(sample_print(7), 640), f"{count} objects:"
    yield f"{name} teach", lambda: locator.fit(images, range(count))
    yield f"{name} locate", lambda: locator.locate(scene)
    yield f"{name} locate, max_tilt=45", lambda: locator.locate(scene, max_tilt=45)
    yield f"{name} save", lambda: locator.save(path)
    yield f"{name} load and answer", lambda: fastrec.load(path).locate(scene)
    yield (
        f"{name} remove one, add it and answer",
        lambda: locator.remove(0).partial_fit(images[:1], [0]).locate(scene),
    )


def _calls(model, ask, image, lessons, path):
    (images, labels, viewpoints), name = (
        lessons,
        f"{type(model).__name__}, {len(lessons[0])} views:",
    )
    many = getattr(model, f"{ask.__name__}_many")
    yield f"{name} teach", lambda: model.fit(images, labels, viewpoints=viewpoints)
    yield f"{name} {ask.__name__}", lambda: ask(image)
    yield f"{name} batch of 100", lambda: list(many([image] * 100))
    yield f"{name} save", lambda: model.save(path)
    yield f"{name} load and answer", lambda: getattr(fastrec.load(path), ask.__name__)(image)
    yield f"{name} add one", lambda: model.partial_fit(images[:1], labels[:1], viewpoints=[1])
    yield f"{name} draw", lambda: drawing.draw_model(model).savefig(path.with_suffix(".png"))


def commands(folder):
    page = sample_objects()["page"]
    Image.fromarray(page.image).save(folder / "page.png")
    Image.fromarray(scene_of(page, 1280)).save(folder / "scene.png")
    for line in [
        "--help",
        "train page.png -o locator --force",
        "locate locator scene.png",
        "train page.png -o recognizer --force --kind recognizer",
        "recognize recognizer page.png",
    ]:
        command = [sys.executable, "-m", "fastrec", *line.split()]
        yield (
            f"`fastrec {line}`",
            lambda c=command: subprocess.run(c, cwd=folder, capture_output=True, check=True),
        )


def main():
    args = options(__doc__)
    report, seconds = Report(args.output, "survey", __doc__), 0 if args.quick else 0.4
    header = ["Call", "Mean (ms)", "99th percentile", "One thread", "Peak (MB)"]
    with tempfile.TemporaryDirectory() as folder:
        groups = {"Scenes": locating(args.quick)}
        groups |= {
            f"{n} views": with_views(n, Path(folder))
            for n in ([1] if args.quick else [1, 1000, 10_000])
        }
        groups |= {
            f"{n} objects": with_objects(n, Path(folder))
            for n in ([20] if args.quick else [20, 1000, 10_000])
        }
        for title, calls in groups.items():
            report.table(title, header, [[name, *measured(call, seconds)] for name, call in calls])
        rows = [[name, *measured(call, 3 * seconds)[:2]] for name, call in commands(Path(folder))]
        report.table("Commands, from the shell", header[:3], rows)


if __name__ == "__main__":
    main()
