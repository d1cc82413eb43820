"""`slidescout slots`: describe a holder from one picture of it."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from slidescout.cli.options import SettingsOut
from slidescout.cli.terminal import reporting_errors
from slidescout.limits import MAX_UM_PER_PX, MIN_UM_PER_PX

Scale = Annotated[
    float | None,
    Option(min=MIN_UM_PER_PX, max=MAX_UM_PER_PX, help="The scale.", show_default="the settings', or by the slides"),
]


@reporting_errors
def slots(
    preview: Annotated[Path, Argument(help="The holder, with a labelled slide in every slot.")],
    out: SettingsOut,
    um_per_px: Scale = None,
) -> None:
    """Propose the holder's slots, and write them into the settings."""
    from slidescout.calibration.frame import check_calibrated_size, check_tray_extent
    from slidescout.detection import load_detector
    from slidescout.detection.slots import propose_slots
    from slidescout.files import read_preview
    from slidescout.files.yaml_text import set_yaml_key
    from slidescout.imaging import size_of
    from slidescout.settings.config import Config

    settings = Config.load(out if out.exists() else None, holder=None)  # the old slots may no longer be valid
    rgb = read_preview(preview, settings.camera.bits)
    scale = um_per_px or settings.um_per_px
    if settings.calibration:
        check_calibrated_size(size_of(rgb), settings.calibration)
        scale = settings.calibration.um_per_px
    if scale:
        check_tray_extent(size_of(rgb), scale)
    holder, scale = propose_slots(load_detector(settings).finder, rgb, scale)
    set_yaml_key(out, "holder", holder.model_dump(mode="json"))
    for slot in holder.slots:
        width_mm, height_mm = (side_px * scale / 1000 for side_px in slot.box.size)
        print(f"slot {slot.name}: box_px {list(slot.box_px)}, {width_mm:.0f} x {height_mm:.0f} mm")
    print(f"{len(holder.slots)} found, at {scale:.1f} um a pixel; written to {out}")
    print("count them, and check each slot's overlay from 'slidescout plan': a slide outside every box is not scanned")
