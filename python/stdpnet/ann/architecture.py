"""The shapes of the networks: VGG at any widths, and the CIFAR ResNets."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from stdpnet.errors import InputError, choose
from stdpnet.fields import AnyCase, Listed, Settings, normalise_keys
from stdpnet.machine import format_bytes, memory_limit

POOL = "M"
_PRESETS: dict[str, dict[str, Any]] = {
    "vgg19": {"widths": "32,48,M,96,96,M,160,160,160,160,M,128,128,112,112,M,64,64,48,64"},
    "vgg19-full": {
        "widths": "64,64,M,128,128,M,256,256,256,256,M,512,512,512,512,M,512,512,512,512"
    },
    "vgg-small": {"widths": "16,16,M,32,32,M,64,64"},
    "resnet56": {"family": "resnet", "widths": [16] * 19 + [32] * 18 + [64] * 18},
    "resnet20": {"family": "resnet", "widths": [16] * 7 + [32] * 6 + [64] * 6},
}
Width = Annotated[int, Field(ge=1, le=4096)]
Pool = Annotated[Literal["M"], BeforeValidator(lambda mark: str(mark).upper())]


class Architecture(Settings):
    """`widths` lists the convolutions in order. In a VGG, M marks a max pooling.

    In a ResNet, the first is the stem and each further two are a block. A block that changes the
    width halves the map, and its shortcut is a 1 × 1 convolution if `projections` is set.
    The last map is averaged down to `grid` × `grid` and feeds the `hidden` layers and the readout.
    """

    family: Annotated[Literal["vgg", "resnet"], AnyCase] = "vgg"
    widths: Annotated[tuple[Width | Pool, ...], Listed, Field(min_length=1, max_length=2000)]
    batch_norm: bool = True
    projections: bool = False
    grid: int = Field(1, ge=1, le=16)
    hidden: Annotated[tuple[Width, ...], Listed, Field(max_length=16)] = ()
    classes: int = Field(10, ge=2, le=10_000)
    mean: Annotated[tuple[float, ...], Listed, Field(min_length=1, max_length=64)] = (0.0,) * 3
    sd: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Listed] = (1.0,) * 3
    image_size: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] = (32, 32)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.mean) != len(self.sd):
            raise ValueError("mean and sd each need one value for every colour channel")
        if self.widths[0] == POOL:
            raise ValueError("widths must start with a convolution")
        if self.family == "resnet":
            if POOL in self.widths or len(self.widths) % 2 == 0:
                raise ValueError("A ResNet's widths are one for the stem and two for each block")
            if not self.batch_norm:
                raise ValueError("A ResNet needs batch norm")
            trunk = self.convolutions[::2]
            if not self.projections and list(trunk) != sorted(trunk):
                raise ValueError("A ResNet's blocks cannot narrow unless it has projections")
        elif min(self.image_size) < 2 ** self.widths.count(POOL):
            raise ValueError(
                f"Images of {self.image_size[0]} × {self.image_size[1]} pixels are too small for "
                f"{self.widths.count(POOL)} poolings. Try the architecture vgg-small"
            )
        return self

    @property
    def convolutions(self) -> tuple[int, ...]:
        return tuple(width for width in self.widths if isinstance(width, int))

    def layer_sizes(self) -> Iterator[tuple[int, int, int]]:
        """Each weight layer's weights, output channels and output pixels."""
        (height, width), inputs = self.image_size, len(self.mean)
        for place, outputs in enumerate(self.widths):
            if not isinstance(outputs, int):
                height, width = height // 2, width // 2
                continue
            if self.family == "resnet" and place % 2 and self.widths[place + 1] != inputs:
                height, width, widened = (
                    -(-height // 2),
                    -(-width // 2),
                    int(self.widths[place + 1]),
                )
                if self.projections:
                    yield inputs * widened, widened, height * width
            yield 9 * inputs * outputs, outputs, height * width
            inputs = outputs
        for before, after in pairwise([inputs * self.grid**2, *self.hidden, self.classes]):
            yield before * after, after, 1

    @property
    def multiply_adds(self) -> int:
        """For one image, by direct convolution. A FLOP count is twice this."""
        return sum(weights * pixels for weights, _, pixels in self.layer_sizes())

    def check_memory(self, batch: int, training: bool) -> None:
        """Inference holds the filters' points and a few maps; training, every map."""
        weights, channels, pixels = zip(*self.layer_sizes(), strict=True)
        maps = [4 * batch * max(c, 16) * p for c, p in zip(channels, pixels, strict=True)]
        needed = 28 * sum(weights) + 3 * max(maps) + training * sum(maps)
        if needed > (limit := memory_limit()):
            raise InputError(
                f"This model needs about {format_bytes(needed)} of memory, and there is "
                f"{format_bytes(limit)}. Choose narrower layers, smaller images or a smaller batch."
            )

    @classmethod
    def split(cls, settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The settings that belong to an architecture, and the others."""
        others = normalise_keys(settings)
        return {key: others.pop(key) for key in cls.model_fields if key in others}, others

    @classmethod
    def named(cls, name: str, **changes: Any) -> Self:
        """A preset, or the widths of a VGG such as "32,M,64,64"."""
        if name.strip()[:1].isdigit():
            return cls.checked({"widths": name} | changes)
        return cls.checked(_PRESETS[choose("architecture", name, _PRESETS)] | changes)
