"""Files with which `slidescout scan`, or a daemon, works on the simulated scanner."""

from pathlib import Path

import yaml

from slidescout.files import write_whole
from slidescout_sim.scanner.stage import Stage

SETTINGS = "scanner.yaml"
MM_CONFIG = "rig.cfg"

IMAGE_UM_PER_PX = 4.0

# The affine says that the camera is turned by a quarter, as `devices` turns its images.
_MM_CONFIG = """\
# Micro-Manager's demo stages, with two cameras that show a simulated tray. Only pymmcore-plus loads the cameras.
Property,Core,Initialize,0
Device,Hub,DemoCamera,DHub
Device,XY,DemoCamera,DXYStage
Device,Z,DemoCamera,DStage
Device,Objective,DemoCamera,DObjective
#py pyDevice,Camera,slidescout_sim.scanner.devices,FieldCamera
#py pyDevice,Preview,slidescout_sim.scanner.devices,PreviewCamera
Parent,XY,Hub
Parent,Z,Hub
Parent,Objective,Hub
Property,Core,Initialize,1
#py Property,Camera,Seed,{seed}
#py Property,Camera,Slots,{slots}
#py Property,Preview,Seed,{seed}
#py Property,Preview,Slots,{slots}
#py Property,Core,Camera,Camera
Property,Core,XYStage,XY
Property,Core,Focus,Z
Property,Objective,State,1
ConfigPixelSize,Binned,Objective,State,1
PixelSize_um,Binned,{um_per_px}
PixelSizeAffine,Binned,0,-{um_per_px},0,{um_per_px},0,0
"""


def write_rig(out: Path, seed: int, slots: int) -> None:
    stage = Stage.of_seed(seed, slots)
    out.mkdir(parents=True, exist_ok=True)
    write_whole(out / SETTINGS, yaml.safe_dump(stage.settings(), default_flow_style=None).encode())
    write_whole(out / MM_CONFIG, _MM_CONFIG.format(seed=seed, slots=slots, um_per_px=IMAGE_UM_PER_PX).encode())
