"""How often the default methods are right, and how exact."""

import importlib.util
import math
import os
from pathlib import Path

import numpy as np

from fastrec.datasets import load_coil
from tools.accuracy import calibration, camera, identifying, pasted, recognising
from tools.accuracy.jobs import measure
from tools.reporting import Report, parser_for

COLUMNS = ["Found %", "False in 100", "Error (px)", "Error (degrees)", "ms"]
PEER_COLUMNS = ["geofit: found %", "False in 100", "Error (px)", "Our speed"]


def cell(value, digits=3):
    return "" if math.isnan(value) else f"{float(f'{value:.{digits}g}'):g}"


def locating_table(report, title, named_jobs, with_peer):
    rows = []
    for name, jobs in named_jobs:
        ours = measure(jobs := list(jobs))
        rows.append([name, *map(cell, ours[:2]), *(cell(each, 2) for each in ours[2:])])
        if with_peer and name in camera.BEYOND_RIGID:
            rows[-1] += [""] * len(PEER_COLUMNS)
        elif with_peer:
            from tools.accuracy.peers import geofit_finder

            theirs = measure(jobs, geofit_finder)
            speed = cell(theirs.milliseconds / ours.milliseconds, 2)
            rows[-1] += [*map(cell, theirs[:2]), cell(theirs.pixels, 2), f"{speed}x"]
    report.table(title, ["Job", *COLUMNS, *(PEER_COLUMNS if with_peer else [])], rows)


def recognising_table(report, title, views, seed, with_peer):
    predictors = {"fastrec": recognising.fastrec_predictor}
    if with_peer:
        from tools.accuracy.peers import hog_predictor

        predictors["HOG, nearest neighbour"] = hog_predictor
    rows = [
        [who, *(cell(recognising.per_cent_right(t, views, seed, each)) for t in recognising.TRIALS)]
        for who, each in predictors.items()
    ]
    report.table(title, ["Per cent right", *recognising.TRIALS], rows)


def identifying_tables(report, data, seed, with_peers):
    columns = ["Right %", "Mean probability %", "Right and known %", "Strangers known %", "ms"]
    rows, said = [], []
    for name, examples in identifying.SETS.items():
        taught, asked = examples(data, np.random.default_rng(seed))
        ours = identifying.answers(taught, asked)
        said.extend(zip(ours.probability, ours.right, strict=True))
        shares = (
            ours.right.mean(),
            ours.probability.mean(),
            *identifying.known_shares(taught, asked),
        )
        rows.append([name, *(f"{100 * each:.1f}" for each in shares), cell(ours.milliseconds, 2)])
        if with_peers:
            from tools.accuracy.peers import rivals_in_recognising

            histogram, sift, milliseconds = rivals_in_recognising(taught, asked)
            speed = cell(milliseconds / ours.milliseconds, 2)
            rows[-1] += [cell(histogram), cell(sift), f"{speed}x"]
    peers = ["Colour histogram %", "SIFT voting %", "Our speed"] if with_peers else []
    report.table("Recognising in colour and on real backdrops", ["Set", *columns, *peers], rows)
    rows = [
        [span, str(count), cell(100 * mean), cell(100 * right)]
        for span, count, mean, right in calibration.table(said)
    ]
    columns = ["Probability", "Answers", "Mean probability %", "Right %"]
    report.table("The recognizer's calibration on all of these", columns, rows)


def main():
    parser = parser_for(__doc__)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("FASTREC_DATA"), help="a folder of photographs"
    )
    parser.add_argument("--peers", action="store_true", help="add HOG, SIFT and any geofit")
    args = parser.parse_args()
    report = Report(args.output, "accuracy", __doc__)
    geofit = args.peers and importlib.util.find_spec("geofit") is not None
    if args.data:
        jobs = ((name, camera.jobs(name, args.data, args.seed)) for name in camera.SETS)
        locating_table(report, "Locating in camera photographs", jobs, geofit)
        rows = [
            [name, span, str(count), cell(100 * said), cell(100 * right)]
            for name, answers in calibration.SETS.items()
            for span, count, said, right in calibration.table(answers(args.data, args.seed))
        ]
        columns = ["Job", "Probability", "Answers", "Mean probability %", "Right %"]
        report.table("Calibration", columns, rows)
        identifying_tables(report, args.data, args.seed, args.peers)
        views = load_coil(args.data / "coil-20")
        objects, stock = "COIL-20", pasted.turntable(views)
    else:
        objects, stock, views = "sample objects", pasted.samples(), recognising.sample_views()
    jobs = ((name, pasted.jobs(each, stock, args.seed)) for name, each in pasted.SETTINGS.items())
    locating_table(report, f"Locating pasted copies of {objects}", jobs, geofit)
    recognising_table(report, f"Recognising {objects}", views, args.seed, args.peers)


if __name__ == "__main__":
    main()
