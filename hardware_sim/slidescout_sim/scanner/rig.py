"""Files with which `slidescout scan`, or a daemon, works on the simulated scanner."""

from pathlib import Path

import yaml

from slidescout.files import write_whole
from slidescout_sim.scanner.stage import Stage

SETTINGS = "scanner.yaml"
MM_CONFIG = "rig.cfg"

IMAGE_UM_PER_PX = 4.0

_DEMO_STAGES = """\
# Micro-Manager's demo stages, with two cameras that are written in Python. Only pymmcore-plus loads the cameras.
Property,Core,Initialize,0
Device,Hub,DemoCamera,DHub
Device,XY,DemoCamera,DXYStage
Device,Z,DemoCamera,DStage
Device,Objective,DemoCamera,DObjective
#py pyDevice,Camera,{cameras},FieldCamera
#py pyDevice,Preview,{cameras},PreviewCamera
Parent,XY,Hub
Parent,Z,Hub
Parent,Objective,Hub
Property,Core,Initialize,1
#py Property,Core,Camera,Camera
Property,Core,XYStage,XY
Property,Core,Focus,Z
Property,Objective,State,1
ConfigPixelSize,Binned,Objective,State,1
PixelSize_um,Binned,{um_per_px}
"""

# The affine says that the camera is turned by a quarter, as `devices` turns its images.
_TRAY_CAMERAS = """\
PixelSizeAffine,Binned,0,-{um_per_px},0,{um_per_px},0,0
#py Property,Camera,Seed,{seed}
#py Property,Camera,Slots,{slots}
#py Property,Preview,Seed,{seed}
#py Property,Preview,Slots,{slots}
"""


def demo_stages_with(cameras: str, um_per_px: float) -> str:
    """A Micro-Manager configuration. `cameras` names a module that has a `FieldCamera` and a `PreviewCamera`."""
    return _DEMO_STAGES.format(cameras=cameras, um_per_px=um_per_px)


def write_rig(out: Path, seed: int, slots: int) -> None:
    stage = Stage.of_seed(seed, slots)
    out.mkdir(parents=True, exist_ok=True)
    write_whole(out / SETTINGS, yaml.safe_dump(stage.settings(), default_flow_style=None).encode())
    mm_config = demo_stages_with("slidescout_sim.scanner.devices", IMAGE_UM_PER_PX)
    mm_config += _TRAY_CAMERAS.format(seed=seed, slots=slots, um_per_px=IMAGE_UM_PER_PX)
    write_whole(out / MM_CONFIG, mm_config.encode())
