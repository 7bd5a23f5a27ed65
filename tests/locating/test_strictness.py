"""No confident wrong answers."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

from fastrec import Locator
from fastrec.geometry.poses import wrapped
from fastrec.synthetic import photographed
from tests.scenes import assert_places, assert_pose, bar, painted, painted_alone, scene_of, spot

POSE = 158.6, 121.3, 28
FLAG = [(bar(110, 56), 200), (bar(24, 30, 43 - 40j), 200), (spot(10, -28 + 8j), 30)]


def taught(image, **how):
    return Locator().fit([image], ["part"], **how)


@pytest.mark.parametrize("angle", [0, 17, 90, 135])
@pytest.mark.parametrize("size", [(140, 26), (120, 70)])
def test_a_plain_part_has_no_ghosts(size, angle):
    plate, pose = [(bar(*size), 190)], (201.2, 197.6, angle)
    scene = painted((plate, pose), shape=(400, 400))
    assert_places(taught(painted_alone(plate)).locate(scene), [pose])


@pytest.mark.parametrize("side", [16, 20, 24])
def test_a_tiny_part_is_found_only_where_it_is(side):
    part = np.array(Image.fromarray(data.chelsea()[60:280, 130:350, 1]).resize((side, side)))
    scene = np.block([[data.gravel(), data.grass()], [data.brick(), data.moon()]])
    scene[700 : 700 + side, 600 : 600 + side] = part
    assert_places(taught(part).locate(scene), [(599.5 + side / 2, 699.5 + side / 2)])


def test_a_mirror_image_is_another_part():
    scene = painted((FLAG, POSE))
    assert_places(taught(painted_alone(FLAG)).locate(np.hstack([scene, scene[:, ::-1]])), [POSE])


def test_a_whole_goes_before_its_part():
    eff = [(bar(8, 50, -11), 20), (bar(30, 8, -21j), 20), (bar(22, 8, -4), 20)]
    ee = [*eff, (bar(30, 8, 21j), 20)]
    locator = Locator().fit(
        [painted_alone(each, (67, 47), ground=220) for each in (eff, ee)], ["F", "E"]
    )
    scene = painted((ee, (90.3, 120, -5)), (eff, (220, 118.4, 6)), ground=220, blur=1, noise=4)
    assert [each.label for each in sorted(locator.locate(scene), key=lambda m: m.x)] == ["E", "F"]


@pytest.mark.parametrize("angle", range(-160, 180, 65))
def test_a_small_mark_decides_a_half_turn(angle):
    chip = [(bar(120, 56), 205), (bar(92, 56), 55), (spot(4, 30 + 14j), 110)]
    scene = painted((chip, (160, 120, angle)), ground=125, noise=4)
    (match,) = taught(painted_alone(chip, ground=125)).locate(scene)
    assert_pose(match, (160, 120, angle), 0.5, 0.5)


@pytest.mark.parametrize(
    ("shape", "symmetry"), [(bar(110, 50), 2), (bar(70, 70), 4), (spot(40), 0)]
)
def test_a_symmetric_part_says_so_and_keeps_to_an_angle_range(shape, symmetry):
    locator, scene = taught(painted_alone([(shape, 200)])), painted(([(shape, 200)], POSE))
    (free,), (held,) = locator.locate(scene), locator.locate(scene, angle_range=(15, 35))
    assert free.symmetry == symmetry and free.std[2] > 50 and 15 <= held.angle <= 35
    assert_pose(held, POSE, 0.1, 0.1 if symmetry else 20)
    assert not symmetry or held.std[2] < 0.5


@pytest.mark.parametrize("change", ["size", "blur", "tilt"])
def test_two_standard_errors_cover_the_truth(objects, rng, change):
    errors = []
    for name in "cup", "cat", "camera":
        locator = taught(objects[name].image)
        for seed in range(10):
            pose = (*rng.uniform(-1, 1, 2) + np.array([160, 120]), rng.uniform(-180, 180))
            zoom = rng.uniform(0.97, 1.03) if change == "size" else 1
            scene = scene_of((objects[name], (*pose, zoom)), noise=0).astype(float)
            if change == "blur":
                scene = ndimage.gaussian_filter(scene, 0.5 + 0.2 * seed)
            if change == "tilt":
                scene = _foreshortened(scene, pose[0], np.cos(np.radians(seed + 1)))
            (match,) = locator.locate(photographed(scene, 3, seed))
            gaps = match.x - pose[0], match.y - pose[1], wrapped(match.angle - pose[2])
            errors.append(np.abs(gaps) / match.std)
    assert np.mean(np.array(errors) < 2) >= 0.9 and np.median(errors) > 0.12


def _foreshortened(scene, x, share):
    return ndimage.affine_transform(scene, [1, 1 / share], [0, x - x / share], mode="nearest")


def test_a_pose_without_a_mask_never_teaches_the_ground(objects):
    frame = scene_of((objects["cup"], POSE), ground="gravel")
    with pytest.raises(ValueError, match="give a mask"):
        taught(frame, poses=[POSE])


def test_a_dark_rim_never_teaches_the_ground():
    field, nut = [(bar(304, 224), 160)], [(bar(30, 22), 50)]
    with pytest.raises(ValueError, match="dark rim"):
        taught(painted((field, (159.5, 119.5, 0)), (nut, POSE), ground=2))


def test_a_weak_match_is_no_proof_of_its_label(objects):
    names = list(objects)
    locator = Locator().fit([objects[name].image for name in names], names)
    scene = scene_of((objects["cat"], (160, 120, 0)))
    (clear,) = locator.locate(scene)
    scene[:, :160] = data.gravel()[:240, :160]
    (hidden,) = locator.locate(scene)
    assert clear.probability > 0.9999 and 0.5 < hidden.probability < 0.9999


@pytest.mark.parametrize(("square", "side"), [(8, 80), (12, 160), (4, 100)])
def test_a_fine_pattern_is_found_all_over(square, side):
    board = np.uint8(40 + 170 * ((np.indices((500, 500)) // square).sum(0) % 2))
    assert len(taught(board[:side, :side]).locate(board)) >= 0.8 * (500 // side) ** 2
