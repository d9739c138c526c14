import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ann_reference import SHAPES, forward, loss, random_images, random_model
from stdpnet.ann.dense import one_hot
from stdpnet.ann.kernels.dense import cross_entropy
from stdpnet.ann.kernels.products import matmul
from stdpnet.ann.mlp import MLP
from stdpnet.ann.parameters import SGD

every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


def precise(model):
    return {name: array.astype(float) for name, array in model.state().items()}


def set_gradients(model, images, labels):
    value, gradient = cross_entropy(model.forward(images, training=True), one_hot(labels, 10))
    model.backward(gradient)
    return value


def assert_gradients(model, loss_of):
    """Along one random direction for each parameter, by central differences in float64."""
    rng, state = np.random.default_rng(2), precise(model)
    for name, parameter in model.parameters.items():
        step = 1e-7 * rng.normal(size=parameter.values.shape)
        up, down = (loss_of(state | {name: state[name] + sign * step}) for sign in (1, -1))
        tolerance = 1e-7 * (3e-4 * float(np.linalg.norm(parameter.gradient)) + 1e-6)
        assert np.vdot(parameter.gradient, step) == pytest.approx((up - down) / 2, abs=tolerance), (
            name
        )


@every_shape
@pytest.mark.parametrize("training", [False, True])
def test_logits_match_the_reference(shape, training):
    model = random_model(shape)
    images, _ = random_images(model)
    expected = forward(model.architecture, precise(model), images, training)
    np.testing.assert_allclose(model.forward(images, training), expected, atol=2e-4)


@every_shape
def test_gradients_match_finite_differences(shape):
    model = random_model(shape)
    # Within rounding of a kink, float32 and float64 may rightly take different slopes.
    for seed in range(200):
        (images, labels), kinks = random_images(model, 5, seed), []
        forward(model.architecture, precise(model), images, True, kinks)
        if min(kinks) > 3e-5:
            break
    set_gradients(model, images, labels)
    assert_gradients(
        model, lambda state: loss(forward(model.architecture, state, images, True), labels)
    )


def test_the_mlps_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    model, x, labels = (
        MLP(150, (32, 21), 10).initialise(rng),
        rng.random((13, 150), "f"),
        np.arange(13) % 10,
    )

    def loss_of(state, h=x):
        for n in 1, 2, 3:
            h = np.maximum(h, 0) @ state[f"linear{n}.weight"].T + state[f"linear{n}.bias"]
        return loss(h, labels)

    set_gradients(model, x, labels)
    assert_gradients(model, loss_of)


@settings(max_examples=40)
@given(
    widths=st.lists(st.integers(1, 90), min_size=2, max_size=3),
    size=st.tuples(st.integers(2, 19), st.integers(2, 19)),
    count=st.integers(2, 40),
    threads=st.integers(1, 5),
)
def test_any_widths_sizes_and_threads(widths, size, count, threads):
    shape = {"widths": [widths[0], "M", *widths[1:]], "image_size": size}
    model, alone = random_model(shape, threads=threads), random_model(shape, threads=1)
    images, labels = random_images(model, count)
    logits = model.logits(images)
    np.testing.assert_allclose(
        logits, forward(model.architecture, precise(model), images), atol=3e-4
    )
    np.testing.assert_array_equal(logits, alone.logits(images))
    assert set_gradients(model, images, labels) == set_gradients(alone, images, labels)
    for ours, theirs in zip(model.parameters.values(), alone.parameters.values(), strict=True):
        np.testing.assert_allclose(
            ours.gradient, theirs.gradient, atol=1e-4 * (1 + abs(theirs.gradient).max())
        )


@given(
    rows=st.integers(1, 40),
    depth=st.integers(1, 300),
    vectors=st.integers(1, 9),
    turned=st.booleans(),
)
def test_products(rows, depth, vectors, turned):
    rng = np.random.default_rng(0)
    a = rng.random((depth, rows), "f").T if turned else rng.random((rows, depth), "f")
    b, out = rng.random((depth, 16 * vectors), "f"), np.full((rows, 16 * vectors), np.nan, "f")
    a[a < 0.8] = 0
    for sparse in False, True:
        np.testing.assert_allclose(matmul(a, b, out.copy(), sparse), a.astype(float) @ b, rtol=1e-5)


def test_frozen_weights_keep_their_bits_under_momentum_and_decay():
    model = random_model(SHAPES["resnet"])
    images, labels = random_images(model)
    optimiser = SGD(model.parameters.values(), momentum=0.9, weight_decay=0.1, nesterov=True)
    for step in range(4):
        if step == 2:  # with momentum already built up
            before = precise(model)
            for weight in model.weights.values():
                weight.frozen[:] = np.random.default_rng(0).random(weight.frozen.shape) < 0.5
        set_gradients(model, images, labels)
        optimiser.step(0.01)
    for name, parameter in model.parameters.items():
        np.testing.assert_array_equal(parameter.values == before[name], parameter.frozen, name)


def test_logits_follow_a_change_of_weights():
    model = random_model(SHAPES["odd vgg"])
    images, _ = random_images(model, 300)
    model.logits(images)
    model.weights["conv2"].values[:] *= -1
    np.testing.assert_allclose(
        model.logits(images), forward(model.architecture, precise(model), images), atol=2e-4
    )


def test_augmentation_shifts_mirrors_and_cuts_out():
    model = random_model(SHAPES["odd vgg"])
    image = np.random.default_rng(0).random((1, 9, 11, 3), "f")
    expected = np.broadcast_to(np.float32(model.architecture.mean), image.shape).copy()
    expected[:, :7, :10] = image[:, 2:, :10][:, :, ::-1]
    expected[:, :2, 4:7] = model.architecture.mean
    changed = model.forward(image, changes=np.array([[2, -1, 1, -1, 4, 3]]))
    np.testing.assert_allclose(changed, model.forward(expected), atol=1e-4)


def test_processors_without_wide_vectors(tmp_path):
    """Numba compiles anew, for the least that the machine's architecture guarantees."""
    chosen = f"{__file__}::test_gradients_match_finite_differences"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", chosen],
        env=os.environ | generic,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
