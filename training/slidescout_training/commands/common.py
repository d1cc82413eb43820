"""The options that several commands share, and the check for the `train` extra."""

import importlib.util
from typing import Annotated

from typer import Option

from slidescout.errors import SlideScoutError

Scale = Annotated[float | None, Option(min=0.5, max=1000, help="The scale, where no manifest gives it.")]
Seed = Annotated[int, Option(min=0)]

_EXTRA = ("torch", "onnx", "tifffile", "imagecodecs", "psdtags", "perlin_noise", "openslide", "shapely", "matplotlib")


def need_extra() -> None:
    if missing := [name for name in _EXTRA if not importlib.util.find_spec(name)]:
        remedy = "in SlideScout's checkout, run pip install '.[train]'"
        raise SlideScoutError(f"training needs the 'train' extra ({missing[0]} is missing): {remedy}")
