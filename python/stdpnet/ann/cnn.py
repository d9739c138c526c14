"""A convolutional network, built from an Architecture."""

import hashlib
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stdpnet.ann.architecture import POOL, Architecture
from stdpnet.ann.blocks import Head, MaxPool, Residual, plain, realise
from stdpnet.ann.convolution import Convolution
from stdpnet.ann.images.imageset import ImageSet, as_images
from stdpnet.ann.kernels.jit import Floats
from stdpnet.ann.kernels.lanes import padded
from stdpnet.ann.kernels.pointwise import prepare_images
from stdpnet.ann.kernels.signal import Signal
from stdpnet.ann.model import BATCH, Model, Observer
from stdpnet.ann.workspace import Workspace
from stdpnet.errors import InputError

_FAR_OFF = 30  # SDs from the mean colour, which only a wrong scale explains


class CNN(Model):
    """Weight layers are named conv1, conv2, ..., shortcut1, ... and linear1, ..., in order."""

    def __init__(self, architecture: Architecture, threads: int | None = None) -> None:
        architecture.check_memory(BATCH, training=False)
        self.architecture, self.workspace = architecture, Workspace(threads)
        self.origin: dict[str, Any] = {}  # how it was trained, or what was assumed in loading it
        self.convolutions: dict[str, Convolution] = {}
        self._blocks: list[Convolution | MaxPool | Residual] = []
        self._build()
        self._names = {layer: name for name, layer in self.convolutions.items()}
        self._head = Head(
            self.workspace,
            self._blocks[-1].outputs,
            architecture.grid,
            architecture.hidden,
            architecture.classes,
        )
        self.linears = {f"linear{n}": layer for n, layer in enumerate(self._head.layers, 1)}
        self.weights = {n: layer.weight for n, layer in (self.convolutions | self.linears).items()}
        self.parameters = {f"{name}.weight": weight for name, weight in self.weights.items()}
        self.parameters |= {f"{name}.bias": layer.bias for name, layer in self.linears.items()}
        self.statistics: dict[str, Floats] = {}
        for name, layer in self.convolutions.items():
            prefix = f"{name}.norm" if architecture.batch_norm else name
            self.parameters |= {f"{prefix}.{k}": p for k, p in layer.norm.parameters.items()}
            self.statistics |= {f"{prefix}.{k}": s for k, s in layer.norm.statistics.items()}

    def _build(self) -> None:
        shape, space = self.architecture, self.workspace
        inputs, counts = len(shape.mean), {"conv": 0, "shortcut": 0}

        def register(kind: str, layer: Convolution) -> Convolution:
            counts[kind] += 1
            self.convolutions[f"{kind}{counts[kind]}"] = layer
            return layer

        for width in shape.widths if shape.family == "vgg" else shape.widths[:1]:
            if width == POOL:
                self._blocks.append(MaxPool(space, inputs))
                continue
            layer = Convolution(space, inputs, int(width), batch_norm=shape.batch_norm)
            self._blocks.append(register("conv", layer))
            inputs = layer.outputs
        if shape.family == "resnet":
            widths = shape.convolutions
            for start in range(0, len(widths) - 1, 2):
                inputs, middle, outputs = widths[start : start + 3]
                block = Residual(space, inputs, middle, outputs, shape.projections)
                self._blocks.append(block)
                register("conv", block.first)
                register("conv", block.second)
                if block.shortcut:
                    register("shortcut", block.shortcut)

    def initialise(self, rng: np.random.Generator) -> Self:
        """Starts near the identity, from which a deep network learns in far fewer epochs."""
        for number, layer in enumerate(self.convolutions.values()):
            weights = layer.weight.values
            weights[:] = rng.normal(0, weights[0].size ** -0.5, weights.shape)
            if number and self.architecture.family == "vgg":
                shared = np.arange(min(layer.inputs, layer.outputs))
                weights[shared] *= 0.3
                weights[shared, shared, 1, 1] += 1
        for block in self._blocks:
            if isinstance(block, Residual):
                block.second.norm.parameters["weight"].values[:] = 0.2
        for linear in self.linears.values():
            linear.initialise(rng)
        return self

    def copy(self, threads: int | None = None) -> CNN:
        twin = CNN(self.architecture, self.workspace.threads if threads is None else threads)
        twin.origin = dict(self.origin)
        return twin.set_state(self.state())

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a model travel to a worker process."""
        return CNN, (self.architecture, self.workspace.threads), self.state()

    def __setstate__(self, state: dict[str, Floats]) -> None:
        self.set_state(state)

    def digest(self) -> str:
        checksum = hashlib.sha256(self.architecture.model_dump_json().encode())
        for array in self.state().values():
            checksum.update(array.tobytes())
        return checksum.hexdigest()[:16]

    def check_data(self, data: ImageSet) -> None:
        self._checked(data.test.images)
        if len(data.classes) > self.architecture.classes:
            raise InputError(
                f"This model tells {self.architecture.classes} classes apart, but {data.name} has "
                f"{len(data.classes)}."
            )

    def respond(
        self, images: NDArray[Any], observe: Observer | None = None
    ) -> tuple[Floats, Floats]:
        return super().respond(self._checked(images), observe)

    def _checked(self, images: NDArray[Any]) -> NDArray[Any]:
        self._check_images(images := as_images(images))
        shape, white = self.architecture, 255 if images.dtype == np.uint8 else 1
        mean = images[:8].mean(dtype=np.float64) / white
        if abs(mean - np.mean(shape.mean)) > _FAR_OFF * max(shape.sd):
            raise InputError(
                f"These images average {mean:.3g}, where the model expects about "
                f"{np.mean(shape.mean):.3g}. Pass bytes, or floats with 1 for white."
            )
        return images

    def _check_images(self, images: NDArray[Any]) -> None:
        wanted = (*self.architecture.image_size, len(self.architecture.mean))
        if images.shape[1:] != wanted:
            raise InputError(
                f"This model takes images of shape {wanted} (height, width, colours), but these "
                f"have {images.shape[1:]}. Use the data it was trained on, or train another."
            )

    @np.errstate(all="ignore")  # callers look for a divergence in the result
    def forward(
        self,
        images: NDArray[Any],
        training: bool = False,
        changes: NDArray[np.int64] | None = None,
        observe: Observer | None = None,
        same_weights: bool = False,
    ) -> Floats:
        self._check_images(images)
        self.workspace.take_threads()
        for layer in () if same_weights else self.convolutions.values():
            layer.forget_filters()
        x = self._prepare(images, changes)

        def watch(layer: Convolution, output: Signal) -> None:
            if observe:
                _show_stages(observe, self._names[layer], output, layer.outputs)

        counts = {MaxPool: 0, Residual: 0}
        for block in self._blocks:
            if isinstance(block, Convolution):
                watch(block, x := block.forward(x, training))
                continue
            if isinstance(block, Residual):
                kind, x = "block", block.forward(x, training, watch)
            else:
                kind, x = "pool", block.forward(x, training)
            counts[type(block)] += 1
            if observe:
                _show(observe, f"{kind}{counts[type(block)]}", x, block.outputs)
        logits = self._head.forward(x, training)
        self.features = self._head.readout_input
        if observe:
            observe("average", lambda: self._head.averages)
            outputs = [*self._head.hidden.outputs, logits]
            for name, output in zip(self.linears, outputs, strict=True):
                observe(name, output.view)
        return logits

    def _prepare(self, images: NDArray[Any], changes: NDArray[np.int64] | None) -> Signal:
        mean, sd = np.array([self.architecture.mean, self.architecture.sd], np.float32)
        if images.dtype == np.uint8:
            mean, sd = mean * 255, sd * 255
        # A copy has one type whatever its source, and each type costs a compilation.
        images = np.array(images, np.uint8 if images.dtype == np.uint8 else np.float32, order="C")
        if changes is None:
            changes = np.zeros((len(images), 6), np.int64)
        out = self.workspace.empty(*images.shape[:3], padded(len(mean)))
        prepare_images(images, 1 / sd, -mean / sd, changes, out)
        return plain(out)

    def backward(self, at_logits: Floats) -> None:
        g = self._head.backward(at_logits)
        for block in self._blocks[:0:-1]:
            g = block.backward(g)
        self.convolutions["conv1"].backward(g, first=True)

    def __repr__(self) -> str:
        widths = ",".join(map(str, self.architecture.widths))
        return f"<CNN: {self.architecture.family} {widths}; {self.parameter_count:,} parameters>"


def _show(observe: Observer, name: str, x: Signal, channels: int) -> None:
    observe(name, lambda: realise(x, channels).reshape(len(x.values), -1))


def _show_stages(observe: Observer, name: str, x: Signal, channels: int) -> None:
    """A convolution's output as it is, after its batch norm, and after its ReLU."""
    observe(name, lambda: x.values[..., :channels].reshape(len(x.values), -1))
    _show(observe, name.replace("conv", "norm"), x._replace(floor=-np.inf), channels)
    if x.floor == 0:
        _show(observe, name.replace("conv", "relu"), x, channels)
