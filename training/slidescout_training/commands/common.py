"""The options that several commands share, and the check for the `train` extra."""

import importlib.util
from typing import Annotated

from typer import Option

from slidescout.errors import missing_extra

Scale = Annotated[float | None, Option(min=0.5, max=1000, help="The scale, where no manifest gives it.")]
Seed = Annotated[int, Option(min=0)]

_EXTRA = ("torch", "onnx", "psdtags", "perlin_noise", "openslide", "shapely", "matplotlib")


def need_extra() -> None:
    if not all(importlib.util.find_spec(name) for name in _EXTRA):
        raise missing_extra("training", "train")
