"""The programs that fastrec is timed beside. Each is taught, and returns its search."""

import cv2
import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy import ndimage
from scipy.cluster.vq import kmeans2
from scipy.stats import multivariate_normal
from skimage.feature import hog
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from fastrec.hmm import wavelet_sequence
from fastrec.imaging.backdrop import plain_backdrop


def sift(images, scale_range=None):
    detector, matcher = cv2.SIFT_create(), cv2.BFMatcher()
    taught = [detector.detectAndCompute(image, None) for image in images]

    def find(scene):
        seen_keys, seen = detector.detectAndCompute(scene, None)
        for keys, known in taught:
            pairs = [
                (keys[a.queryIdx].pt, seen_keys[a.trainIdx].pt)
                for a, b in matcher.knnMatch(known, seen, k=2)
                if a.distance < 0.75 * b.distance
            ]
            if len(pairs) > 3:
                cv2.estimateAffinePartial2D(*np.array(pairs).transpose(1, 0, 2).copy())

    return find


def match_template(images, scale_range=None, upright=False):
    """Normalised correlation, every five degrees unless `upright`."""
    turned = [
        cv2.warpAffine(image, cv2.getRotationMatrix2D(np.array(size) / 2, angle, 1), size)
        for image in images
        for size in [image.shape[1::-1]]
        for angle in range(0, 1 if upright else 360, 5)
    ]
    return lambda scene: [cv2.matchTemplate(scene, t, cv2.TM_CCOEFF_NORMED).max() for t in turned]


def geofit(images, scale_range=None):
    """A commercial edge matcher, which the user must have installed."""
    import geofit

    models, (low, high) = list(map(geofit.ShapeModel.create, images)), scale_range or (1, 1)
    return lambda scene: [
        m.find(scene, num_matches=0, scale_min=low, scale_max=high) for m in models
    ]


def calibrate_camera(image, counts):
    is_found, centres = cv2.findCirclesGrid(image, counts)
    assert is_found
    world = np.indices((1, *counts[::-1]), np.float32).reshape(3, -1)[::-1].T.copy()
    return cv2.calibrateCamera([world], [centres], image.shape[::-1], None, None)


def correlation_at(image, scene, pose):
    """One pose, by warping the scene and correlating."""
    move = cv2.getRotationMatrix2D(pose[:2], pose[2], 1)
    patch = cv2.warpAffine(scene, move, image.shape[::-1], flags=cv2.WARP_INVERSE_MAP)
    return cv2.matchTemplate(patch, image, cv2.TM_CCOEFF_NORMED)


def scipy_mixture(mixture):
    """The density of one of the paper's mixtures."""
    parts = [
        (area, multivariate_normal([x, y], [[xx, xy], [xy, yy]]))
        for area, x, y, xx, xy, yy in mixture.T
    ]
    return lambda points: sum(area * gaussian.pdf(points) for area, gaussian in parts)


def hog_neighbour(images):
    def describe(image):
        return hog(image, pixels_per_cell=(16, 16), cells_per_block=(2, 2)).astype(np.float32)

    known = np.array([describe(image) for image in images])
    return lambda image: (known @ describe(image)).argmax()


def sift_voting(images, labels):
    """Each RootSIFT keypoint votes for its nearest label, by its lead over the next."""
    detector = cv2.SIFT_create(contrastThreshold=0.02)

    def describe(image):
        _, values = detector.detectAndCompute(image, None)
        return np.sqrt(normalize(np.ones((1, 128)) if values is None else values, "l1"), dtype="f4")

    known = list(map(describe, images))
    names, numbers = np.unique(labels, return_inverse=True)
    owners = numbers.repeat(list(map(len, known)))
    forest = cv2.flann_Index(np.concatenate(known), {"algorithm": 1, "trees": 4})

    def vote(image):
        entries, distances = forest.knnSearch(describe(image), 8, params={"checks": 64})
        first = owners[entries[:, 0]]
        others = np.ma.array(distances, mask=owners[entries] == first[:, None])
        leads = others.min(axis=1).filled(distances[:, -1]) - distances[:, 0]
        return names[np.bincount(first, leads**2).argmax()]

    return vote


def colour_histogram(images, labels):
    """The nearest of 8 x 8 x 8 histograms, by the Hellinger distance."""

    def describe(image):
        counts = cv2.calcHist([image], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
        return np.sqrt(counts / counts.sum())

    known = np.array(list(map(describe, images)))
    return lambda image: labels[(known @ describe(image)).argmax()]


def hmmlearn_models(images):
    options = {"n_iter": 12, "tol": -np.inf, "implementation": "scaling", "random_state": 0}
    return [GaussianHMM(8, "full", **options).fit(wavelet_sequence(image)) for image in images]


def scipy_outline(grey):
    """`object_mask` by SciPy's connected components."""
    level, tolerance = plain_backdrop(grey)
    mask = np.abs(grey - level) > tolerance
    for value in True, False:
        blobs, _ = ndimage.label(mask == value)
        small = np.bincount(blobs.ravel()) < 0.02 * np.count_nonzero(mask)
        mask ^= small[blobs] & (blobs > 0)
    return mask


def scipy_k_means(points, count):
    return kmeans2(points, count, minit="++", seed=0, check_finite=False)[1]


def scikit_k_means(points, count):
    return KMeans(count, n_init=1, max_iter=10, random_state=0).fit_predict(points)
