"""The scanner's stage. It owns the truth of where things lie; it has backlash, and its moves take time."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from slidescout.imaging import Points
from slidescout.settings import Scanner
from slidescout_sim.render.slide import SlideSpec
from slidescout_sim.scanner.holder import SlideHolder
from slidescout_sim.scanner.preview_lens import PreviewLens

Z_TRAVEL_UM = (-300.0, 300.0)
"""That of Micro-Manager's demo drive. It takes in every slide, and nearly always the top of its coverslip."""
_BACKLASH_UM = 8.0


@dataclass(frozen=True)
class Stage:
    holder: SlideHolder
    lens: PreviewLens

    @classmethod
    def of_seed(cls, seed: int, slots: int, is_square: bool = False) -> Self:
        """A square stage is for a daemon that has no calibration."""
        holder = SlideHolder(slots)
        make_lens = PreviewLens.square if is_square else PreviewLens.random
        return cls(holder, make_lens(np.random.default_rng(seed), holder.size_px, SlideSpec.um_per_px))

    def settings(self) -> dict[str, Any]:
        """What the scanner's settings file says of it."""
        settings = {
            "calibration": self.lens.calibration().model_dump(mode="json"),
            "scanner": {"z_travel_um": list(Z_TRAVEL_UM)},
        }
        if holder := self.holder.settings():
            settings["holder"] = holder.model_dump(mode="json", exclude_none=True)
        return settings


class Carriage:
    """The stage during one scan, with a clock."""

    def __init__(self, scanner: Scanner) -> None:
        self.seconds = 0.0
        self._scanner = scanner
        self._commanded_um: Points | None = None
        self._slack_um = np.zeros(2)

    def move(self, target_um: Points) -> Points:
        """Where the stage really stops: short of the target, on each axis, by half its backlash."""
        move_um = np.zeros(2) if self._commanded_um is None else target_um - self._commanded_um
        self._commanded_um = target_um
        moved = move_um != 0
        self._slack_um[moved] = -np.sign(move_um[moved]) * _BACKLASH_UM / 2
        distance_um = math.hypot(*move_um)
        if distance_um > math.hypot(*self._scanner.field_um):  # a shorter step is in `tile_seconds`
            self.seconds += distance_um / self._scanner.speed_um_per_s
        return np.asarray(target_um + self._slack_um)
