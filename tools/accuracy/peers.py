"""Other programs on the same jobs, each on its default settings."""

import time

import numpy as np
from scipy import ndimage

from bench import peers
from fastrec import Pose
from tools.accuracy.jobs import centre_of


def _grey(image):
    return image if image.ndim == 2 else (image[..., :3] @ [0.299, 0.587, 0.114]).astype(np.uint8)


def geofit_finder(job):
    """A commercial edge matcher, with a model for each image; the best match at a place stands."""
    import geofit

    def model_of(taught):  # its mask must hold the whole of the outline's edge
        if (mask := taught.mask) is not None:
            mask = ndimage.binary_dilation(mask, iterations=2).astype(np.uint8)
        return geofit.ShapeModel.create(_grey(taught.image), mask=mask)

    models = [(model_of(each), each) for each in job.taught]
    low, high = (job.options or {}).get("scale_range", (1, 1))

    def find(scene):
        grey, places, answers = np.ascontiguousarray(_grey(scene)), [], []
        matches = [
            (match, taught)
            for model, taught in models
            for match in model.find(grey, num_matches=0, scale_min=low, scale_max=high)
        ]
        for match, taught in sorted(matches, key=lambda pair: -pair[0].score):
            at, apart = complex(match.x, match.y), min(taught.image.shape[:2]) * match.scale / 3
            if all(abs(at - other) > apart for other in places):
                pose = Pose(match.x, match.y, match.angle, match.scale)
                answers.append(
                    (taught.label, pose.to_image(taught.marks - centre_of(taught.image)))
                )
                places.append(at)
        return answers

    return find


def hog_predictor(images, labels):
    """The nearest neighbour by histograms of oriented gradients."""
    nearest = peers.hog_neighbour(images)
    return lambda queries: labels[list(map(nearest, queries))]


def rivals_in_recognising(taught, asked):
    """Per cent right of a colour histogram and of SIFT voting, and the latter's milliseconds."""
    figures = []
    for peer in peers.colour_histogram, peers.sift_voting:
        in_colour = (np.atleast_3d(each) * np.ones(3, np.uint8) for each in taught.images)
        ask = peer(list(in_colour), taught.labels)
        queries = [np.atleast_3d(each) * np.ones(3, np.uint8) for each in asked.images]
        start = time.perf_counter()
        figures.append(100 * np.mean(np.array(list(map(ask, queries))) == asked.labels))
    return *figures, 1e3 * (time.perf_counter() - start) / len(queries)
