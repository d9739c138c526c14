import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group

from stdpnet import InputError
from stdpnet import representations as rep

LABELS = np.repeat(list("abcd"), 40)
CODE = np.random.default_rng(0).random((4, 50)).repeat(40, axis=0)


def noisy(code, seed, noise=0.3):
    return code + np.random.default_rng(seed).normal(0, noise, code.shape)


def hsic(x, y, debiased):
    """Straight from the definitions of Gretton et al. (2005) and Song et al. (2012)."""
    k, m, n = x @ x.T, y @ y.T, len(x)
    if not debiased:
        centre = np.eye(n) - 1 / n
        return np.trace(k @ centre @ m @ centre) / (n - 1) ** 2
    k, m = k - np.diag(k.diagonal()), m - np.diag(m.diagonal())
    terms = np.trace(k @ m) + k.sum() * m.sum() / ((n - 1) * (n - 2)) - 2 * (k @ m).sum() / (n - 2)
    return terms / (n * (n - 3))


@given(
    trials=st.integers(8, 60),
    units=st.integers(2, 80),
    debiased=st.booleans(),
    seed=st.integers(0, 99),
)
def test_cka_is_normalised_hsic_with_its_invariances(trials, units, debiased, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 1, (trials, units))
    y = np.tanh(x @ rng.normal(size=(units, 17)))
    expected = hsic(x, y, debiased) / np.sqrt(hsic(x, x, debiased) * hsic(y, y, debiased))
    moved = 1e3 * x @ ortho_group.rvs(units, random_state=seed) + rng.normal(size=units)
    for pair in (x, y), (y, x), (moved, y):
        assert rep.cka(*pair, debiased) == pytest.approx(expected, abs=1e-8)
    assert rep.cka(x, moved, debiased) == pytest.approx(1)


def test_unrelated_responses_score_zero_by_default():
    x, y = np.random.default_rng(1).normal(size=(2, 100, 2000))
    assert abs(rep.cka(x, y)) < 0.05 < 0.9 < rep.cka(x, y, debiased=False)


@pytest.mark.parametrize("scale", [1, 1e-25, 1e25])
def test_batches_estimate_the_whole(scale):
    x = np.random.default_rng(2).normal(3, 1, (2000, 12)).astype("f")
    first, second = [x, x[:, :4] ** 2], [x[:, 2:] * np.float32(scale), np.sin(x), x]
    for size, tolerance in (2000, 1e-4), (100, 0.02):
        alignment = rep.Alignment()
        for start in range(0, 2000, size):
            alignment.add(
                *([rep.gram(r[start : start + size]) for r in side] for side in (first, second))
            )
        np.testing.assert_allclose(
            alignment.matrix, [[rep.cka(a, b) for b in second] for a in first], atol=tolerance
        )


def test_pca_matches_the_svd():
    x = noisy(CODE, 0) + 100
    u, s, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    scores, explained = rep.pca(x)
    np.testing.assert_allclose(abs(scores), abs(u * s)[:, :2], atol=1e-6)
    np.testing.assert_allclose(explained, (s**2 / (s**2).sum())[:2])


def test_tuning():
    curves = rep.tuning([[0, 2, 0], [0, 4, 0], [5, 3, 0]], ["y", "y", "x"])
    np.testing.assert_array_equal(curves, [[1, 0], [0.5, 0.5], [np.nan, np.nan]])
    np.testing.assert_array_equal(rep.selectivity(curves), [1, 0, np.nan])
    np.testing.assert_array_equal(rep.tuning_change(curves, curves[:, ::-1]), [1, 0, np.nan])


def test_decoding_is_held_out():
    accuracy = rep.cross_decode(
        [noisy(CODE, 0), noisy(CODE, 1), noisy(np.roll(CODE, 40, axis=0), 2)], LABELS
    )
    assert accuracy[:2, :2].min() > 0.95 and accuracy[2, 2] > 0.95 and accuracy[0, 2] < 0.05
    assert rep.decode(noisy(CODE, 0), LABELS, shuffled=True) < 0.4
    assert rep.decode(np.random.default_rng(0).normal(size=(160, 1000)), LABELS) < 0.4


def test_the_drift_index_sees_drift_and_not_noise():
    other = np.random.default_rng(5).random((4, 50)).repeat(40, axis=0)
    phases = [noisy(CODE, 0), noisy(CODE, 1), noisy((CODE + other) / 2, 2), noisy(other, 3)]
    index = rep.drift_index(phases, LABELS)
    np.testing.assert_allclose(index, index.T)
    assert index[0, 0] == 0 and abs(index[0, 1]) < 0.02 and 0.1 < index[0, 2] < 0.25 < index[0, 3]
    r = np.array([np.corrcoef(CODE[i], other[i] + CODE[i])[0, 1] for i in range(0, 160, 40)])
    assert rep.drift_index([CODE, CODE + other], LABELS)[0, 1] == pytest.approx(
        np.mean((1 - r) / (1 + r))
    )


def test_readout_share():
    readout, before = np.array([[1, 0, 5, 0], [0, 1, 5, 0]]), np.zeros((2, 4))
    assert rep.readout_share(before, [[1, -1, 0, 0], [2, -2, 0, 0]], readout) == pytest.approx(1)
    assert rep.readout_share(before, [[1, 1, 3, 0], [0, 0, 0, 7]], readout) == pytest.approx(0)
    assert rep.readout_share(before, [[1, 0, 0, 0], [0, 1, 0, 0]], readout) == pytest.approx(0.5)


def test_a_silent_population_is_undefined_and_not_an_error():
    silent = np.zeros_like(CODE)
    assert np.isnan(
        [
            rep.cka(CODE, silent),
            rep.drift_index([CODE, silent], LABELS)[0, 1],
            *rep.pca(silent).explained,
        ]
    ).all()
    assert rep.decode(silent, LABELS) == 0.25


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rep.cka(CODE, CODE[1:]), "same trials"),
        (lambda: rep.cka([1, 2, 3], [1, 2, 3]), "trials × units"),
        (lambda: rep.pca([["a", "b"]]), "must be numbers"),
        (lambda: rep.decode(CODE * np.nan, LABELS), "NaN"),
        (lambda: rep.decode(CODE, LABELS[1:]), "labels have shape"),
        (lambda: rep.decode(CODE, np.arange(160)), "at least 2 trials"),
        (lambda: rep.decode(CODE, np.zeros(160)), "at least 2 classes"),
        (lambda: rep.drift_index([CODE, CODE[:, 1:]], LABELS), "same trials and units"),
        (lambda: rep.tuning(-CODE, LABELS), "negative"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
