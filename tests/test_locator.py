"""What users ask of the default locator."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import fastrec
from fastrec import Locator
from fastrec.geometry.poses import Pose, wrapped
from fastrec.parallel import thread_count
from fastrec.synthetic import Cutout, photographed, sample_photograph, sample_solid
from tests.scenes import assert_pose, scene_of

POSE = (171.3, 108.6, 37)
CROWD = {
    "cat": (90, 80, 10),
    "cup": (400.2, 100.9, -170),
    "page": (130, 290, 95),
    "coin": (380, 270, 44),
}


def taught(cutout, **options):
    return Locator().fit([cutout.image], ["part"], **options)


def silhouette(mask):
    return Cutout.of(np.full(mask.shape, 200), mask)


@pytest.fixture(scope="module")
def locator(objects):
    return Locator().fit([each.image for each in objects.values()], objects)


@pytest.fixture(scope="module")
def crowd(objects):
    planted = [(objects[label], pose) for label, pose in CROWD.items()]
    scene = scene_of(*planted, shape=(380, 520), ground="gravel", noise=3)
    return photographed(scene * np.linspace(0.4, 1, 520))


def test_every_object_is_found_once_in_clutter_and_uneven_light(locator, crowd):
    matches = locator.locate(crowd)
    assert sorted(match.label for match in matches) == sorted(CROWD)
    assert [match.score for match in matches] == sorted((m.score for m in matches), reverse=True)
    for match in matches:
        assert_pose(match, CROWD[match.label], pixels=0.1, degrees=0.1)
        assert match.probability > 0.99 and match.scale == 1 and match.viewpoint is None


@pytest.mark.parametrize("ground", ["brick", "grass", "rocket", None])
def test_an_absent_object_gives_no_match(locator, ground):
    assert locator.locate(scene_of(ground=ground, shape=(400, 500))) == []


@pytest.mark.parametrize("size", [17, 40, 128, 333])
def test_an_image_against_itself_gives_its_centre(size):
    crop = photographed(sample_photograph("astronaut"))[90 : 90 + size, 150 : 153 + size]
    (match,) = Locator().fit([crop], [0]).locate(crop)
    assert_pose(match, Pose.centred(crop.shape), pixels=2e-3, degrees=2e-3)
    assert match.score > 0.99


def test_small_steps_are_followed(objects):
    locator = taught(objects["astronaut"])
    for n in range(11):
        pose = 150 + 0.1 * n, 120 - 0.1 * n, 0.05 * n
        assert_pose(locator.locate(scene_of((objects["astronaut"], pose)))[0], pose, 0.02, 0.02)


@pytest.mark.parametrize(
    ("size", "pixels", "degrees"), [(16, 0.2, 2), (30, 0.1, 0.4), (1000, 0.1, 0.02)]
)
def test_parts_from_16_to_1000_pixels(objects, size, pixels, degrees):
    cutout, pose = objects["cup"].zoomed(size / 120), (size + 30.3, size + 20.6, 61)
    scene = scene_of((cutout, pose), shape=(2 * size + 50, 2 * size + 70))
    (match,) = taught(cutout).locate(scene)
    assert_pose(match, pose, pixels, degrees)


@pytest.mark.parametrize(("contrast", "blur"), [(0.08, 0), (1, 4), (0.2, 2)])
def test_faint_and_blurred_parts(objects, contrast, blur):
    def spoilt(image, seed):
        return photographed(100 + contrast * ndimage.gaussian_filter(image * 1.0, blur), 1, seed)

    locator = Locator().fit([spoilt(objects["cup"].image, 1)], [0])
    (match,) = locator.locate(spoilt(scene_of((objects["cup"], POSE)), 2))
    assert_pose(match, POSE, pixels=0.2, degrees=0.3)


@pytest.mark.parametrize("inset", range(8, 16))
def test_a_drawing_with_perfectly_sharp_edges_is_learnt_on_any_grid(inset):
    drawing = np.zeros((120, 160), np.uint8)
    drawing[inset : inset + 96, inset : inset + 120] = 255
    drawing[inset : inset + 48, inset : inset + 24] = 0
    (match,) = Locator().fit([drawing], [0]).locate(np.pad(np.rot90(drawing), (7, 30)))
    assert_pose(match, (66.5, 86.5, 90), pixels=0.02, degrees=0.02)


def test_a_thin_wire_is_found():
    y, x = np.indices((200, 260))
    wire = silhouette(abs(y - 100 - 70 * np.sin(x**2 / 9000)) < 2.5)
    (match,) = taught(wire).locate(scene_of((wire, (200, 210, 70)), shape=(420, 400)))
    assert_pose(match, (200, 210, 70), pixels=0.1, degrees=0.1)


@pytest.mark.parametrize("scale", [0.55, 0.83, 1.27, 1.9])
def test_scale_is_continuous(objects, scale):
    pose = 200, 190, -75, scale
    scene = scene_of((objects["cup"], pose), shape=(380, 400), ground="grass")
    (match,) = taught(objects["cup"]).locate(scene, scale_range=(0.5, 2))
    assert_pose(match, pose, pixels=0.1, degrees=0.1)
    assert match.scale == pytest.approx(scale, abs=0.004)


def test_hidden_parts_and_parts_over_the_border_are_found(locator, objects):
    poses = (110, 120, 20), (165, 130, -60), (300, 200, 100)
    matches = locator.locate(scene_of(*((objects["cup"], pose) for pose in poses), ground="grass"))
    for match, pose in zip(sorted(matches, key=lambda match: match.x), poses, strict=True):
        assert_pose(match, pose, pixels=0.15, degrees=0.15)


def test_long_parts_that_cross_or_lie_side_by_side_match_once_each():
    bar = silhouette(np.ones((14, 170), bool))
    poses = (120, 100, 30), (124, 102, -50), (200, 200, 0), (204, 222, 0)
    matches = taught(bar).locate(scene_of(*((bar, pose) for pose in poses), shape=(260, 320)))
    np.testing.assert_allclose(
        sorted((m.x, m.y) for m in matches), np.array(poses)[:, :2], atol=0.2
    )


@pytest.mark.parametrize("radius", [8, 19])
def test_a_tray_of_symmetric_parts_matches_once_each(radius):
    distances, pitch = np.hypot(*np.indices((41, 41)) - 20), 2 * radius + 5
    ring = silhouette((distances < radius) & (distances > radius / 2))
    poses = [(20.3 + pitch * i, 20.1 + pitch * j, 7 * i * j) for i in range(14) for j in range(10)]
    shape = 9 * pitch + 40, 13 * pitch + 40
    matches = taught(ring).locate(scene_of(*((ring, pose) for pose in poses), shape=shape))
    found = sorted((round(match.x), round(match.y)) for match in matches)
    assert found == [(round(x), round(y)) for x, y, _ in poses]


@pytest.mark.parametrize("n_wanted", [1, 2, 3, 5])
@pytest.mark.parametrize("region", [None, (200, 0, 440, 480)])
def test_max_matches_gives_the_first_of_all(objects, n_wanted, region):
    """Two are clear, and may end the search; the third is half hidden."""
    cup, coin = objects["cup"], objects["coin"]
    cups = [(cup, (120.3, 110.6, 20)), (cup, (480.1, 130.4, -75)), (cup, (330.7, 340.2, 140))]
    scene = scene_of(*cups, (coin, (385, 350, 0)), shape=(480, 640), ground="gravel")
    everything = (locator := taught(cup)).locate(scene, region=region)
    assert len(everything) == 3 - bool(region)
    assert locator.locate(scene, n_wanted, region=region) == everything[:n_wanted]


def test_options_limit_the_matches(locator, crowd):
    def labels(**options):
        return sorted(match.label for match in locator.locate(crowd, **options))

    everything, left = locator.locate(crowd), np.zeros(crowd.shape, bool)
    left[:, :200] = True
    assert locator.locate(crowd, max_matches=2) == everything[:2]
    assert locator.locate(crowd, min_score=everything[2].score + 1e-3) == everything[:2]
    assert labels(angle_range=(0, 50)) == ["cat", "coin"]
    assert labels(angle_range=(90, -160)) == ["cup", "page"]
    assert labels(region=(300, 0, 999, 200)) == ["cup"]
    assert labels(region=left) == ["cat", "page"]


@pytest.mark.parametrize("region", [(370, 260, 20, 20), (201, 133, 300, 140), (-5, 255, 390, 17)])
def test_moving_the_region_does_not_move_the_result(locator, crowd, region):
    (whole,) = (match for match in locator.locate(crowd) if match.label == "coin")
    (match,) = locator.locate(crowd, region=region)
    assert_pose(match, (whole.x, whole.y, whole.angle), pixels=3e-3, degrees=3e-3)


def test_the_thread_count_does_not_change_the_result(locator, crowd):
    usual, results = thread_count(), []
    for count in 1, 3, 8, usual:
        fastrec.set_threads(count)
        results.append(locator.locate(np.tile(crowd, (2, 3))))
    assert len(results[0]) == 24 and all(each == results[0] for each in results)


@given(
    st.integers(1, 200),
    st.integers(1, 200),
    st.sampled_from(["u1", "u2", "i8", "f4", "f8", "?"]),
    st.none() | st.tuples(st.floats(-400, 400), st.floats(-400, 400)),
    st.none() | st.tuples(st.floats(0.125, 1), st.floats(1, 8)),
    st.none() | st.floats(0, 1),
)
def test_any_scene_and_options_give_finite_poses(
    objects, height, width, dtype, angles, scales, least
):
    scene = scene_of((objects["cup"], (60, 60, 20)), ground="grass")[:height, :width].astype(dtype)
    locator, whole = taught(objects["cup"]), min(height, width) > 125 and dtype != "?"
    assert not whole or locator.locate(
        scene, min_score=least and min(least, 0.8), scale_range=scales
    )
    for match in locator.locate(scene, 3, least, angles, scales):
        assert np.isfinite([match.x, match.y, match.scale, *match.std]).all()
        assert -180 < match.angle <= 180 and 0 <= match.score <= 1 and 0 < match.probability <= 1


@given(st.integers(1, 90), st.integers(1, 90), st.floats(0, 1), st.booleans())
def test_any_template_is_learnt_or_refused_with_a_reason(height, width, density, masked):
    scene = photographed(sample_photograph("astronaut"))[80:200, 150:290]
    mask = np.random.default_rng(height).random((height, width)) < density
    try:
        locator = Locator().fit([scene[:height, :width]], [0], masks=[mask if masked else None])
    except ValueError as error:
        assert "cannot learn from images[0]: it" in str(error)
    else:
        matches = locator.locate(scene, min_score=0)
        assert matches and all(np.isfinite([m.x, m.y, *m.std]).all() for m in matches)


def test_the_transform_maps_the_taught_image_onto_the_scene(objects):
    image = objects["page"].image
    (match,) = taught(objects["page"]).locate(scene_of((objects["page"], (160, 120, 90))))
    bottom, right = np.array(image.shape) - 1
    corners = [(0, 0), (right, 0), (right, bottom), (0, bottom)]
    np.testing.assert_allclose(match.transform(corners), match.corners)
    np.testing.assert_allclose(match.corners[0], (160 - bottom / 2, 120 + right / 2), atol=0.05)


def test_a_mask_picks_the_object_out_of_a_cluttered_frame(objects):
    frame, cover = scene_of((objects["cup"], (100, 90, 30)), ground="gravel"), np.zeros((240, 320))
    Cutout(np.ones_like(objects["cup"].alpha), objects["cup"].alpha).paste(cover, Pose(100, 90, 30))
    locator = Locator().fit([frame], [0], masks=[cover > 0.5], poses=[(100, 90, 30)])
    (match,) = locator.locate(scene_of((objects["cup"], POSE), ground="brick"))
    assert_pose(match, POSE, pixels=0.1, degrees=0.1)


@pytest.mark.parametrize("posed", [True, False])
def test_pooling_discounts_what_varies(objects, posed):
    def stamped(seed):
        grey = objects["cup"].grey.copy()
        grey[45:95, 40:100] = (
            np.random.default_rng(seed).integers(2, size=(5, 6)).repeat(10, 0).repeat(10, 1) * 250
        )
        return Cutout(grey, objects["cup"].alpha)

    poses = [(159.5, 119.5, 0), (120, 100, 50), (200, 130, -100), (150, 140, 170)]
    images = [scene_of((stamped(n), pose), seed=n) for n, pose in enumerate(poses)]
    pooled = Locator().fit(images, [0] * 4, poses=poses if posed else None)
    scene = scene_of((stamped(9), POSE))
    (match,), (alone,) = pooled.locate(scene), Locator().fit(images[:1], [0]).locate(scene)
    assert match.score > alone.score + 0.05
    assert_pose(match, POSE, pixels=0.05, degrees=0.05)


def test_adding_objects_equals_teaching_them_at_once(locator, objects, crowd):
    stepwise = Locator()
    for label, cutout in objects.items():
        stepwise.partial_fit([cutout.image], [label])
    assert stepwise.locate(crowd) == locator.locate(crowd)


def test_twins_share_the_probability_by_their_priors(objects):
    locator = Locator(priors={"common": 4}).fit([objects["cup"].image] * 2, ["rare", "common"])
    (match,) = locator.locate(scene_of((objects["cup"], POSE)))
    assert (match.label, match.probability) == ("common", pytest.approx(0.8))


@pytest.mark.parametrize(
    ("label", "ground", "noise"), [("cup", None, 3), ("cat", "grass", 6), ("coin", "brick", 12)]
)
def test_the_truth_lies_within_two_standard_errors(objects, rng, label, ground, noise):
    locator, inside = taught(objects[label], masks=[objects[label].alpha > 0.5]), []
    for seed in range(60):
        pose = rng.uniform((90, 90, -180), (110, 110, 180))
        scene = scene_of(
            (objects[label], pose), shape=(200, 200), ground=ground, noise=noise, seed=seed
        )
        (match,) = locator.locate(scene)
        errors = match.x - pose[0], match.y - pose[1], wrapped(match.angle - pose[2])
        inside.append(np.abs(errors) < 2 * np.array(match.std))
    assert 0.9 <= np.mean(inside) <= 0.99


def test_a_disc_cannot_fix_its_angle_nor_an_edge_its_place_along_it():
    y, x = np.indices((100, 100)) - 49.5
    disc = photographed(120 + 100 * np.tanh(35 - np.hypot(x, y)), 2, 1)
    (match,) = Locator().fit([disc], [0]).locate(photographed(np.pad(disc, 30, "edge"), 2, 2))
    assert max(match.std[:2]) < 0.05 and match.std[2] > 20
    edge = 120 + 80 * np.tanh(x)
    locator = Locator().fit(
        [photographed(edge[20:80, 20:80], 2, 1)], [0], masks=[np.ones((60, 60))]
    )
    (match,) = locator.locate(photographed(edge, 2, 2), max_matches=1)
    assert match.std[0] < 0.2 and match.std[1] > 10


@pytest.mark.parametrize("step", [20, 2])
def test_a_solid_is_found_between_its_taught_sides(step):
    sides = [(name, at) for name in ("astronaut", "coffee") for at in range(0, 360, step)]
    images = [sample_solid(*side).image for side in sides]
    locator = Locator().fit(images, [name for name, _ in sides], viewpoints=[at for _, at in sides])
    assert step > 10 or len(locator.model_.library.followers) < len(sides) / 4
    for name, viewpoint in ("astronaut", 127), ("coffee", 190), ("coffee", 355):
        (match,) = locator.locate(scene_of((sample_solid(name, viewpoint), POSE), ground="grass"))
        assert match.label == name and abs(wrapped(match.viewpoint - viewpoint)) <= 5
        assert_pose(match, POSE, pixels=3, degrees=3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([np.full((50, 50), 9)], [0]), "no contrast"),
        (([np.random.default_rng(0).normal(size=(50, 50))], [0]), "no contrast above its noise"),
        (([np.eye(50)], [0], [np.zeros((50, 50))]), "mask marks"),
        (([np.eye(50)], [0], [np.ones((9, 9))]), "mask has shape"),
        (([np.eye(50)], [0, 1]), "1 images but 2 labels"),
        (([np.eye(50)], [None]), "label must be"),
        (([np.eye(50)], [0], None, [(1, 2, np.nan)]), "pose must be"),
        (([], []), "no images"),
        ((np.eye(50), [0]), "put a single one in"),
    ],
)
def test_bad_lessons_are_refused_and_nothing_is_lost(objects, arguments, cause):
    locator = taught(objects["cup"])
    with pytest.raises((ValueError, TypeError), match=cause):
        locator.fit(*arguments)
    assert locator.locate(objects["cup"].image)[0].label == "part"


@pytest.mark.parametrize(
    "option",
    [
        {"max_matches": 0},
        {"min_score": 50},
        {"angle_range": 30},
        {"scale_range": (2, 1)},
        {"region": (900, 0, 5, 5)},
    ],
)
def test_bad_options_are_named(locator, crowd, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        locator.locate(crowd, **option)


def open_ring():
    y, x = np.indices((120, 120)) - 59.5
    return silhouette((abs(np.hypot(x, y) - 48) < 10) & ~((y > 0) & (abs(x) < 22)))


def test_an_object_outside_the_angle_range_is_not_reported_inside_it():
    locator, scene = taught(open_ring()), scene_of((open_ring(), (150, 120, 90)))
    assert locator.locate(scene, angle_range=(-10, 10)) == []
    assert_pose(locator.locate(scene, angle_range=(80, 100))[0], (150, 120, 90), 0.05, 0.05)


def test_a_symmetric_part_is_reported_at_the_angle_that_is_in_range():
    plate = silhouette(np.ones((50, 110), bool))
    scene = scene_of((plate, (150, 120, 175)), (open_ring(), (240, 120, 0)), ground="grass")
    (match,) = taught(plate).locate(scene, angle_range=(-20, 20))
    assert_pose(match, (150, 120, -5), pixels=0.2, degrees=0.4)


def test_a_silhouette_is_found_with_its_contrast_reversed():
    (match,) = taught(open_ring()).locate(255 - scene_of((open_ring(), POSE), noise=0))
    assert match.score > 0.8
    assert_pose(match, POSE, pixels=0.1, degrees=0.1)


def test_a_hot_pixel_changes_nothing(objects):
    image, scene = (
        4 * each.astype(np.uint16)
        for each in (objects["cup"].image, scene_of((objects["cup"], POSE)))
    )
    image[70, 60] = scene[100, 180] = 65535
    assert_pose(Locator().fit([image], [0]).locate(scene)[0], POSE, pixels=0.05, degrees=0.05)


@pytest.mark.parametrize(("size", "dtype"), [(0.2, np.uint8), (1, np.uint8), (1, np.uint16)])
def test_a_search_needs_under_ten_bytes_a_pixel(objects, size, dtype):
    locator, usual = taught(objects["cup"].zoomed(size)), thread_count()
    scene = scene_of(ground="coffee", shape=(1944, 2592)).astype(dtype)
    fastrec.set_threads(2)
    locator.locate(scene)
    tracemalloc.start()
    locator.locate(scene)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    fastrec.set_threads(usual)
    assert peak < 10 * scene.size


def test_edited_priors_count_at_once(objects):
    cup = objects["cup"].image
    locator = Locator().fit([cup, cup], ["a", "b"])
    for label in "b", "a":
        locator.priors[label] = 1000 * locator.priors.get("b", 1)
        (match,) = locator.locate(cup)
        assert match.label == label and match.probability == pytest.approx(0.999, abs=1e-4)
    locator.priors = {"a": -1}
    with pytest.raises(ValueError, match="positive"):
        locator.locate(cup)


def test_a_part_beyond_the_angle_range_is_not_reported_in_a_region_of_a_large_scene():
    scene = np.pad(scene_of((open_ring(), (150, 120, 90))), [(700, 100), (900, 100)], "edge")
    locator, limits = (
        taught(open_ring()),
        {"angle_range": (-10, 10), "region": (950, 720, 200, 200)},
    )
    assert locator.locate(scene, **limits) == locator.locate(scene, angle_range=(-10, 10)) == []


@pytest.mark.parametrize("n_arms", [5, 7, 9])
def test_a_star_has_as_many_turns_as_arms(n_arms):
    y, x = np.indices((140, 140)) - 69.5
    star = silhouette(np.hypot(x, y) < 48 + 16 * np.cos(n_arms * np.arctan2(y, x)))
    assert taught(star).locate(scene_of((star, (150, 120, 10))))[0].symmetry == n_arms
