from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import Layout
from synergy_bc_ros.sli import batches
from synergy_bc_ros.sli.inspection import Inspection
from synergy_bc_ros.sli.synergy import r_squared_curves, standard_scores, synergy_level


def inspect(actions, **known):
    layout = Layout.from_widths(1, actions[0].shape[1])
    return Inspection(
        [
            Episode(layout, a[:, :1], a, **{key: values[i] for key, values in known.items()})
            for i, a in enumerate(actions)
        ]
    )


def graded_actions(count=20):
    """The later the episode, the more its joints move as one."""
    rng = np.random.default_rng(0)
    return [rng.normal(size=(200, 4)) + k / 8 * rng.normal(size=(200, 1)) for k in range(count)]


def test_a_hand_worked_case():
    # Centred, the columns are orthogonal with sums of squares 2, 8 and 0.
    actions = np.array([[6.0, 0, 3], [4, 0, 3], [5, 2, 3], [5, -2, 3]])
    curves = r_squared_curves([actions])
    np.testing.assert_allclose(curves, [[0.8, 1, 1]])
    assert synergy_level(curves) == pytest.approx(2.8 / 3)
    np.testing.assert_allclose(standard_scores(np.array([0.6, 0.8, np.nan])), [-1, 1, np.nan])


@given(st.integers(0, 999), st.integers(2, 40), st.integers(1, 8))
def test_r_squared_is_that_of_scikit_learns_reconstruction(seed, steps, joints):
    rng = np.random.default_rng(seed)
    actions = 50 + rng.normal(size=(steps, joints)) @ rng.normal(size=(joints, joints))
    for kept, found in enumerate(r_squared_curves([actions])[0], 1):
        pca = PCA(min(kept, steps)).fit(actions)
        error = actions - pca.inverse_transform(pca.transform(actions))
        total = np.square(actions - actions.mean(0)).sum()
        assert found == pytest.approx(1 - np.square(error).sum() / total, abs=1e-6)


@pytest.mark.parametrize("copies", [1, 5])
def test_equal_slis_give_a_beta_of_zero(copies):
    actions = graded_actions(1)[0].astype(np.float32)
    found = inspect([actions * np.float32(1.1**k) for k in range(copies)])
    assert found.beta.tolist() == [0] * copies


def test_actions_that_never_change_have_no_sli_and_spoil_no_other():
    found = inspect([np.full((9, 4), 0.1), np.ones((1, 4)), *graded_actions(2)])
    assert np.isnan(found.beta[:2]).all()
    assert np.abs(found.beta[2:]) == pytest.approx(1)
    assert len(found.ranking) == 2
    assert "No SLI for 2 episodes" in found.cautions()[0]


def test_a_readers_cautions_are_listed_with_their_episodes():
    cautions = [("A hole was filled.",), (), ("A hole was filled.",)]
    found = inspect(graded_actions(3), name=["a", "b", "c"], cautions=cautions)
    assert found.cautions() == ["'a', 'c': A hole was filled."]
    assert [tuple(summary.cautions) for summary in found.summaries()] == cautions


@given(st.lists(st.integers(1, 12), min_size=1, max_size=9))
def test_batches_give_what_each_table_gives_alone(lengths):
    rng = np.random.default_rng(0)
    tables = [rng.normal(size=(rows, 3)) for rows in lengths]
    with mock.patch.object(batches, "BATCH_STEPS", 10):
        lowest, highest = batches.column_ranges(tables)
        variances = batches.summed_variances(tables)
    np.testing.assert_array_equal(lowest, [table.min(axis=0) for table in tables])
    np.testing.assert_array_equal(highest, [table.max(axis=0) for table in tables])
    np.testing.assert_allclose(variances, sum(table.var(axis=0) for table in tables))


def test_the_verdict_follows_the_outcomes_where_they_are_known():
    actions = graded_actions()
    order = np.arange(20.0)
    assert "higher SLI" in inspect(actions, outcome=order > 9).verdict()
    assert "lower SLI" in inspect(actions, outcome=[True] * 20, rewards=-order[:, None]).verdict()
    assert "does not track success" in inspect(actions, outcome=order % 2 == 0).verdict()
    assert "unchecked" in inspect(actions).verdict()
    assert "unchecked" in inspect(actions, outcome=[None] * 10 + [True] * 10).verdict()


@given(st.integers(0, 999), st.integers(2, 30))
def test_the_rank_correlation_is_scipys_with_ties_too(seed, levels):
    returns = np.r_[0, 1, np.random.default_rng(seed).integers(levels, size=18)]
    found = inspect(graded_actions(), rewards=returns[:, None])
    expected = tuple(spearmanr(found.beta, returns))
    assert (found.tracking.correlation, found.tracking.p_value) == pytest.approx(expected)
