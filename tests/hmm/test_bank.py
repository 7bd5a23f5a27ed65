import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fastrec.hmm import HMMBank
from fastrec.hmm.blocks import Blocks, Frames, trellis_for
from fastrec.hmm.inference import Engine
from fastrec.hmm.parameters import Parameters
from tests.hmm.models import oracle, random_model


@given(st.integers(1, 21), st.integers(1, 8), st.integers(1, 70), st.integers(1, 35))
def test_the_fast_path_agrees_with_log_space(n_states, n_dims, n_frames, n_models):
    models = [random_model(n_states, n_dims, seed) for seed in range(n_models)]
    frames, _ = models[0].sample(n_frames, 0)
    blocks = Blocks(Parameters.stack([model.parameters() for model in models]))
    fast = blocks.score(Frames([frames], shared=True), np.zeros(n_dims), np.abs(frames).max(axis=0))
    np.testing.assert_allclose(fast, [m.score(frames) for m in models], rtol=2e-5, atol=1e-4)


@given(st.integers(1, 9), st.integers(1, 5), st.lists(st.integers(1, 80), min_size=1, max_size=16))
@example(3, 2, [4])
def test_the_fast_e_step_agrees_with_log_space(n_states, n_dims, lengths):
    models = [random_model(n_states, n_dims, seed) for seed in range(len(lengths))]
    sequences = [model.sample(n, 0)[0] for model, n in zip(models, lengths, strict=True)]
    frames, batch = Frames(sequences), Parameters.stack([model.parameters() for model in models])
    fast = Blocks(batch).statistics(frames, trellis_for(frames, n_states))
    for lane, sequence in enumerate(sequences):
        engine = Engine.of(batch.pick(lane))
        slow = engine.statistics(*engine.checked(sequence), is_diagonal=False)
        for ours, exact in zip(fast, slow, strict=True):
            np.testing.assert_allclose(ours[lane], exact, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("sigmas", [0, 50, 1e6, 1e25])
def test_scores_agree_with_hmmlearn_despite_an_outlier(sigmas):
    sequences = [random_model(3, 2, seed).sample(200, 0)[0] for seed in range(3)]
    bank = HMMBank.fit(sequences, 4) + HMMBank([random_model(7, 2)])
    frames = sequences[0].copy()
    frames[77] += sigmas
    np.testing.assert_allclose(
        bank.score(frames), [oracle(m).score(frames) for m in bank], rtol=1e-5
    )


def test_a_forbidden_move_stays_forbidden():
    model = random_model(2, 1)
    model.startprob_, model.transmat_ = [1, 0], [[0.5, 0.5], [0, 1]]
    model.means_, model.covars_ = [[0], [30]], np.ones((2, 1, 1))
    frames = np.array([[0], [30], [0], [0], [0.0]])
    np.testing.assert_allclose(HMMBank([model]).score(frames), oracle(model).score(frames))


def test_models_far_from_the_origin_and_each_other_score_exactly():
    near, far = random_model(3, 2), random_model(3, 2)
    far.means_ += 1e9
    frames, _ = far.sample(100, 0)
    expected = [near.score(frames), far.score(frames)]
    np.testing.assert_allclose(HMMBank([near, far]).score(frames), expected, rtol=1e-5)


def test_a_model_does_not_depend_on_its_neighbours():
    sequences = [random_model(3, 2, seed).sample(50 + 13 * seed, 0)[0] for seed in range(18)]
    together = HMMBank.fit(sequences, 5, min_components=2)
    for index in (0, 9, 17):
        alone = HMMBank.fit([sequences[index]], 5, min_components=2)
        for ours, theirs in zip(alone.models[0], together.models[index], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def test_sequences_of_different_widths_are_refused():
    with pytest.raises(ValueError, match="same dimensions"):
        HMMBank.fit([np.ones((5, 2)), np.ones((5, 3))])
