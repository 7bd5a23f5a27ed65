"""Anchors and their bearings, against slow twins."""

import numpy as np
import pytest

from fastrec import Locator
from fastrec.locating import tuning
from fastrec.locating.bearings import N_BEARINGS, SLOTS, anchors_of
from fastrec.locating.search.propose import anchoring
from fastrec.locating.search.scene import Scene
from fastrec.protocols import Photograph
from fastrec.synthetic import sample_plate
from tests.locating.test_libraries import scene_with


@pytest.fixture(scope="module")
def library():
    return Locator().fit([sample_plate(n).image for n in range(3)], range(3)).model_.library


@pytest.fixture(scope="module")
def anchors(library):
    return anchors_of(np.arange(3), library.stack.edge_points, library.voting_steps)


def test_each_bearing_points_at_an_edge_of_its_orientation(library, anchors):
    for anchor in anchors:
        points = library.stack.edge_points[anchor["view_number"]]
        step = library.voting_steps[anchor["view_number"]]
        places = (points["x"] + 1j * points["y"] - anchor["place"]) / anchor["normal"] / step
        angles = np.angle((points["normal_x"] + 1j * points["normal_y"]) / anchor["normal"])
        bits = 1 << np.round(angles * 8 / np.pi).astype(int) % 8
        near = np.abs(SLOTS[anchor["slot"], None] - places) < 0.71 * tuning.SLOT_PITCH
        assert (near & (anchor["orientation"][:, None] == bits)).any(axis=1).all()


@pytest.mark.parametrize("zoom", [0.97, 1.02])
def test_counts_are_those_of_the_slow_twin(anchors, zoom):
    scene = Scene(Photograph(scene_with(map(sample_plate, range(3)), "gravel")))
    words, sites = anchoring._chart_of(scene.level(2, 0))
    hits = np.empty(len(anchors) * len(sites), anchoring._HIT)
    hits = hits[: anchoring._try(words, sites, 0, zoom, anchors, hits)]
    site, anchor = sites[hits["site"], None], anchors[hits["anchor"]]
    at = site["place"] + site["normal"] * zoom * SLOTS[anchor["slot"]]
    rows = np.floor(at.imag + 0.5).astype(int).clip(0, words.shape[0] - 1)
    columns = np.floor(at.real + 0.5).astype(int).clip(0, words.shape[1] - 1)
    halves = np.round(np.angle(site["normal"]) * 16 / np.pi).astype(int)
    seen = words[rows, columns] >> (halves // 2 % 8 + 16 * (halves % 2))
    counts = np.count_nonzero(seen & anchor["orientation"], axis=1)
    assert len(hits) > 10 and counts.min() >= tuning.LEAST_BEARINGS * N_BEARINGS - 1
    assert np.abs(counts - hits["count"]).max() <= 1  # a slot may fall between two pixels
