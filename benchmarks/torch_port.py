"""The same networks in PyTorch: the peer of the benchmarks, and of the optional tests."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from stdpnet.ann.architecture import POOL, Architecture


class Block(nn.Module):
    def __init__(self, inputs: int, middle: int, outputs: int, projection: bool) -> None:
        super().__init__()
        self.extra = outputs - inputs
        self.conv1 = nn.Conv2d(inputs, middle, 3, 2 if self.extra else 1, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(middle)
        self.conv2 = nn.Conv2d(middle, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = None
        if projection and self.extra:
            convolution = nn.Conv2d(inputs, outputs, 1, 2, bias=False)
            self.downsample = nn.Sequential(convolution, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        out = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        if self.downsample is not None:
            x = self.downsample(x)
        elif self.extra:
            margins = (0, 0, 0, 0, self.extra // 2, self.extra - self.extra // 2)
            x = functional.pad(x[:, :, ::2, ::2], margins)
        return out.add_(x).relu_()


class Port(nn.Module):
    def __init__(self, shape: Architecture, conv_bias: bool = False) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = len(shape.mean)
        for width in shape.widths if shape.family == "vgg" else shape.widths[:1]:
            if width == POOL:
                layers.append(nn.MaxPool2d(2))
                continue
            layers.append(nn.Conv2d(inputs, width, 3, 1, 1, bias=conv_bias or not shape.batch_norm))
            layers += [nn.BatchNorm2d(width)] * shape.batch_norm + [nn.ReLU(inplace=True)]
            inputs = width
        widths = shape.convolutions
        if shape.family == "resnet":
            starts = range(0, len(widths) - 1, 2)
            layers += [Block(*widths[i : i + 3], shape.projections) for i in starts]
        self.features = nn.Sequential(*layers)
        self.average = nn.AdaptiveAvgPool2d(shape.grid)
        layers, inputs = [], widths[-1] * shape.grid**2
        for width in shape.hidden:
            layers += [nn.Linear(inputs, width), nn.ReLU(inplace=True)]
            inputs = width
        self.classifier = nn.Sequential(*layers, nn.Linear(inputs, shape.classes))

    def forward(self, x: Tensor) -> Tensor:
        return self.classifier(self.average(self.features(x)).flatten(1))


def standardised(images: NDArray[np.uint8], shape: Architecture) -> Tensor:
    """A channels-last batch."""
    pixels = (torch.tensor(images) / 255 - torch.tensor(shape.mean)) / torch.tensor(shape.sd)
    return pixels.permute(0, 3, 1, 2)
