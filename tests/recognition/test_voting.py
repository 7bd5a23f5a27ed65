import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from fastrec.indexing.links import LINK
from fastrec.recognition import clues, tuning, voting
from fastrec.recognition.framing import Framed
from fastrec.recognition.prints import TINT_UNIT, Print

LABELS = np.array([0, 0, 1, 2, 2, 2])


def random_links(rng, count):
    links = np.zeros(count, LINK)
    links["feature"], links["entry"] = np.arange(count) // 5, rng.integers(9, size=count)
    links["view_number"], links["likeness"] = (
        rng.integers(6, size=count),
        rng.uniform(0.8, 1, count),
    )
    return links


@given(st.integers(0, 40))
def test_each_feature_shares_its_vote_among_the_labels(count):
    rng = np.random.default_rng(count)
    links, support = random_links(rng, count), rng.integers(9, size=count)
    inner, taught = rng.random(9)[links["feature"]], rng.random(9, np.float32)
    voting._count(links, support, inner, taught, LABELS, *(found := np.zeros((2, count))))

    weights = np.exp((links["likeness"] - 1.0) / tuning.TEMPERATURE)
    weights = weights * (tuning.LONE_LINK + (support - 1).clip(0, tuning.FULL_SUPPORT))
    weights *= taught[links["entry"]] ** tuning.TAUGHT_SAY
    expected, owners = np.zeros((2, count)), LABELS[links["view_number"]]
    for feature in set(links["feature"]):
        own = np.flatnonzero(links["feature"] == feature)
        best = [max(own[owners[own] == e], key=weights.__getitem__) for e in set(owners[own])]
        total = weights[best].sum()
        for n in best:
            firm = (support[n] >= tuning.FIRM_SUPPORT) / (weights[n] + tuning.FIRM_WEIGHT)
            parts = np.array([1 / (total + tuning.CHANCE_WEIGHT), firm])
            expected[:, n] = inner[n] * weights[n] ** 2 / total * parts
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_links_of_another_colour_are_dropped_but_not_those_of_grey_views(rng):
    links, (ours, theirs) = random_links(rng, 45), rng.integers(-15, 15, (2, 9, 8), np.int8)
    coloured = np.arange(6) > 0
    gaps = (ours[links["feature"]] - theirs[links["entry"]]).reshape(-1, 2, 4) / TINT_UNIT
    misfits = gaps.mean(axis=2) ** 2 @ [tuning.WARMTH_COST, 1]
    misfits += tuning.UNEVEN_COST * gaps.var(axis=2).sum(axis=1)
    misfits[links["view_number"] == 0] = tuning.USUAL_MISFIT
    expected = (links["likeness"] - tuning.MISFIT_COST * misfits)[misfits < tuning.MOST_MISFIT]
    count = voting._keep_alike(links, ours, theirs, coloured)
    assert 0 < count < len(links)
    np.testing.assert_allclose(links["likeness"][:count], expected, rtol=1e-5)


def test_a_turned_piece_votes_for_its_photograph():
    photographs = [each()[:300, :400] for each in (data.astronaut, data.coffee, data.chelsea)]
    prints = [Print.of(Framed.of(each, None)) for each in photographs]
    landmarks, tints = zip(*(each.landmarks() for each in prints), strict=True)
    electorate = voting.Electorate.of(landmarks, tints, np.arange(3), np.ones(3, bool))
    piece = Framed.of(np.rot90(photographs[1][60:240, 100:300]).copy(), None)
    votes = electorate.votes(Print.of(piece), print_only=False)
    assert votes.borne_out[1] > 0.4 * votes.possible > 20 * votes.borne_out[[0, 2]].max()


@pytest.mark.parametrize(
    ("votes", "expected"), [([5.0], [5]), ([5.0, 4], [1, 0]), ([9.0, 4, 3, 4, 6], [5, 0, 0, 0, 2])]
)
def test_votes_that_most_labels_get_count_for_none(votes, expected):
    assert voting.by_label(np.array(votes), np.arange(len(votes)))[0].tolist() == expected


def test_evidence_follows_its_formula(rng):
    shapes, misfits, gaps = rng.uniform(0.6, 1, (3, 6)) * [[1], [0.3], [0.7]]
    outlined, found = np.arange(6) % 2 == 0, np.ones(6)
    best, lead = clues._weigh(shapes, 9.0, misfits, gaps, outlined, LABELS, found)
    fits = np.log((1.02 - tuning.CHANCE_SHAPE) / (1.02 - shapes))
    poor = np.where(outlined, tuning.POOR_SHAPE, tuning.POOR_FRAME)
    expected = 1 + fits * np.where(fits > 0, 9, poor)
    expected -= tuning.COLOUR_WEIGHT * np.log(misfits / tuning.NEUTRAL_MISFIT)
    expected -= outlined * tuning.BRIGHTNESS_WEIGHT * (gaps**2).clip(0, tuning.OTHER_LIGHT)
    np.testing.assert_allclose(found, expected)
    assert best == expected.argmax()
    assert lead == pytest.approx(expected[best] - expected[LABELS[best] != LABELS].max())
