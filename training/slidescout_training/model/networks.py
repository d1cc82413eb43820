"""The U-Nets. Each takes the daemon's prepared input, 8-bit NHWC, and gives NCHW logits."""

from itertools import pairwise
from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from slidescout.data import Record
from slidescout.detection import GLASS_CODE
from slidescout_training.model.mobilenet import LEVEL_WIDTHS, MobileNetEncoder


class Architecture(Record):
    kind: Literal["scout", "mobile", "published"] = "scout"
    width: int = Field(default=32, ge=2, le=128)
    """Filters at the finest level; for `mobile`, of its decoder."""

    @property
    def stride(self) -> int:
        """Input pixels to one output pixel."""
        return 1 if self.kind == "published" else 2

    def build(self, outputs: int) -> nn.Module:
        net = {"scout": ScoutNet, "mobile": MobileUNet, "published": PublishedNet}[self.kind](self.width, outputs)
        return net.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.05), nn.ReLU(inplace=True))


def _head(width: int, outputs: int) -> nn.Conv2d:
    """Gives each output for 2 x 2 cells. It starts out saying no, since most outputs are rare."""
    head = nn.Conv2d(width, 4 * outputs, 1)
    assert head.bias is not None
    nn.init.constant_(head.bias, -2.5)
    return head


def to_scores(logits: Tensor) -> Tensor:
    """Probabilities from 0 to 255, as the daemon takes them."""
    return (torch.sigmoid(logits) * 255).round().to(torch.uint8)


def _centred(image: Tensor) -> Tensor:
    """Glass becomes zero, which is also what the convolutions pad with."""
    return ((image.float() - GLASS_CODE) * (1 / GLASS_CODE)).permute(0, 3, 1, 2)


class ScoutNet(nn.Module):
    """The shipped network. Its cost is in the finest level, so a stride-4 stem starts it at a quarter of the
    input's resolution, and the head unfolds each cell to 2 x 2. The cheap coarse levels see about 30 mm,
    which is what tells a grey label from grey tissue."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        widths = [width, width * 3 // 2, width * 2, width * 3, width * 3]
        self.down = nn.ModuleList([nn.Sequential(_conv(3, width, 6, 4), _conv(width, width))])
        for level, (fine, coarse) in enumerate(pairwise(widths)):
            extra = [_conv(coarse, coarse) for _ in range(2 if level == 3 else 1)]
            self.down.append(nn.Sequential(_conv(fine, coarse, 3, 2), *extra))
        self.narrow = nn.ModuleList(_conv(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_conv(fine, fine) for fine in widths[:-1])
        self.head = _head(width, outputs)

    def forward(self, image: Tensor) -> Tensor:
        x = _centred(image)
        skips = []
        for block in self.down:
            x = block(x)
            skips.append(x)
        for level in reversed(range(len(self.up))):
            x = self.up[level](skips[level] + functional.interpolate(self.narrow[level](x), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(x), 2)


class MobileUNet(nn.Module):
    """A thin decoder on an encoder that can start from ImageNet weights."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.encoder = MobileNetEncoder()
        widths = [width, width, width * 3 // 2, width * 2]
        self.skip = nn.ModuleList(_conv(wide, thin, 1) for wide, thin in zip(LEVEL_WIDTHS, widths, strict=True))
        self.narrow = nn.ModuleList(_conv(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_conv(fine, fine) for fine in widths[:-1])
        self.head = _head(width, outputs)

    def forward(self, image: Tensor) -> Tensor:
        levels = self.encoder(-_centred(image))  # it learnt on light, and the input is darkness
        x = self.skip[-1](levels[-1])
        for level in reversed(range(len(self.up))):
            coarser = functional.interpolate(self.narrow[level](x), scale_factor=2.0)
            x = self.up[level](self.skip[level](levels[level]) + coarser)
        return functional.pixel_shuffle(self.head(x), 2)


class PublishedNet(nn.Module):
    """Six encoder blocks of two convolutions and a max pool, and a mirrored decoder of transposed convolutions."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        widths = [width << level for level in range(7)]
        self.down = nn.ModuleList(nn.Sequential(_conv(a, b), _conv(b, b)) for a, b in pairwise([3, *widths]))
        self.widen = nn.ModuleList(nn.ConvTranspose2d(2 * fine, fine, 2, 2) for fine in widths[:-1])
        self.up = nn.ModuleList(nn.Sequential(_conv(2 * fine, fine), _conv(fine, fine)) for fine in widths[:-1])
        self.head = nn.Conv2d(width, outputs, 1)

    def forward(self, image: Tensor) -> Tensor:
        skips = [self.down[0](_centred(image))]
        for level in range(1, len(self.down)):
            skips.append(self.down[level](functional.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for level in reversed(range(len(self.up))):
            x = self.up[level](torch.cat([self.widen[level](x), skips[level]], dim=1))
        logits: Tensor = self.head(x)
        return logits
