"""What each part of the default recognizer contributes, and what an HMM bank would add."""

import contextlib
import os
import time
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import ndimage

from fastrec import Recognizer
from fastrec.hmm import HMMBank, wavelet_sequence
from fastrec.imaging.reading import read_with_pixels
from fastrec.recognition import inquiry, shapes, tuning
from fastrec.recognition.clues import Clues
from fastrec.recognition.voting import Electorate, Votes
from tools.accuracy import identifying
from tools.bicego import occluded
from tools.reporting import Report, parser_for

HMM_WEIGHTS = 0.3, 1, 3  # of a mean log-likelihood, beside the default's nats; the best is shown


def turned(image, rng):
    return ndimage.rotate(image, rng.uniform(0, 360), reshape=False, order=1, mode="nearest")


def covered(image, rng):
    return occluded(image, 64, rng.integers(0, 256, image.shape), rng)


def shaded(image, rng):
    return identifying.on_a_shaded_backdrop(np.dstack([image] * 3), rng)[..., 1]


def in_grey(change):
    return lambda data, rng: identifying.turntable(8, data, rng, change, "coil-20")


def no_votes(electorate, query, **_):
    return Votes(*np.zeros((2, len(electorate.labels))), 0.0, query, None, np.zeros(0))


SETS = {
    "Colour, 1 view": identifying.SETS["Colour, 1 view"],
    "Grey, shaded": lambda data, rng: identifying.turntable(4, data, rng, shaded, "coil-20"),
    "Grey, 4 views": identifying.SETS["Grey, 4 views"],
    "Grey, turned": in_grey(turned),
    "Grey, covered": in_grey(covered),
    "Cartons, 4": identifying.SETS["Cartons, 4 photographs"],
}
# Each takes one part away, or in the last case the rule that skips parts.
CHANGES = {
    "Default": contextlib.nullcontext,
    "Without palettes": lambda: mock.patch(
        "fastrec.recognition.palettes.Palettes.misfits", lambda *_: tuning.NEUTRAL_MISFIT
    ),
    "Without shapes": lambda: mock.patch.object(shapes, "_match_best", lambda *_: None),
    "Without turns": lambda: mock.patch.object(shapes, "_promising_turns", lambda *_: 0),
    "Without other outlines": lambda: mock.patch.object(tuning, "OTHER_OUTLINES", ()),
    "Without the search round a cover": lambda: mock.patch.object(
        Clues, "round_a_cover", lambda clues, _: clues
    ),
    "Without votes": lambda: mock.patch.object(Electorate, "votes", no_votes),
    "Never stopping early": lambda: mock.patch.object(inquiry, "_is_clear", lambda *_: False),
}


def colour_windows(image):
    """Wavelet windows that do not mind gain or a dark backdrop, each with its mean chromaticity."""
    step = max(len(image) // 128, 1)
    pixels = np.atleast_3d(image)[::step, ::step] * np.ones(3)
    pixels /= np.sqrt(np.mean(pixels[pixels > 30] ** 2))
    grey, *means = (
        wavelet_sequence(plane, overlap=0.5) for plane in (pixels.mean(2), *pixels.T.swapaxes(1, 2))
    )
    red, green, blue = (np.log(each[:, 0] + 1) for each in means)
    frames = np.c_[grey[:, 0] / 4, np.sqrt(grey[:, 1:] / 2), red - blue, green - (red + blue) / 2]
    return frames[grey[:, 0] >= min(1.2, grey[:, 0].max())]


def timed(evidence_of, images):
    """A row of evidence for each image, and the milliseconds that one took."""
    evidence_of(images[0])
    start = time.perf_counter()
    rows = np.array([evidence_of(image) for image in images])
    return rows, 1e3 * (time.perf_counter() - start) / len(images)


def column(taught, asked):
    """For each variant, the share of right answers and the time of one."""
    model, labels = Recognizer().fit(*taught).model_, np.array(taught.labels)
    bank = HMMBank.fit(map(colour_windows, taught.images), 8, 15, 1.0, min_covar=0.003)

    def default(image):
        return model.compare(*read_with_pixels(image, colour=True)).evidence

    def hmm(image):
        return bank.score(frames := colour_windows(image)) / len(frames)

    def right(evidence):
        return 100 * np.mean(labels[evidence.argmax(axis=1)] == asked.labels)

    runs = {}
    for name, change in CHANGES.items():
        with change():
            runs[name] = timed(default, asked.images)
    theirs, their_time = runs["HMM bank on colour windows, alone"] = timed(hmm, asked.images)
    ours, our_time = runs["Default"]
    both = max((ours + weight * theirs for weight in HMM_WEIGHTS), key=right)
    runs["Default plus that bank"] = both, our_time + their_time
    return {name: f"{right(rows):.1f} ({ms:.1f})" for name, (rows, ms) in runs.items()}


def main():
    parser = parser_for(__doc__)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("FASTREC_DATA"), help="a folder of photographs"
    )
    parser.add_argument("--quick", action="store_true", help="use three objects of each set")
    args = parser.parse_args()
    if not args.data:
        parser.error("name the folder of photographs with --data or FASTREC_DATA")
    report, columns = Report(args.output, "ablation", __doc__), []
    for examples in SETS.values():
        taught, asked = examples(args.data, np.random.default_rng(args.seed))
        kept = sorted(set(taught.labels))[: 3 if args.quick else None]
        columns.append(column(taught.only(kept), asked.only(kept)))
    rows = [[name, *(each[name] for each in columns)] for name in columns[0]]
    report.table("Per cent right (milliseconds)", ["Variant", *SETS], rows)


if __name__ == "__main__":
    main()
