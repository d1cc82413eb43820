"""The encoder of MobileNetV4-small (Qin et al. 2024), laid out so that timm's ImageNet weights load by name."""

from collections import OrderedDict
from typing import NamedTuple

import torch
from torch import Tensor, nn

WEIGHTS_REPOSITORY = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
LEVEL_WIDTHS = (32, 64, 96, 128)
"""Channels at a quarter, an eighth, a sixteenth and a thirty-second of the input's resolution."""


class _Shape(NamedTuple):
    """An inverted bottleneck. A kernel of 0 leaves that depthwise convolution out."""

    start_kernel: int
    middle_kernel: int
    expanded: int
    stride: int = 1


_THIRD_LEVEL = (_Shape(5, 5, 192, stride=2), *[_Shape(0, 3, 192)] * 4, _Shape(3, 0, 384))
_FOURTH_LEVEL = (
    _Shape(3, 3, 576, stride=2),
    _Shape(5, 5, 512),
    _Shape(0, 5, 512),
    _Shape(0, 5, 384),
    _Shape(0, 3, 512),
    _Shape(0, 3, 512),
)


class _DepthwiseConv(nn.Conv2d):
    """On a CPU its gradient takes several times as long in bfloat16, so it keeps to float32."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float()).to(features.dtype)


def _layer(
    inputs: int, outputs: int, kernel: int, stride: int = 1, *, groups: int = 1, relu: bool = True, norm: str = "bn"
) -> nn.Sequential:
    parts = OrderedDict[str, nn.Module]()
    convolution = _DepthwiseConv if groups > 1 else nn.Conv2d
    parts["conv"] = convolution(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    parts[norm] = nn.BatchNorm2d(outputs, momentum=0.05)
    if relu:
        parts["relu"] = nn.ReLU(inplace=True)
    return nn.Sequential(parts)


class _Bottleneck(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, shape: _Shape) -> None:
        super().__init__()
        self.is_residual = shape.stride == 1
        if shape.start_kernel:
            self.dw_start = _layer(inputs, inputs, shape.start_kernel, groups=inputs, relu=False)
        self.pw_exp = _layer(inputs, shape.expanded, 1)
        if shape.middle_kernel:
            wide = shape.expanded
            self.dw_mid = _layer(wide, wide, shape.middle_kernel, shape.stride, groups=wide)
        self.pw_proj = _layer(shape.expanded, outputs, 1, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return features + change if self.is_residual else change


def _plain_level(inputs: int, middle: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(_layer(inputs, middle, 3, 2, norm="bn1"), _layer(middle, outputs, 1, norm="bn1"))


def _bottleneck_level(inputs: int, outputs: int, shapes: tuple[_Shape, ...]) -> nn.Sequential:
    first = _Bottleneck(inputs, outputs, shapes[0])
    return nn.Sequential(first, *(_Bottleneck(outputs, outputs, shape) for shape in shapes[1:]))


class MobileNetEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, 32, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(32, momentum=0.05)
        self.blocks = nn.ModuleList(
            [
                _plain_level(32, 32, 32),
                _plain_level(32, 96, 64),
                _bottleneck_level(64, 96, _THIRD_LEVEL),
                _bottleneck_level(96, 128, _FOURTH_LEVEL),
            ]
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        """The features of each level, finest first."""
        features = self.bn1(self.conv_stem(image)).relu()
        levels = []
        for block in self.blocks:
            features = block(features)
            levels.append(features)
        return levels

    def load_imagenet_weights(self) -> None:
        """Downloads them from huggingface.co, once."""
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        published = load_file(hf_hub_download(WEIGHTS_REPOSITORY, "model.safetensors"))
        self.load_state_dict({name: published[name] for name in self.state_dict()})
