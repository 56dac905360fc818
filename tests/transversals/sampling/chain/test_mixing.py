import numpy as np
import pytest

from basketry.transversals.sampling.chain.mixing import Tally, judge


def judged(states):
    """Chains by sweeps by vertices, in batches of unequal lengths."""
    cuts = np.array([1, 2, 3, 4, 6, 8, 12]) * states.shape[1] // 16
    chains = [[Tally.of(batch) for batch in np.split(chain, cuts)] for chain in states]
    return judge(chains, np.diff([0, *cuts, states.shape[1]]))


def test_the_effective_size_of_a_two_state_chain_is_the_known_one():
    flips = np.random.default_rng(0).random((8, 3200, 200)) < 0.05
    mixing = judged(np.cumsum(flips, axis=1) % 2 == 1)
    assert mixing.overall_size == pytest.approx(8 * 3200 * 0.05 / 0.95, rel=0.1)
    assert np.median(mixing.effective_size) == pytest.approx(mixing.overall_size, rel=0.1)
    assert mixing.r_hat.max() < 1.02


def test_r_hat_is_the_textbook_figure_and_finds_a_stuck_chain_and_a_drift():
    chances = np.full((8, 1600, 3), 0.5)
    chances[0, :, 0], chances[:, :800, 1] = 1, 0.1
    states = np.random.default_rng(0).random(chances.shape) < chances
    halves = np.dstack([states, states.sum(axis=2)]).reshape(16, 800, 4)
    expected = np.sqrt(1 + halves.mean(axis=1).var(axis=0, ddof=1) / halves.var(axis=1).mean(axis=0))
    mixing = judged(states)
    assert mixing.r_hat == pytest.approx(expected)
    assert (mixing.r_hat[:3] > 1.05).tolist() == (mixing.effective_size[:3] < 400).tolist() == [True, True, False]
