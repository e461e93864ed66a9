import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nofluke.stats.auc import auc, null_standard_error
from nofluke.stats.clusters import effective_count


def test_auc_with_ties_is_scikit_learns_and_its_null_spread_is_simulated():
    rng, positive = np.random.default_rng(0), np.arange(60) < 15
    tied = rng.integers(0, 5, 60) + positive
    assert auc(positive, tied) == pytest.approx(roc_auc_score(positive, tied))
    useless = [auc(positive, rng.random(60)) for _ in range(2000)]
    assert np.std(useless) == pytest.approx(null_standard_error(positive), rel=0.05)


def test_uneven_clusters_count_as_fewer():
    assert effective_count(np.array([7, 7, 7])) == pytest.approx(3)
    assert effective_count(np.array([1, 1, 8])) == pytest.approx(10**2 / 66)
