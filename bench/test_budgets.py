"""`pytest bench` times each case beside its reference, and fails where a budget is breached."""

import statistics
import timeit
from functools import partial

import pytest

from bench import cases, fronts, peers
from fastrec import Locator, Recognizer
from fastrec.synthetic import sample_plate, sample_print

# (case, reference): (the two calls, the least speed as a multiple of the reference's)
BUDGETS = {
    ("one pose, paper", "SciPy"): (cases.one_paper_pose, 100),
    ("1000 poses", "warp and correlate"): (cases.thousand_poses, 10),
    ("locate, paper", "matchTemplate"): (
        partial(cases.locate, "which", peers.match_template, Locator.paper),
        100,
    ),
    ("locate plain", "matchTemplate"): (partial(cases.locate, "plain", peers.match_template), 50),
    **{
        (f"locate {name}", "SIFT"): (
            partial(cases.locate, name, peers.sift),
            2 if n_taught > 1 or name == "scale" else 6,
        )
        for name, (_, _, n_taught, _, _) in cases.SCENES.items()
    },
    **{
        (f"locate {name}", "geofit"): (partial(cases.locate, name, peers.geofit), 2)
        for name in cases.SCENES
    },
    ("locate views", "SIFT"): (partial(cases.locate_views, peers.sift), 8),
    ("locate views", "geofit"): (partial(cases.locate_views, peers.geofit), 20),
    ("locate, 3600 views", "360 views"): (cases.locate_ten_times_the_views, 1 / 3),
    ("locate, 50 megapixels", "5 megapixels"): (cases.locate_ten_times_the_pixels, 1 / 12),
    ("locate, 1000 objects", "20 objects"): (
        partial(cases.locate_among_a_thousand, sample_print),
        1 / 3,
    ),
    ("locate, 1000 plain parts", "20 parts"): (
        partial(cases.locate_among_a_thousand, sample_plate),
        1 / 3,
    ),
    ("locate, tilt to 70 degrees", "SIFT"): (cases.locate_tilted, 4),
    ("locate a hole", "matchTemplate"): (cases.locate_a_hole, 2),
    ("locate a grille", "matchTemplate"): (cases.locate_a_grille, 20),
    ("locate 26 letters", "matchTemplate"): (cases.locate_letters, 2),
    ("locate within 30 degrees", "a full turn"): (
        partial(cases.beside_a_plain_search, angle_range=(-15, 15)),
        1.4,
    ),
    ("locate in colour", "in grey"): (partial(cases.beside_a_plain_search, in_colour=True), 0.75),
    ("locate from snapshots", "matchTemplate"): (cases.locate_from_snapshots, 10),
    ("near misses", "locate"): (cases.near_misses, 1 / 40),
    **{
        (f"load a {each.__name__} of 7200 views and answer", "NumPy's load"): (
            partial(cases.load_and_answer, each),
            1 / 4,
        )
        for each in (Locator, Recognizer)
    },
    ("calibrate from a grid", "OpenCV"): (cases.calibrate, 1 / 5),
    ("locate with overlays", "without"): (fronts.overlays, 1 / 2),
    ("locate by HTTP", "the library"): (fronts.request, 0.75),
    ("teach locator", "SIFT"): (cases.teach_locator, 1 / 10),
    ("teach unlike sides", "no morphs"): (cases.teach_unlike_sides, 1 / 4),
    ("teach locator, paper", "SIFT"): (cases.teach_paper_locator, 1 / 60),
    ("identify", "HOG"): (cases.identify, 1),
    ("identify in colour", "SIFT"): (partial(cases.identify_in_colour, 128, None), 3.5),
    ("identify in clutter", "SIFT"): (partial(cases.identify_in_colour, 348, "coins"), 5),
    ("identify a batch", "one by one"): (cases.identify_a_batch, 1.2),
    ("identify, 7200 views", "720 views"): (cases.identify_ten_times_the_views, 1 / 3),
    ("teach recognizer", "HOG"): (cases.teach_recognizer, 1),
    ("identify, paper", "hmmlearn"): (cases.identify_as_published, 50),
    ("train HMM bank", "hmmlearn"): (cases.train_bank, 40),
    **{
        (f"HMM {call}, {sizes[0]} steps", "hmmlearn"): (partial(cases.single_hmm, call, *sizes), 4)
        for call in ("fit", "score", "predict", "predict_proba")
        for sizes in [(300, 4, 2), (30_000, 10, 6)]
    },
    # These three routines stay only while they beat the libraries by this much.
    ("outline", "SciPy"): (cases.outline, 1.5),
    ("flow", "scikit-image"): (cases.flow, 4),
    ("k-means", "SciPy"): (partial(cases.k_means_start, peers.scipy_k_means), 2),
    ("k-means", "scikit-learn"): (partial(cases.k_means_start, peers.scikit_k_means), 2),
}


@pytest.mark.parametrize(("case", "reference"), BUDGETS)
def test_budget(benchmark, record_property, case, reference):
    if reference == "geofit":
        pytest.importorskip("geofit")
    prepare, least = BUDGETS[case, reference]
    ours, theirs = prepare()
    if benchmark.disabled:  # then only the case's own assertions count
        ours()
        return
    rounds, their_times = min(max(int(1 / timeit.timeit(theirs, number=1)), 3), 50), []

    def take_turns():  # so that a busy moment on the machine slows both; each is timed warm
        if rounds > 9:
            theirs()
        their_times.append(timeit.timeit(theirs, number=1))
        ours()

    benchmark.pedantic(ours, setup=take_turns, rounds=rounds)
    seconds = benchmark.stats["median"]
    speed = benchmark.extra_info["speed"] = statistics.median(their_times) / seconds
    record_property("budget", (case, reference, seconds, speed, least))
    assert speed >= least
