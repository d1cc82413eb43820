"""Which files are previews, by their names."""

import re

from slidescout.data.options import SLOT_NAME

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
TIFF_SLIDE_SUFFIXES = (".svs", ".scn", ".bif", ".qptiff", ".btf")
"""Of whole-slide files that are TIFF files. Many others end in `.tif`."""
OTHER_SLIDE_SUFFIXES = (".mrxs", ".ndpi", ".vms", ".vmu", ".vsi", ".czi", ".isyntax", ".svslide", ".dcm")
"""Of those that are no standard TIFF. A `.mrxs` file is itself a JPEG thumbnail."""
SLIDE_SUFFIXES = TIFF_SLIDE_SUFFIXES + OTHER_SLIDE_SUFFIXES
LABEL_SUFFIXES = (".tissue.png", ".artifact.png")

PLAN = ".plan.json"
TRAY = ".tray.json"
SURFACE = ".surface.json"
ERROR = ".error.json"
MASK = ".mask.png"
OVERLAY = ".overlay.jpg"

_ANY_INPUT = "|".join(map(re.escape, IMAGE_SUFFIXES + SLIDE_SUFFIXES))
_ANSWER_PICTURE = re.compile(rf"({_ANY_INPUT})(\.{SLOT_NAME.pattern})?({re.escape(MASK)}|{re.escape(OVERLAY)})$")


def is_input(name: str) -> bool:
    """What can be planned: an image, or a whole-slide file."""
    return is_image(name) or is_slide(name)


def is_slide(name: str) -> bool:
    """A whole-slide file by its name alone, and not a hidden one."""
    return name.lower().endswith(SLIDE_SUFFIXES) and not name.startswith(".")


def may_be_slide(name: str) -> bool:
    """Several makers' files end as any TIFF file does."""
    return is_slide(name) or (is_image(name) and name.lower().endswith((".tif", ".tiff")))


def is_image(name: str) -> bool:
    """An image by its name, but not a hidden file, as copies in progress are, nor a mask or overlay."""
    lower = name.lower()
    if lower.startswith(".") or not lower.endswith(IMAGE_SUFFIXES):
        return False
    return not lower.endswith(LABEL_SUFFIXES) and not _ANSWER_PICTURE.search(lower)
