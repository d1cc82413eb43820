"""The settings file. Every key is optional, and an unknown one is an error."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from slidescout.data.record import Record, merged, validated
from slidescout.errors import BadRequest
from slidescout.files.yaml_text import read_settings
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX
from slidescout.settings.camera import Calibration, Camera
from slidescout.settings.microscope import MicroscopeSettings
from slidescout.settings.profiles import BUILT_IN, Profile
from slidescout.settings.scanner import Scanner
from slidescout.settings.service import Service


class Config(Record):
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
    scanner: Scanner = Scanner()
    microscope: MicroscopeSettings = MicroscopeSettings()
    profiles: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Changes to built-in profiles, and new ones. `extends` names the profile to start from."""
    service: Service = Service()

    @model_validator(mode="before")
    @classmethod
    def _skip_empty_sections(cls, data: Any) -> Any:
        """A heading whose lines are all commented out reads as null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}

    @model_validator(mode="after")
    def _profiles_resolve(self) -> Self:
        _ = self._resolved
        return self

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

    def profile(self, name: str) -> Profile:
        if name not in self._resolved:
            raise BadRequest(f"there is no profile {name!r}; the profiles are {', '.join(self._resolved)}")
        return self._resolved[name]

    @classmethod
    def load(cls, path: str | Path | None = None, **overrides: Any) -> Self:
        """Read a YAML file. Paths in it are relative to the file."""
        if path is None:
            return validated(cls, overrides, "settings")
        settings = read_settings(Path(path), cls)
        return validated(cls, merged(settings, overrides), path)
