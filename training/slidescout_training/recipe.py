"""One training run's settings: a YAML file laid over a preset."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from slidescout.data import ArtifactKind, Record, merged, validated
from slidescout.detection import ModelInfo
from slidescout.errors import BadSettings
from slidescout.files import read_settings, read_yaml
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX
from slidescout_training.model.networks import Architecture
from slidescout_training.overlays.settings import OverlaySettings, Share

PRESETS = Path(__file__).with_name("presets")
SHIPPED_WEIGHTS = PRESETS / "shipped.pt"
SHIPPED_FINDER_WEIGHTS = PRESETS / "finder.pt"

Side = Annotated[int, Field(gt=0, multiple_of=32)]
CropClass = Literal["anywhere", "tissue", "small", "pale"] | ArtifactKind


class BatchShape(Record):
    size_px: tuple[Side, Side]
    count: PositiveInt
    weight: PositiveFloat = 1
    """How often this shape is drawn, relative to the others."""


class Recipe(Record):
    data: Path
    """A folder with a manifest, or of layered TIFFs, or of image and mask pairs."""
    out: Path
    um_per_px: float | None = Field(default=None, ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)
    """The scale of the images for which no manifest gives one."""
    unmarked_is_clean: bool = False
    """Whether a slide with no artifact mask has no artifacts. Otherwise they are unknown, and teach nothing."""
    test_share: float = Field(default=0, ge=0, lt=1)
    """Of the cases, set aside unless the manifest has a test split."""
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    seed: NonNegativeInt = 0

    network: Architecture = Architecture()
    model: ModelInfo
    start_from: Literal["shipped", "imagenet"] | Path | None = Field(default=None, union_mode="left_to_right")
    int8: bool = False
    """Whether export quantises the model."""
    finder_model: Path | None = None
    """The slide finder that the daemon will run beside this model, if it is not the shipped one."""
    rehearsal_share: float = Field(default=0, ge=0, lt=1)
    """Of the steps, those in which the starting model teaches on rendered slides, so that nothing is forgotten."""
    compare_on: NonNegativeInt = 0
    """So many fixed rendered slides join the held-out ones, and a model that is worse than its start is refused."""

    batches: list[BatchShape] = Field(min_length=1)
    crop_classes: dict[CropClass, NonNegativeFloat] | None = None
    """What crops are aimed at, by weight. With none, each sample is a whole image at the model's input size."""
    rendered_share: Share = 0
    """Of the scenes, those that the simulator renders as whole slides."""
    restyled_share: Share = 0.7
    """Of the real scenes, those that get another stain and camera."""
    scenes_held: PositiveInt = 160
    steps_per_scene: PositiveFloat = 2
    """Crops come from `scenes_held` scenes; a new one replaces the oldest this often."""
    overlays: OverlaySettings | None = OverlaySettings()
    drawn_overlays: NonNegativeInt = 0
    """Of each kind, added to those cut from the training slides."""
    artifact_slides: Path | None = None
    """A folder of dirty slides that are not trained on, to cut further overlays from."""

    epochs: PositiveInt
    steps_per_epoch: PositiveInt | None = None
    """Left out, one pass over the training images."""
    patience: PositiveInt | None = None
    """Stop after so many epochs with no better validation."""
    choose_by: Literal["plans", "iou"] = "iou"
    """What picks the epoch: the validation plans' lost pieces, tiles, focus points and reviews; or the masks' IoU."""
    scan_thresholds: list[Annotated[float, Field(gt=0, lt=1)]] = Field(default_factory=list)
    """Export tries each on the validation slides, and keeps the best."""
    export_last: bool = False
    """Whether export takes the last epoch, whichever did best."""
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: PositiveFloat = 1e-3
    decay_share: Share = 0
    """The last part of the run, over which the learning rate falls to zero."""
    frozen_norm_share: Share = 0
    """The last part of the run, in which batch normalisation uses its stored statistics, as the daemon does."""
    threads: PositiveInt | None = None
    workers: NonNegativeInt = 0
    """Processes that prepare batches."""

    @property
    def start_checkpoint(self) -> Path | None:
        if self.start_from == "shipped":
            return SHIPPED_FINDER_WEIGHTS if self.model.finds_slides else SHIPPED_WEIGHTS
        return self.start_from if isinstance(self.start_from, Path) else None

    @property
    def rehearses(self) -> bool:
        return bool(self.rehearsal_share and self.start_checkpoint)

    @property
    def compares(self) -> bool:
        return bool(self.compare_on and self.start_checkpoint)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if any(side % self.model.multiple for shape in self.batches for side in shape.size_px):
            raise ValueError(f"each batch's size_px must be a multiple of {self.model.multiple}")
        if not self.model.finds_slides and (self.crop_classes is None) != (self.model.input_size is not None):
            raise ValueError("crop_classes goes with model.um_per_px, and whole images with model.input_size")
        if self.model.input_size and any(shape.size_px != self.model.input_size for shape in self.batches):
            raise ValueError("each batch's size_px must equal model.input_size")
        if self.start_from == "imagenet" and self.network.kind != "mobile":
            raise ValueError("only the mobile network can start from imagenet")
        if self.rehearsal_share and self.model.finds_slides:
            raise ValueError("rehearsal_share is for the tissue network: a slide finder rehearses by rendered_share")
        return self


def preset(name: object) -> dict[str, Any]:
    names = sorted(path.stem for path in PRESETS.glob("*.yaml"))
    if name not in names:
        raise BadSettings(f"preset must be one of {', '.join(names)}, not {name!r}")
    settings = read_yaml(PRESETS / f"{name}.yaml")
    if "preset" not in settings:
        return settings
    base = preset(settings.pop("preset"))
    return merged(base, settings)


def load_recipe(path: Path | None, overrides: dict[str, Any], default_preset: str = "fine-tune") -> Recipe:
    """Paths in the file are relative to the file. `overrides` come from the command line."""
    settings = read_settings(path, Recipe) if path else {}
    settings |= {key: value for key, value in overrides.items() if value is not None}
    base = preset(settings.pop("preset", default_preset))
    return validated(Recipe, merged(base, settings), path or "the options")
