import enum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fastrec import Recognizer
from fastrec.datasets import load_coil
from fastrec.geometry.poses import wrapped
from fastrec.synthetic import photographed, sample_photograph, sample_solid
from tests.scenes import scene_of

NAMES, VIEWPOINTS = ["astronaut", "chelsea", "coffee"], range(0, 360, 20)


@pytest.fixture(scope="module")
def lessons():
    sides = [(name, at) for name in NAMES for at in VIEWPOINTS]
    return [sample_solid(*side).image for side in sides], *map(list, zip(*sides, strict=True))


@pytest.fixture(scope="module")
def recognizer(lessons):
    return Recognizer().fit(*lessons)


def covered(image):
    image = image.copy()
    image[30:90, 40:100] = np.random.default_rng(0).integers(0, 256, (60, 60))
    return image


SPOILERS = {
    "light": lambda side: side.image * 0.003 + 7,
    "grain": lambda side: photographed(side.image, 8),
    "turned and moved": lambda side: scene_of((side, (90, 105, 131, 0.8)), shape=(190, 190)),
    "uncropped": lambda side: scene_of((side, (500, 130, 0, 0.7)), shape=(480, 640)),
    "large": lambda side: side.zoomed(7).image,
    "covered": lambda side: covered(side.image),
}


@pytest.mark.parametrize("how", SPOILERS)
def test_spoilt_views_are_recognised_with_their_viewpoint(recognizer, how):
    for name in NAMES:
        identity = recognizer.identify(SPOILERS[how](sample_solid(name, 147)))
        assert identity.label == name and identity.probability > 0.5
        assert abs(wrapped(identity.viewpoint - 147)) < 6


def test_strangers_are_not_known(recognizer, objects):
    assert recognizer.identify(sample_solid("coffee", 183).image).known
    for image in objects["camera"].image, sample_solid("brick", 0).image, np.zeros((30, 30)):
        identity = recognizer.identify(image)
        assert not identity.known and identity.label in NAMES


def test_images_with_no_backdrop_are_recognised():
    faces = data.lfw_subset()[:40]
    queries = [photographed(150 * face[1:, :-1] + 30, 4) for face in faces]
    assert Recognizer().fit(faces, range(40)).score(queries, range(40)) >= 0.95
    textures = [sample_photograph(name) for name in ("brick", "grass", "gravel")]
    recognizer = Recognizer().fit([each[:128, :128] for each in textures], range(3))
    assert recognizer.predict([each[9:137, 5:133] for each in textures]).tolist() == [0, 1, 2]


def test_a_doubtful_outline_costs_a_lesson_none_of_its_pixels():
    faces = data.lfw_subset()[:100]
    lessons = Recognizer().fit(faces, range(100)).model_.lessons
    assert all(each.is_whole for each in lessons)


def test_an_alpha_channel_hides_the_backdrop(recognizer):
    side = sample_solid("chelsea", 100)
    grey = np.where(side.alpha > 0.5, side.image, sample_photograph("gravel", side.grey.shape))
    identity = recognizer.identify(np.dstack([grey, side.alpha]))
    assert identity.label == "chelsea" and identity.known


@pytest.mark.parametrize("maker", [Recognizer, Recognizer.paper])
def test_adding_and_removing_equal_teaching_at_once(lessons, objects, maker):
    few = [each[::6] for each in lessons]
    stepwise = maker().partial_fit([objects["cup"].image] * 2, ["cup", "coffee"])
    for part in np.s_[:4], np.s_[4:]:
        stepwise.partial_fit(few[0][part], few[1][part], viewpoints=few[2][part])
    query = sample_solid("coffee", 127).image
    assert stepwise.remove("cup", views=[1]).identify(query) == maker().fit(*few).identify(query)
    assert stepwise.classes_.tolist() == NAMES


def test_scikit_learn_tools_work(lessons):
    images, labels, _ = lessons
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), clone(Recognizer()))
    assert cross_val_score(pipeline, np.array(images, float), labels, cv=folds).mean() > 0.8
    search = GridSearchCV(Recognizer(n_states=(3, 3)), {"method": ["elastic", "paper"]}, cv=folds)
    assert search.fit(images, labels).predict(images[:1]) == labels[:1]


@pytest.mark.parametrize(
    "labels",
    [
        [7, -1],
        [0.5, 2.5],
        [True, False],
        ["1", 1],
        [("a", 1), ("a", 2)],
        list(enum.Enum("Kind", "A B")),
    ],
)
def test_labels_keep_their_type(lessons, labels):
    images = lessons[0][:19:18]
    recognizer = Recognizer().fit(images, labels)
    assert recognizer.predict(images).tolist() == labels and recognizer.score(images, labels) == 1
    assert type(recognizer.identify(images[1]).label) is type(labels[1])
    chances = recognizer.predict_proba(images)
    assert recognizer.classes_[chances.argmax(axis=1)].tolist() == labels
    np.testing.assert_allclose(chances.sum(axis=1), 1)


@given(st.integers(8, 300), st.integers(8, 300), st.sampled_from(["u1", "u2", "f8", "?"]))
def test_any_image_gets_a_finite_answer(recognizer, height, width, dtype):
    identity = recognizer.identify(scene_of(ground="coins")[:height, :width].astype(dtype))
    assert (
        0 <= identity.score <= 1 and 0 < identity.probability <= 1 and 0 <= identity.viewpoint < 360
    )


def test_mistakes_are_named(recognizer, lessons):
    with pytest.raises(NotFittedError, match="call fit"):
        Recognizer().predict(lessons[0])
    with pytest.raises(ValueError, match=r"images\[1\]: it has no contrast"):
        Recognizer().fit([lessons[0][0], np.ones((40, 40))], [0, 1])
    with pytest.raises(ValueError, match="'teapot' was never taught"):
        recognizer.remove("teapot")
    with pytest.raises(ValueError, match="overlap"):
        Recognizer.paper(overlap=75).fit(*lessons)


@pytest.mark.parametrize(("maker", "least"), [(Recognizer, 0.97), (Recognizer.paper, 0.83)])
def test_coil_20_from_eight_views(data_folder, maker, least):
    views = load_coil(data_folder / "coil-20")
    recognizer = maker().fit(views[:, ::9].reshape(-1, 128, 128), np.repeat(range(20), 8))
    queries, labels = views[:, 4::9].reshape(-1, 128, 128), np.repeat(range(20), 8)
    assert recognizer.score(queries, labels) >= least


def test_probabilities_are_calibrated_on_coil_20(data_folder):
    views = load_coil(data_folder / "coil-20")
    recognizer = Recognizer().fit(views[:, ::24].reshape(-1, 128, 128), np.repeat(range(20), 3))
    chances = recognizer.predict_proba(views[:, 1::2].reshape(-1, 128, 128))
    right, sure = chances.argmax(axis=1) == np.repeat(range(20), 36), chances.max(axis=1)
    for group in sure < 0.8, sure >= 0.8:
        assert right[group].mean() == pytest.approx(sure[group].mean(), abs=0.1)


@pytest.mark.parametrize("white", [1.0, 255.0, 4095, 65535])
def test_the_published_method_sees_one_picture_alike_at_any_depth(objects, white):
    dim = objects["cup"].image // 2 + 20
    recognizer = Recognizer.paper().fit([dim], ["cup"])
    assert recognizer.identify(dim / 255 * white).score == pytest.approx(1, abs=1e-3)
