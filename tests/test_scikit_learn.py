"""scikit-learn's own checks, with each row of numbers drawn as an image."""

import numpy as np
import pytest
from scipy import ndimage
from sklearn.utils import estimator_checks, get_tags

from fastrec import Recognizer

WAVES = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(11, 32, 32)), (0, 2, 2))
# The rest are about tables: their columns, sparse forms and the wording of their errors.
CHECKS = """estimator_cloneable estimator_repr no_attributes_set_in_init get_params_invariance
    set_params parameters_default_constructible do_not_raise_errors_in_init_or_set_params
    valid_tag_types mixin_order dont_overwrite_parameters estimators_overwrite_params
    estimators_fit_returns_self estimators_unfitted fit_check_is_fitted fit_score_takes_y
    fit_idempotent dict_unchanged estimators_pickle estimators_dtypes pipeline_consistency
    readonly_memmap_input classifiers_classes classifiers_one_label
    methods_sample_order_invariance methods_subset_invariance"""


def drawn(rows):
    rows = np.asarray(rows, float)
    return np.tensordot(rows, WAVES[1 : 1 + rows.shape[1]], 1) + 2 * WAVES[0]


class OfRows(Recognizer):
    def _teach(self, model, rows, *others):
        return super()._teach(model, drawn(rows), *others)

    def predict(self, X):
        return super().predict(drawn(X))

    def predict_proba(self, X):
        return super().predict_proba(drawn(X))


@pytest.mark.parametrize("name", CHECKS.split())
def test_estimator_check(name):
    getattr(estimator_checks, f"check_{name}")("Recognizer", OfRows())


def test_the_tags_say_images():
    tags = get_tags(Recognizer()).input_tags
    assert tags.three_d_array and not tags.two_d_array


def test_arguments_have_the_usual_names_and_order():
    images = drawn(np.eye(3))
    recognizer = (
        Recognizer().fit(X=images[:1], y=["a"]).partial_fit(images[1:], ["b", "c"], list("abc"))
    )
    assert recognizer.viewpoints_ == [None] * 3 and recognizer.score(X=images, y=list("abc")) == 1
    with pytest.raises(ValueError, match="viewpoints="):
        recognizer.partial_fit(images, list("abc"), [0, 10, 20])


def test_classes_may_be_given_with_a_stream(objects):
    images = (each.image for each in objects.values())
    recognizer = Recognizer().partial_fit(images, list(objects), list(objects))
    assert recognizer.identify(objects["cat"].image).label == "cat"
