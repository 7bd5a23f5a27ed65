import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from fastrec import Locator
from fastrec.geometry.motion import set_similarity
from fastrec.imaging.pyramid import WHITE, to_plane
from fastrec.imaging.reading import frozen
from fastrec.locating import tuning
from fastrec.locating.appearance import BYTE_UNIT
from fastrec.locating.search.scene import Scene
from fastrec.locating.search.verify import gist
from fastrec.protocols import Photograph
from tests.scenes import scene_of

SCHARR = np.outer([3, 10, 3], [-1, 0, 1]) / 32


@numba.njit
def compared(gists, level, matrix, fields):
    return gist.compare(gists[0], level, matrix, fields[0])


def slow_agreement(own, values, level, matrix):
    """The formula of `gist`'s docstring, for an object that lies wholly in the scene."""
    shape = own["n_points"] // own["width"], own["width"]
    x, y, weight, inner, nearby = (
        own[name][: shape[0] * shape[1]].reshape(shape).astype(float)
        for name in ("x", "y", "weight", "inner", "nearby")
    )
    rows, columns = np.indices(shape) * own["step"]
    at = np.tensordot(matrix, [columns + own["zero_x"], rows + own["zero_y"], np.ones(shape)], 1)
    grey = ndimage.map_coordinates(values, to_plane(at[1::-1], level.step), order=1)
    slope = ndimage.correlate(grey, SCHARR) + 1j * ndimage.correlate(grey, SCHARR.T)
    energy = abs(slope) ** 2
    strong = np.average(energy[weight > 0], weights=energy[weight > 0])
    a = (x + 1j * y) / BYTE_UNIT
    b = slope / np.sqrt(
        ndimage.uniform_filter(energy, 3) + tuning.GIST_FAINT * strong + level.noise**2
    )
    products, turn = weight * abs(a * b), np.angle(b * a.conj())
    outwards = (products * np.cos(turn))[inner == 0].sum()
    signed = (products * np.cos(turn))[inner > 0].sum() + max(
        outwards, -tuning.OTHER_GROUND * outwards
    )
    reversed_ = -(products * np.cos(turn) + tuning.REVERSED_SHARE * weight * abs(a) ** 2)[inner > 0]
    signed -= tuning.NEGATIVE_COST * max(reversed_.sum(), 0)
    mix = (1 - tuning.GIST_SIGNED) * (
        products * np.cos(2 * turn)
    ).sum() + tuning.GIST_SIGNED * signed
    mass = (weight * abs(a) ** 2).sum()
    missing = (abs(a) ** 2 - ndimage.maximum_filter(abs(b) ** 2, 3) / tuning.PLAIN_SHARE).clip(0)
    extra = (abs(b) ** 2 - nearby / BYTE_UNIT / tuning.PLAIN_SHARE).clip(0)
    return (
        2 * mix / (mass + (weight * abs(b) ** 2).sum())
        - tuning.MISSING_COST * (weight * missing).sum() / mass
        - tuning.EXTRA_COST * (inner * extra).sum() / own["edge_energy"]
    )


@pytest.fixture(scope="module")
def cup(objects):
    scene = scene_of((objects["cup"], (160, 120, 0)), ground="gravel")
    gists = Locator().fit([objects["cup"].image], ["cup"]).model_.library.stack.gists
    return gists, Scene(Photograph(frozen(scene)))


@given(st.floats(-8, 8), st.floats(-8, 8), st.floats(-0.5, 0.5))
def test_agreement_follows_its_formula(cup, x, y, angle):
    (gists, scene), matrix = cup, np.empty((3, 3))
    set_similarity(matrix, complex(160 + x, 120 + y), np.exp(1j * angle))
    level = scene.level(int(gists["step"][0]))
    expected = slow_agreement(gists[0], WHITE * scene.pyramid.values(level.step), level, matrix)
    verdict = compared(gists, level, matrix, np.zeros(1, gist.FIELDS))
    assert verdict.agreement == pytest.approx(expected, abs=0.003)
