"""Optional: these run where PyTorch is installed."""

import numpy as np
import pytest

from ann_reference import SHAPES, random_images, random_model
from stdpnet import ann
from stdpnet.ann.images.imageset import Split
from stdpnet.ann.parameters import SGD
from stdpnet.ann.training import train_step

torch = pytest.importorskip("torch")
save_file = pytest.importorskip("safetensors.torch").save_file
torch_port = pytest.importorskip("torch_port")


def saved_port(shape, conv_bias=False):
    torch.manual_seed(0)
    port = torch_port.Port(shape, conv_bias)
    for name, tensor in port.state_dict().items():
        if tensor.ndim == 1:
            tensor.uniform_(*((0.5, 1.5) if name.endswith(("var", "weight")) else (-0.3, 0.3)))
    save_file(port.state_dict(), "port.safetensors")
    return port


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_three_training_steps_agree(shape):
    shape = random_model(shape).architecture
    port, model = saved_port(shape), ann.load_model("port.safetensors", **shape.as_written())
    settings = {"momentum": 0.9, "weight_decay": 0.01, "nesterov": True}
    ours, theirs = (
        SGD(model.parameters.values(), **settings),
        torch.optim.SGD(port.parameters(), 0.01, **settings),
    )
    for seed in range(3):
        images, labels = random_images(model, 16, seed)
        theirs.zero_grad()
        logits = port(torch_port.standardised(images, shape))
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(labels), label_smoothing=0.1)
        loss.backward()
        theirs.step()
        assert train_step(model, ours, Split(images, labels), 0.01, 0.1) == pytest.approx(
            loss.item(), abs=1e-4
        )
    save_file(port.state_dict(), "port.safetensors")
    for name, array in ann.load_model("port.safetensors", **shape.as_written()).state().items():
        np.testing.assert_allclose(model.state()[name], array, atol=2e-4, err_msg=name)


@pytest.mark.parametrize(
    "layout",
    [
        {"widths": "9,9,M,18,18,M,20,20,20,20,M,33,33,33,33,M,16,16,16,16,M"},
        {"widths": "8,M,8,M,8,8,M,8,8,M,8,8,M", "grid": 7, "hidden": "64,64"},
        {"widths": "8,M,16,M,24,M", "batch_norm": False},
        {"family": "resnet", "widths": [16] * 19 + [32] * 18 + [64] * 18},
        {"family": "resnet", "widths": "16,16,16,32,32,64,64", "projections": True},
    ],
)
@pytest.mark.parametrize("kind", ["float32", "bfloat16"])
def test_a_pytorch_model_loads_unaided(layout, kind):
    from stdpnet.ann.foreign import CIFAR_SCALING

    shape = ann.Architecture.checked(layout | CIFAR_SCALING)
    port = saved_port(shape, conv_bias=True).to(getattr(torch, kind)).eval()
    save_file(port.state_dict(), "port.safetensors")
    model = ann.load_model("port.safetensors")
    images, _ = random_images(model)
    assert model.architecture == shape
    expected = port.float()(torch_port.standardised(images, shape)).detach().numpy()
    np.testing.assert_allclose(model.logits(images), expected, atol=1e-4 * abs(expected).max())
