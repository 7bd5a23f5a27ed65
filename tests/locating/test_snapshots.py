"""Solids that are taught from boxes in cluttered frames."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from fastrec import Locator, load
from fastrec.geometry.poses import Pose
from fastrec.imaging.impressions import Impression
from fastrec.locating import tuning
from fastrec.locating.search.albums.likeness import GUESS, Maps, climb
from fastrec.locating.search.albums.spotting import _best_sums
from fastrec.locating.teaching.snapshots import _figures
from fastrec.synthetic import Cutout, photographed

GREEN, BLUE = np.array([0.3, 0.9, 0.35]), np.array([0.25, 0.4, 1.0])
BALLS = [(0, 0, 8, 22), (14, 4, -20, 13), (-20, -6, 6, 10), (25, 10, -18, 6), (0, 20, 18, 9)]


def toy(side):
    """Shaded balls at (x, depth, y) with a radius, seen from some degrees round them."""
    y, x = np.indices((101, 101)) - 50
    nearest, grey = np.full(x.shape, -np.inf), np.zeros(x.shape)
    for across, depth, down, radius in BALLS:
        centre = complex(across, depth) * np.exp(1j * np.radians(side))
        height = np.sqrt((radius**2 - (x - centre.real) ** 2 - (y - down) ** 2).clip(0))
        shown = (height > 0) & (height + centre.imag > nearest)
        nearest[shown] = (height + centre.imag)[shown]
        grey[shown] = (110 + (80 * height - 50 * (y - down)) / radius)[shown]
    return Cutout(grey, np.isfinite(nearest) * 1.0)


def frame(rng, *planted):
    photograph = (data.astronaut, data.coffee, data.chelsea)[rng.integers(3)]()
    top, left = rng.integers(0, np.subtract(photograph.shape[:2], (200, 260)))
    canvas = np.moveaxis(photograph[top : top + 200, left : left + 260], 2, 0) * 1.0
    for part, tint, pose in planted:
        for channel, share in zip(canvas, tint, strict=True):
            Cutout(part.grey * share, part.alpha).paste(channel, Pose(*pose))
    return photographed(np.moveaxis(canvas, 0, 2), 3, rng)


@pytest.fixture(scope="module")
def boxes():
    rng, found = np.random.default_rng(0), []
    for side in rng.permutation(range(0, 360, 30)):
        rows, columns = np.nonzero((part := toy(side)).alpha)
        window = np.s_[rows.min() - 4 : rows.max() + 5, columns.min() - 4 : columns.max() + 5]
        found.append(
            (frame(rng, (part, GREEN, (130, 100, 0)))[50:, 80:][window], part.alpha[window] > 0)
        )
    return found


@pytest.fixture(scope="module")
def locator(boxes):
    return Locator().fit([image for image, _ in boxes], ["toy"] * len(boxes))


def test_the_shared_colours_give_the_object(boxes):
    _, masks = _figures([Impression.of(image, 1).shades for image, _ in boxes])
    overlaps = [
        ((m > 0.5) & true).sum() / ((m > 0.5) | true).sum()
        for m, (_, true) in zip(masks, boxes, strict=True)
    ]
    assert min(overlaps) > 0.8 and np.mean(overlaps) > 0.88


def test_a_solid_is_found_from_untaught_sides_and_only_in_its_colour(locator, rng):
    for side in range(15, 360, 30):
        pose = 80, 95, rng.uniform(-30, 30), rng.uniform(0.85, 1.2)
        scene = frame(rng, (toy(side), GREEN, pose), (toy(side), BLUE, (190, 100, 0)))
        (match,) = locator.locate(scene, scale_range=(0.8, 1.25), angle_range=(-45, 45))
        assert np.hypot(match.x - 80, match.y - 95) < 14 and abs(match.scale - pose[3]) < 0.2
        assert not locator.locate(frame(rng))


def test_a_taught_snapshot_is_found_exactly_even_in_grey(locator, boxes, tmp_path):
    locator.save(tmp_path / "model")
    image = boxes[3][0]
    scene = np.pad(image, ((30, 40), (50, 20), (0, 0)), "edge")
    assert load(tmp_path / "model").locate(scene) == locator.locate(scene)
    for each in scene, scene.mean(axis=2):
        (match,) = locator.locate(each)
        assert match.source == 3 and np.abs(match.corners[0] - (50, 30)).max() < 0.2


def test_likeness_agrees_with_its_slow_twin(locator, rng):
    snapshots = locator.model_.library.albums[0].snapshots
    planes = rng.integers(0, 256, (4, 90, 90), np.uint8)
    planes.flags.writeable = False
    guess = np.array([(2, (44.3, 46.8, 0.4, 0.45), 0)], GUESS)
    climb(snapshots, Maps(*planes), guess, np.zeros((1, 2, 4)), 0)
    own = {name: snapshots[2][name] / 127 for name in snapshots.dtype.names}
    at = (
        127 * (own["column"] + 1j * own["row"]) * snapshots[2]["pitch"] * 0.45 * np.exp(-0.4j)
        + 44.3
        + 46.8j
    )
    share, x, y, grey = (
        ndimage.map_coordinates(each * 1.0, [at.imag, at.real], order=1) for each in planes
    )
    share, seen = share / 255, (x - 128 + 1j * (y - 128))
    taught = (own["doubled_x"] + 1j * own["doubled_y"]) * np.exp(-0.8j)
    colour = (
        2
        * own["around"]
        @ (share * own["share"])
        / (own["around"] @ (share**2 + own["share"] ** 2))
    )
    edges = (
        own["near"]
        @ (taught * seen.conj()).real
        / np.sqrt((own["near"] @ abs(taught) ** 2) * (own["near"] @ abs(seen) ** 2))
    )
    spread = np.cov(own["shading"], grey, aweights=own["inside"])
    shading = tuning.SHADING_SAY * spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
    assert guess["likeness"] == pytest.approx(
        (colour + edges + shading) / (2 + tuning.SHADING_SAY), abs=1e-3
    )


def test_the_stencils_product_agrees_with_numpy(rng):
    windows, weights = (
        rng.normal(size=(3, 25, 40)).astype("f4"),
        rng.normal(size=(2, 40, 64)).astype("f4"),
    )
    _best_sums(
        windows, weights, sums := np.empty((3, 128), "f4"), which := np.empty((3, 128), "i4")
    )
    products = windows @ np.hstack(weights)
    np.testing.assert_allclose(sums, products.max(axis=1), rtol=1e-4)
    np.testing.assert_array_equal(which, products.argmax(axis=1))
