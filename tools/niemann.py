"""The tables and figures of Niemann and Hornegger, on COIL-20 objects rendered at known poses."""

import itertools
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy import optimize

from fastrec import Locator
from fastrec.datasets import load_coil
from fastrec.drawing import draw_likelihood
from fastrec.geometry.poses import Pose, wrapped
from fastrec.mixture import density
from fastrec.synthetic import BACKDROP, Cutout, photographed
from tools import niemann_figures as figures
from tools.reporting import Report, options

# The paper's photographs are not available. Its object: (our stand-in, its number in COIL-20).
STAND_INS = {
    "toy car": ("car", 3),
    "cactus": ("cat", 4),
    "candy box": ("box", 9),
    "beetle": ("pig", 13),
}
NAMES = [f"{theirs} / {ours}" for theirs, (ours, _) in STAND_INS.items()]
TABLE_1 = [24, 53, 46, 85]
TABLE_2 = {
    128: ["2.79, 0.96, 1.29", "78.41, 4.64, 8.46", "2.84, 1.77, 1.77", "78.4, 5.23, 3.75"],
    512: ["2.15, 0.57, 0.96", "1.51, 0.40, 0.39", "1.42, 1.11, 0.66", "58.00, 2.63, 0.99"],
}
SECONDS = {128: [7.9, 11.0, 13.1, 18.8], 512: [24.6, 63.3, 37.7, 68.1]}
TABLE_3 = {3: [100, 100, 100, 100], 4: [100, 100, 100, 90]}


class Series(NamedTuple):
    images: list
    poses: list


def rendered(cutout, count, rng):
    poses = rng.uniform((90, 90, -180), (230, 150, 180), (count, 3)).tolist()
    scenes = np.full((count, 240, 320), BACKDROP)
    for scene, pose in zip(scenes, poses, strict=True):
        cutout.paste(scene, Pose(*pose))
    return Series(list(photographed(scenes, 2, rng)), poses)


def taught(locator, *lessons):
    labels = [label for label, series in enumerate(lessons) for _ in series.images]
    images, poses = (list(itertools.chain(*each)) for each in zip(*lessons, strict=True))
    return locator.fit(images, labels, poses=poses)


def three_stage(locator, scene):
    matches = locator.locate(scene, max_matches=1, min_score=0)
    return (matches[0].x, matches[0].y, matches[0].angle) if matches else (160, 120, 0)


def exhaustive(locator, scene):
    """The full density on the paper's grid in all three dimensions, then simplex from the best."""
    model, samples = locator.model_, locator.model_.sample(scene)
    known = model.objects[0]

    def cost(pose):
        return -density.log_likelihood(
            known.mixtures, samples.points, np.radians(pose[2]), *pose[:2]
        )

    axes = np.linspace(0, 320, 70).tolist(), np.linspace(0, 240, 70).tolist(), range(-180, 180, 9)
    starts = sorted(itertools.product(*axes), key=cost)[:6]
    simplexes = (np.add(start, np.vstack([np.zeros(3), 3 * np.eye(3)])) for start in starts)
    ends = [
        optimize.minimize(cost, s[0], method="Nelder-Mead", options={"initial_simplex": s})
        for s in simplexes
    ]
    centred = Pose(*min(ends, key=lambda end: end.fun).x)
    origin = centred.to_image(-known.anchor)
    return origin.real, origin.imag, wrapped(centred.angle)


def measured(locator, tests, search=three_stage):
    """The (n, 3) errors of angle, x and y, and the mean time in milliseconds."""
    search(locator, tests.images[0])
    start = perf_counter()
    x, y, angle = (np.array([search(locator, image) for image in tests.images]) - tests.poses).T
    return np.column_stack([wrapped(angle), x, y]), 1e3 * (perf_counter() - start) / len(x)


def summary(errors, milliseconds):
    return [", ".join(f"{rms:.3g}" for rms in np.sqrt(np.mean(errors**2, axis=0))), milliseconds]


def rates(locator, tests):
    found = [
        [m[0].label if m else None for m in locator.locate_many(t.images, max_matches=1)]
        for t in tests
    ]
    return [100 * labels.count(label) / len(labels) for label, labels in enumerate(found)]


def main():
    args = options(__doc__)
    report, rng = Report(args.output, "niemann", __doc__), np.random.default_rng(args.seed)
    views, count = load_coil(args.coil), 20 if args.quick else 50
    cutouts = [Cutout.of(views[number - 1, 0]) for _, number in STAND_INS.values()]
    lessons, tests = ([rendered(each, count, rng) for each in cutouts] for _ in range(2))
    report.say(
        f"Each object has {count} teaching and {count} test images of 320x240 pixels. "
        "Rows name the paper's object, then ours."
    )

    papers = {n: [taught(Locator.paper(n), series) for series in lessons] for n in TABLE_2}
    sizes = [np.count_nonzero(each.model_.objects[0].mixtures[:, 0]) for each in papers[512]]
    report.table(
        "Table 1: Gaussians",
        ["Object", "Published", "Ours"],
        zip(NAMES, TABLE_1, sizes, strict=True),
    )

    results = {n: list(map(measured, papers[n], tests, strict=True)) for n in TABLE_2}
    defaults = [
        measured(taught(Locator(), series), test)
        for series, test in zip(lessons, tests, strict=True)
    ]
    header = ["Object", "Published", "s", "Paper's settings", "ms", "Default (all pixels)", "ms"]
    for n, published in TABLE_2.items():
        rows = [
            [
                NAMES[k],
                published[k],
                SECONDS[n][k],
                *summary(*results[n][k]),
                *summary(*defaults[k]),
            ]
            for k in range(4)
        ]
        report.table(f"Table 2: RMS error of angle, x and y from {n} samples", header, rows)

    columns = {}
    for n_levels, published in TABLE_3.items():
        columns[f"Published, {n_levels} levels"] = published
        columns[f"Ours, {n_levels} levels"] = rates(
            taught(Locator.paper(512, n_levels), *lessons), tests
        )
    columns["Default"] = rates(taught(Locator(), *lessons), tests)
    report.table(
        "Table 3: per cent recognised",
        ["Object", *columns],
        zip(NAMES, *columns.values(), strict=True),
    )

    few, rows = [Series(*(part[: 1 if args.quick else 10] for part in each)) for each in tests], []
    for name, locator, series in zip(NAMES, papers[512], few, strict=True):
        rows.append(
            [
                name,
                *summary(*measured(locator, series)),
                *summary(*measured(locator, series, exhaustive)),
            ]
        )
    report.table(
        f"Three stages beside an exhaustive search ({len(few[0].images)} images each)",
        ["Object", "Three stages", "ms", "Exhaustive", "ms"],
        rows,
    )

    box, scene = papers[512][2], tests[2].images[0]
    report.figure(
        "3.1", "an image, and the density of one level", figures.level_density(box, scene)
    )
    report.figure("4.1", "k-means cells and Gaussians of one level", figures.structure(box, scene))
    report.figure(
        "6.2",
        "the objective over position and angle",
        draw_likelihood(box, scene, box.locate(scene)[0]),
    )
    worst = [
        (abs(e[:, 0]), each, test)
        for (e, _), each, test in zip(results[128], papers[128], tests, strict=True)
    ]
    errors, locator, series = max(worst, key=lambda entry: entry[0].max())
    scenes = [series.images[errors.argmin()], series.images[errors.argmax()]]
    report.figure(
        "6.3",
        "the best and the worst result from 128 samples",
        figures.reprojected(locator, scenes),
    )
    samples, components = (
        ([64, 512], [4]) if args.quick else ([32, 64, 128, 256, 512, 1024], [2, 4, 8, 16, 32])
    )
    grid = [
        [
            abs(measured(taught(Locator.paper(n, 4, k), lessons[2]), tests[2])[0][:, 0]).mean()
            for n in samples
        ]
        for k in components
    ]
    report.figure(
        "6.4",
        "the box's angle error by samples and components",
        figures.errors(samples, components, grid),
    )


if __name__ == "__main__":
    main()
