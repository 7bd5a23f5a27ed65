"""What each part of the default recognizer contributes, and what an HMM bank would add."""

import timeit
from unittest import mock

import numpy as np
from scipy import ndimage

from fastrec import Recognizer
from fastrec.datasets import load_coil
from fastrec.hmm import HMMBank, wavelet_sequence
from fastrec.imaging.reading import read_image
from fastrec.recognition import model as elastic
from fastrec.recognition.framing import Framed
from fastrec.recognition.sketches import sketches_of
from tools.bicego import flat, occluded
from tools.reporting import Report, options

SHORTLIST = 16


def robust_sequence(image):
    """Wavelet windows that do not mind gain or backdrop: the best HMM features that we found."""
    frames = wavelet_sequence(image / np.sqrt(np.mean(image[image > 30] ** 2.0)), overlap=0.5)
    frames = frames[frames[:, 0] > 1.2]
    return np.column_stack([frames[:, 0] / 4, np.sqrt(frames[:, 1:] / 2)])


def variants(images, labels):
    """Ways to score a query against every view."""
    model = Recognizer().fit(images, labels).model_
    bank = HMMBank.fit(map(robust_sequence, images), 8, 15, 1.0, min_covar=0.003)
    sketches = sketches_of(model.objects)

    def default(query):
        return model.compare(read_image(query))[0]

    def hmm(query):
        return bank.score(frames := robust_sequence(query)) / len(frames)

    def without(name, value):
        def score(query):
            with mock.patch.object(elastic, name, value):
                return default(query)

        return score

    return {
        "Default": default,
        "Without turns": without("_promising_turns", lambda _: []),
        "Without the search round a cover": without("_CLEAR", 0),
        "Sketches alone": lambda q: (
            sketches @ sketches_of(Framed(read_image(q)).object_cells([0]))[0]
        ),
        "HMM bank alone": hmm,
        f"Default on the HMM bank's best {SHORTLIST}": lambda q: (
            default(q) + ((-hmm(q)).argsort().argsort() < SHORTLIST)
        ),
        "Default plus HMM likelihood": lambda q: default(q) + 0.02 * hmm(q),
    }


def main():
    args = options(__doc__)
    report, rng = Report(args.output, "ablation", __doc__), np.random.default_rng(args.seed)
    views = load_coil(args.coil)[:6] if args.quick else load_coil(args.coil)
    queries, truth = flat(views[:, 1 :: 12 if args.quick else 4])
    turned = [ndimage.rotate(q, rng.uniform(0, 360), reshape=False, order=1) for q in queries]
    covered = [occluded(q, 64, rng.integers(0, 256, q.shape), rng) for q in queries]
    trials = {
        "4 views": (18, queries),
        "2 views": (36, queries),
        "Turned": (2, turned),
        "Covered": (2, covered),
    }
    rows = {}
    for step, asked in trials.values():
        images, labels = flat(views[:, ::step])
        for name, score in (ways := variants(images, labels)).items():
            found = labels[[score(query).argmax() for query in asked]]
            rows.setdefault(name, [name]).append(100 * float(np.mean(found == truth)))
    for name, score in ways.items():
        rows[name].append(
            1e3 * min(timeit.repeat(lambda s=score: s(queries[0]), number=1, repeat=20))
        )
    report.table(
        "Per cent right; the last three columns are with 36 views",
        ["Variant", *trials, "ms"],
        rows.values(),
    )


if __name__ == "__main__":
    main()
