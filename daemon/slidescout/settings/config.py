"""The settings file. Every key is optional, and an unknown one is an error."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from slidescout.data.record import Record, merged, validated
from slidescout.errors import BadRequest
from slidescout.files.yaml_text import read_settings
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX
from slidescout.settings.camera import Calibration, Camera
from slidescout.settings.holder import Holder, Slot
from slidescout.settings.microscope import MicroscopeSettings
from slidescout.settings.profiles import BUILT_IN, Profile
from slidescout.settings.review import ReviewSettings
from slidescout.settings.scanner import Objective, Scanner
from slidescout.settings.service import Service


class Config(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # an objective may be named 40

    model: Path | None = None
    """An ONNX file from `slidescout-train export`, in place of the shipped model."""
    finder_model: Path | None = None
    """Likewise, in place of the shipped slide finder."""
    um_per_px: float | None = Field(default=None, ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)
    calibration: Calibration | None = None
    empty_holder: Path | None = None
    """A preview taken with no slide, to remove the camera's own shading and dust."""
    barcode: bool = False
    camera: Camera = Camera()
    holder: Holder | None = None
    """Where each slide lies, if a preview shows several."""
    scanner: Scanner = Scanner()
    microscope: MicroscopeSettings = MicroscopeSettings()
    objectives: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """For each, the keys of `scanner` that differ, and `offset_um`."""
    profiles: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Changes to built-in profiles, and new ones. `extends` names the profile to start from."""
    service: Service = Service()
    review: ReviewSettings = ReviewSettings()

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, data: Any) -> Any:
        """A heading whose lines are all commented out reads as null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        _ = self._resolved
        _ = self._objectives
        if self.holder and self.calibration and (misfit := self.holder.misfit(self.calibration.image_size)):
            raise ValueError(f"holder: {misfit}, which is the calibration's size")
        return self

    @cached_property
    def _objectives(self) -> dict[str, Objective]:
        shared = self.scanner.model_dump()
        objectives = {}
        for name, changes in self.objectives.items():
            objectives[name] = validated(Objective, shared | changes, f"objectives.{name}", ValueError)
        return objectives

    @cached_property
    def _resolved(self) -> dict[str, Profile]:
        profiles = {}
        for name in BUILT_IN | self.profiles:
            profiles[name] = validated(Profile, self._inherited(name, ()), f"profiles.{name}", ValueError)
        return profiles

    def _inherited(self, name: str, heirs: tuple[str, ...]) -> dict[str, Any]:
        """A profile's values, over those of the ones that it extends. `heirs` led here, each extending the next."""
        if name in heirs:
            raise ValueError(f"profiles.{heirs[-1]}: it extends {name!r}, which leads back to it")
        if name not in BUILT_IN | self.profiles:
            raise ValueError(f"profiles.{heirs[-1]}: it extends {name!r}, which does not exist")
        own = BUILT_IN.get(name, {}) | self.profiles.get(name, {})
        usual_parent = None if name == "default" else "default"
        parent = own.pop("extends", usual_parent)
        if parent is None:
            return own
        return self._inherited(str(parent), (*heirs, name)) | own

    def profile_names(self) -> list[str]:
        return list(self._resolved)

    def profile(self, name: str) -> Profile:
        if name not in self._resolved:
            raise BadRequest(f"there is no profile {name!r}; the profiles are {', '.join(self._resolved)}")
        return self._resolved[name]

    def scanner_with(self, objective: str | None) -> Scanner:
        """The scanner's settings while that objective is in place, such as a plan's."""
        return self.scanner if objective is None else self.objective(objective)

    def objective(self, name: str) -> Objective:
        if name not in self._objectives:
            known = ", ".join(self._objectives) or "none"
            raise BadRequest(f"there is no objective {name!r}; the settings have {known}")
        return self._objectives[name]

    def slots(self, name: str | None = None) -> list[Slot]:
        """The slot of that name, or else all of them. There are none without a holder."""
        slots = list(self.holder.slots) if self.holder else []
        if name is None:
            return slots
        if named := [slot for slot in slots if slot.name == name]:
            return named
        known = f"the slots are {', '.join(slot.name for slot in slots)}" if slots else "the settings have no holder"
        raise BadRequest(f"there is no slot {name!r}; {known}")

    @classmethod
    def load(cls, path: str | Path | None = None, **overrides: Any) -> Self:
        """Read a YAML file. Paths in it are relative to the file."""
        if path is None:
            return validated(cls, overrides, "settings")
        settings = read_settings(Path(path), cls)
        return validated(cls, merged(settings, overrides), path)
