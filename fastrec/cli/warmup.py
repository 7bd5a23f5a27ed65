"""`fastrec warmup`: call every kernel once, so that Numba's cache holds it."""

import numpy as np

from fastrec.hmm import GaussianHMM
from fastrec.locator import Locator
from fastrec.recognizer import Recognizer
from fastrec.synthetic import sample_objects


def compile_everything() -> None:
    """Teach and ask both estimators, by both methods, with each type of pixel."""
    image = sample_objects(48)["cat"].image
    for locator in Locator(), Locator.paper():
        locator.fit([image], ["cat"]).likelihoods(image, [(0, 0, 0)])
        for scene in image, image.astype(np.float32), np.dstack([image] * 3):
            locator.locate(scene)
    for recognizer in Recognizer(), Recognizer.paper():
        recognizer.fit([image], ["cat"]).identify(image)
    GaussianHMM(2, n_iter=1).fit(image[:, 30]).predict(image[:, 30])
