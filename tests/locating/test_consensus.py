import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastrec.geometry.motion import bend_of, place_of, turn_of
from fastrec.indexing.links import LINK
from fastrec.locating.search.propose.gathering import agreed_maps


@given(st.integers(0, 999))
def test_a_map_is_found_among_many_false_links(seed):
    rng = np.random.default_rng(seed)

    def spread(size, count=600):
        return size * rng.uniform(-1, 1, (count, 2)) @ [1, 1j]

    links, (bend,), turn = np.zeros(600, LINK), spread(0.25, 1), np.exp(1j * rng.uniform(0, 7))
    links["view_number"], links["step"], links["is_seed"] = rng.integers(0, 3, 600), 1, True
    links["taught"], links["seen"] = spread(50), spread(300)
    links["turn"], links["bend"] = np.exp(1j * rng.uniform(0, 7, 600)), spread(0.2)
    true = links[::40]
    true["view_number"], true["turn"], true["bend"] = (
        1,
        turn + spread(0.08, 15),
        bend + spread(0.08, 15),
    )
    true["seen"] = 40 - 70j + turn * true["taught"] + bend * true["taught"].conj() + spread(0.5, 15)
    proposals = agreed_maps(links, np.full(3, 70.0))
    best = proposals[proposals["n_links"].argmax()]
    assert best["view_number"] == 1 and best["n_links"] >= 11 and len(proposals) <= 3
    assert abs(place_of(best["matrix"]) - (40 - 70j)) < 1
    assert abs(turn_of(best["matrix"]) - turn) + abs(bend_of(best["matrix"]) - bend) < 0.03
