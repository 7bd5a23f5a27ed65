import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrec import Calibration, Pose
from fastrec.calibrating import lenses
from tests.calibrating.simulated import Pinhole

SPOTS = np.array([(40, 50), (600, 70), (580, 440), (70, 420), (300, 200), (200, 350)], float)
SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]


@given(st.integers(2, 6), st.floats(-180, 180), st.booleans())
def test_any_number_of_points_gives_a_turn_and_a_scale(count, angle, mirrored):
    world = Pose(4e4, -300, angle, 0.2).to_image(SPOTS @ [1, -1j if mirrored else 1j])
    world = np.column_stack([world.real, world.imag])
    told = mirrored if count == 2 else None
    calibration = Calibration.from_points(SPOTS[:count], world[:count], told)
    assert calibration.model == {2: "similarity", 3: "affine"}.get(count, "perspective")
    assert calibration.mirrored == mirrored and calibration.residual < 1e-4
    np.testing.assert_allclose(calibration.to_world(SPOTS), world, atol=1e-4)
    np.testing.assert_allclose(calibration.to_pixels(world[0]), SPOTS[0], atol=1e-4)


def test_four_points_give_perspective_unless_three_lie_on_a_line():
    world = Pinhole(lens=(0, 0)).world_of(SPOTS)
    found = Calibration.from_points(SPOTS[:4], world[:4]).to_world(SPOTS)
    np.testing.assert_allclose(found, world, atol=1e-6)
    bent = np.array([(0, 0), (50, 0), (100, 0), (0, 80)])
    assert (
        Calibration.from_points(3 * bent + [(0, 0), (0, 0.3), (0, 0), (0, 0)], bent).model
        == "affine"
    )


@pytest.mark.parametrize("lens", [(0, 0), (-0.3, 0.1), (0.1, 0)])
def test_many_noisy_points_give_a_lens_only_if_there_is_one(rng, lens):
    camera, (pixels, others) = Pinhole(lens=lens), rng.uniform(0, (640, 480), (2, 300, 2))
    noisy = pixels + rng.normal(0, 0.1, pixels.shape)
    calibration = Calibration.from_points(noisy, camera.world_of(pixels))
    assert ("lens" in calibration.model) == any(lens)
    assert calibration.residual == pytest.approx(0.1 * 2**0.5, rel=0.1)
    assert np.abs(camera.pixels_of(calibration.to_world(others)) - others).max() < 0.1
    far = 5 * others - 1500  # where the polynomial would fold back
    seen = np.isfinite(world := calibration.to_world(far)).all(axis=1)
    np.testing.assert_allclose(calibration.to_pixels(world[seen]), far[seen], atol=1e-5)


@pytest.mark.parametrize(
    ("pixels", "millimetres", "cause"),
    [
        ([(1, 2)], [(3, 4)], "from 2 to"),
        ([(1, 2), (1, 2)], [(0, 0), (1, 1)], "one place in pixels"),
        ([(1, 2), (5, 2)], [(1, 1), (1, 1)], "one place in millimetres"),
        ([(0, 0), (50, 50.1), (99, 99)], [(0, 0), (5, 5), (10, 10)], "on a line"),
        (SQUARE, [SQUARE[n] for n in (0, 1, 3, 2)], "swapped"),
        (SPOTS, SPOTS + np.outer(np.arange(6) == 4, (90, 0)), "number 5 is"),
        (SQUARE[:3] + SQUARE[2:3],) * 2 + ("3 and 4 are the same",),
        (SQUARE, SQUARE[:3], "4 points in pixels but 3"),
        ([(0, 0), (1, np.nan)], SQUARE[:2], "NaN"),
        ([(0, 0, 0)] * 2, SQUARE[:2], r"shape \(n, 2\)"),
    ],
)
def test_degenerate_points_are_refused(pixels, millimetres, cause):
    with pytest.raises(ValueError, match=cause):
        Calibration.from_points(pixels, millimetres)


def test_errors_in_the_world_are_those_of_many_samples(rng):
    camera, pixels = Pinhole((45, 0, 30)), rng.uniform(0, (640, 480), (60, 2))
    calibration = Calibration.from_points(pixels, camera.world_of(pixels))
    pose, std = Pose(500, 100, 70), (0.5, 0.1, 0.4)
    (found,) = calibration.world_poses([pose], [std])
    x, y, angle = rng.normal(pose[:3], std, (4000, 3)).T
    ahead = 0.01 * np.c_[np.cos(np.radians(angle)), -np.sin(np.radians(angle))]
    world, tips = (camera.world_of(np.c_[x, y] + each) for each in (0, ahead))
    samples = np.c_[world, np.angle((tips - world) @ [1, 1j], deg=True)]
    assert found[:3] == pytest.approx(samples.mean(axis=0), abs=0.03)
    assert found.std == pytest.approx(samples.std(axis=0), rel=0.05)


NINE = np.array([(x, y) for y in (150, 480, 810) for x in (200, 640, 1080)], float)


@pytest.mark.parametrize("number", range(9))
def test_a_mistyped_point_is_named_and_not_taken_for_a_lens(rng, number):
    world = NINE / 10 + np.outer(np.arange(9) == number, (1, 0))
    with pytest.raises(ValueError, match=f"number {number + 1} is (9|10|11) pixels"):
        Calibration.from_points(NINE + rng.normal(0, 0.1, NINE.shape), world)


@given(st.integers(0, 999), st.sampled_from([0, -0.25]))
def test_nine_noisy_points_are_accepted_and_hold_between_them(seed, bulge):
    camera, rng = Pinhole(lens=(bulge, 0)), np.random.default_rng(seed)
    calibration = Calibration.from_points(
        NINE / 2 + rng.normal(0, 0.3, (9, 2)), camera.world_of(NINE / 2)
    )
    between = rng.uniform((100, 75), (540, 405), (50, 2))
    assert np.abs(camera.pixels_of(calibration.to_world(between)) - between).max() < 2


@pytest.mark.parametrize(
    "pixels",
    [[(200, 200), (600, 220), (1000, 200), (200, 700)], [(200, 480), (600, 490), (1000, 480)]],
)
def test_a_weak_layout_does_not_magnify_a_slip(pixels):
    slipped = pixels + np.outer(np.arange(len(pixels)) == 1, (0, 1))
    calibration = Calibration.from_points(slipped, np.array(pixels) / 10)
    assert np.abs(calibration.to_world(NINE) - NINE / 10).max() < 0.2


def test_a_long_rectangle_gives_perspective_and_a_slip_cannot_move_the_axes():
    strip = np.array(SQUARE) * (8, 1)
    calibration = Calibration.from_points(strip, strip / 10)
    assert calibration.model == "perspective"
    with pytest.raises(ValueError, match="pixels off"):
        calibration.aligned(NINE[[0, 2, 8]], NINE[[0, 2, 8]] / 10 + [(0, 0), (5, 0), (0, 0)])


def test_two_points_warn_unless_told_which_way_y_runs():
    with pytest.warns(UserWarning, match="which way y runs"):
        calibration = Calibration.from_points(SQUARE[:2], SQUARE[:2])
    with pytest.warns(UserWarning, match="taken as False"):
        assert not calibration.aligned(SQUARE[1:3], SQUARE[1:3]).mirrored


def test_the_slopes_of_a_lens_are_those_of_its_pixels(rng):
    values = np.append(np.eye(3).ravel()[:8], np.zeros(5)) + rng.normal(0, 0.1, 13)
    world = np.column_stack([rng.uniform(-1, 1, (20, 2)), np.ones(20)])
    changes = [
        lenses._predicted(values + step, world)[0] - lenses._predicted(values - step, world)[0]
        for step in 1e-6 * np.eye(13)
    ]
    slopes = lenses._predicted(values, world)[1]
    np.testing.assert_allclose(slopes, np.transpose(changes) / 2e-6, atol=1e-6)


def test_points_in_one_corner_of_the_view_still_show_the_lens():
    pixels = np.dstack(np.meshgrid(np.linspace(20, 220, 10), np.linspace(20, 170, 10))).reshape(
        -1, 2
    )
    calibration = Calibration.from_points(pixels, world := Pinhole().world_of(pixels))
    assert np.abs(calibration.to_pixels(world) - pixels).max() < 0.05
