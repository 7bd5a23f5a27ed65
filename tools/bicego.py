"""Tables 1 to 4 of Bicego, Castellani and Murino (2005) on COIL-20."""

import itertools

import numpy as np
from scipy import ndimage

from fastrec import Recognizer
from fastrec.datasets import load_coil
from fastrec.imaging.backdrop import object_mask
from tools.reporting import Report, options

CODINGS = [(count, overlap) for overlap in (0.5, 0.75) for count in (4, 5, 6, 7)]
TABLE_1 = {
    8: [98.47, 98.33, 98.33, 97.78, 100.0, 98.61, 98.33, 97.22],
    16: [96.67, 97.5, 96.53, 96.81, 97.92, 97.64, 98.61, 97.92],
}
TABLE_2 = {"random": [99.0, 98.5, 97.0, 92.5], "patch": [98.0, 98.0, 92.0, 90.0]}
TABLE_3 = {0.1: 97.5, 0.2: 97.0, 0.3: 93.5}
TABLE_4 = {72: 100.0, 36: 100.0, 18: 96.46, 8: 91.94, 4: 76.04, 2: 67.22}
COLUMNS = ["Published %", "Paper's settings %", "Default %"]


def flat(views):
    """Images and labels from (object, view, row, column)."""
    return views.reshape(-1, *views.shape[2:]), np.repeat(range(len(views)), views.shape[1])


def accuracies(recognizers, images, labels):
    return [100 * each.score(images, labels) for each in recognizers]


def occluded(image, side, cover, rng):
    """A square of `cover`, centred on a random pixel of the object."""
    top, left = np.clip(rng.choice(np.argwhere(object_mask(image))) - side // 2, 0, 128 - side)
    start, result = (128 - side) // 2, image.copy()
    result[top : top + side, left : left + side] = cover[start : start + side, start : start + side]
    return result


def distorted(image, strength):
    """Each pixel is read from 1 + K r^2 times as far out, with r = 1 at the middle of a side."""
    offsets = np.indices(image.shape) - 63.5
    stretch = 1 + strength * (offsets**2).sum(axis=0) / 63.5**2
    return ndimage.map_coordinates(image, offsets * stretch + 63.5, order=1, mode="nearest")


def main():
    args = options(__doc__)
    report, rng = Report(args.output, "bicego", __doc__), np.random.default_rng(args.seed)
    views = load_coil(args.coil)
    lessons, tests = flat(views[:, 1::2]), flat(views[:, ::2])
    both = [Recognizer.paper().fit(*lessons), Recognizer().fit(*lessons)]

    (default,) = accuracies(both[1:], *tests)
    for part, (window, published) in zip("ab", TABLE_1.items(), strict=True):
        rows = []
        for (count, overlap), figure in list(zip(CODINGS, published, strict=True))[
            : 1 if args.quick else None
        ]:
            paper = Recognizer.paper(window=window, overlap=overlap, n_coefficients=count)
            rows.append([count, overlap, figure, 100 * paper.fit(*lessons).score(*tests), default])
        report.table(
            f"Table 1{part}: {window}x{window} windows", ["Coefficients", "Overlap", *COLUMNS], rows
        )

    images, labels = flat(np.array([rng.choice(each[::2], 10, replace=False) for each in views]))

    def cover(kind, label):
        if kind == "random":
            return rng.integers(0, 256, (128, 128))
        return rng.choice(views[(label + rng.integers(1, len(views))) % len(views)])

    rows = []
    for kind, (n, side) in itertools.product(TABLE_2, enumerate([16, 24, 32, 40])):
        spoilt = [
            occluded(i, side, cover(kind, label), rng)
            for i, label in zip(images, labels, strict=True)
        ]
        rows.append([kind, side, TABLE_2[kind][n], *accuracies(both, spoilt, labels)])
    report.table("Table 2: occlusion", ["Cover", "Side", *COLUMNS], rows)

    rows = [
        [k, figure, *accuracies(both, [distorted(i, k) for i in images], labels)]
        for k, figure in TABLE_3.items()
    ]
    report.table("Table 3: radial distortion", ["K", *COLUMNS], rows)

    rows = []
    for count, figure in TABLE_4.items():
        if args.quick and count > 18:
            continue
        taught = np.arange(0, 72, 72 // count)
        asked = np.setdiff1d(range(72), taught) if count < 72 else taught
        fitted = [each.fit(*flat(views[:, taught])) for each in (Recognizer.paper(), Recognizer())]
        rows.append([count, figure, *accuracies(fitted, *flat(views[:, asked]))])
    report.table(
        "Table 4: fewer views (with 72, the taught views are the tests)", ["Views", *COLUMNS], rows
    )


if __name__ == "__main__":
    main()
