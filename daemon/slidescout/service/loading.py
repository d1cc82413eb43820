"""Load the settings and the model: at the start, and again on a reload."""

import time
from operator import attrgetter

import numpy as np

from slidescout.errors import BadSettings, describe
from slidescout.exports import check_exports
from slidescout.imaging.boxes import PixelBox
from slidescout.planner import Planner
from slidescout.service.activity import HASH_DIGITS, log
from slidescout.service.notify import notify
from slidescout.service.state import State, settings_sha256
from slidescout.settings.config import Config
from slidescout.settings.review import ReviewSettings
from slidescout.wire.messages import Reloaded

_NEED_RESTART = (
    *(f"service.{key}" for key in ("bind", "keys", "queue", "watch", "out")),
    *(f"review.{key}" for key in ReviewSettings.model_fields),
)

_USUAL_SIZE_PX = (3464, 1155)
_SLIDE_LENGTH_UM = 75_000
_GLASS = 235
_STAIN = (190, 120, 180)


def warm_planner(config: Config) -> Planner:
    """Plan a drawn slide, so that a model that cannot run is found now, and the first real slide is not slow."""
    check_exports(config.service.exports, config)
    planner = Planner(config)
    holder = config.holder
    width, height = planner.image_size or (holder.least_size if holder else _USUAL_SIZE_PX)
    picture = np.full((height, width, 3), _GLASS, np.uint8)
    box = holder.slots[0].box if holder else PixelBox.whole((width, height))
    slide = picture[box.window]
    slide_width, slide_height = box.size
    rows = slice(slide_height // 3, slide_height // 2)
    columns = slice(slide_width * 4 // 5, slide_width * 19 // 20)
    slide[rows, columns] = _STAIN
    um_per_px = _SLIDE_LENGTH_UM / max(width, height)
    planner.plan(picture, um_per_px, slot=holder.slots[0].name if holder else None).to_json()
    return planner


def reload(state: State) -> Reloaded:
    """Raises BadSettings, and changes nothing, unless the new settings and model can make a plan."""
    with state.reloading:
        notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")
        try:
            planner = warm_planner(state.load_config())
        except Exception as error:
            raise BadSettings(f"reload failed, so the old settings and model stay: {describe(error)}") from None
        else:
            state.planner = planner
        finally:
            notify("READY=1")
    changed = [key for key in _NEED_RESTART if attrgetter(key)(planner.config) != attrgetter(key)(state.started_with)]
    reloaded = Reloaded(
        model_sha256=planner.detector.network.sha256,
        settings_sha256=settings_sha256(planner.config),
        needs_restart=changed,
    )
    log.info("reloaded; model %s", reloaded.model_sha256[:HASH_DIGITS])
    if changed:
        log.warning("%s changed, which takes a restart", ", ".join(reloaded.needs_restart))
    return reloaded
