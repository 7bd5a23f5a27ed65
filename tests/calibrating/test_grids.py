import numpy as np
import pytest
from skimage import data

from fastrec import Calibration
from tests.calibrating.simulated import PITCH, SHAPE, Pinhole, dots

SPOTS = np.random.default_rng(0).uniform(25, np.subtract(SHAPE[::-1], 25), (400, 2))
CASES = {
    "plain": (Pinhole((0, 0, 0), (0, 0)), dots()),
    "barrel": (Pinhole(), dots()),
    "pincushion": (Pinhole((-10, 15, -30), (0.15, 0)), dots()),
    "steep": (Pinhole((40, 0, 5)), dots()),
    "light on dark": (Pinhole(), dots(ink=230, paper=40)),
    "large dots": (Pinhole(distance=110), dots(radius=0.38)),
    "small dots": (Pinhole(distance=400), dots(radius=0.17)),
    "faint": (Pinhole(), dots(ink=120, paper=160)),
}


def errors_of(calibration, camera, spots=SPOTS):
    """In pixels, once the origin is moved by whole cells."""
    found = calibration.to_world(spots)
    shift = PITCH * np.round(np.median(camera.world_of(spots) - found, axis=0) / PITCH)
    return np.hypot(*(camera.pixels_of(found + shift) - spots).T)


@pytest.mark.parametrize("name", CASES)
def test_a_simulated_camera_is_measured_to_a_tenth_of_a_pixel(name):
    camera, paint = CASES[name]
    calibration = Calibration.from_grid(camera.photograph(paint), PITCH)
    assert errors_of(calibration, camera).max() < 0.1
    assert 0 < calibration.residual < 0.15 and calibration.shape == SHAPE
    assert ("lens" in calibration.model) == any(camera.lens)


def test_opencv_agrees():
    cv2 = pytest.importorskip("cv2")
    camera = Pinhole()
    image = camera.photograph(dots(reach=(55, 35)))
    is_found, centres = cv2.findCirclesGrid(image, (11, 7))
    world = np.float32([(x, y, 0) for y in range(7) for x in range(11)]) * PITCH
    flags = cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    _, matrix, lens, (turn,), (shift,) = cv2.calibrateCamera(
        [world], [centres], SHAPE[::-1], None, None, flags=flags
    )
    theirs = cv2.projectPoints(world, turn, shift, matrix, lens)[0][:, 0]
    ours = Calibration.from_grid(image, PITCH).to_pixels(world[:, :2])
    truth = camera.pixels_of(world[:, :2] - (50, 30))
    assert is_found and np.hypot(*(ours - theirs).T).max() < 0.1
    assert np.std(ours - truth) <= np.std(theirs - truth)


def test_a_small_target_among_other_things_with_a_smudge_and_a_gap():
    image = (camera := Pinhole(distance=260)).photograph(dots(reach=(45, 35)))
    image[:, :140], image[:70] = data.coins()[:240, :70].repeat(2, 0).repeat(2, 1), 90
    (x, y), (u, v) = camera.pixels_of([(0, 0), (20, 10)]).astype(int)
    image[y - 10 : y + 10, x - 10 : x + 10], image[v : v + 4, u : u + 10] = image[y - 12, x], 30
    calibration = Calibration.from_grid(image, PITCH)
    assert 60 <= calibration.n_points <= 61
    assert calibration.to_world(camera.pixels_of((-40, -30))) == pytest.approx((0, 0), abs=0.05)


def test_a_mirrored_grid_has_its_origin_at_the_bottom_and_points_can_move_it():
    image = (camera := Pinhole()).photograph(dots(reach=(55, 35)))
    calibration = Calibration.from_grid(image, PITCH, mirrored=True)
    corners = camera.pixels_of([(-50, 30), (50, 30), (50, -30)])
    assert calibration.mirrored
    np.testing.assert_allclose(
        calibration.to_world(corners), [(0, 0), (100, 0), (100, 60)], atol=0.03
    )
    robot = np.array([(300, 20), (300, 120), (240, 120)])
    for start, count in (calibration, 2), (Calibration.from_grid(image, PITCH), 3):
        moved = start.aligned(corners[:count], robot[:count], mirrored=True)
        np.testing.assert_allclose(moved.to_world(corners), robot, atol=0.03)
    with pytest.raises(ValueError, match=r"distances are 2\.0"):
        calibration.aligned(corners, 2 * robot)


@pytest.mark.parametrize("name", ["coins", "gravel", "astronaut", "text", "page"])
def test_a_photograph_without_a_grid_is_refused(name):
    with pytest.raises(ValueError, match="no grid of dots"):
        Calibration.from_grid(getattr(data, name)(), PITCH)


def test_a_blank_image_and_a_bad_pitch_are_refused():
    with pytest.raises(ValueError, match="no grid of dots"):
        Calibration.from_grid(np.zeros((40, 40)), 1)
    with pytest.raises(ValueError, match="pitch must be"):
        Calibration.from_grid(np.zeros((40, 40)), 0)
