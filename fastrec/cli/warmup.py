"""`fastrec warmup`: call every kernel once, so that Numba's cache holds it."""

import numpy as np

from fastrec.hmm import GaussianHMM
from fastrec.locator import Locator
from fastrec.recognizer import Recognizer
from fastrec.station.answering import answer
from fastrec.synthetic import sample_objects, sample_plate, sample_print

_N_LABELS = 5  # more than are tried at one place, so that colour ranks them
_N_SNAPSHOTS = 8
_N_PLATES = 100  # so many plain parts are sought by their edges' bearings


def compile_everything() -> None:
    """Teach and ask both estimators, by both methods, with each type of pixel."""
    image = sample_objects(48)["cat"].image
    tinted = np.dstack([image, image // 2, image // 3])
    wide = np.tile(tinted, (1, 12, 1))
    for locator in Locator(), Locator.paper():
        locator.fit([tinted] * _N_LABELS, range(_N_LABELS)).likelihoods(image, [(0, 0, 0)])
        for scene in image, image.astype(np.float32), tinted, tinted.astype(np.float32), wide:
            locator.locate(scene)
    answer(Locator().fit([image], [0]), image, is_drawn=True, max_tilt=30)
    plates = [sample_plate(seed).image for seed in range(_N_PLATES)]
    Locator().fit([*plates, sample_print(0).image], range(_N_PLATES + 1)).near_misses(plates[0])
    Locator().fit([image] * 2, [0] * 2, viewpoints=[0, 180]).locate(image)
    Locator().fit(_snapshots(tinted), [0] * _N_SNAPSHOTS).locate(wide)
    for recognizer in Recognizer(), Recognizer.paper():
        recognizer.fit([image, tinted], range(2))
        for query in image, tinted, tinted.astype(np.float32):
            recognizer.identify(query)
    GaussianHMM(2, n_iter=1).fit(image[:, 30]).predict(image[:, 30])


def _snapshots(part: np.ndarray) -> list[np.ndarray]:
    """Boxes round shuffled pieces of a part, which share nothing but its colours."""
    rng = np.random.default_rng(0)
    boxes = rng.integers(0, 256, (_N_SNAPSHOTS, 12, 12, 3), np.uint8)
    boxes[:, 2:-2, 2:-2] = rng.choice(part.reshape(-1, 3), (_N_SNAPSHOTS, 8, 8))
    return list(boxes.repeat(5, axis=1).repeat(5, axis=2))
