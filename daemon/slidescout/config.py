"""The settings file. Every key is optional, and an unknown one is an error."""

import math
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from slidescout.errors import BadRequest
from slidescout.limits import DEFAULT_ENDPOINT, MAX_UM_PER_PX, MIN_UM_PER_PX
from slidescout.profiles import BUILT_IN, Profile
from slidescout.schema import Affine, Box, Record, merged, read_yaml, validated

ExportFormat = Literal["micro-manager", "useq", "squid", "qupath"]


def _ordered(box: Box) -> Box:
    if box[0] >= box[2] or box[1] >= box[3]:
        raise ValueError("a box is [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
    return box


OrderedBox = Annotated[Box, AfterValidator(_ordered)]
FieldSide = Annotated[float, Field(ge=20, le=30_000)]
Overlap = Annotated[float, Field(ge=0, le=0.9)]


class Calibration(Record):
    px_to_um: Affine
    image_size: tuple[PositiveInt, PositiveInt]
    residual_um: float = Field(default=0, ge=0, le=5000)
    """The fit's largest error. It widens the scan margin and every clearance."""

    @property
    def um_per_px(self) -> float:
        (a, b, _), (d, e, _) = self.px_to_um
        return math.sqrt(abs(a * e - b * d))

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        (a, b, _), (d, e, _) = self.px_to_um
        if not MIN_UM_PER_PX <= self.um_per_px <= MAX_UM_PER_PX:
            raise ValueError(
                f"px_to_um gives {self.um_per_px:.3g} um a pixel, outside {MIN_UM_PER_PX} to {MAX_UM_PER_PX}"
            )
        if math.hypot(a, b, d, e) > 2 * self.um_per_px:
            raise ValueError("px_to_um stretches one direction about four times as much as another, or more")
        return self


class Scanner(Record):
    field_um: tuple[FieldSide, FieldSide] = (800.0, 800.0)
    overlap: tuple[Overlap, Overlap] = (0.1, 0.1)
    """The share of a field that its neighbour repeats, along x and y."""
    travel_um: OrderedBox | None = None
    """Every field lies wholly inside this box."""
    keep_out_um: tuple[OrderedBox, ...] = ()
    """No field enters these boxes."""
    pattern: Literal["tiles", "stripes", "boxes"] = "tiles"
    order: Literal["serpentine", "one-way"] = "serpentine"
    fast_axis: Literal["x", "y"] = "x"
    """The axis along which rows and stripes run."""
    tile_seconds: NonNegativeFloat = 0.1
    """A tile, with the step to its neighbour."""
    focus_seconds: NonNegativeFloat = 1.0
    speed_um_per_s: float = Field(default=20_000, ge=1)
    """For every longer move."""
    coverslip_side: Literal["higher", "lower"] = "higher"
    """Whether the top of the coverslip has a higher or a lower z than the tissue."""
    xy_device: str = "XYStage"
    """The stage's name in Micro-Manager."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.travel_um and any(self.travel_um[i + 2] - self.travel_um[i] < self.field_um[i] for i in (0, 1)):
            raise ValueError("travel_um is smaller than one field; both are in micrometres")
        return self


class Service(Record):
    bind: str = DEFAULT_ENDPOINT
    keys: Path | None = None
    """The folder that `slidescout keys` made. Any address but loopback needs it."""
    queue: int = Field(default=16, ge=1, le=1024)
    """Requests that may wait; more are answered `busy`."""
    watch: Path | None = None
    out: Path | None = None
    exports: tuple[ExportFormat, ...] = ()
    """Written beside each plan of the watched folder."""
    settle_seconds: float = Field(default=0.5, ge=0, le=600)
    """How long a file must stay unchanged, if no event says that its writer closed it."""


class Config(Record):
    model: Path | None = None
    """An ONNX file from `slidescout-train export`, in place of the shipped model."""
    um_per_px: float | None = Field(default=None, ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)
    calibration: Calibration | None = None
    empty_holder: Path | None = None
    """A preview taken with no slide, to remove the camera's own shading and dust."""
    barcode: bool = False
    scanner: Scanner = Scanner()
    profiles: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Changes to built-in profiles, and new ones. `extends` names the profile to start from."""
    service: Service = Service()

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, data: Any) -> Any:
        """A heading whose lines are all commented out reads as null."""
        return (
            {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}
            if isinstance(data, dict)
            else data
        )

    @model_validator(mode="after")
    def _profiles_resolve(self) -> Self:
        _ = self._resolved
        return self

    @cached_property
    def _resolved(self) -> dict[str, Profile]:
        return {
            name: validated(Profile, self._inherited(name, ()), f"profiles.{name}", ValueError)
            for name in BUILT_IN | self.profiles
        }

    def _inherited(self, name: str, heirs: tuple[str, ...]) -> dict[str, Any]:
        if name in heirs or name not in BUILT_IN | self.profiles:
            trouble = "leads back to it" if name in heirs else "does not exist"
            raise ValueError(f"profiles.{heirs[-1]}: it extends {name!r}, which {trouble}")
        own = BUILT_IN.get(name, {}) | self.profiles.get(name, {})
        parent = own.pop("extends", None if name == "default" else "default")
        return own if parent is None else self._inherited(str(parent), (*heirs, name)) | own

    def profile(self, name: str) -> Profile:
        if name not in self._resolved:
            raise BadRequest(f"there is no profile {name!r}; the profiles are {', '.join(self._resolved)}")
        return self._resolved[name]

    @classmethod
    def load(cls, path: str | Path | None = None, **overrides: Any) -> Self:
        """Read a YAML file. Paths in it are relative to the file."""
        if path is None:
            return validated(cls, overrides, "settings")
        data, folder = read_yaml(Path(path)), Path(path).parent
        for section, keys in ((data, ("model", "empty_holder")), (data.get("service"), ("keys", "watch", "out"))):
            for key in keys:
                if isinstance(section, dict) and isinstance(section.get(key), str):
                    section[key] = folder / Path(section[key]).expanduser()
        return validated(cls, merged(data, overrides), path)
